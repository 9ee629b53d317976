"""HepMC 2 and 3 text files: plain, gzip or zstd."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import IO, Any

import numpy as np

from jetsmith.io.columns import Jagged, join
from jetsmith.io.errors import BadFile
from jetsmith.io.identity import fingerprint_of
from jetsmith.io.tables import GZIP, ZSTD, hepmc_text, open_bytes
from jetsmith.io.tables.base import Table
from jetsmith.io.tables.streams import Streams
from jetsmith.support.extras import require

MAX_EVENT_BYTES = 256 << 20
_BLOCK_BYTES = 1 << 22
_EVENT_START = re.compile(rb"\nE ")
_OPENING, _CLOSING = b"-START_EVENT_LISTING", b"-END_EVENT_LISTING"
_VERSIONS = {b"HepMC::IO_GenEvent-START": 2, b"HepMC::Asciiv3-START": 3}


def open_table(path: str, tree: str | None) -> Table:
    return HepMCTable(path)


def _left_open(text: bytes) -> int:
    """Files that were joined with `cat` hold several listings, and any may have been cut."""
    return text.count(_OPENING) - text.count(_CLOSING)


class HepMCTable(Table):
    """Opening passes over the text once, to find where each event starts."""

    names = ("weight", "event", "record")

    def __init__(self, path: str) -> None:
        self.path = path
        with self._text() as text:
            self._edges, self._version, self.fingerprint = self._scan(text)
        self.container = f"HepMC {self._version} text"
        self.entries = len(self._edges) - 1
        self._streams = Streams(self._text)

    def depth(self, name: str) -> int | None:
        return None if name == "record" else 0

    def read(self, name: str, start: int, stop: int) -> Mapping[str, Any]:
        edges = self._edges[start : stop + 1]
        text = self._streams.read(edges[0], edges[-1]) if start < stop else b""
        events = [
            self._parse(text[first - edges[0] : last - edges[0]], self._version, entry)
            for entry, (first, last) in enumerate(pairwise(edges), start)
        ]
        records = join([event.record for event in events] or [hepmc_text.no_particles()])
        return {
            "weight": np.array([event.weight for event in events], dtype=np.float64),
            "event": np.array([event.number for event in events], dtype=np.int64),
            "record": Jagged.from_counts([len(event.record) for event in events], records),
        }

    def close(self) -> None:
        self._streams.close()

    @contextmanager
    def _text(self) -> Iterator[IO[bytes]]:
        with open_bytes(self.path) as file:
            start = file.read(len(ZSTD))
            file.seek(0)
            if not start.startswith((GZIP, ZSTD)):
                yield file
                return
            zstd = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
            codec: Any = gzip if start.startswith(GZIP) else require(zstd, extra="hepmc")
            with codec.open(file) as text:
                yield text

    def _scan(self, text: IO[bytes]) -> tuple[list[int], int, str]:
        block = head = text.read(_BLOCK_BYTES)
        version = next((number for mark, number in _VERSIONS.items() if mark in head), None)
        if version is None:
            raise BadFile(self.path, "the file does not start as HepMC 2 or 3 text does")
        if b"\rE " in head:
            raise BadFile(self.path, "its lines end in CR alone; save it with LF or CRLF")
        starts: list[int] = []
        size, checksum, overlap = 0, 0, b""
        last_event: list[bytes] = []
        left_open, tail = 0, b""
        while block:
            found = [
                size - len(overlap) + m.start() for m in _EVENT_START.finditer(overlap + block)
            ]
            starts += found
            if found:
                last_event = [(overlap + block)[found[-1] - size + len(overlap) :]]
            else:
                last_event.append(block)
                if len(last_event) * _BLOCK_BYTES > MAX_EVENT_BYTES:
                    raise BadFile(self.path, f"an event is over {MAX_EVENT_BYTES >> 20} MiB long")
            left_open += _left_open(tail + block) - _left_open(tail)
            tail = block[-len(_OPENING) :]
            size, checksum, overlap = size + len(block), zlib.crc32(block, checksum), block[-2:]
            block = text.read(_BLOCK_BYTES)
        ending = b"".join(last_event)
        self._check_end(ending, version, len(starts))
        self.is_unclosed = left_open > 0 or _CLOSING not in ending
        return [*starts, size], version, fingerprint_of(head[: 1 << 16], size, checksum)

    def _check_end(self, text: bytes, version: int, entries: int) -> None:
        if _CLOSING not in text and not (entries and text.endswith(b"\n")):
            raise BadFile(self.path, "the file is truncated")
        if entries:
            self._parse(text, version, entries - 1)

    def _parse(self, text: bytes, version: int, entry: int) -> hepmc_text.Event:
        try:
            return hepmc_text.parse_event(text, version)
        except (ValueError, IndexError, OverflowError) as error:
            raise BadFile(self.path, f"entry {entry} is corrupt or truncated ({error})") from error
