"""Least squares for polynomials of every degree at once, and the choice among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from jetsmith.stats.topics.tally import Floats, Indices

# The next terms fade out instead of being cut off. Each alone is lost in the noise, but a series
# that stops abruptly rings, most of all at its ends.
_FADING_TERMS = 4
# Akaike's penalty for each term is 2. The prior exp(−K / 2) adds 1: without it, chance often
# favours a far too high degree, whose ends are needlessly noisy.
_AKAIKE, _PRIOR = 2.0, 1.0
_OTHER_PENALTIES = (1.0, 4.0)
# Terms are admitted while the ends' errors stay within this factor of the outermost bins' own.
_MOST_NOISE = 3.0


class Choice(NamedTuple):
    """The `weights` of the candidates give each term a factor, and the ends a `covariance`."""

    weights: Floats
    factors: Floats
    ends: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Series:
    """A fit in terms that are orthonormal under the noise, so that each is fitted alone.

    Attributes
    ----------
    amplitudes
        Each term's fitted size, with an error of 1.
    at_ends
        (2, terms): each term's values at the two ends.
    chi2
        Of the fit with one term, with two, and so on.
    candidates
        The numbers of terms to choose among.
    """

    amplitudes: Floats
    at_ends: Floats
    chi2: Floats
    candidates: Indices
    _noise_root: Floats
    _orthonormal: Floats
    _triangle: Floats

    @classmethod
    def fit(
        cls,
        values: Floats,
        covariance: Floats,
        design: Floats,
        at_ends: Floats,
        *,
        terms: int = 0,
        fewest: int = 2,
    ) -> "Series":
        """Fit the first `terms` columns of `design`; by default, all that the bins can bear."""
        root = linalg.cholesky(covariance, lower=True, check_finite=False)
        white = linalg.solve_triangular(root, np.c_[design, values], lower=True, check_finite=False)
        orthonormal, triangle = linalg.qr(white[:, :-1], mode="economic", check_finite=False)
        at_ends = linalg.solve_triangular(triangle, at_ends.T, trans="T", check_finite=False).T
        most = terms
        if not terms:
            noise = np.sqrt(np.cumsum(at_ends**2, axis=1).sum(axis=0))
            bearable = _MOST_NOISE * np.sqrt(covariance[0, 0] + covariance[-1, -1])
            terms = max(int((noise <= bearable).sum()), fewest)
            most = terms if terms == len(values) else max(terms - _FADING_TERMS, fewest)
        amplitudes = orthonormal[:, :terms].T @ white[:, -1]
        chi2 = (white[:, -1] @ white[:, -1] - np.cumsum(amplitudes**2)).clip(0)
        parts = root, orthonormal[:, :terms], triangle[:terms, :terms]
        return cls(amplitudes, at_ends[:, :terms], chi2, np.arange(fewest, most + 1), *parts)

    @property
    def points(self) -> int:
        return len(self._noise_root)

    def choose(self, *, printed: bool, held: Floats | None = None) -> Choice:
        """Average the candidates by their AIC, or take the best as the paper does."""
        choice = self._best() if printed else self._average()
        if held is None:
            return choice
        return choice._replace(factors=held, ends=self.at_ends @ (held * self.amplitudes))

    def plain_ends(self) -> tuple[Floats, Floats]:
        """Each candidate's two ends without fading, and their errors."""
        ends = np.cumsum(self.at_ends * self.amplitudes, axis=1)
        errors = np.sqrt(np.cumsum(self.at_ends**2, axis=1))
        return ends.T[self.candidates - 1], errors.T[self.candidates - 1]

    def coefficients(self, factors: Floats) -> Floats:
        """Those of the design's columns."""
        return np.asarray(linalg.solve_triangular(self._triangle, factors * self.amplitudes))

    def gradient(self, factors: Floats) -> Floats:
        """That of the two ends in the fitted values."""
        white = self._orthonormal @ (self.at_ends * factors).T
        return np.asarray(linalg.solve_triangular(self._noise_root, white, lower=True, trans="T").T)

    def _criterion(self, penalty: float) -> Floats:
        return np.asarray(self.chi2[self.candidates - 1] + penalty * self.candidates)

    def _average(self) -> Choice:
        weights = special.softmax(-self._criterion(_AKAIKE + _PRIOR) / 2)
        beyond = np.arange(1, len(self.amplitudes) + 1) - self.candidates[:, None]
        factors = (1 - beyond / (_FADING_TERMS + 1)).clip(0, 1)
        ends = (factors * self.amplitudes) @ self.at_ends.T
        offsets = ends - weights @ ends
        return Choice(weights, weights @ factors, weights @ ends, (offsets.T * weights) @ offsets)

    def _best(self) -> Choice:
        best, *others = (np.argmin(self._criterion(p)) for p in (_AKAIKE, *_OTHER_PENALTIES))
        ends = self.plain_ends()[0]
        half_ranges = np.ptp(ends[[best, *others]], axis=0) / 2
        weights = np.eye(len(ends))[best]
        factors = (np.arange(len(self.amplitudes)) < self.candidates[best]).astype(np.float64)
        return Choice(weights, factors, ends[best], np.diag(half_ranges**2))
