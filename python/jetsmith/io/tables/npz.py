"""NumPy archives, read a few rows at a time and never unpickled."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from jetsmith.io.columns import Column, join
from jetsmith.io.errors import BadFile, Unsuitable
from jetsmith.io.identity import fingerprint_of
from jetsmith.io.tables import open_bytes
from jetsmith.io.tables.base import Table
from jetsmith.io.tables.streams import Streams


def open_table(path: str, tree: str | None) -> Table:
    return NpzTable(path)


@dataclass(frozen=True)
class _Member:
    shape: tuple[int, ...]
    is_transposed: bool
    dtype: np.dtype[Any]
    first_byte: int
    streams: Streams


class NpzTable(Table):
    container = "npz"

    def __init__(self, path: str) -> None:
        self.path = path
        with open_bytes(path) as file, zipfile.ZipFile(file) as archive:
            files = [info for info in archive.infolist() if info.filename.endswith(".npy")]
        members = {info.filename[:-4]: self._member(info.filename) for info in files}
        self.entries = max(
            (member.shape[0] for member in members.values() if member.shape), default=0
        )
        self.names = self._members = {
            name: member for name, member in members.items() if member.shape[:1] == (self.entries,)
        }
        if not self.names:
            raise BadFile(path, "the archive holds no NumPy arrays")
        self.fingerprint = fingerprint_of(*((f.filename, f.file_size, f.CRC) for f in files))

    def depth(self, name: str) -> int | None:
        member = self._members[name]
        return len(member.shape) - 1 if member.dtype.kind in "biuf" else None

    def read(self, name: str, start: int, stop: int) -> Mapping[str, Column]:
        member = self._members[name]
        if self.depth(name) is None:
            raise Unsuitable(f"the array {name!r} holds Python objects or text; pad it to numbers")
        if member.is_transposed:
            raise Unsuitable(f"the array {name!r} is in Fortran order; save it in C order")
        row = member.dtype.itemsize * math.prod(member.shape[1:])
        data = member.streams.read(member.first_byte + start * row, member.first_byte + stop * row)
        return {
            name: join([np.frombuffer(data, member.dtype).reshape(stop - start, *member.shape[1:])])
        }

    def close(self) -> None:
        for member in self._members.values():
            member.streams.close()

    def _member(self, filename: str) -> _Member:
        with self._open(filename) as stream:
            is_first_version = np.lib.format.read_magic(stream) == (1, 0)
            formats = np.lib.format
            read = (
                formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
            )
            return _Member(*read(stream), stream.tell(), Streams(partial(self._open, filename)))

    @contextmanager
    def _open(self, filename: str) -> Iterator[IO[bytes]]:
        with (
            open_bytes(self.path) as file,
            zipfile.ZipFile(file) as archive,
            archive.open(filename) as stream,
        ):
            yield stream
