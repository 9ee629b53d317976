"""Flat arrays with offsets: what readers work on before one Awkward array is built at the end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import awkward as ak
import numpy as np
from awkward.contents import Content, NumpyArray
from numpy.typing import ArrayLike, NDArray

from jetsmith.io.errors import Unsuitable
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.nesting import (
    Offsets,
    make_lists,
    make_records,
    offsets_of,
    open_lists,
    owners,
    ranges,
)
from jetsmith.jets.records import momentum_records

Array: TypeAlias = NDArray[Any]

_VECTOR_NAMES = {
    *("x", "px", "y", "py", "rho", "pt", "phi", "z", "pz", "theta", "eta"),
    *("t", "E", "e", "energy", "tau", "M", "m", "mass"),
}


@dataclass(frozen=True)
class Records:
    """Items with named fields. Those with an `info` are four-momenta."""

    fields: dict[str, Any]
    info: JetInfo | None = None

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))

    def __getitem__(self, rows: slice | Array) -> "Records":
        return replace(self, fields={name: field[rows] for name, field in self.fields.items()})


@dataclass(frozen=True)
class Jagged:
    """List i is `values[offsets[i]:offsets[i + 1]]`; the offsets span the values exactly."""

    offsets: Offsets
    values: Any  # a NumPy array, Records or Jagged

    @classmethod
    def from_counts(cls, counts: ArrayLike, values: Any) -> "Jagged":
        return cls(offsets_of(counts), values)

    @classmethod
    def singletons(cls, values: Any) -> "Jagged":
        return cls(np.arange(len(values) + 1), values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, lists: slice | Array) -> "Jagged":
        """Pick lists by a slice without a step, or by their numbers."""
        if isinstance(lists, slice):
            start, stop, _ = lists.indices(len(self))
            offsets = self.offsets[start : stop + 1]
            return Jagged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])
        counts = self.counts[lists]
        return Jagged.from_counts(counts, self.values[ranges(self.offsets[lists], counts)])

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """The list that each value is in."""
        return owners(self.offsets)

    def holding(self, values: Any) -> "Jagged":
        return Jagged(self.offsets, values)

    def with_fields(self, **fields: Any) -> "Jagged":
        """Lists of the same records, with fields added or replaced."""
        return self.holding(replace(self.values, fields=self.values.fields | fields))

    def keep(self, wanted: NDArray[np.bool_]) -> "Jagged":
        """The same lists with only the wanted values."""
        if wanted.all():
            return self
        return Jagged(offsets_of(wanted)[self.offsets], self.values[np.flatnonzero(wanted)])

    def firsts(self, default: float) -> Array:
        """The first value of each list, or `default` for an empty one."""
        present = self.counts > 0
        firsts = np.full(len(self), default, dtype=np.result_type(self.values, default))
        firsts[present] = self.values[self.offsets[:-1][present]]
        return firsts

    def rows_at(self, lists: Array, places: Array) -> Array:
        """Where item `places[k]` of list `lists[k]` is among the values; -1 if there is none."""
        exists = (places >= 0) & (places < self.counts[lists])
        return np.where(exists, self.offsets[lists] + places.astype(np.int64), -1)


Column: TypeAlias = Array | Jagged


def join(parts: Sequence[Any]) -> Any:
    """Concatenate columns or records, into the machine's byte order."""
    first = parts[0]
    if isinstance(first, Jagged):
        counts = np.concatenate([part.counts for part in parts])
        return Jagged.from_counts(counts, join([part.values for part in parts]))
    if isinstance(first, Records):
        fields = {name: join([part.fields[name] for part in parts]) for name in first.fields}
        return replace(first, fields=fields)
    if len(parts) == 1 and first.dtype.isnative:
        return first
    return np.concatenate(parts)


def size_in_bytes(column: Any) -> int:
    if isinstance(column, Jagged):
        return column.offsets.nbytes + size_in_bytes(column.values)
    if isinstance(column, Records):
        return sum(size_in_bytes(field) for field in column.fields.values())
    return int(column.nbytes)


def map_values(function: Callable[[Any], Any], column: Any) -> Any:
    """Apply `function` to what the innermost lists hold."""
    if isinstance(column, Jagged):
        return column.holding(map_values(function, column.values))
    return function(column)


def zip_columns(columns: dict[str, Any], info: JetInfo | None, *, depth: int = 1) -> Any:
    """Make records, `depth` lists deep, of columns that share those lists."""
    if depth == 0:
        return Records(columns, info)
    (first_name, first), *_ = columns.items()
    for name, column in columns.items():
        if not isinstance(column, Jagged):
            raise Unsuitable(f"{name!r} should hold lists, but holds single numbers")
        if not np.array_equal(column.offsets, first.offsets):
            raise Unsuitable(f"{name!r} and {first_name!r} hold lists of different lengths")
    inner = {name: column.values for name, column in columns.items()}
    return first.holding(zip_columns(inner, info, depth=depth - 1))


def to_layout(column: Any) -> Content:
    if isinstance(column, Jagged):
        return make_lists(column.offsets, to_layout(column.values))
    if not isinstance(column, Records):
        return NumpyArray(column)
    fields = {name: to_layout(field) for name, field in column.fields.items()}
    if column.info is None:
        return make_records(fields, len(column))
    if len(_VECTOR_NAMES.intersection(fields)) > 4:  # `vector` refuses these, as it does `truth`
        return make_records(fields, len(column), **column.info.as_parameters())
    return momentum_records(fields, column.info)


def from_layout(layout: Content) -> Any:
    """The inverse of `to_layout`. A missing number becomes NaN, and a missing list empty."""
    if layout.parameter("__array__") in ("string", "bytestring") or layout.is_union:
        raise Unsuitable(f"only numbers and lists of numbers are supported, not {layout.form.type}")
    if layout.is_option:
        return from_layout(_filled(layout))
    if layout.is_indexed:
        return from_layout(layout.project())
    if layout.is_record:
        fields = {name: from_layout(layout.content(name)) for name in layout.fields}
        return Records(fields, read_info(layout) if layout.parameters else None)
    if layout.is_list and not (layout.is_regular and layout.purelist_isregular):
        offsets, content = open_lists(layout)
        return Jagged(offsets, from_layout(content))
    return np.asarray(layout.data) if layout.is_numpy else ak.to_numpy(layout)


def _filled(options: Content) -> Content:
    if np.all(options.mask_as_bool(valid_when=True)):
        return options.project()
    return ak.fill_none(options, [] if options.content.is_list else np.nan, axis=0).layout
