"""Whether two weighted samples have the same distribution of one variable."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jetsmith.support.arrays import Floats, as_floats, check_edges

_TAIL = 0.005
_MOST_BINS = 100_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two histograms of unit sum. `shares` and `errors` have a row each; the reference is last."""

    edges: Floats
    shares: Floats
    errors: Floats

    @property
    def chi2(self) -> float:
        """Of the shapes, with both samples' errors, and jets taken as independent."""
        variances = np.square(self.errors).sum(axis=0)
        filled = variances > 0
        return float((np.diff(self.shares, axis=0)[0, filled] ** 2 / variances[filled]).sum())

    @property
    def ndf(self) -> int:
        """The degrees of freedom of `chi2`."""
        return int(np.count_nonzero(self.errors.sum(axis=0))) - 1


def compare(
    values: ArrayLike,
    reference: ArrayLike,
    *,
    weights: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
    bins: int | ArrayLike = 20,
) -> Comparison:
    """Histogram two flat samples alike. NaN is left out, and the outer bins take the tails.

    Parameters
    ----------
    bins
        Edges, or the most bins to lay evenly over the central 99% of the reference's entries.
        Integers get bins of whole width.

    Examples
    --------
    >>> found = compare([1, 1, 2], [1, 2], weights=([1, 1, 2], None))
    >>> found.edges.tolist(), found.chi2, found.ndf
    ([0.5, 1.5, 2.5], 0.0, 1)
    """
    samples = [_defined(*given) for given in zip((values, reference), weights, strict=True)]
    edges = _edges(samples[1][0], bins)
    shares, errors = np.empty((2, 2, len(edges) - 1))
    for row, (entries, weight) in enumerate(samples):
        cells = np.searchsorted(edges[1:-1], entries, side="right")
        shares[row] = np.bincount(cells, weight, len(edges) - 1)
        errors[row] = np.sqrt(np.bincount(cells, weight**2, len(edges) - 1))
    return Comparison(edges, shares, errors)


def effective_size(weights: ArrayLike) -> float:
    """The number of unweighted events that are worth as much: (Σw)² / Σw².

    >>> effective_size([1, 1, 2])
    2.6666666666666665
    """
    values = np.asarray(weights, dtype=np.float64)
    squares = np.square(values).sum()
    return float(values.sum() ** 2 / squares) if squares else 0.0


def _defined(given: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats]:
    """The values that count, with weights of unit sum."""
    values = as_floats(given)
    weight = np.ones(values.shape) if weights is None else np.asarray(weights, dtype=np.float64)
    if values.ndim != 1 or weight.shape != values.shape:
        raise ValueError(
            f"a sample is flat, with a weight for each value, unlike values of shape "
            f"{values.shape} with weights of shape {weight.shape}"
        )
    counted = ~np.isnan(values) & (weight != 0)
    total = weight[counted].sum()
    if not 0 < total < np.inf:
        raise ValueError(f"the weights of a sample's defined values add up to {total:g}")
    return values[counted], weight[counted] / total


def _edges(reference: Floats, bins: Any) -> Floats:
    if not isinstance(bins, Integral):
        return check_edges(bins, "the edges of bins", most=_MOST_BINS, finite=False)
    if not 1 <= int(bins) <= _MOST_BINS:
        raise ValueError(f"bins must be from 1 to {_MOST_BINS:,}, not {bins}")
    finite = reference[np.isfinite(reference)]
    if not len(finite):
        raise ValueError("the reference has no finite value to lay bins over")
    low, high = np.quantile(finite, [_TAIL, 1 - _TAIL], method="nearest")
    if low < high and (finite % 1).any():
        # A sharp end, as of φ, needs no bin for its tail.
        ends, near = np.array([finite.min(), finite.max()]), (high - low) / 50
        low, high = np.where(np.abs(ends - [low, high]) < near, ends, [low, high])
        return np.linspace(low, high, int(bins) + 1)
    width = np.ceil((high - low + 1) / int(bins))
    return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
