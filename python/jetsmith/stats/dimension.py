"""The correlation dimension: how fast the number of close pairs grows with the scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.emd.counts import sum_below
from jetsmith.stats.unmixing import PairDistribution, Unmixed, joint_variance
from jetsmith.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Dimension:
    """One value for each bin of `edges`. The errors of neighbouring bins are correlated."""

    edges: Floats
    values: Floats
    errors: Floats

    @property
    def scales(self) -> Floats:
        """The geometric centres of the bins."""
        edges = np.where(self.edges > 0, self.edges, np.nan)
        return np.asarray(np.sqrt(edges[:-1] * edges[1:]))


def correlation_dimension(pairs: Any) -> Dimension:
    """Return dim(Q) = d ln N(Q) / d ln Q, where N(Q) is the weight of pairs closer than Q.

    Each bin gets the slope between its two edges, or NaN unless N and Q are positive at both.

    Parameters
    ----------
    pairs
        A result of `jetsmith.emd.histogram`, or one part of a result of `unmix_pairs`.

    Examples
    --------
    Jets that differ in one number only, here their pT, lie on a line:

    >>> import awkward as ak
    >>> from jetsmith.emd import histogram
    >>> pt = np.random.default_rng(1).uniform(100, 1100, (1000, 1))
    >>> jets = ak.zip({"pt": pt, "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> correlation_dimension(histogram(jets, edges=[5, 20], radius=0.4)).values.round(1)
    array([1.])
    """
    distribution = pairs if isinstance(pairs, PairDistribution) else PairDistribution.of(pairs)
    return _propagated(distribution.edges, _slopes(distribution)[0], [(distribution, 1.0)])


def casimir_ratios(unmixed: Unmixed) -> tuple[Dimension, Dimension]:
    """Return dim_gg / dim_qq and (dim_gg + dim_qq) / (2 dim_qg), of a result of `unmix_pairs`.

    In the strongly ordered limit they are C_A / C_F = 9/4 and 1. The three dimensions come from
    the same jets and fractions, and the errors include their correlations.
    """
    qq, qg, gg = (_positive(_slopes(part)[0]) for part in unmixed)
    ratio, mean = gg / qq, (gg + qq) / (2 * qg)
    of_ratio = [(unmixed.gg, 1 / qq), (unmixed.qq, -ratio / qq)]
    of_mean = [(unmixed.gg, 0.5 / qg), (unmixed.qq, 0.5 / qg), (unmixed.qg, -mean / qg)]
    edges = unmixed.qq.edges
    return _propagated(edges, ratio, of_ratio), _propagated(edges, mean, of_mean)


def _slopes(distribution: PairDistribution) -> tuple[Floats, Floats, Floats]:
    """Each bin's dimension, and its derivatives by the share below the bin and inside it."""
    shares = distribution.shares
    lower, upper = _positive(sum_below(shares)), _positive(np.cumsum(shares))
    widths = np.diff(np.log(_positive(distribution.edges)), prepend=np.nan, append=np.nan)
    return np.log(upper / lower) / widths, (1 / upper - 1 / lower) / widths, 1 / upper / widths


def _propagated(
    edges: Floats, values: Floats, derivatives: list[tuple[PairDistribution, Any]]
) -> Dimension:
    """A function of some dimensions, given its derivative by each."""
    terms = []
    for distribution, derivative in derivatives:
        _, below, inside = _slopes(distribution)
        terms.append((distribution, derivative * below, derivative * inside))
    return Dimension(edges, values[1:-1], np.sqrt(joint_variance(terms)[1:-1]))


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)
