"""The jets of a chunk as flat rows, each selected or not in each variation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.batch.analysis import MOMENTUM
from jetsmith.batch.calibrations import Derived
from jetsmith.batch.corrections import NOMINAL, Scales
from jetsmith.batch.events import Events
from jetsmith.batch.histograms import Lookup
from jetsmith.batch.table import number_columns
from jetsmith.jets.nesting import make_lists, make_records, open_lists, owners
from jetsmith.support.arrays import Columns, take_rows

_SCALED = ("pt", "mass")


@dataclass
class Rows:
    """Rows are grouped by event. `columns` holds the momentum before any correction."""

    events: Events
    jets: ak.Array
    event: NDArray[np.int64]  # the position in `events`
    columns: Columns
    scales: Scales
    selected: dict[str, NDArray[np.bool_]]
    derived: dict[str, Derived] = field(default_factory=dict)

    @classmethod
    def of(cls, jets: ak.Array, events: Events, variations: Sequence[str]) -> "Rows":
        offsets, content = open_lists(
            jets.layout.project() if jets.layout.is_indexed else jets.layout
        )
        flat = ak.Array(content, behavior=jets.behavior)
        columns = {name: v.astype(np.float64) for name, v in number_columns(flat, MOMENTUM).items()}
        event = owners(offsets)
        selected = {variation: np.ones(len(flat), dtype=bool) for variation in variations}
        return cls(events, flat, event, columns, {}, selected)

    def __len__(self) -> int:
        return len(self.event)

    def lookup(self, variation: str = NOMINAL) -> Lookup:
        return partial(self._value, variation)

    def _value(self, variation: str, name: str) -> NDArray[Any]:
        if name in _SCALED and self.scales:
            return self.columns[name] * self.scales.get(variation, self.scales[NOMINAL])
        if name in self.columns:
            return self.columns[name]
        if name in self.derived:
            return self.derived[name](self.lookup(variation))
        if name == "jet_index":
            return self._ranks(variation)
        if name == "n_jets":
            return self.counts(variation)[self.event]
        if name.startswith("event."):
            return self.events.lookup(name.removeprefix("event."))[self.event]
        return number_columns(self.jets, [name.removeprefix("stored.")], "stored.")[name]

    def counts(self, variation: str = NOMINAL) -> NDArray[np.int64]:
        """The number of selected jets in each event."""
        return np.bincount(self.event[self.selected[variation]], minlength=len(self.events))

    def positions(self) -> NDArray[np.int64]:
        """Each row's place among the rows of its event."""
        return np.arange(len(self)) - np.searchsorted(self.event, self.event)

    def _order(self, variation: str) -> NDArray[np.int64]:
        """Within each event the selected jets first, hardest first."""
        return np.lexsort((-self._value(variation, "pt"), ~self.selected[variation], self.event))

    def _ranks(self, variation: str) -> NDArray[np.int64]:
        ranks = np.empty(len(self), dtype=np.int64)
        ranks[self._order(variation)] = self.positions()
        return ranks

    def require(self, condition: Callable[[Lookup], NDArray[np.bool_]]) -> None:
        for variation in self.selected:
            self.selected[variation] &= condition(self.lookup(variation))

    def nested(self, lookup: Lookup) -> ak.Array:
        """Lists of the bare momenta, each with its `row`."""
        fields = {name: lookup(name) for name in MOMENTUM} | {"row": np.arange(len(self))}
        offsets = np.searchsorted(self.event, np.arange(len(self.events) + 1))
        return ak.Array(make_lists(offsets, make_records(fields, len(self))))

    def survivors(self, step: Callable[[ak.Array], ak.Array], lookup: Lookup) -> NDArray[np.bool_]:
        """Which rows are left by a function from lists of jets to shorter lists."""
        left = np.zeros(len(self), dtype=bool)
        left[ak.to_numpy(ak.flatten(step(self.nested(lookup))["row"]))] = True
        return left

    def tidied(self) -> "Rows":
        """In order, and without the jets that no variation selects."""
        order = self._order(NOMINAL)
        order = order[np.logical_or.reduce(list(self.selected.values()))[order]]
        if np.array_equal(order, np.arange(len(self))):
            return self
        return replace(
            self,
            jets=self.jets[order],
            event=self.event[order],
            columns=take_rows(self.columns, order),
            scales=take_rows(self.scales, order),
            selected=take_rows(self.selected, order),
        )
