"""Taggers that cut on two variables, with the greatest rejection at a constant efficiency."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from jetsmith.calibration.binned import efficiency as efficiency_of
from jetsmith.calibration.binning import (
    check_share,
    each_bin,
    pt_edges,
    thresholds,
)
from jetsmith.calibration.cuts import Bound, Cuts
from jetsmith.calibration.smoothing import Curve, smooth
from jetsmith.calibration.working_points import Usable
from jetsmith.stats import effective_size
from jetsmith.support.arrays import Floats
from jetsmith.support.expressions import Expression, Formula, formula, formulas
from jetsmith.support.names import check_name

_SIGNS = {"above": (1,), "below": (-1,), "auto": (1, -1), "window": (1,)}
_GRID, _WINDOW_GRID = 200, 80  # candidate cuts, at quantiles of the signal
_MOST_BINS, _SIGNAL_PER_BIN, _BACKGROUND_PER_BIN = 12, 150, 200
_FEW = 3
_ROUNDS = 3


def optimize_cuts(
    signal: Any,
    background: Any,
    variables: Mapping[str, str],
    efficiency: float,
    *,
    pt: Formula = "pt",
    require: Formula | Iterable[Formula] | None = None,
    edges: Any = None,
    strict: bool = True,
) -> Cuts:
    """Return the cuts on two variables that reject most background at one signal efficiency.

    The best cuts are found in each bin of pT, and replaced by smooth functions of it.

    Parameters
    ----------
    signal, background
        Named columns, with `weight` among them if the jets are weighted.
    variables
        Two columns or formulas, each with where the signal lies: "above" a cut, "below" it,
        "auto" for the better of those, or for one of the two within a "window".
    require
        Fixed conditions. The efficiency includes them.
    edges
        The bins of pT; one bin gives constant cuts. By default they span the signal, and are as
        narrow as the samples' sizes allow.
    strict
        False accepts an efficiency that is out of reach at some pT, and comes as near as it can.
    """
    sides = check_sides(variables)
    efficiency, conditions = check_share(efficiency), formulas(require)
    samples = Usable.of(signal, pt, edges, "signal"), Usable.of(background, pt, edges, "background")
    if edges is None:
        least = zip(samples, (_SIGNAL_PER_BIN, _BACKGROUND_PER_BIN), strict=True)
        edges = pt_edges([(jets.pt, jets.weights, count) for jets, count in least], _MOST_BINS)
    edges = np.asarray(edges, dtype=np.float64)
    ordered = sorted(sides, key=lambda variable: sides[variable] != "window")
    tagged, others = (_Jets.of(jets, ordered, conditions).in_bins(edges) for jets in samples)
    for name, bins in (("signal", tagged), ("background", others)):
        for jets, low, high in zip(bins, edges, edges[1:], strict=False):
            if not jets.weights.sum() > 0:
                raise ValueError(f"the {name} has no jets from {low:g} to {high:g} GeV")
    best = _best_in_each_bin(tagged, others, {v: sides[v] for v in ordered}, efficiency)
    curves = _smoothed(best, tagged, efficiency, edges[[0, -1]])
    bounds = {bound: curve.correction for bound, curve in curves.items()}
    cuts = Cuts.of(bounds, {"pt": formula(pt)}, conditions, efficiency, edges)
    return samples[0].verified(cuts) if strict else cuts


def check_sides(variables: Mapping[str, str]) -> dict[Expression, str]:
    given = variables.items() if isinstance(variables, Mapping) else ()
    sides = {formula(variable): check_name("side", side, _SIGNS) for variable, side in given}
    if len(sides) != 2:
        raise ValueError("give two variables, each with its side: above, below, auto or window")
    if list(sides.values()).count("window") > 1:
        raise ValueError("only one of the two variables can have a window")
    return sides


def rank_pairs(
    signal: Any, background: Any, variables: Mapping[str, str], efficiency: float, **options: Any
) -> dict[tuple[str, str], Cuts]:
    """Run `optimize_cuts` on every pair of `variables` but those of two windows, best first.

    The rank follows the geometric mean of the rejection over the bins of pT. Pairs
    that fall short of the efficiency by over 5% are left out.
    """
    found: dict[tuple[str, str], Cuts] = {}
    passing = {}
    options["strict"] = False
    for pair in combinations(variables, 2):
        sides = {variable: variables[variable] for variable in pair}
        if set(sides.values()) == {"window"}:
            continue
        cuts = optimize_cuts(signal, background, sides, efficiency, **options)
        kept, left = (
            efficiency_of(jets, cuts, edges=cuts.edges, by=cuts.inputs["pt"])
            for jets in (signal, background)
        )
        if np.all(kept.values + 3 * kept.errors >= 0.95 * efficiency):
            found[pair], passing[pair] = cuts, np.log(np.maximum(left.values, 1e-9)).mean()
    return {pair: found[pair] for pair in sorted(found, key=passing.__getitem__)}


@dataclass(frozen=True)
class _Jets:
    values: dict[Expression, Floats]
    pt: Floats
    weights: Floats

    @classmethod
    def of(
        cls, jets: Usable, variables: Sequence[Expression], conditions: Sequence[Expression]
    ) -> "_Jets":
        return cls({v: jets.scores(v, conditions) for v in variables}, jets.pt, jets.weights)

    def in_bins(self, edges: Floats) -> list["_Jets"]:
        return [
            _Jets({v: x[jets] for v, x in self.values.items()}, self.pt[jets], self.weights[jets])
            for jets in each_bin(self.pt, edges)
        ]

    def signed(self, bound: Bound) -> Floats:
        """Values that pass the bound if they are large."""
        return bound.sign * self.values[bound.variable]


def _best_in_each_bin(
    signal: list[_Jets], background: list[_Jets], sides: Mapping[Expression, str], efficiency: float
) -> dict[Bound, Floats]:
    """Each bound's best value in each bin, on whichever sides leave the least background."""
    is_window = "window" in sides.values()
    trials = []
    for signs in product(*(_SIGNS[side] for side in sides.values())):
        bounds = [Bound(v, "min" if s > 0 else "max") for v, s in zip(sides, signs, strict=True)]
        pairs = zip(signal, background, strict=True)
        found = np.array([_search(*pair, bounds, efficiency, is_window) for pair in pairs])
        lows, highs, seconds, left = found.T
        cuts = {bounds[0]: bounds[0].sign * lows}
        if is_window:
            cuts[Bound(bounds[0].variable, "max")] = highs
        cuts[bounds[1]] = bounds[1].sign * seconds
        trials.append((np.log(np.maximum(left, 1e-9)).sum(), cuts))
    return min(trials, key=lambda trial: trial[0])[1]


