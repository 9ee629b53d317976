"""Jets as named columns of numbers, wherever they come from."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.paths import Inputs
from jetsmith.jets.nesting import Nesting, unnest
from jetsmith.stats.jet_rows import read_jet_rows
from jetsmith.support.arrays import Flags, Floats
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.settings import as_list

Formula = str | Expression


def formula(given: Formula) -> Expression:
    return given if isinstance(given, Expression) else Expression(given)


def formulas(given: Formula | Iterable[Formula] | None) -> list[Expression]:
    several = [given] if isinstance(given, Expression) else as_list(given or ())
    return [formula(one) for one in several]


class Sample:
    """Flat columns from a mapping, a data frame, or Awkward records at any depth."""

    def __init__(self, fetch: Callable[[str], Any], size: int, *, weighted: bool = False) -> None:
        self._fetch, self._size, self._weighted = fetch, size, weighted
        self._nesting: Nesting | None = None
        self.names: Collection[str] = ()

    @classmethod
    def of(cls, jets: Any) -> "Sample":
        if isinstance(jets, Sample):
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
        sample = cls(
            lambda name: jets[check_name("column", name, names)],
            len(jets[names[0]]),
            weighted="weight" in names,
        )
        sample.names, sample._nesting = names, nesting if nesting and nesting.layers else None
        return sample

    def __len__(self) -> int:
        return self._size

    def __call__(self, name: str) -> NDArray[Any]:
        given = self._fetch(name)
        if isinstance(given, ak.Array) and given.ndim == 1 and not given.fields:
            given = ak.to_numpy(given)
        if np.ma.isMaskedArray(given):
            given = np.ma.filled(given.astype(np.float64), np.nan)
        if isinstance(given, ak.Array) or np.shape(given) != (self._size,):
            raise ValueError(
                f"the column {name} is not one number for each of {self._size:,} jets; "
                "ak.zip makes records of columns that have a list for each event"
            )
        return np.asarray(given)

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
            return np.asarray(tagger.passes(Sample(self, self._size)))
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
        weights = self.values("weight") if self._weighted else np.ones(self._size)
        if not np.isfinite(weights).all():
            raise ValueError("a jet's weight is NaN or infinite")
        return weights

    def like(self, values: NDArray[Any]) -> Any:
        """One value for each jet, in a list for each event if the jets were."""
        return self._nesting.restore(values) if self._nesting else values


def read_jets(
    files: Inputs,
    columns: str | Iterable[str],
    *,
    select: Formula | Iterable[Formula] | None = None,
    stored: str | None = None,
) -> dict[str, NDArray[Any]]:
    """Read columns of outputs of `jetsmith.run`, or of any stored jets, with their `weight`.

    Parameters
    ----------
    columns
        Names, or formulas whose names are then read.
    select
        Conditions that the jets must meet.
    stored
        The collection, for files with several.
    """
    cuts = formulas(select)
    kept = list(dict.fromkeys([*(name for f in formulas(columns) for name in f.names), "weight"]))
    needed = dict.fromkeys([*kept, *(name for cut in cuts for name in cut.names)])
    parts = []
    for rows in read_jet_rows(files, needed, stored=stored):
        wanted = rows.passing(cuts)
        parts.append([rows(name)[wanted] for name in kept])
    if not any(len(part[0]) for part in parts):
        conditions = " and ".join(cut.text for cut in cuts)
        raise ValueError("the files hold no jets" + (f" with {conditions}" if cuts else ""))
    return dict(zip(kept, map(np.concatenate, zip(*parts, strict=True)), strict=True))
