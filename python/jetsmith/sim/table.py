"""Flat NumPy columns of a collection that has one list of objects for each event."""

from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.nesting import make_lists, make_records, open_lists, unnest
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
        self._records, self._inner = unnest(content, lambda layout: bool(layout.is_record))
        self.size: int = self._records.length
        self.offsets: Rows = self._present_offsets
        if self.size != content.length or lists.length != self.events:
            counts = ak.fill_none(ak.num(ak.drop_none(collection, axis=1)), 0)
            self.offsets = np.r_[0, np.cumsum(ak.to_numpy(counts))]
        self._vectors = ak.Array(self._records, behavior=collection.behavior)

    def __contains__(self, field: str) -> bool:
        return field in self._records.fields

    def __getitem__(self, field: str) -> NDArray[Any]:
        if field in self:
            values = self._records.content(field)
        else:  # px, py and pz give pt, eta and phi through `vector`
            values = getattr(self._vectors, field, None)
            if values is None:
                check_name("field", field, self._records.fields)
        column: NDArray[Any] = ak.to_numpy(values, allow_missing=False)
        return column

    @property
    def event(self) -> Rows:
        """The event of each row."""
        return np.repeat(np.arange(self.events), np.diff(self.offsets))

    def like(self, values: NDArray[Any] | dict[str, Any]) -> ak.Array:
        """One value or record for each row, arranged as the collection was."""
        items = make_records(values, self.size) if isinstance(values, dict) else values
        lists = make_lists(self._present_offsets, self._inner.restore(items).layout)
        return self._outer.restore(lists)

    def delta_r(self, rows: Rows, others: "Table", other_rows: Rows) -> NDArray[np.float64]:
        """Distances in (η, φ)."""
        delta_eta = self["eta"][rows].astype(np.float64) - others["eta"][other_rows]
        delta_phi = self["phi"][rows].astype(np.float64) - others["phi"][other_rows]
        delta_phi -= 2 * np.pi * np.rint(delta_phi / (2 * np.pi))
        distances: NDArray[np.float64] = np.sqrt(delta_eta**2 + delta_phi**2)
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
    partners = np.arange(counts.sum()) + np.repeat(
        offsets[event] - counts.cumsum() + counts, counts
    )
    return np.repeat(rows, counts), partners if other_rows is None else other_rows[partners]


def smallest_of_each(owners: Rows, values: NDArray[Any]) -> Rows:
    """For each distinct owner, the position of its smallest value."""
    order = np.lexsort((values, owners))
    firsts: Rows = order[np.diff(owners[order], prepend=-1) != 0]
    return firsts