def _search(
    signal: _Jets, background: _Jets, bounds: Sequence[Bound], efficiency: float, is_window: bool
) -> tuple[float, float, float, float]:
    """The first variable's two cuts, the second's cut, and the share of background left."""
    grids = [
        _grid(signal.signed(bound), size)
        for bound, size in zip(bounds, (_WINDOW_GRID if is_window else _GRID, _GRID), strict=True)
    ]
    kept = _shares_above(signal, bounds, grids, 1)
    top = len(grids[0]) - 1
    lows, highs = np.triu_indices(top + 1, 1) if is_window else (np.arange(top), np.full(top, top))
    reach = kept[lows, 0] - kept[highs, 0]
    target = min(efficiency, reach.max())
    lows, highs = lows[reach >= target], highs[reach >= target]

    # For each first cut, the second lies between two of its candidates.
    kept = kept[lows] - kept[highs]
    steps = np.maximum((kept < target).argmax(axis=1), 1) - 1
    rows = np.arange(len(steps))
    drop = kept[rows, steps] - kept[rows, steps + 1]
    way = np.divide(kept[rows, steps] - target, drop, out=np.zeros(len(drop)), where=drop > 0)

    plain, squared = (_shares_above(background, bounds, grids, power) for power in (1, 2))

    def passing(above: Floats) -> Floats:
        before, after = (above[lows, at] - above[highs, at] for at in (steps, steps + 1))
        return np.asarray(before + way * (after - before))

    # Adding the error keeps a fluctuation of the weights from being chosen. Where only a few jets
    # are left, what would be left if the two variables were independent helps to decide.
    left = passing(plain) + np.sqrt(np.maximum(passing(squared), 0))
    few = _FEW / (_FEW + max(left.min(), 0) * effective_size(background.weights))
    left += few * passing(np.outer(plain[:, 0], plain[0]))
    best = int(left.argmin())
    second = np.interp(steps[best] + way[best], np.arange(len(grids[1])), grids[1])
    return grids[0][lows[best]], grids[0][highs[best]], float(second), left[best]


