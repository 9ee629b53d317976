"""The three ways from two binned samples to their ratio at both ends of the observable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from jetsmith.stats.topics.binning import Binned, bin_by_bin, portion_gradient
from jetsmith.stats.topics.series import Choice, Series
from jetsmith.stats.topics.tally import INNER, Floats

_MOST_TERMS = 48


class Degrees(NamedTuple):
    """The plain fit of each degree K: its χ², its weight in the result, and its two ends."""

    degrees: Any
    chi2: Floats
    weights: Floats
    ends: Floats
    errors: Floats


@dataclass(frozen=True, eq=False)
class Solution:
    """What a method finds, in terms of the portion p2 / (p1 + p2).

    Attributes
    ----------
    ends
        The portion at the lowest and the highest values.
    gradient
        Of the ends in the shares: (2, samples, bins).
    degree_covariance
        Of the ends, from the choice of the degree.
    curve
        The fitted portion in each bin.
    held
        The choices that a bootstrap replica takes over: each term's factor, or the anchor bins.
    """

    ends: Floats
    gradient: Floats
    degree_covariance: Floats
    held: Any
    curve: Floats | None = None
    degree: int | None = None
    chi2: float = np.nan
    ndf: int = 0
    scan: Degrees | None = None


class Scale(NamedTuple):
    """The function of the portion that is fitted, its inverse, and the inverse's derivative."""

    of_portion: Callable[[Any], Any]
    portion: Callable[[Any], Any]
    slope: Callable[[Any], Any]


_PORTION = Scale(np.asarray, np.asarray, np.ones_like)
_LOG_RATIO = Scale(special.logit, special.expit, lambda y: special.expit(y) * special.expit(-y))
_RATIO = Scale(lambda t: t / (1 - t), lambda y: y / (1 + y), lambda y: (1 + y) ** -2.0)


def roc(binned: Binned, *, printed: bool, held: Any = None) -> Solution:
    """Fit a polynomial to the ROC curve, and take its slopes at both ends.

    The curve is turned by 45°, to P2 against (P1 + P2) / 2. Its slope is then twice the portion.
    Its steps are fitted, which is the same as fitting its points with their covariance.
    """
    if printed:
        return _printed_roc(binned, held)
    # The slope has one degree more than the polynomial of Eq. 50.
    return _fit_bins(binned, _PORTION, held, printed=False, terms_of_degree_0=2)


def likelihood(binned: Binned, *, printed: bool, held: Any = None) -> Solution:
    """Fit a polynomial in the quantile to ln(p2 / p1), and evaluate it at both ends."""
    return _fit_bins(binned, _LOG_RATIO, held, printed=printed, terms_of_degree_0=1)


def anchor(binned: Binned, *, printed: bool, held: Any = None) -> Solution:
    """Take the extremes of ln(p2 / p1), each moved inwards by its error (Eqs. 37 and 38)."""
    values, errors = binned.log_ratios()
    lowest, highest = (
        (np.argmin(values + errors), np.argmax(values - errors)) if held is None else held
    )
    order = slice(None) if lowest <= highest else slice(None, None, -1)
    bins = np.array([lowest, highest])[order]
    ends = np.array([(values + errors)[lowest], (values - errors)[highest]])[order]
    gradient = np.zeros((2, *binned.shares.shape))
    gradient[[0, 1], :, bins] = (np.array([-1, 1]) / binned.shares[:, bins].T) * _LOG_RATIO.slope(
        ends
    )[:, None]
    return Solution(_LOG_RATIO.portion(ends), gradient, np.zeros((2, 2)), (lowest, highest))


METHODS = {"roc": roc, "likelihood": likelihood, "anchor": anchor}


def _fit_bins(
    binned: Binned, scale: Scale, held: Any, *, printed: bool, terms_of_degree_0: int
) -> Solution:
    values = scale.of_portion(binned.portions)
    terms = min(len(values), _MOST_TERMS)
    design = _mean_legendre(binned.quantiles, terms)
    lowest, highest = (binned.grains / binned.sizes.sum()).clip(1e-6, None)
    at_ends = _mean_legendre(np.array([0, lowest, 1 - highest + 1e-12, 1]), terms)[::2]
    expected = binned.shares
    # A bin's own fluctuation must not set its weight, so a first fit says what to expect there.
    for _ in range(1 if printed else 2):
        gradient, covariance = _noise(binned, expected, scale)
        series = Series.fit(
            values, covariance, design, at_ends, terms=held is not None and len(held)
        )
        choice = series.choose(printed=printed, held=held)
        fitted = design[:, : len(choice.factors)] @ series.coefficients(choice.factors)
        curve = scale.portion(fitted)
        expected = 2 * binned.sizes * np.array([1 - curve.clip(0, 1), curve.clip(0, 1)])
    in_shares = series.gradient(choice.factors)[:, None] * gradient
    return _solution(series, choice, scale, in_shares, curve, terms_of_degree_0)


