"""Tests of sample independence: that a topic looks the same in every mixture."""

from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import scipy

from jetsmith.stats.flat import as_two
from jetsmith.stats.topics.binning import bin_by_bin, quantile_bins
from jetsmith.stats.topics.jets import JetPair, Jets, Pair, make_pair
from jetsmith.support.arrays import Floats

MAX_LABELS = 100

_MOST_BINS = 20
_LEAST_PER_BIN = 50


class Independence(NamedTuple):
    """A χ² test; a small `p_value` says that the topics depend on the sample.

    With enough jets any dependence is significant, so `distance` says how large it is:
    ½ Σ (p1 − p2)² / (p1 + p2) less its noise, from 0 for equal distributions to 1 for disjoint
    ones. Only a test with labels has one.
    """

    chi2: float
    ndf: int
    p_value: float
    distance: float = np.nan

    def __str__(self) -> str:
        if not self.ndf:
            return "too few jets, bins or slices for a test"
        distance = "" if np.isnan(self.distance) else f", distance {self.distance:.2g}"
        return f"χ²/ndf {self.chi2:.1f}/{self.ndf}, p = {self.p_value:.2g}{distance}"


def independence(
    first: Any, second: Any, *, labels: tuple[Any, Any], weights: Any = None, events: Any = None
) -> dict[Any, Independence]:
    """For each label in simulation, test whether its jets look the same in both samples.

    The arguments are those of `fit`, and `labels` are each jet's class, such as "quark" or
    ``parton == 21``. Without labels, two mixtures allow no test; `Fit.slices` makes more of them.
    """
    pair = make_pair(first, second, weights, events)
    if not isinstance(pair, JetPair):
        raise ValueError("labels need the values of jets, not histograms")
    classes = [_flat_labels(given) for given in as_two("labels", labels)]
    if (sizes := [len(own) for own in classes]) != pair.sizes:
        raise ValueError(f"there are {sizes} labels, but the samples have {pair.sizes} jets")
    shared = np.intersect1d(*classes).tolist()
    if not 0 < len(shared) <= MAX_LABELS:
        raise ValueError(f"the samples must share 1 to {MAX_LABELS} labels, not {len(shared):,}")
    tests = {}
    for label in shared:
        one, other = (
            _subset(s, own == label) for s, own in zip(pair.samples, classes, strict=True)
        )
        usable = all(
            s.weights[~np.isnan(s.values)].sum() > 0 < s.weights.sum() for s in (one, other)
        )
        tests[label] = (
            _compare(JetPair((one, other))) if usable else Independence(np.nan, 0, np.nan)
        )
    return tests


def chi2_test(residuals: Floats, covariance: Floats) -> Independence:
    if not len(residuals):
        return Independence(np.nan, 0, np.nan)
    inverse, ndf = scipy.linalg.pinvh(covariance, rtol=1e-9, return_rank=True)
    chi2 = float(residuals @ inverse @ residuals)
    return Independence(chi2, int(ndf), float(scipy.special.chdtrc(ndf, chi2)))


def _compare(pair: Pair) -> Independence:
    bins = min(int(pair.effective_sizes.min() / _LEAST_PER_BIN), _MOST_BINS)
    binned = quantile_bins(pair, max(bins, 1))
    if len(binned.sizes) < 2:
        return Independence(np.nan, 0, np.nan)
    differences = binned.shares[0] - binned.shares[1]
    covariance = bin_by_bin(np.outer([1, -1], np.ones(len(differences))), binned.covariance)
    distance = ((differences**2 - covariance.diagonal()) / binned.sizes).sum() / 4
    return chi2_test(differences, covariance)._replace(distance=max(float(distance), 0.0))


def _flat_labels(given: Any) -> Any:
    if not isinstance(given, np.ndarray):
        given = ak.Array(given)
        while given.ndim > 1:
            given = ak.flatten(given)
        given = ak.to_numpy(ak.drop_none(given))
    return np.ravel(given)


def _subset(jets: Jets, wanted: Any) -> Jets:
    events = None if jets.events is None else jets.events[wanted]
    return Jets(jets.values[wanted], jets.weights[wanted], events)
