"""HDF5 files: MOD's data sets with named columns, pandas frames, and plain arrays."""

import pickletools
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from jetsmith.io.columns import Array, Column, Jagged, join
from jetsmith.io.errors import BadFile
from jetsmith.io.identity import sampled_fingerprint
from jetsmith.io.tables import open_bytes
from jetsmith.io.tables.base import Table
from jetsmith.support.extras import require

h5py = require("h5py", extra="hdf5")
# Registers the Blosc filter, which pandas files are often compressed with.
require("hdf5plugin", extra="hdf5")

_CACHE_BYTES = 32 << 20


def open_table(path: str, tree: str | None) -> Table:
    with ExitStack() as resources:
        file = resources.enter_context(open_bytes(path))
        fingerprint = sampled_fingerprint(file)
        root = resources.enter_context(h5py.File(file, "r", rdcc_nbytes=_CACHE_BYTES))
        table = HDF5Table(path, root, fingerprint)
        table.resources = resources.pop_all()
    return table


class HDF5Table(Table):
    """A column of a data set that names its columns is called `set.column`."""

    container = "HDF5"
    resources: ExitStack

    def __init__(self, path: str, root: Any, fingerprint: str) -> None:
        self.path, self.fingerprint = path, fingerprint
        self._readers: dict[str, Callable[[int, int], Mapping[str, Column]]] = {}
        self._depths: dict[str, int] = {}
        lengths: dict[str, int] = {}
        for name, node in root.items():
            if isinstance(node, h5py.Group):
                lengths |= self._add_frame(node)
            elif node.shape and node.dtype.kind in "biuf" and not name.endswith("_index"):
                lengths |= self._add_data_set(name, node, root.get(f"{name}_index"))
        if not lengths:
            raise BadFile(path, "the file holds no arrays of numbers")
        self.entries = max(lengths.values())
        self.names = dict.fromkeys(name for name in lengths if lengths[name] == self.entries)

    def depth(self, name: str) -> int | None:
        return self._depths[name]

    def read(self, name: str, start: int, stop: int) -> Mapping[str, Column]:
        return self._readers[name](start, stop)

    def close(self) -> None:
        self.resources.close()

    def _add(self, names: list[str], read: Any, depth: int, length: int) -> dict[str, int]:
        self._readers |= dict.fromkeys(names, read)
        self._depths |= dict.fromkeys(names, depth)
        return dict.fromkeys(names, length)

    def _add_data_set(self, name: str, data: Any, index: Any) -> dict[str, int]:
        if "cols" not in data.attrs:
            read = partial(_whole_rows, name, data)
            return self._add([name], read, data.ndim - 1, len(data))
        names = [f"{name}.{column}" for column in _texts(data.attrs["cols"])]
        if index is None:
            return self._add(names, partial(_columns, names, data), 0, len(data))
        return self._add(names, partial(_indexed_columns, names, data, index), 1, len(index) - 1)

    def _add_frame(self, frame: Any) -> dict[str, int]:
        """pandas stores the columns of each type side by side, in one of two formats."""
        lengths: dict[str, int] = {}
        for key in frame:
            values = frame.get(key.replace("_items", "_values"))
            if key.endswith("_items") and values.dtype.kind in "biuf":
                names = _texts(frame[key])
                lengths |= self._add(names, partial(_columns, names, values), 0, len(values))
        if "pandas_type" in frame.attrs and "table" in frame:
            rows = frame["table"]
            blocks = {
                block: _pickled_texts(rows.attrs[f"{block}_kind"])
                for block in rows.dtype.names[1:]
                if rows.dtype[block].base.kind in "biuf"
            }
            names = [name for names in blocks.values() for name in names]
            lengths |= self._add(names, partial(_frame_columns, blocks, rows), 0, len(rows))
        return lengths


def _texts(stored: Iterable[bytes | str]) -> list[str]:
    return [text.decode() if isinstance(text, bytes) else text for text in stored]


def _pickled_texts(stored: bytes) -> list[str]:
    """The strings in a pickled list, found without running the pickle, as pandas would."""
    return [text for _, text, _ in pickletools.genops(bytes(stored)) if isinstance(text, str)]


def _split(names: list[str], rows: Array) -> dict[str, Column]:
    by_column = np.ascontiguousarray(join([rows]).reshape(len(rows), len(names)).T)
    return dict(zip(names, by_column, strict=True))


def _whole_rows(name: str, data: Any, start: int, stop: int) -> dict[str, Column]:
    return {name: join([data[start:stop]])}


def _columns(names: list[str], data: Any, start: int, stop: int) -> dict[str, Column]:
    return _split(names, data[start:stop])


def _indexed_columns(
    names: list[str], data: Any, index: Any, start: int, stop: int
) -> dict[str, Column]:
    offsets = index[start : stop + 1].astype(np.int64)
    if offsets[0] < 0 or offsets[-1] > len(data) or np.any(np.diff(offsets) < 0):
        raise ValueError(f"{index.name} does not fit {data.name}")
    columns = _split(names, data[offsets[0] : offsets[-1]])
    return {name: Jagged(offsets - offsets[0], values) for name, values in columns.items()}


def _frame_columns(
    blocks: dict[str, list[str]], data: Any, start: int, stop: int
) -> dict[str, Column]:
    rows = data[start:stop]
    columns: dict[str, Column] = {}
    for block, names in blocks.items():
        columns |= _split(names, rows[block])
    return columns
