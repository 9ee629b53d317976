"""Weighted counts of pairs by distance, with what their uncertainties need."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jetsmith.support.arrays import Floats

if TYPE_CHECKING:
    import hist


def sum_below(values: Floats) -> Floats:
    """For each bin, the sum of all lower bins.

    >>> sum_below(np.array([1.0, 2.0, 4.0]))
    array([0., 1., 3.])
    """
    sums = np.zeros_like(values)
    np.cumsum(values[..., :-1], axis=-1, out=sums[..., 1:])
    return sums


class Noise(NamedTuple):
    """How a quantity in each bin varies from one sample of jets to the next."""

    shifts: Floats  # groups × bins: the change when a group of jets is left out
    pair_variance: Floats  # the variance that independent pairs would give

    @property
    def variance(self) -> Floats:
        """Leaving out jets meets each pair twice, and so counts `pair_variance` once too often.

        No true variance lies below that of independent pairs (Hoeffding's decomposition).
        """
        resampled = np.square(self.shifts).sum(axis=0)
        return np.asarray(np.maximum(resampled - self.pair_variance, self.pair_variance))


@dataclass(frozen=True, eq=False)
class PairCounts:
    """A histogram of pairs. Each array has the underflow first and the overflow last.

    Attributes
    ----------
    sums, squares
        The sum over pairs of the product of their two weights, and of its square.
    by_group
        For each random group of events, `sums` for the pairs that have a jet in the group.
    total_weights
        The sums of the jets' weights in the two samples.
    within
        Whether the two samples are one, whose unordered pairs were counted once each.
    """

    edges: Floats
    sums: Floats
    squares: Floats
    by_group: Floats
    total_weights: tuple[float, float]
    within: bool

    @classmethod
    def of(cls, histogram: Any) -> "PairCounts":
        """Return the counts behind a result of `jetsmith.emd.histogram`."""
        counts = histogram if isinstance(histogram, cls) else getattr(histogram, "metadata", None)
        if not isinstance(counts, cls):
            raise TypeError(
                "expected a histogram from jetsmith.emd.histogram or jetsmith.emd.load, which "
                f"carries its resampled jets, not this {type(histogram).__name__}"
            )
        if counts is not histogram and not np.array_equal(histogram.values(flow=True), counts.sums):
            raise ValueError(
                "this histogram was scaled, sliced or added to since it was filled, so its "
                "resampled jets no longer describe it; pass the original"
            )
        return counts

    @cached_property
    def total(self) -> float:
        """The summed weight of all pairs."""
        return float(self.sums.sum())

    @property
    def shares(self) -> Floats:
        """Each bin's share of all pairs; NaN if they have no weight."""
        return self.sums / (self.total or np.nan)

    def noise(self, below: Floats | float, inside: Floats | float) -> Noise:
        """The noise of `below` × (the share of lower bins) + `inside` × (the bin's own share)."""

        def combine(values: Floats) -> Floats:
            return below * sum_below(values) + inside * values

        mean = combine(self.shares)
        left_out = self.by_group.sum(axis=1, keepdims=True)
        shifts = mean * left_out - combine(self.by_group)
        pair_variance = (
            (below - mean) ** 2 * sum_below(self.squares)
            + (inside - mean) ** 2 * self.squares
            + mean**2 * sum_below(self.squares[::-1])[::-1]
        )
        # Scatter about the sample's own mean is too small by 4 / n, as Bessel's is by 1 / n.
        total = self.total or np.nan
        scale = np.sqrt(1 + np.square(left_out / total).sum()) / total
        return Noise(scale * shifts, scale**2 * pair_variance)

    def to_hist(self) -> "hist.Hist[Any]":
        """The sums, with the variances that resampled jets give at a fixed total."""
        variances = self.noise(0.0, 1.0).variance * self.total**2 if self.total else self.squares
        return make_hist(self.edges, self.sums, variances, metadata=self)


def make_hist(edges: Floats, values: Floats, variances: Floats, metadata: Any) -> "hist.Hist[Any]":
    import hist

    axis = hist.axis.Variable(edges, name="emd", label="EMD")
    histogram = hist.Hist(axis, storage=hist.storage.Weight(), metadata=metadata)
    view = histogram.view(flow=True)
    view["value"], view["variance"] = values, variances
    return histogram
