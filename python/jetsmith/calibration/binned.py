"""Efficiencies and responses in bins of one variable."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from jetsmith.calibration.binning import bin_numbers, bin_sums, each_bin, thresholds
from jetsmith.stats import Estimate, effective_size
from jetsmith.stats.estimates import ONE_SIGMA
from jetsmith.stats.flat import event_numbers
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Flags, Floats, check_edges
from jetsmith.support.expressions import Formula
from jetsmith.support.json_values import plain_values
from jetsmith.support.tables import aligned_rows


@dataclass(frozen=True, eq=False)
class Binned:
    """A value and its standard deviation in each bin. Indexing gives one bin's `Estimate`."""

    edges: Floats
    values: Floats
    errors: Floats

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, place: int) -> Estimate:
        return Estimate(float(self.values[place]), float(self.errors[place]))

    def __iter__(self) -> Iterator[Estimate]:
        return map(Estimate, self.values.tolist(), self.errors.tolist())

    def as_json(self) -> dict[str, Any]:
        """The `edges`, and the `bins`' values and errors; NaN and infinity become None."""
        return dict(plain_values({"edges": self.edges, "bins": list(self)}))

    @property
    def labels(self) -> list[str]:
        return [f"{low:.5g} to {high:.5g}" for low, high in pairwise(self.edges)]

    def inverse(self) -> Self:
        """1 / value, as a rejection is of an efficiency: infinite where nothing passes."""
        with np.errstate(all="ignore"):
            values = 1 / np.maximum(self.values, 0)
            return type(self)(self.edges, values, self.errors * values**2)

    def __str__(self) -> str:
        rows = list(zip(self.labels, map(str, self), strict=True))
        return "\n".join(aligned_rows(rows))


def efficiency(jets: Any, passed: Any, *, edges: Any, by: Formula = "pt") -> Binned:
    """Return the weighted share of jets that pass, in bins of a column or formula.

    Parameters
    ----------
    jets
        Named columns, with `weight` among them if the jets are weighted. Jets that share an
        `event_id`, or a list, are not taken as independent in the errors.
    passed
        `Cuts`, a condition such as "top > 0.9", or true or false for each jet.

    Examples
    --------
    >>> jets = {"pt": [250, 260, 270, 280, 400], "top": [0.9, 0.2, 0.1, float("nan"), 0.8]}
    >>> efficiency(jets, "top > 0.5", edges=[200, 300, 500, 800]).values.tolist()
    [0.25, 1.0, nan]
    """
    sample = JetTable.of(jets)
    return share_passing(
        sample.values(by), sample.passing(passed), sample.weights, edges, sample.events
    )


def rejection(jets: Any, passed: Any, *, edges: Any, by: Formula = "pt") -> Binned:
    """Return 1 / `efficiency`."""
    return efficiency(jets, passed, edges=edges, by=by).inverse()


def share_passing(
    position: Floats, passed: Flags, weights: Floats, edges: Any, events: Any = None
) -> Binned:
    edges = check_edges(edges)
    numbers, bins = bin_numbers(position, edges), len(edges) - 1
    tagged, total = (bin_sums(numbers, own, bins) for own in (weights * passed, weights))
    total[total <= 0] = np.nan
    influences = weights * (passed - np.append(tagged / total, 0)[numbers])
    if events is not None:  # an event's jets in one bin move its share together
        cells, places = np.unique(event_numbers(events) * (bins + 1) + numbers, return_inverse=True)
        numbers, influences = cells % (bins + 1), np.bincount(places, influences)
    return Binned(edges, tagged / total, np.sqrt(bin_sums(numbers, influences**2, bins)) / total)


def response(
    measured: Any, true: Any, *, by: Any, edges: Any, weights: Any = None
) -> tuple[Binned, Binned]:
    """Return the median of `measured` / `true` and its resolution, in bins of the array `by`.

    The resolution is half the central 68% interval over the median. Jets without a finite ratio
    are left out. The errors take the shape near the peak as Gaussian.
    """
    columns = {"measured": measured, "truth": true, "by": by}
    sample = JetTable.of(columns if weights is None else columns | {"weight": weights})
    ratios, edges = sample.values("measured / truth"), check_edges(edges)
    found = []
    for jets in each_bin(np.where(np.isfinite(ratios), sample.values("by"), np.nan), edges):
        high, median, low = thresholds(ratios[jets], sample.weights[jets], ONE_SIGMA)
        count = effective_size(sample.weights[jets])
        found.append((median, (high - low) / 2, count if count > 1 else np.nan))
    medians, widths, counts = np.array(found).T
    with np.errstate(all="ignore"):
        errors = widths / np.sqrt(counts)
        resolution = Binned(edges, widths / medians, 0.96 * errors / medians)
    return Binned(edges, medians, 1.253 * errors), resolution
