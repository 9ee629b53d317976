"""How well a jet algorithm finds the partons of the hard process (precision, recall and F1)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike, NDArray

from jetsmith import _core
from jetsmith.jets.lists import ParticleLists, flatten_objects
from jetsmith.jets.nesting import offsets_of, owners
from jetsmith.jets.selection import directions_of
from jetsmith.stats.estimates import (
    ONE_SIGMA,
    Estimate,
    bootstrap,
    event_weights,
    ratio_of_sums,
    spread,
)
from jetsmith.support.arrays import Floats

MIN_PT = 100.0


@dataclass(frozen=True)
class JetFinding:
    """Jets matched to partons, as `jet_finding` returns them.

    Each method counts the jets with pT ≥ `min_pt`, and all partons. Errors treat events as
    independent.

    Attributes
    ----------
    matched_pt
        For each parton, in a flat array, the pT of its jet, or NaN.
    """

    weights: Floats
    jet_event: NDArray[np.int64]
    jet_pt: Floats
    parton_event: NDArray[np.int64]
    parton_pt: Floats
    matched_pt: Floats

    def counts(self, min_pt: float = MIN_PT) -> tuple[NDArray[np.int64], ...]:
        """The numbers of matches, jets and partons in each event."""
        matches = self.parton_event[self.matched_pt >= min_pt]
        counted = (matches, self.jet_event[self.jet_pt >= min_pt], self.parton_event)
        return tuple(np.bincount(events, minlength=len(self.weights)) for events in counted)

    def precision(self, min_pt: float = MIN_PT) -> Estimate:
        """The share of the jets that are matched."""
        matches, jets, _ = self.counts(min_pt)
        return _estimate(*ratio_of_sums(matches, jets, self.weights))

    def recall(self, min_pt: float = MIN_PT) -> Estimate:
        """The share of the partons that are matched."""
        matches, _, partons = self.counts(min_pt)
        return _estimate(*ratio_of_sums(matches, partons, self.weights))

    def f1(self, min_pt: float = MIN_PT) -> Estimate:
        """The harmonic mean of precision and recall."""
        return _estimate(*self._f1(min_pt))

    def f1_gain(self, over: "JetFinding", min_pt: float = MIN_PT) -> Estimate:
        """This F1 minus another algorithm's on the same events, with the error of the pair."""
        if not all(
            np.array_equal(getattr(self, name), getattr(over, name))
            for name in ("weights", "parton_event", "parton_pt")
        ):
            raise ValueError("a paired difference needs the same events, partons and weights")
        (ours, influences), (theirs, others) = self._f1(min_pt), over._f1(min_pt)
        return _estimate(ours - theirs, influences - others)

    def curve(self, thresholds: ArrayLike) -> dict[str, Floats]:
        """Columns `min_pt`, `precision`, `recall` and `f1`, and `f1_error` and so on."""
        columns = {"min_pt": np.array(thresholds, np.float64, ndmin=1)}
        for score in (self.precision, self.recall, self.f1):
            values, errors = np.reshape([score(cut) for cut in columns["min_pt"]], (-1, 2)).T
            columns |= {score.__name__: values, f"{score.__name__}_error": errors}
        return columns

    def response(self, min_pt: float = MIN_PT, reference: Any = None) -> Estimate:
        """The median of a matched jet's pT over its parton's.

        `reference` gives each parton another pT to divide by, such as that of its visible
        products. Partons for which it is not positive are left out.
        """
        return self._of_ratios(lambda low, median, high: median, min_pt, reference)

    def resolution(self, min_pt: float = MIN_PT, reference: Any = None) -> Estimate:
        """Half the width of the central 68% of the ratio in `response`, over its median."""
        return self._of_ratios(
            lambda low, median, high: (high - low) / 2 / median, min_pt, reference
        )

    def _f1(self, min_pt: float) -> tuple[float, Floats]:
        matches, jets, partons = self.counts(min_pt)
        return ratio_of_sums(2 * matches, jets + partons, self.weights)

    def _of_ratios(
        self, statistic: Callable[[float, float, float], float], min_pt: float, reference: Any
    ) -> Estimate:
        true = self.parton_pt
        if reference is not None:
            given = ak.Array(reference)
            true = ak.to_numpy(ak.ravel(ak.fill_none(given, math.nan)))
            if len(true) > len(self.parton_pt):  # None stands where the partons have it too
                true = ak.to_numpy(ak.flatten(given, axis=None))
        if len(true) != len(self.parton_pt):
            raise ValueError(f"reference has {len(true)} values for {len(self.parton_pt)} partons")
        used = np.flatnonzero((self.matched_pt >= min_pt) & (true > 0))
        used = used[np.argsort(self.matched_pt[used] / true[used])]
        ratios, events = self.matched_pt[used] / true[used], self.parton_event[used]

        def measure(factors: Floats) -> float:
            below = np.cumsum(self.weights[events] * factors)
            if not below[-1] > 0:
                return math.nan
            # Negative weights let the sum fall again; a quantile is where it is first reached.
            places = np.searchsorted(
                np.maximum.accumulate(below), np.multiply(ONE_SIGMA, below[-1])
            )
            return float(statistic(*ratios[places]))

        return bootstrap(measure, events) if len(used) else Estimate(math.nan, math.nan)


def jet_finding(
    jets: Any, partons: Any, *, weights: ArrayLike | None = None, max_delta_r: float = 0.8
) -> JetFinding:
    """Match jets to partons one to one, for precision, recall and F1 at any pT threshold.

    From the hardest on, a jet is matched to its nearest parton in η and φ, if that is within
    `max_delta_r` and still free.

    Parameters
    ----------
    jets, partons
        A list for each event, of anything with a pT and a direction.
    weights
        One for each event.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[300.0, 150.0, 120.0]], "eta": [[0.0, 0.5, 2.0]], "phi": 0.0})
    >>> partons = ak.zip({"pt": 400.0, "eta": [[0.1, -2.0]], "phi": 0.0})
    >>> found = jet_finding(jets, partons)
    >>> found.f1(min_pt=100).value, found.precision(min_pt=200).value
    (0.4, 1.0)
    """
    found, true = _one_list_each(jets, "jets"), _one_list_each(partons, "partons")
    if len(found) != len(true):
        raise ValueError(f"there are jets for {len(found)} events, but partons for {len(true)}")
    axes, targets = directions_of(found), directions_of(true)
    nearest = _core.match(axes, targets, max_delta_r, False)
    jet_event, near = owners(found.offsets), nearest >= 0
    jet_pt, parton_pt = (np.asarray(pt, np.float64) for pt in (axes[1], targets[1]))
    matched_pt = np.full(len(parton_pt), np.nan)
    np.fmax.at(matched_pt, true.offsets[jet_event[near]] + nearest[near], jet_pt[near])
    weights = event_weights(weights, len(found))
    return JetFinding(weights, jet_event, jet_pt, owners(true.offsets), parton_pt, matched_pt)


def _one_list_each(objects: Any, name: str) -> ParticleLists:
    """A missing event counts as an empty one."""
    array = ak.Array(objects)
    if array.ndim != 2:
        raise TypeError(f"{name} must have one list for each event, not the type {array.type}")
    lists = flatten_objects(array)
    lists = lists.keep(lists.rows >= 0)
    if len(lists) == len(array):
        return lists
    present = offsets_of(~ak.to_numpy(ak.is_none(array)))
    return replace(lists, offsets=lists.offsets[present])


def _estimate(value: float, influences: Floats) -> Estimate:
    return Estimate(value, spread(influences, None))
