"""The file that keeps finished units: a first line, then records that are only ever appended.

Checksums tell a whole record from one that a kill, a full disk or a power cut tore. So nothing
waits for the disk, and a million units are still one file.
"""

import os
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from jetsmith.support.formats import check_version

FORMAT_VERSION = 1
_FAMILY = b"jetsmith units, format "
FIRST_LINE = _FAMILY + b"%d\n" % FORMAT_VERSION
_FIELDS = struct.Struct("<16s?QI")  # key, failed, the payload's length and checksum
_CHECKSUM = struct.Struct("<I")  # of the fields
_HEADER_SIZE = _FIELDS.size + _CHECKSUM.size


@dataclass(frozen=True, slots=True)
class Record:
    """Where one payload lies."""

    path: Path
    start: int
    key: bytes
    failed: bool
    length: int
    checksum: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            payload = file.read(self.length)
        if zlib.crc32(payload) != self.checksum:
            raise ValueError(f"{self.path} is damaged at byte {self.start}; make it again")
        return payload


def read_records(path: Path, file: FileIO) -> Iterator[Record]:
    """The records up to the first torn one. Their payloads are not checked here."""
    descriptor = file.fileno()
    first_line = re.match(_FAMILY + rb"(\d+)\n", os.pread(descriptor, 2 * len(FIRST_LINE), 0))
    if first_line is None:
        raise ValueError(f"{path} is not a jetsmith shard")
    check_version(int(first_line[1]), FORMAT_VERSION, path)
    position, size = len(FIRST_LINE), os.fstat(descriptor).st_size
    while position + _HEADER_SIZE <= size:
        header = os.pread(descriptor, _HEADER_SIZE, position)
        fields = header[: _FIELDS.size]
        record = Record(path, position + _HEADER_SIZE, *_FIELDS.unpack(fields))
        position = record.start + record.length
        if header != _with_checksum(fields) or position > size:
            return
        yield record


class Journal:
    """The records of an open file that no other process writes. The last of a key counts."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self.path = path
        self.records: dict[bytes, Record] = {}
        self._file = file
        self._end = 0
        # A power cut can leave zeros in place of the first line.
        if len(os.pread(file.fileno(), len(FIRST_LINE), 0).strip(b"\0")) == len(FIRST_LINE):
            self._recover()
        file.truncate(self._end)
        if self._end == 0:
            self._write(FIRST_LINE)

    def append(self, key: bytes, payload: bytes, *, failed: bool = False) -> None:
        fields = (key, failed, len(payload), zlib.crc32(payload))
        self._write(_with_checksum(_FIELDS.pack(*fields)))
        record = Record(self.path, self._end, *fields)
        self._write(payload)
        self.records[key] = record

    def _recover(self) -> None:
        self._end = len(FIRST_LINE)
        for record in read_records(self.path, self._file):
            self._end = record.start + record.length
            payload = os.pread(self._file.fileno(), record.length, record.start)
            if zlib.crc32(payload) == record.checksum:
                self.records[record.key] = record

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                written = os.pwrite(self._file.fileno(), rest, self._end)
                self._end += written
                rest = rest[written:]
        except OSError as error:
            error.filename = str(self.path)
            raise


def _with_checksum(fields: bytes) -> bytes:
    return fields + _CHECKSUM.pack(zlib.crc32(fields))
