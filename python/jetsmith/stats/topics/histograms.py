"""Two mixtures that are given as histograms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from jetsmith.stats.topics.tally import Tally, bin_numbers
from jetsmith.support.arrays import Floats


class Histogram:
    """The contents of bins, with their errors or their covariance matrix.

    Parameters
    ----------
    edges
        One more than the values. The outermost may be infinite.
    values
        Counts, cross sections or shares in each bin; not densities.
    errors, covariance
        Give at most one. With neither, the values must be counts of unweighted jets.
    """

    def __init__(
        self, edges: Any, values: Any, errors: Any = None, *, covariance: Any = None
    ) -> None:
        self.edges: Floats = np.array(edges, dtype=np.float64)
        self.values: Floats = np.array(values, dtype=np.float64)
        if self.values.ndim != 1 or self.edges.shape != (len(self.values) + 1,):
            raise ValueError(
                f"a histogram has one more edge than values, not {self.edges.size} edges for "
                f"values of shape {self.values.shape}"
            )
        if not (self.edges[1:] > self.edges[:-1]).all():
            raise ValueError("a histogram's edges must rise")
        if not np.isfinite(self.values).all() or not self.values.sum() > 0:
            raise ValueError("a histogram's values must be finite, and add up to more than 0")
        self.noise = _noise(self.values, errors, covariance)
        if not self.variances.sum() > 0:
            raise ValueError("a histogram's errors are all zero")

    @property
    def variances(self) -> Floats:
        """The squared error of each bin."""
        return self.noise if self.noise.ndim == 1 else self.noise.diagonal()

    @classmethod
    def of(cls, given: Any) -> "Histogram | None":
        """Convert a UHI histogram with its flow bins, or a result of `numpy.histogram`."""
        if isinstance(given, cls):
            return given
        if hasattr(given, "axes") and hasattr(given, "variances"):
            return _from_uhi(given)
        is_pair = isinstance(given, tuple) and [np.ndim(part) for part in given] == [1, 1]
        return cls(given[1], given[0]) if is_pair and len(given[1]) == len(given[0]) + 1 else None


@dataclass(frozen=True, eq=False)
class HistogramPair:
    """Two independent histograms of one observable. `JetPair` has the same methods."""

    samples: tuple[Histogram, Histogram]

    def __post_init__(self) -> None:
        first, second = (sample.edges for sample in self.samples)
        if first.shape != second.shape or not np.allclose(first, second, rtol=1e-6, atol=0):
            raise ValueError("the two histograms must have the same bins, flow bins included")

    @property
    def effective_sizes(self) -> Floats:
        return np.array([h.values.sum() ** 2 / h.variances.sum() for h in self.samples])

    def finest(self) -> tuple[Floats, Floats]:
        """The edges of the finest bins, and each sample's shares in them."""
        return self.samples[0].edges, np.array([h.values / h.values.sum() for h in self.samples])

    def tally(self, edges: Floats) -> Tally:
        merge = self._merging(edges)
        noises = [
            merge @ h.noise if h.noise.ndim == 1 else merge @ (merge @ h.noise).T
            for h in self.samples
        ]
        return Tally.of_independent([merge @ h.values for h in self.samples], noises)

    def influences(self, edges: Floats, gradient: Floats) -> list[Floats]:
        """Each own bin's covariance with quantities that have this gradient in `tally(edges)`."""
        spread = [self._merging(edges).T @ gradient[:, sample].T for sample in (0, 1)]
        return [
            h.noise[:, None] * own if h.noise.ndim == 1 else h.noise @ own
            for h, own in zip(self.samples, spread, strict=True)
        ]

    def covariance_with(self, influences: list[Floats], edges: Floats) -> Floats:
        """That of those quantities with the sums of `tally(edges)`."""
        return np.stack([(self._merging(edges) @ own).T for own in influences], axis=1)

    def resample(self, edges: Floats, random: np.random.Generator) -> Iterator[Floats]:
        """Endless replicas of the sums, drawn from a Gaussian of their covariance."""
        tally = self.tally(edges)
        variances, directions = np.linalg.eigh(tally.covariance.reshape(tally.sums.size, -1))
        while True:
            shift = directions @ random.normal(0, np.sqrt(variances.clip(0)))
            yield tally.sums + shift.reshape(tally.sums.shape)

    def _merging(self, edges: Floats) -> Any:
        own = self.samples[0].edges
        above = np.searchsorted(own, edges).clip(1, len(own) - 1)
        scale = 1e-9 * np.abs(own[np.isfinite(own)]).max(initial=0)
        at_lower = np.isclose(edges, own[above - 1], rtol=0, atol=scale)
        nearest = own[above - at_lower]
        if strangers := edges[~np.isclose(edges, nearest, rtol=0, atol=scale)].tolist():
            raise ValueError(f"{strangers[0]:g} is not an edge of the histograms")
        count = len(own) - 1
        places = bin_numbers(own[:-1], nearest), np.arange(count)
        return scipy.sparse.csr_array((np.ones(count), places), shape=(len(edges) + 2, count))


