"""Cuts on one score that keep a constant share of the signal, or of the background."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.calibration.binned import share_passing
from jetsmith.calibration.binning import check_share, pt_edges
from jetsmith.calibration.cuts import Bound, Cuts
from jetsmith.calibration.stored import Node
from jetsmith.calibration.surfaces import Axis, evened, fit_surface, spread_knots
from jetsmith.stats import effective_size
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Flags, Floats, check_edges
from jetsmith.support.expressions import Expression, Formula, formula, formulas

_PRECISION = 0.02  # of the efficiency between two knots, relative to the rarer outcome's share
_MOST_PT_SEGMENTS = 16
_TOLERANCE = 0.05
# Decorrelation: the jets that should pass in each cell, and the most segments in mass and in pT.
_PASSING_PER_CELL, _MOST_MASS_SEGMENTS, _MOST_ROWS = 25, 30, 6


def working_point(
    signal: Any,
    score: Formula,
    efficiency: float,
    *,
    pt: Formula = "pt",
    require: Formula | Iterable[Formula] | None = None,
    edges: Any = None,
    strict: bool = True,
) -> Cuts:
    """Return the cut on a score that keeps the same share of the signal at every pT.

    Parameters
    ----------
    signal
        Named columns, with `weight` among them if the jets are weighted.
    score
        A column or formula that is larger for signal. A NaN fails, and counts in the denominator.
    require
        Fixed conditions, such as "mass > 40". The efficiency includes them.
    edges
        The knots in pT, between which the cut is linear in log pT. By default they span the
        sample, and are as close as its size allows.
    strict
        False accepts an efficiency that is out of reach at some pT, and comes as near as it can.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> jets = {"pt": rng.uniform(400, 1600, 20_000)}
    >>> jets["top"] = rng.normal(np.log2(jets["pt"] / 400), 0.2)
    >>> working_point(jets, "top", 0.5).limits(pt=[800, 1600])["top_min"].round(1).tolist()
    [1.0, 2.0]
    """
    jets = Usable.of(signal, pt, edges, "signal")
    efficiency, conditions = check_share(efficiency), formulas(require)
    weights = evened(jets.pt, jets.weights)
    if edges is None:
        least = (1 - efficiency) / efficiency / _PRECISION**2
        edges = pt_edges([(jets.pt, weights, max(least, 500))], _MOST_PT_SEGMENTS)
    axis = Axis("pt", np.asarray(edges, dtype=np.float64), log=True)
    correction = _fit(jets.scores(score, conditions), weights, efficiency, [axis], [jets.pt])
    bounds = {Bound(formula(score), "min"): correction}
    cuts = Cuts.of(bounds, {"pt": formula(pt)}, conditions, efficiency, axis.knots)
    return jets.verified(cuts) if strict else cuts


def decorrelate(
    background: Any,
    score: Formula,
    efficiency: float,
    *,
    mass: Formula = "mass",
    pt: Formula = "pt",
    require: Formula | Iterable[Formula] | None = None,
) -> Cuts:
    """Return the cut on a score that keeps the same share of the background at every mass and pT.

    The background's mass spectrum then keeps its shape. The cut is a function of
    ρ = ln(m² / pT²) and pT, and `Cuts.margin` gives the decorrelated score. Jets that fail
    `require` never pass, and `efficiency` is the share of the others.
    """
    efficiency, conditions = check_share(efficiency), formulas(require)
    inputs = {"rho": Expression(f"2 * log(max({mass}, 0.001) / ({pt}))"), "pt": formula(pt)}
    sample = JetTable.of(background)
    wanted = sample.meeting(conditions) & np.isfinite(sample.values(inputs["rho"]))
    jets = Usable.of(sample, pt, None, "background", wanted)
    weights, rho = evened(jets.pt, jets.weights), jets.values(inputs["rho"])
    count = effective_size(weights)
    cells = count * min(efficiency, 1 - efficiency) / _PASSING_PER_CELL
    rows = int(np.clip(np.sqrt(cells / 12), 1, _MOST_ROWS))
    edges = pt_edges([(jets.pt, weights, count / (4 * rows))], rows)
    segments = int(np.clip(cells / (len(edges) - 1), 2, _MOST_MASS_SEGMENTS))
    axes = [Axis("rho", spread_knots(rho, segments)), Axis("pt", edges, log=True)]
    correction = _fit(jets.scores(score, []), weights, efficiency, axes, [rho, jets.pt])
    cuts = Cuts.of(
        {Bound(formula(score), "min"): correction}, inputs, conditions, efficiency, edges
    )
    return jets.verified(cuts)


@dataclass(frozen=True)
class Usable:
    """The jets of a sample that have a weight, and a pT within the edges."""

    sample: JetTable
    wanted: Flags
    pt: Floats
    weights: Floats

    @classmethod
    def of(cls, jets: Any, pt: Formula, edges: Any, name: str, wanted: Any = True) -> "Usable":
        sample = JetTable.of(jets)
        values = sample.values(pt)
        low, high = (1e-300, np.inf) if edges is None else check_edges(edges, above=0)[[0, -1]]
        wanted = wanted & (values >= low) & (values < high) & (sample.weights != 0)
        if not sample.weights[wanted].sum() > 0:
            where = "" if edges is None else f" between {low:g} and {high:g} GeV"
            raise ValueError(f"the {name} has no jets{where}, or their weights add up to 0 or less")
        return cls(sample, wanted, values[wanted], sample.weights[wanted])

    def values(self, variable: Formula) -> Floats:
        return self.sample.values(variable)[self.wanted]

    def scores(self, score: Formula, conditions: Iterable[Expression]) -> Floats:
        """With NaN for jets that fail a condition."""
        scores = np.where(self.sample.meeting(conditions)[self.wanted], self.values(score), np.nan)
        if not np.isfinite(scores).any():
            raise ValueError(f"no jet has a finite {score} and meets the fixed conditions")
        return scores

    def verified(self, cuts: Cuts) -> Cuts:
        """The same cuts, unless they clearly miss their efficiency on these very jets."""
        margins = cuts.margin(JetTable(self.sample, len(self.sample)))[self.wanted]
        kept = share_passing(self.pt, margins >= 0, self.weights, cuts.edges)
        reach = share_passing(self.pt, ~np.isnan(margins), self.weights, cuts.edges).values
        wanted = cuts.efficiency
        # A small bin in which all jets pass, or none, has no error of its own.
        counts = np.maximum(np.histogram(self.pt, cuts.edges)[0], 1)
        errors = np.fmax(kept.errors, np.sqrt(wanted * (1 - wanted) / counts))
        excess = np.abs(kept.values - wanted) - np.maximum(3 * errors, _TOLERANCE * wanted)
        if not (excess > 0).any():
            return cuts
        worst = int(np.nanargmax(excess))
        cause = "many jets share one value, or the cut changes too quickly for these edges"
        if reach[worst] < wanted:
            cause = f"{1 - reach[worst]:.1%} of the jets have a NaN or fail a fixed condition"
        raise ValueError(
            f"no cut keeps {wanted:g} from {kept.labels[worst]} GeV; the nearest keeps "
            f"{kept.values[worst]:.3f}, as {cause}"
        )


def _fit(
    scores: Floats, weights: Floats, efficiency: float, axes: list[Axis], positions: list[Floats]
) -> Node:
    if not 0 <= np.nanmin(scores) <= np.nanmax(scores) <= 1:
        return fit_surface(scores, weights, efficiency, axes, positions).correction()
    # A classifier's output crowds towards 0 and 1, and its logit does not.
    held = np.clip(scores, 1e-100, 1 - 1e-15)
    logits = np.log(held) - np.log1p(-held)
    return fit_surface(logits, weights, efficiency, axes, positions).correction("logistic")
