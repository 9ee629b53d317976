"""Jets as named columns of numbers, wherever they come from."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.nesting import Nesting, unnest
from jetsmith.stats.flat import from_outside
from jetsmith.support.arrays import Flags, Floats, unmasked
from jetsmith.support.expressions import Expression, Formula, formula
from jetsmith.support.names import check_name


class JetTable:
    """Flat columns from a mapping, a data frame, or Awkward records at any depth."""

    def __init__(self, fetch: Callable[[str], Any], size: int, names: Collection[str] = ()) -> None:
        self._fetch, self._size, self.names = fetch, size, names
        self._nesting: Nesting | None = None

    @classmethod
    def of(cls, jets: Any) -> "JetTable":
        if isinstance(jets, JetTable):
            return jets
        nesting = None
        if isinstance(jets, ak.Array | np.ndarray) and ak.fields(jets):
            records, nesting = unnest(jets, lambda layout: bool(layout.is_record))
            jets, names = ak.Array(records), records.fields
        elif hasattr(jets, "keys") and len(jets.keys()):
            names = list(jets.keys())
        else:
            raise TypeError(
                f"jets are named columns, such as a dictionary of arrays, not {type(jets).__name__}"
                "; read_jets reads them from files"
            )
        table = cls(
            lambda name: jets[check_name("column", name, names)], len(jets[names[0]]), names
        )
        table._nesting = nesting if nesting and nesting.layers else None
        return table

    def __len__(self) -> int:
        return self._size

    def __call__(self, name: str) -> NDArray[Any]:
        given = self._fetch(name)
        if isinstance(given, ak.Array) and given.ndim == 1 and not given.fields:
            given = ak.to_numpy(given)
        if isinstance(given, ak.Array) or np.shape(given) != (self._size,):
            raise ValueError(
                f"the column {name} is not one number for each of {self._size:,} jets; "
                "ak.zip makes records of columns that have a list for each event"
            )
        return unmasked(given)

    def values(self, given: Formula) -> Floats:
        return np.broadcast_to(formula(given).evaluate(self), self._size).astype(np.float64)

    def meeting(self, conditions: Iterable[Expression]) -> Flags:
        passed = np.ones(self._size, dtype=bool)
        for condition in conditions:
            passed &= condition.holds(self)
        return passed

    def passing(self, tagger: Any) -> Flags:
        """Take cuts, a condition, or one flag for each jet."""
        if hasattr(tagger, "passes"):
            return np.asarray(tagger.passes(JetTable(self, self._size)))
        if isinstance(tagger, str | Expression):
            return self.meeting([formula(tagger)])
        flags = np.asarray(ak.ravel(tagger) if isinstance(tagger, ak.Array) else tagger)
        if flags.shape != (self._size,) or not np.isin(flags, (0, 1)).all():
            raise ValueError(
                f"passed takes cuts, a condition, or true or false for each of {self._size:,} jets"
            )
        return flags.astype(bool)

    @cached_property
    def weights(self) -> Floats:
        weights = self.values("weight") if "weight" in self.names else np.ones(self._size)
        if not np.isfinite(weights).all():
            raise ValueError("a jet's weight is NaN or infinite")
        return weights

    @cached_property
    def events(self) -> NDArray[Any] | None:
        """Each jet's `event_id`, or else the number of its list. None if neither says."""
        if "event_id" in self.names:
            return self("event_id")
        if self._nesting is None or self._nesting.single:
            return None
        jets = self._nesting.restore(np.arange(self._size))
        return np.asarray(ak.flatten(from_outside(np.arange(len(jets)), jets)[0], axis=None))

    def like(self, values: NDArray[Any]) -> Any:
        """One value for each jet, in a list for each event if the jets were."""
        return self._nesting.restore(values) if self._nesting else values
