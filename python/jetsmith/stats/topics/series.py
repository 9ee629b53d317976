"""Least squares for polynomials of every degree at once, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from jetsmith.support.arrays import Floats, Indices

# The next terms fade out instead of being cut off. Each alone is lost in the noise, but a series
# that stops abruptly rings, most of all at its ends.
FADING_TERMS = 4
# Akaike's penalty for each term is 2. The prior exp(−K / 2) adds 1: without it, chance often
# favours a far too high degree, whose ends are needlessly noisy.
_AKAIKE, _PRIOR = 2.0, 1.0
_OTHER_PENALTIES = (1.0, 4.0)
# Part of the candidates' spread is noise that the statistical error already has. In toys of many
# shapes, 68% intervals cover 71% of the time with all of it, 67% with none, and 69% with half.
_SHARE_OF_SPREAD = 0.5
# Terms are admitted while the ends' errors stay within this factor of the outermost bins' own.
_MOST_NOISE = 3.0


class Terms(NamedTuple):
    """A column for each term: its values at the points, and at the two ends.

    A fit has the `fewest` terms or more, and keeps `spare` ones beyond its last candidate.
    """

    design: Floats
    at_ends: Floats
    fewest: int
    spare: int


@dataclass(frozen=True, eq=False)
class Series:
    """A fit in terms that are orthonormal under the noise, so that each is fitted alone.

    Attributes
    ----------
    amplitudes
        Each term's fitted size, with an error of 1.
    at_ends
        (2, terms): each term's values at the two ends.
    candidates, chi2
        The numbers of terms to choose among, and the χ² of the fit with each.
    """

    amplitudes: Floats
    at_ends: Floats
    candidates: Indices
    chi2: Floats
    is_bearable: bool
    _root: Floats
    _orthonormal: Floats

    @classmethod
    def fit(cls, values: Floats, root: Floats, terms: Terms, outer: Floats, count: int) -> "Series":
        """Fit the first `count` terms; if that is 0, all that the points can bear.

        `root` is the lower Cholesky factor of the values' covariance, and `outer` the variances
        that the outermost bins alone would give the two ends.
        """
        columns = np.c_[terms.design, values]
        white = scipy.linalg.solve_triangular(root, columns, lower=True, check_finite=False)
        orthonormal, triangle = scipy.linalg.qr(white[:, :-1], mode="economic", check_finite=False)
        at_ends = scipy.linalg.solve_triangular(triangle, terms.at_ends.T, trans="T").T
        noise = np.cumsum(at_ends**2, axis=1).T
        bearable = int((noise <= _MOST_NOISE**2 * outer).all(axis=1).sum())
        most = count
        if not count:
            count = max(bearable, terms.fewest)
            most = count if count == len(values) else max(count - terms.spare, terms.fewest)
        amplitudes = orthonormal[:, :count].T @ white[:, -1]
        candidates = np.arange(terms.fewest, most + 1)
        chi2 = (white[:, -1] @ white[:, -1] - np.cumsum(amplitudes**2)[candidates - 1]).clip(0)
        fields = amplitudes, at_ends[:, :count], candidates, chi2, bearable >= terms.fewest
        return cls(*fields, root, orthonormal[:, :count])

    def criterion(self, penalty: float) -> Floats:
        return np.asarray(self.chi2 + penalty * self.candidates)

    def factors(self, fading: int) -> Floats:
        """(candidates, terms): how much of each term each candidate takes."""
        beyond = np.arange(1, len(self.amplitudes) + 1) - self.candidates[:, None]
        return np.asarray((1 - beyond / (fading + 1)).clip(0, 1))

    def ends(self, factors: Floats) -> Floats:
        return np.asarray((factors * self.amplitudes) @ self.at_ends.T)

    def fitted(self, factors: Floats) -> Floats:
        return np.asarray(self._root @ (self._orthonormal @ (factors * self.amplitudes)))

    def gradient(self, factors: Floats) -> Floats:
        """That of the two ends in the fitted values."""
        white = self._orthonormal @ (self.at_ends * factors).T
        options = {"lower": True, "trans": "T", "check_finite": False}
        return np.asarray(scipy.linalg.solve_triangular(self._root, white, **options).T)


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of the candidates of one or more series.

    Attributes
    ----------
    weights, factors
        For each series: the weights of its candidates, and the factors that these give its terms.
    covariance
        Of the two ends, from the choice.
    """

    series: Sequence[Series]
    weights: Sequence[Floats]
    factors: Sequence[Floats]
    covariance: Floats

    @classmethod
    def average(cls, series: Sequence[Series]) -> "Blend":
        """Weight the candidates by their AIC. The spread of their ends gives the covariance."""
        joined = scipy.special.softmax(
            np.concatenate([-s.criterion(_AKAIKE + _PRIOR) / 2 for s in series])
        )
        weights = np.split(joined, np.cumsum([len(s.candidates) for s in series])[:-1])
        faded = [s.factors(FADING_TERMS) for s in series]
        ends = np.concatenate([s.ends(own) for s, own in zip(series, faded, strict=True)])
        offsets = ends - joined @ ends
        factors = [weight @ own for weight, own in zip(weights, faded, strict=True)]
        return cls(series, weights, factors, _SHARE_OF_SPREAD * (offsets.T * joined) @ offsets)

    @classmethod
    def best(cls, series: Series) -> "Blend":
        """The paper's choice: the least AIC, and half the range that other penalties give."""
        best, *others = (series.criterion(p).argmin() for p in (_AKAIKE, *_OTHER_PENALTIES))
        factors = series.factors(0)
        half_ranges = np.ptp(series.ends(factors[[best, *others]]), axis=0) / 2
        return cls([series], [np.eye(len(factors))[best]], [factors[best]], np.diag(half_ranges**2))

    @property
    def ends(self) -> Floats:
        return np.asarray(sum(map(Series.ends, self.series, self.factors)))

    @property
    def fitted(self) -> Floats:
        return np.asarray(sum(map(Series.fitted, self.series, self.factors)))

    @property
    def gradient(self) -> Floats:
        return np.asarray(sum(map(Series.gradient, self.series, self.factors)))
