"""Writes tables in chunks, as a ROOT TTree or as Parquet."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import awkward as ak
import numpy as np

from jetsmith.io.columns import Column, Jagged, Records, from_layout, join, size_in_bytes
from jetsmith.io.description import Description
from jetsmith.io.sinks import ParquetSink, RootSink
from jetsmith.support.extras import require

FileFormat: TypeAlias = Literal["root", "parquet"]
Compression: TypeAlias = Literal["zstd", "zlib", "lzma", "none"]

_FORMATS: dict[str, FileFormat] = {".root": "root", ".parquet": "parquet", ".pq": "parquet"}
# Rows are gathered up to this size, so that small chunks do not make small baskets.
_BLOCK_BYTES = 8 << 20


def format_of(path: str | os.PathLike[str]) -> FileFormat:
    """Return the format that the extension of an output's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(
            f"the output's name must end in .root or .parquet, unlike {Path(path).name}"
        )
    if _FORMATS[suffix] == "parquet":  # said now, and not when the work is done
        require("pyarrow", extra="parquet")
    return _FORMATS[suffix]


class TableWriter:
    """Writes one row per jet. The file is valid once `finish` has returned.

    Parameters
    ----------
    path
        Created, or replaced if it exists.
    file_format
        By default, what the extension says.
    compression
        "zstd" is the fastest to read and write, and "lzma" the smallest.
    """

    _kind = "jets"

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        file_format: FileFormat | None = None,
        compression: Compression = "zstd",
    ) -> None:
        is_root = (file_format or format_of(path)) == "root"
        tree = self._kind.capitalize()
        self._sink = (
            RootSink(path, tree, compression) if is_root else ParquetSink(path, compression)
        )
        self._outline: dict[str, Any] | None = None
        self._types: dict[str, str] = {}
        self._counters: dict[str, str] = {}
        self._pending: list[Records] = []
        self._pending_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._sink.abandon()

    def write(self, columns: Mapping[str, Any] | ak.Array) -> None:
        """Append rows. The first call, which may have none, fixes the columns and their types.

        A column is a NumPy array of any shape, or Awkward lists of numbers or of records. The
        records `name` become the columns `name_field`, which share the counter `nname`.
        """
        if isinstance(columns, ak.Array):
            given = from_layout(columns.layout).fields
        else:
            given = {name: _as_column(column) for name, column in columns.items()}
        flat: dict[str, Column] = {}
        outline = {name: self._flatten(name, column, flat) for name, column in given.items()}
        self._check(flat, outline)
        self._pending.append(Records(flat))
        self._pending_bytes += size_in_bytes(Records(flat))
        if self._pending_bytes >= _BLOCK_BYTES:
            self._flush()

    def finish(
        self, provenance: Mapping[str, Any], histograms: Mapping[str, Any] | None = None
    ) -> None:
        """Store `provenance` as JSON and the `hist.Hist` objects, and close the file."""
        if self._outline is None:
            raise ValueError("write must be called before finish, if only with no rows")
        self._flush()
        description = Description(self._kind, dict(provenance), self._outline)
        self._sink.finish(description.to_json(), histograms or {})

    def _flatten(
        self, name: str, column: Any, flat: dict[str, Column], counter: str | None = None
    ) -> dict[str, Any] | None:
        """Add `column` to `flat` as numbers or lists of numbers, and return its outline."""
        if isinstance(column, Records):
            raise TypeError(f"the column {name!r} holds single records; give each field a column")
        if not isinstance(column, Jagged) or isinstance(column.values, np.ndarray):
            if name in flat:
                raise ValueError(f"two columns would be named {name!r}")
            flat[name] = column
            self._counters[name] = counter or f"n{name}"
            return None
        if isinstance(column.values, Jagged):
            raise TypeError(f"the column {name!r} holds lists of lists, which cannot be written")
        fields: dict[str, Any] = {}
        for field, values in column.values.fields.items():
            if not isinstance(values, Jagged):
                self._flatten(f"{name}_{field}", column.holding(values), flat, f"n{name}")
                fields[field] = None
                continue
            # Lists inside records are joined for each row, and stored beside their lengths.
            if not isinstance(values.values, Records):
                raise TypeError(f"{name}.{field} holds lists of numbers, which cannot be written")
            counts = column.holding(values.counts.astype(np.int32))
            self._flatten(f"{name}_n{field}", counts, flat, f"n{name}")
            joined = Jagged(values.offsets[column.offsets], values.values)
            fields[field] = self._flatten(f"{name}_{field}", joined, flat)
        info = column.values.info
        return {"info": None if info is None else asdict(info), "fields": fields}

    def _check(self, flat: dict[str, Column], outline: dict[str, Any]) -> None:
        if len({len(column) for column in flat.values()}) != 1:
            lengths = ", ".join(f"{name} {len(column)}" for name, column in flat.items())
            raise ValueError(f"the columns differ in length: {lengths}")
        types = {name: _type_name(column) for name, column in flat.items()}
        if self._outline is None:
            self._outline, self._types = outline, types
        for name in sorted(types.keys() | self._types.keys()):
            before, now = self._types.get(name, "absent"), types.get(name, "absent")
            if before != now:
                raise ValueError(f"the column {name!r} was {before} at first, but is {now} now")

    def _flush(self) -> None:
        if self._pending:
            rows = join(self._pending)
            # Readers decompress a block whole, and ROOT cannot take one of 1 GB at all.
            blocks = max(1, min(self._pending_bytes // _BLOCK_BYTES, len(rows)))
            for start, stop in pairwise(np.linspace(0, len(rows), blocks + 1, dtype=np.int64)):
                self._sink.extend(rows[start:stop].fields, self._counters)
        self._pending, self._pending_bytes = [], 0


class EventWriter(TableWriter):
    """Writes chunks of events, which `jetsmith.read` gives back with the same types and ids.

    The fields of an event may be numbers, lists of numbers, or lists of records; a record's may
    be numbers, or lists of records again.
    """

    _kind = "events"


def _as_column(column: Any) -> Any:
    return from_layout(column.layout) if isinstance(column, ak.Array) else np.asarray(column)


def _type_name(column: Column) -> str:
    if isinstance(column, Jagged):
        return f"lists of {_type_name(column.values)}"
    if column.dtype.kind not in "biuf":
        raise TypeError(f"only numbers can be written, not {column.dtype}")
    return column.dtype.name + "".join(f"[{size}]" for size in column.shape[1:])
