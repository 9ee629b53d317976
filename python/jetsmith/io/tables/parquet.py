"""Parquet files. The fields of a struct are columns named `struct.field`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from threading import Lock
from typing import Any

import numpy as np

from jetsmith.io.columns import Column, Jagged
from jetsmith.io.errors import Unsuitable
from jetsmith.io.identity import sampled_fingerprint
from jetsmith.io.tables import open_bytes
from jetsmith.io.tables.base import DESCRIPTION_KEY, Blocks, Table
from jetsmith.support.extras import require

arrow = require("pyarrow", extra="parquet")
parquet = require("pyarrow.parquet", extra="parquet")


def open_table(path: str, tree: str | None) -> Table:
    with open_bytes(path) as file:
        metadata = parquet.read_metadata(file)
        return ParquetTable(path, metadata, sampled_fingerprint(file))


class ParquetTable(Table):
    container = "Parquet"

    def __init__(self, path: str, metadata: Any, fingerprint: str) -> None:
        self.path, self.fingerprint, self._metadata = path, fingerprint, metadata
        self.entries = metadata.num_rows
        description = (metadata.metadata or {}).get(DESCRIPTION_KEY.encode())
        self.description = description and description.decode()
        self._schema = metadata.schema.to_arrow_schema()
        leaves = [leaf for field in self._schema for leaf in _leaves(field.type, (field.name,), 0)]
        self.names = {
            ".".join(filter(None, steps)): (metadata.schema.column(number).path, steps, depth)
            for number, (steps, depth) in enumerate(leaves)
        }
        self._leaves: Mapping[str, tuple[str, tuple[str, ...], int | None]] = self.names
        sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        self._edges = list(accumulate(sizes, initial=0))
        self._blocks: dict[str, Blocks] = {}
        self._lock = Lock()

    def depth(self, name: str) -> int | None:
        return self._leaves[name][2]

    def read(self, name: str, start: int, stop: int) -> Mapping[str, Column]:
        if start == stop:
            return {name: self._extract(name, self._schema.empty_table())}
        with self._lock:
            blocks = self._blocks.setdefault(name, Blocks(self._edges, partial(self._groups, name)))
        return {name: blocks.read(start, stop)}

    def block_edges(self, name: str) -> Sequence[int]:
        return self._edges

    def close(self) -> None:
        self._blocks.clear()

    def _groups(self, name: str, numbers: Sequence[int]) -> list[Column]:
        if not numbers:
            return []
        # A reader of its own for each call lets threads decode at the same time.
        with open_bytes(self.path) as file:
            reader = parquet.ParquetFile(
                file, metadata=self._metadata, pre_buffer=False, page_checksum_verification=True
            )
            columns = [self._leaves[name][0]]
            groups = (reader.read_row_group(n, columns, use_threads=False) for n in numbers)
            return [self._extract(name, group) for group in groups]

    def _extract(self, name: str, group: Any) -> Column:
        _, (top, *steps), depth = self._leaves[name]
        if depth is None:
            raise Unsuitable(f"the column {name!r} does not hold numbers")
        return _to_column(group.column(top).combine_chunks(), steps)


def _leaves(kind: Any, steps: tuple[str, ...], depth: int) -> Iterator[Any]:
    """The field names that lead to each stored column, and its depth, in the file's order."""
    kind = getattr(kind, "storage_type", kind)
    if arrow.types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, (*steps, field.name), depth)
    elif kind.num_fields:
        yield from _leaves(kind.field(0).type, steps, depth + 1)
    else:
        tests = (arrow.types.is_integer, arrow.types.is_floating, arrow.types.is_boolean)
        yield steps, depth if any(test(kind) for test in tests) else None


def _to_column(array: Any, steps: list[str]) -> Column:
    array = getattr(array, "storage", array)
    if arrow.types.is_struct(array.type):
        return _to_column(array.flatten()[array.type.get_field_index(steps[0])], steps[1:])
    if not array.type.num_fields:
        return np.asarray(array.to_numpy(zero_copy_only=False))
    values = _to_column(array.flatten(), steps)
    is_regular = arrow.types.is_fixed_size_list(array.type) and not array.null_count
    if is_regular and isinstance(values, np.ndarray):
        return values.reshape(len(array), array.type.list_size, *values.shape[1:])
    return Jagged.from_counts(array.value_lengths().fill_null(0).to_numpy(), values)
