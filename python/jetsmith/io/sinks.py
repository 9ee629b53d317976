"""The two containers that tables are written to. Both raise OSError on a full disk."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot
import xxhash

from jetsmith.io.columns import Column, Jagged, to_layout
from jetsmith.io.tables.base import DESCRIPTION_KEY
from jetsmith.support.extras import require

HISTOGRAMS_KEY = "jetsmith_histograms"


class _CheckedZstd(uproot.ZSTD):  # type: ignore[misc]
    """Adds zstd's optional checksum, without which a damaged basket decodes to wrong numbers."""

    @property
    def code_pair(self) -> tuple[int, int]:
        return uproot.const.kZSTD, self.level

    def compress(self, data: bytes) -> bytes:
        frame = bytearray(super().compress(data))
        has_checksum = 1 << 2  # in the descriptor that follows the magic number (RFC 8878)
        if not frame[4] & has_checksum:
            frame[4] |= has_checksum
            frame += xxhash.xxh64_intdigest(data).to_bytes(8, "little")[:4]
        return bytes(frame)


_ROOT_CODECS = {
    "zstd": _CheckedZstd(1),
    "zlib": uproot.ZLIB(1),
    "lzma": uproot.LZMA(9),
    "none": None,
}
# Parquet has no LZMA; zstd's higher levels come closest.
_PARQUET_CODECS = {
    "zstd": ("zstd", 1),
    "zlib": ("gzip", 1),
    "lzma": ("zstd", 19),
    "none": ("none", None),
}


class RootSink:
    def __init__(self, path: str | os.PathLike[str], tree: str, compression: str) -> None:
        self._file = Path(path).open("w+b")  # noqa: SIM115 (closed by finish or abandon)
        self._codec = _ROOT_CODECS[compression]
        self._tree_name = tree
        self._directory: Any = None
        self._tree: Any = None

    def extend(self, columns: Mapping[str, Column], counters: Mapping[str, str]) -> None:
        arrays = {
            name: ak.Array(to_layout(column)) if isinstance(column, Jagged) else column
            for name, column in columns.items()
        }
        if self._tree is None:
            self._make_tree(arrays, counters)
        if len(next(iter(columns.values()))):
            self._tree.extend(arrays)

    def _make_tree(self, arrays: Mapping[str, Any], counters: Mapping[str, str]) -> None:
        types = {}
        for name, array in arrays.items():
            if isinstance(array, np.ndarray):
                types[name] = np.dtype((array.dtype, array.shape[1:]))
            elif counters[name] in arrays:
                raise ValueError(f"the column {counters[name]!r} would hide the length of {name!r}")
            else:
                types[name] = array.type.content
        self._directory = uproot.recreate(self._file, compression=self._codec)
        self._tree = self._directory.mktree(
            self._tree_name, types, counter_name=counters.__getitem__, initial_basket_capacity=32
        )

    def finish(self, description: str, histograms: Mapping[str, Any]) -> None:
        for name, histogram in histograms.items():
            if name in (self._tree_name, DESCRIPTION_KEY):
                raise ValueError(f"a histogram cannot be named {name!r}")
            self._directory[name] = histogram
        self._directory[DESCRIPTION_KEY] = description
        self._directory.close()
        self._file.close()

    def abandon(self) -> None:
        # Closing flushes, and would raise again over the error that brought us here.
        with suppress(OSError):
            self._file.close()


class ParquetSink:
    def __init__(self, path: str | os.PathLike[str], compression: str) -> None:
        self._arrow = require("pyarrow", extra="parquet")
        self._parquet = require("pyarrow.parquet", extra="parquet")
        self._file = self._arrow.OSFile(os.fspath(path), "wb")
        self._codec, self._level = _PARQUET_CODECS[compression]
        self._writer: Any = None

    def extend(self, columns: Mapping[str, Column], counters: Mapping[str, str]) -> None:
        table = self._arrow.table({name: self._to_arrow(c) for name, c in columns.items()})
        # Without nulls in the schema, readers give plain numbers rather than optional ones.
        schema = self._arrow.schema([field.with_nullable(False) for field in table.schema])
        if self._writer is None:
            self._writer = self._parquet.ParquetWriter(
                self._file,
                schema,
                compression=self._codec,
                compression_level=self._level,
                use_dictionary=False,
                write_page_checksum=True,
            )
        # Even with no rows: Awkward cannot read a file that has no row group.
        self._writer.write_table(table.cast(schema))

    def _to_arrow(self, column: Column) -> Any:
        arrow = self._arrow
        if isinstance(column, Jagged):
            values = self._to_arrow(column.values)
            kind = arrow.large_list(arrow.field("element", values.type, nullable=False))
            return arrow.LargeListArray.from_arrays(column.offsets, values, type=kind)
        if column.ndim == 1:
            return arrow.array(column)
        values = self._to_arrow(column.reshape(-1, *column.shape[2:]))
        kind = arrow.list_(arrow.field("element", values.type, nullable=False), column.shape[1])
        return arrow.FixedSizeListArray.from_arrays(values, type=kind)

    def finish(self, description: str, histograms: Mapping[str, Any]) -> None:
        metadata = {DESCRIPTION_KEY: description}
        if histograms:
            metadata[HISTOGRAMS_KEY] = json.dumps({n: _as_json(h) for n, h in histograms.items()})
        self._writer.add_key_value_metadata(metadata)
        self._writer.close()
        self._file.close()

    def abandon(self) -> None:
        for resource in filter(None, (self._writer, self._file)):
            with suppress(OSError):
                resource.close()


def _as_json(histogram: Any) -> dict[str, Any]:
    variances = histogram.variances(flow=True)
    return {
        "edges": [axis.edges.tolist() for axis in histogram.axes],
        "values": histogram.values(flow=True).tolist(),
        "variances": None if variances is None else variances.tolist(),
    }
