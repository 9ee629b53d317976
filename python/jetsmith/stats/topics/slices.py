"""The share of a topic in slices of another variable."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from jetsmith.stats.estimates import Estimate
from jetsmith.stats.flat import as_two
from jetsmith.stats.topics.binning import quantile_bins
from jetsmith.stats.topics.dependence import Independence, chi2_test
from jetsmith.stats.topics.jets import JetPair
from jetsmith.stats.topics.tally import Tally, deviations, propagate
from jetsmith.stats.topics.unmixing import Unmixing, fractions_of
from jetsmith.support.arrays import Floats, check_edges

MAX_SLICES = 100

_MOST_BINS = 12
_LEAST_PER_BIN = 25  # jets of a slice, for its χ² to be one


@dataclass(frozen=True, eq=False)
class Slices:
    """The share of topic 1 in each slice; NaN where there are no jets.

    Attributes
    ----------
    edges, fractions, covariance
        The slices' edges, the share of topic 1 in each, and the covariance of those shares.
    totals
        Each slice's summed weight. Times `fractions`, it is the spectrum of topic 1.
    independence
        Tests whether all slices are mixtures of the same two distributions, which takes three
        slices or more.
    """

    edges: Floats
    fractions: Floats
    covariance: Floats
    totals: Floats
    independence: Independence

    @property
    def errors(self) -> Floats:
        """One standard deviation of each of the `fractions`."""
        return deviations(self.covariance)

    def __str__(self) -> str:
        rows = zip(pairwise(self.edges), map(Estimate, self.fractions, self.errors), strict=True)
        return "\n".join(f"  {low:g} to {high:g}: {share}" for (low, high), share in rows)


def fit_slices(unmixing: Unmixing, by: Any, edges: Any) -> Slices:
    pair, edges = unmixing.pair, check_edges(edges, most=MAX_SLICES, finite=False)
    if not isinstance(pair, JetPair):
        raise ValueError("slices need the values of jets, not histograms")
    slicing = JetPair.of(as_two("by", by), None, None)
    if slicing.sizes != pair.sizes:
        raise ValueError(f"by has {slicing.sizes} values, but the samples have {pair.sizes} jets")
    bins = np.clip(pair.effective_sizes.sum() / len(edges) / (4 * _LEAST_PER_BIN), 4, _MOST_BINS)
    cuts = quantile_bins(pair, int(bins)).edges
    shape = len(edges) + 2, len(cuts) + 2
    cells = [a * shape[1] + b for a, b in zip(slicing.bins(edges), pair.bins(cuts), strict=True)]
    table = pair.tally_bins(cells, shape[0] * shape[1])
    totals = table.sums.reshape(2, *shape).sum(axis=(0, 2))[1:-2]
    filled = totals > 0
    if not filled.any():
        raise ValueError(f"no jet lies in the slices from {edges[0]:g} to {edges[-1]:g}")
    # From the cells of each sample to these parts: the two samples, and then each filled slice.
    of_slices = np.tile(np.eye(shape[0])[1:-2][filled], 2)
    parts = np.kron(np.r_[np.repeat(np.eye(2), shape[0], axis=1), of_slices], np.eye(shape[1]))
    sums = (parts @ table.sums.ravel()).reshape(-1, shape[1])
    tally = Tally(sums, propagate(parts, table.covariance).reshape(sums.shape * 2))
    cross = None
    if unmixing.influences:
        cross = pair.covariance_with_bins(unmixing.influences, cells, shape[0] * shape[1])
        cross = (cross.reshape(2, -1) @ parts.T).reshape(2, *sums.shape)
    places, found, gradient = _fractions(tally.shares, unmixing.kappas)
    fractions, covariance = np.full(len(totals), np.nan), np.full((len(totals),) * 2, np.nan)
    fractions[filled] = found
    covariance[np.ix_(filled, filled)] = propagate(
        gradient, unmixing.joint_covariance(tally, cross)
    )
    return Slices(edges, fractions, covariance, totals, _collinearity(tally, places))


def _fractions(shares: Floats, kappas: Floats) -> tuple[Floats, Floats, Floats]:
    """Each slice's place between the second sample and the first, its fraction, and the gradient.

    The place is the least-squares solution of slice = second + place × (first − second).
    """
    first, second, slices = shares[0], shares[1], shares[2:]
    scores = (first - second) / np.where(first + second > 0, first + second, np.inf)
    scores /= scores @ (first - second) or np.nan
    places = (slices - second) @ scores
    fractions, jacobian = fractions_of(kappas)
    mixing = np.c_[places, 1 - places]
    in_shares = np.kron(np.c_[-mixing, np.eye(len(places))], scores) * (fractions[0] - fractions[1])
    return places, mixing @ fractions, np.c_[mixing @ jacobian, in_shares]


def _collinearity(tally: Tally, places: Floats) -> Independence:
    """Mixtures of two distributions lie on one line; test every direction that leaves it."""
    shares = tally.shares
    sizes = tally.sums.sum(axis=1) ** 2 / np.einsum("aiai->a", tally.covariance)
    common = shares[:2].mean(axis=0) > 0.25 / _MOST_BINS
    large = sizes[2:] >= _LEAST_PER_BIN * common.sum()
    if large.sum() < 3 or common.sum() < 3 or np.isnan(places).any():
        return chi2_test(np.zeros(0), np.zeros((0, 0)))
    of_slices = scipy.linalg.null_space([np.ones(large.sum()), places[large]]).T
    of_bins = scipy.linalg.null_space([np.ones(common.sum()), (shares[0] - shares[1])[common]]).T
    across = np.kron(
        of_slices @ np.eye(len(shares))[2:][large], of_bins @ np.eye(len(common))[common]
    )
    return chi2_test(across @ shares.ravel(), propagate(across, tally.share_covariance))
