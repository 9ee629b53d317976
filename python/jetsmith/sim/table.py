"""Flat NumPy columns of a collection that has one list of objects for each event."""

from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import Content, IndexedArray
from awkward.index import Index64
from numpy.typing import NDArray

from jetsmith.io.kinematics import CARTESIAN, POLAR
from jetsmith.jets.coordinates import find_coordinates
from jetsmith.jets.nesting import (
    make_lists,
    make_records,
    offsets_of,
    open_lists,
    owners,
    ranges,
    unnest,
)
from jetsmith.jets.records import VECTOR_BEHAVIOR
from jetsmith.support.angles import delta_phi
from jetsmith.support.names import check_name

Rows = NDArray[np.int64]


class Table:
    """A missing event counts as an empty one, and `like` makes it missing again."""

    def __init__(self, collection: ak.Array) -> None:
        if collection.ndim != 2:
            raise TypeError(f"expected one list of objects for each event, not {collection.type}")
        self.events = len(collection)
        lists, self._outer = unnest(collection, lambda layout: bool(layout.is_list))
        self._present_offsets, content = open_lists(lists)
        self.records, self._inner = unnest(content, lambda layout: bool(layout.is_record))
        self.size: int = self.records.length
        self.offsets: Rows = self._present_offsets
        if self.size != content.length or lists.length != self.events:
            counts = ak.fill_none(ak.num(ak.drop_none(ak.from_regular(collection), axis=1)), 0)
            self.offsets = offsets_of(counts)

    def __contains__(self, field: str) -> bool:
        return field in self.records.fields

    def __getitem__(self, field: str) -> NDArray[Any]:
        if field in self:
            values = self.records.content(field)
        else:  # another coordinate of the momentum
            check_name("field", field, [*self.records.fields, *POLAR, *CARTESIAN])
            momentum = self.records[list(find_coordinates(self.records.fields).fields)]
            doubles = ak.values_astype(momentum, np.float64)
            values = getattr(
                ak.Array(doubles, with_name="Momentum4D", behavior=VECTOR_BEHAVIOR), field
            )
        column: NDArray[Any] = ak.to_numpy(values, allow_missing=False)
        return column

    @property
    def event(self) -> Rows:
        """The event of each row."""
        return owners(self.offsets)

    def lists(self, offsets: Rows, rows: Rows) -> Content:
        """New lists of these rows, with all their fields."""
        return make_lists(offsets, IndexedArray(Index64(rows), self.records))

    def like(
        self, values: NDArray[Any] | Content | dict[str, Any], *, behavior: Any = None
    ) -> ak.Array:
        """One value, list or record for each row, arranged as the collection was."""
        items = make_records(values, self.size) if isinstance(values, dict) else values
        lists = make_lists(self._present_offsets, self._inner.restore(items).layout)
        return self._outer.restore(lists, behavior=behavior)

    def delta_r(self, rows: Rows, others: "Table", other_rows: Rows) -> NDArray[np.float64]:
        """Distances in (η, φ)."""
        delta_eta = self["eta"][rows].astype(np.float64) - others["eta"][other_rows]
        turn = delta_phi(self["phi"][rows].astype(np.float64), others["phi"][other_rows])
        distances: NDArray[np.float64] = np.sqrt(delta_eta**2 + turn**2)
        return distances


def pairs(
    first: Table, second: Table, rows: Rows | None = None, other_rows: Rows | None = None
) -> tuple[Rows, Rows]:
    """Each of the first's `rows`, in order, with each of the second's in the same event."""
    if first.events != second.events:
        raise ValueError(f"the collections differ in length: {first.events} and {second.events}")
    rows = np.arange(first.size) if rows is None else rows
    offsets = second.offsets if other_rows is None else np.searchsorted(other_rows, second.offsets)
    event = first.event[rows]
    counts = np.diff(offsets)[event]
    partners = ranges(offsets[event], counts)
    return np.repeat(rows, counts), partners if other_rows is None else other_rows[partners]


def smallest_of_each(owners: Rows, values: NDArray[Any]) -> Rows:
    """For each distinct owner, the position of its smallest value."""
    order = np.lexsort((values, owners))
    firsts: Rows = order[np.diff(owners[order], prepend=-1) != 0]
    return firsts
