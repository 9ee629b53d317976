"""The correlation dimension: how fast the number of close pairs grows with the scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.emd.counts import Floats, sum_below
from jetsmith.stats.unmixing import PairDistribution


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
    edges, shares = distribution.edges, distribution.shares
    lower = _positive(sum_below(shares))
    upper = _positive(np.cumsum(shares))
    widths = np.diff(np.log(_positive(edges)), prepend=np.nan, append=np.nan)
    values = np.log(upper / lower) / widths
    variances = distribution.variance((1 / upper - 1 / lower) / widths, 1 / upper / widths)
    return Dimension(edges, values[1:-1], np.sqrt(variances[1:-1]))


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)