def _noise(binned: Binned, expected: Floats, scale: Scale) -> tuple[Floats, Floats]:
    """The gradient of the fitted values in the shares, and the covariance that weights them.

    Normalising makes a covariance singular, so this one is of the bins before that. Each bin
    gains one typical jet, so that none is taken as exact.
    """
    tally = binned.tally
    totals = tally.sums.sum(axis=1, keepdims=True)
    variances = np.einsum("aiai->ai", tally.covariance)
    jet = variances.sum(axis=1, keepdims=True) / totals**2
    gradient = portion_gradient(expected + jet)
    portions = (expected + jet)[1] / (expected + jet).sum(axis=0)
    gradient = gradient / scale.slope(scale.of_portion(portions))
    rescaled = gradient * np.sqrt((expected.clip(0) + jet) / (binned.shares.clip(0) + jet))
    covariance = bin_by_bin(rescaled / totals, tally.covariance[:, INNER, :, INNER])
    covariance += np.diag(((rescaled * jet) ** 2).sum(axis=0))
    # A covariance that is given for normalised histograms lacks the noise of their totals.
    lacking = (jet - np.einsum("aiaj->a", tally.covariance)[:, None] / totals**2).clip(0)
    shifts = rescaled * binned.shares * np.sqrt(lacking)
    return gradient, covariance + shifts.T @ shifts


def _printed_roc(binned: Binned, held: Any) -> Solution:
    """Eq. 50 for P2 against P1, with the covariance of Eq. 49."""
    totals = binned.shares.sum(axis=1)
    shares = binned.shares / totals[:, None]
    count = shares.shape[1]
    first, second = np.cumsum(shares, axis=1)[:, :-1]  # the last point has no variance
    terms = min(count - 1, _MOST_TERMS)
    design = (first * (1 - first))[:, None] * legendre.legvander(2 * first - 1, terms - 1)
    at_ends = np.array([(-1.0) ** np.arange(terms), -np.ones(terms)])
    steps = np.tri(count - 1, count)
    changes = np.array([steps - first[:, None], steps - second[:, None]]) / totals[:, None, None]
    slopes = shares[1] / shares[0]
    for _ in range(2):  # the second time with smooth slopes
        between = (slopes[1:] + slopes[:-1]) / 2
        gradient = np.concatenate([-between[:, None] * changes[0], changes[1]], axis=1)
        covariance = gradient @ binned.covariance.reshape(2 * count, -1) @ gradient.T
        series = Series.fit(
            second - first,
            covariance,
            design,
            at_ends,
            terms=min(terms, int(2 * count**0.5)),
            fewest=1,
        )
        choice = series.choose(printed=True, held=held)
        excess = design[:, : len(choice.factors)] @ series.coefficients(choice.factors)
        slopes = 1 + np.diff(excess, prepend=0, append=0) / shares[0]
    # If some jets lie outside the bins, the ratio has the factor by which their shares differ.
    factor = totals[1] / totals[0]
    scale = Scale(
        _RATIO.of_portion,
        lambda y: _RATIO.portion(factor * (1 + y)),
        lambda y: factor * _RATIO.slope(factor * (1 + y)),
    )
    in_shares = (series.gradient(choice.factors) @ gradient).reshape(2, 2, count)
    in_shares += np.outer(1 + choice.ends, np.array([-1, 1]) / totals)[..., None]
    return _solution(series, choice, scale, in_shares, scale.portion(slopes - 1), 1)


def _solution(
    series: Series,
    choice: Choice,
    scale: Scale,
    gradient: Floats,
    curve: Floats,
    terms_of_degree_0: int,
) -> Solution:
    slopes = scale.slope(choice.ends)
    counts = series.candidates
    ends, errors = series.plain_ends()
    scan = Degrees(
        counts - terms_of_degree_0,
        series.chi2[counts - 1],
        choice.weights,
        scale.portion(ends),
        scale.slope(ends) * errors,
    )
    best = int(np.argmax(choice.weights))
    return Solution(
        scale.portion(choice.ends),
        slopes[:, None, None] * gradient,
        np.outer(slopes, slopes) * choice.covariance,
        choice.factors,
        curve,
        int(scan.degrees[best]),
        float(scan.chi2[best]),
        series.points - int(counts[best]),
        scan,
    )


def _mean_legendre(quantiles: Floats, terms: int) -> Floats:
    """The mean of each Legendre polynomial on [0, 1] between each two quantiles."""
    places = 2 * quantiles - 1
    values = legendre.legvander(places, terms)
    integrals = (values[:, 2:] - values[:, :-2]) / (2 * np.arange(1, terms) + 1)
    return np.asarray(np.diff(np.c_[places, integrals], axis=0) / np.diff(places)[:, None])
