"""Quantile bins, and the ratio of two samples in them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jetsmith.stats.topics.jets import Pair
from jetsmith.stats.topics.tally import INNER, Tally
from jetsmith.support.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Binned:
    """Two samples in the bins that a fit uses.

    Attributes
    ----------
    grains
        At each end, the share of the jets within which the observable cannot follow the ratio:
        those of the extreme value, or all of a bin that is mostly one value. The ratio is not
        extrapolated within it. Each bin of a given histogram counts as one value.
    """

    edges: Floats
    tally: Tally
    grains: Floats

    @property
    def shares(self) -> Floats:
        """(2, bins). Jets outside the edges, or with a NaN, count in the denominator."""
        return self.tally.shares[:, INNER]

    @cached_property
    def covariance(self) -> Floats:
        return np.ascontiguousarray(self.tally.share_covariance[:, INNER, :, INNER])

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.shares.mean(axis=0))

    @property
    def quantiles(self) -> Floats:
        """The edges' places from 0 to 1, in an equal mixture of the samples."""
        return np.asarray(np.r_[0, np.cumsum(self.sizes)] / self.sizes.sum())

    @property
    def portions(self) -> Floats:
        """p2 / (p1 + p2). Unlike the ratio it is bounded, and treats the samples alike."""
        return np.asarray(self.shares[1] / self.shares.sum(axis=0))

    def log_ratios(self) -> tuple[Floats, Floats]:
        """ln(p2 / p1) and its errors; NaN where a share is not positive."""
        shares = np.where(self.shares > 0, self.shares, np.nan)
        covariance = bin_by_bin(np.array([[-1], [1]]) / shares, self.covariance)
        return np.log(shares[1] / shares[0]), np.sqrt(covariance.diagonal().clip(0))


def portion_gradient(shares: Floats) -> Floats:
    """That of each bin's portion in its two shares."""
    return np.asarray(np.array([-shares[1], shares[0]]) / shares.sum(axis=0) ** 2)


def bin_by_bin(gradient: Floats, covariance: Floats) -> Floats:
    """The covariance of one quantity for each bin, from its gradient in that bin's two shares."""
    half = covariance[:, :, 0] * gradient[0] + covariance[:, :, 1] * gradient[1]
    return np.asarray(half[0] * gradient[0, :, None] + half[1] * gradient[1, :, None])


def quantile_bins(
    pair: Pair, bins: int, *, each: bool = False, trim: float = 0.0, tail: float = np.inf
) -> Binned:
    """Bins with at least 1 / `bins` of an equal mixture of the samples, or else of `each`.

    Equal values share a bin. At either end, up to the share `trim` is left out. Beyond a value that
    fills most of an outermost bin, the rest gets a bin of its own if it has the share `tail`.
    """
    edges, shares = pair.finest()
    sizes = shares.mean(axis=0)
    start = _outer_bins(sizes, trim)
    stop = len(sizes) - _outer_bins(sizes[::-1], trim)
    if start >= stop or not sizes[start:stop].sum() > 0:
        raise ValueError(f"trim={trim:g} leaves no jets")
    kept = shares[:, start:stop] if each else sizes[None, start:stop]
    sizes = sizes[start:stop]
    cuts = _quantile_cuts(kept, sizes.sum() / bins)
    lowest, lower_grain = _outermost_bin(sizes[: cuts[1]], tail)
    highest, upper_grain = _outermost_bin(sizes[cuts[-2] :][::-1], tail)
    edges = edges[start + np.union1d(cuts, [lowest, len(sizes) - highest])]
    return Binned(edges, pair.tally(edges), np.array([lower_grain, upper_grain]))


def _outermost_bin(sizes: Floats, tail: float) -> tuple[int, float]:
    """How many of these values, from the outside in, stay in the bin; and its grain."""
    largest = int(sizes.argmax())
    if 2 * sizes[largest] > sizes.sum() and sizes[:largest].sum() >= tail:
        sizes = sizes[:largest]
    return len(sizes), float(sizes.sum() if 2 * sizes.max() > sizes.sum() else sizes[0])


def _quantile_cuts(shares: Floats, least: float) -> Indices:
    """Where to cut so that every row has `least` in each bin, working inwards from both ends."""
    count = shares.shape[1]
    least *= 1 - 1e-9
    lower = _cuts_before_the_middle(shares, least)
    upper = [count - cut for cut in reversed(_cuts_before_the_middle(shares[:, ::-1], least))]
    while len(lower) + len(upper) > 2 and shares[:, lower[-1] : upper[0]].sum(axis=1).min() < least:
        # The middle bin is too small, and joins a neighbour.
        if len(lower) > 1:
            lower.pop()
        else:
            upper.pop(0)
    return np.array([*lower, *upper])


def _cuts_before_the_middle(shares: Floats, least: float) -> list[int]:
    below = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
    # With negative weights a cumulative share can fall again.
    reached = np.maximum.accumulate(below, axis=1)
    following = np.max([np.searchsorted(row, row + least) for row in reached], axis=0)
    middle = np.searchsorted(reached.mean(axis=0), below[:, -1].mean() * (0.5 + 1e-9))
    cuts = [0]
    while following[cuts[-1]] < middle:
        cuts.append(int(following[cuts[-1]]))
    return cuts


def _outer_bins(sizes: Floats, trim: float) -> int:
    """How many of the first bins hold no more than `trim` together, or nothing."""
    return int(np.argmax(np.cumsum(sizes) > trim))