def _noise(values: Floats, errors: Any, covariance: Any) -> Floats:
    if errors is not None and covariance is not None:
        raise ValueError("give a histogram's errors or its covariance, not both")
    if covariance is not None:
        return _checked_covariance(np.array(covariance, dtype=np.float64), len(values))
    if errors is None:
        if (values < 0).any() or (values % 1).any():
            raise ValueError("a histogram whose values are not whole counts needs errors")
        return values
    errors = np.asarray(errors, dtype=np.float64)
    if errors.shape != values.shape or not ((errors >= 0) & (errors < 1e150)).all():
        raise ValueError("a histogram needs one error for each value, finite and not negative")
    return np.asarray(errors**2)


def _checked_covariance(matrix: Floats, bins: int) -> Floats:
    if matrix.shape != (bins, bins) or not np.isfinite(matrix).all():
        raise ValueError(
            f"the covariance of {bins} bins is a finite {bins} × {bins} matrix; this one has the "
            f"shape {matrix.shape}"
        )
    scale = np.sqrt(np.abs(matrix.diagonal()))
    units = np.outer(scale, scale)
    correlation = matrix / np.where(units > 0, units, 1)
    eigenvalues, directions = np.linalg.eigh(correlation)
    # Published matrices are rounded, which can take an eigenvalue slightly below zero.
    if not np.allclose(correlation, correlation.T, atol=0.01) or eigenvalues[0] < -0.05:
        raise ValueError("a covariance matrix must be symmetric and positive semi-definite")
    return np.asarray((directions * eigenvalues.clip(0)) @ directions.T * units)


def _from_uhi(given: Any) -> Histogram:
    if len(given.axes) != 1:
        raise ValueError(f"a histogram must have one axis, not {len(given.axes)}; project it first")
    if given.kind != "COUNT":
        raise ValueError("a profile holds means; a histogram of counts or weights is needed")
    [axis] = given.axes
    bins = [axis[index] for index in range(len(axis))]
    if any(isinstance(place, str) for place in bins):
        raise ValueError("a histogram's axis must be of numbers, not of labels")
    if np.ndim(bins[0]) == 0:  # an axis of integers
        bins = [(place - 0.5, place + 0.5) for place in bins]
    edges = [*(low for low, _ in bins), bins[-1][1]]
    try:
        values, variances = given.values(flow=True), given.variances(flow=True)
    except TypeError:  # flow bins are common, but no part of the protocol
        values, variances = given.values(), given.variances()
    if variances is None:
        raise ValueError("this histogram was weighted or scaled without storing its variances")
    extra = len(values) - len(bins)
    underflow = extra == 2 or (extra == 1 and axis.traits.underflow)
    edges = [-np.inf] * underflow + edges + [np.inf] * (extra - underflow)
    return Histogram(edges, values, np.sqrt(variances))
