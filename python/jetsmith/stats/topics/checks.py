"""Whether two samples differ at all, and whether their ratio runs one way."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jetsmith.stats.estimates import Estimate
from jetsmith.stats.topics.binning import Binned, bin_by_bin, portion_gradient
from jetsmith.stats.topics.tally import propagate
from jetsmith.support.arrays import Floats, Indices

# Standard deviations. It is high because about 150 pairs of ranges are compared.
SIGNIFICANT = 4.0
# With millions of jets no real ratio is exactly monotonic. A turn by less than this share of the
# ratio's rise counts as an uncertainty.
_TOLERATED_TURN = 0.15
_RANGES = (4, 8, 16)


class Turn(NamedTuple):
    """A significant change of the portion p2 / (p1 + p2) against its trend."""

    size: float
    significance: float
    ranges: tuple[Floats, Floats]
    end: int  # the nearer one
    tolerable: bool

    def __str__(self) -> str:
        before, after = (f"{low:.4g} to {high:.4g}" for low, high in self.ranges)
        return f"it turns back by {self.significance:.0f}σ between the values {before} and {after}"


def trend(binned: Binned) -> Estimate:
    """The area between the ROC curve and its diagonal; positive if sample 2 lies higher."""
    first, second = binned.shares
    # For each bin and sample: the share above it, less the share below.
    excess = (
        binned.shares.sum(axis=1, keepdims=True) - 2 * binned.shares.cumsum(axis=1) + binned.shares
    )
    gradient = np.array([[excess[1], -excess[0]]]) / 2
    variance = propagate(gradient, binned.covariance)[0, 0]
    return Estimate(
        float(first @ excess[1] - second @ excess[0]) / 4, float(max(variance, 0) ** 0.5)
    )


def largest_turn(binned: Binned, rising: bool) -> Turn | None:
    """Compare ranges of the observable two by two; they are narrower towards the ends."""
    turns, rise = [], 0.0
    for cuts, changes, errors in _changes(binned):
        changes = changes if rising else -changes
        rise = max(rise, (changes - errors).max())
        falls = np.where(-changes > SIGNIFICANT * errors, -changes, 0)
        low, high = np.unravel_index(falls.argmax(), falls.shape)
        if falls[low, high] > 0:
            ranges = binned.edges[cuts[low : low + 2]], binned.edges[cuts[high : high + 2]]
            end = int(binned.quantiles[cuts[low]] + binned.quantiles[cuts[high + 1]] > 1)
            turns.append(
                Turn(falls[low, high], falls[low, high] / errors[low, high], ranges, end, False)
            )
    if not turns:
        return None
    turn = max(turns, key=lambda turn: turn.size)
    return turn._replace(tolerable=turn.size < _TOLERATED_TURN * rise)


def _changes(binned: Binned) -> Iterator[tuple[Indices, Floats, Floats]]:
    """For each division: its cuts, and the portion's change from each range to each later one."""
    for count in _RANGES:
        wanted = np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2
        cuts = np.unique(np.abs(binned.quantiles[:, None] - wanted).argmin(axis=0))
        bins = np.arange(len(binned.sizes))
        merge = ((cuts[:-1, None] <= bins) & (bins < cuts[1:, None])).astype(np.float64)
        shares = binned.shares @ merge.T
        merged = (merge @ (binned.covariance @ merge.T).transpose(0, 2, 1, 3)).transpose(0, 2, 1, 3)
        covariance = bin_by_bin(portion_gradient(shares), merged)
        portions, variances = shares[1] / shares.sum(axis=0), covariance.diagonal()
        errors = np.sqrt((variances + variances[:, None] - 2 * covariance).clip(1e-18))
        yield cuts, np.triu(portions - portions[:, None]), errors