def _grid(values: Floats, size: int) -> Floats:
    """Candidate cuts, from one that all values pass to one that none does."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return np.array([0.0, 1.0])
    grid = np.unique(np.quantile(finite, np.linspace(0, 1, size + 1), method="lower"))
    return np.append(grid, np.nextafter(grid[-1], np.inf))


def _shares_above(jets: _Jets, bounds: Sequence[Bound], grids: list[Floats], power: int) -> Floats:
    """For each pair of candidates, the sum of (weight / all weights)^power at or above both."""
    first, second = (jets.signed(bound) for bound in bounds)
    inside = (first >= grids[0][0]) & (second >= grids[1][0])
    rows, columns = (
        np.searchsorted(grid[:-1], values[inside], side="right") - 1
        for grid, values in zip(grids, (first, second), strict=True)
    )
    shape = (len(grids[0]), len(grids[1]))
    shares = (jets.weights[inside] / jets.weights.sum()) ** power
    cells = np.bincount(rows * shape[1] + columns, shares, shape[0] * shape[1]).reshape(shape)
    return np.asarray(cells[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1], np.float64)


def _smoothed(
    best: Mapping[Bound, Floats], signal: list[_Jets], efficiency: float, span: Floats
) -> dict[Bound, Curve]:
    """Smooth every bound, then adjust them in turn until the efficiency holds.

    Near the optimum the cuts trade against each other at little cost, so they wander from bin to
    bin, and their smoothed values alone would miss the efficiency. The bound that removes most
    signal goes first.
    """
    centers = np.exp([np.average(np.log(jets.pt), weights=np.abs(jets.weights)) for jets in signal])
    counts = np.array([effective_size(jets.weights) for jets in signal])
    variables = [bound.variable for bound in best]

    def fit(bound: Bound, cuts: Floats, widths: Floats) -> Curve:
        errors = np.maximum(widths, 1e-3 * widths.max() or 1) / np.sqrt(counts)
        in_window = variables.count(bound.variable) == 2
        return smooth(centers, cuts, errors, span, is_window_edge=in_window)

    def margins(jets: _Jets, bound: Bound) -> Floats:
        return jets.signed(bound) - bound.sign * curves[bound].at(jets.pt)

    curves = {bound: fit(bound, cuts, _widths(signal, bound, cuts)) for bound, cuts in best.items()}
    failing = {b: min(np.mean(margins(jets, b) < 0) for jets in signal) for b in curves}
    for step, bound in enumerate(sorted(curves, key=failing.__getitem__, reverse=True) * _ROUNDS):
        left = []
        for jets in signal:
            passed = np.all([margins(jets, b) >= 0 for b in curves if b != bound], axis=0)
            left.append((np.where(passed, margins(jets, bound), np.nan), jets.weights))
        kept = np.array([weights[values >= 0].sum() / weights.sum() for values, weights in left])
        chi2 = (kept - efficiency) ** 2 @ counts / (efficiency * (1 - efficiency))
        if step and chi2 < len(kept) + 2 * np.sqrt(2 * len(kept)):  # the rest would follow noise
            break
        shifts, widths = np.array([_threshold_and_width(*pair, efficiency) for pair in left]).T
        curves[bound] = fit(bound, curves[bound].at(centers) + bound.sign * shifts, widths)
    return curves


def _widths(signal: list[_Jets], bound: Bound, cuts: Floats) -> Floats:
    """In each bin, how far the cut can move for a given change in the efficiency."""
    found = []
    for jets, cut in zip(signal, cuts, strict=True):
        values = jets.signed(bound)
        share = jets.weights[values >= bound.sign * cut].sum() / jets.weights.sum()
        found.append(_threshold_and_width(values, jets.weights, share)[1])
    return np.array(found)


def _threshold_and_width(values: Floats, weights: Floats, share: float) -> tuple[float, float]:
    """The cut that keeps the share, or else all; and the distance of those that keep ±3% more."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0.0, 0.0
    cuts = thresholds(values, weights, share + np.array([-0.03, 0, 0.03]))
    high, middle, low = np.clip(np.nan_to_num(cuts, nan=-np.inf), finite.min(), finite.max())
    return middle, (high - low) or np.ptp(finite)
