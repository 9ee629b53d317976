"""The three ways from two binned samples to their ratio at both ends of the observable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.polynomial import legendre

from jetsmith.stats.topics.binning import Binned, bin_by_bin, portion_gradient
from jetsmith.stats.topics.series import FADING_TERMS, Blend, Series, Terms
from jetsmith.stats.topics.tally import INNER
from jetsmith.stats.topics.terms import STEP_TERMS, Step, best_step, mean_terms
from jetsmith.support.arrays import Floats

_MOST_TERMS = 48
_FEWEST_BINS_FOR_A_STEP = 16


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
        The choices that a bootstrap replica takes over: a `Held`, or the anchor bins.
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
    step: Step | None = None


class Held(NamedTuple):
    """For each series of a fit: its step, and its terms' factors."""

    steps: Sequence[Step | None]
    factors: Sequence[Floats]


class Scale(NamedTuple):
    """The function of the portion that is fitted, its inverse, and the inverse's derivative."""

    of_portion: Callable[[Any], Any]
    portion: Callable[[Any], Any]
    slope: Callable[[Any], Any]


_PORTION = Scale(np.asarray, np.asarray, np.ones_like)
_LOG_RATIO = Scale(  # lambdas, so that scipy.special is loaded only when it is needed
    lambda t: scipy.special.logit(t),
    lambda y: scipy.special.expit(y),
    lambda y: scipy.special.expit(y) * scipy.special.expit(-y),
)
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
    binned: Binned, scale: Scale, held: Held | None, *, printed: bool, terms_of_degree_0: int
) -> Solution:
    values = scale.of_portion(binned.portions)
    gradient, root = _noise(binned, binned.shares, scale)
    steps: Sequence[Step | None] = [None]
    if held:
        steps = held.steps
    elif not printed and len(values) >= _FEWEST_BINS_FOR_A_STEP:
        steps = [None, best_step(binned.quantiles, values, np.square(root).sum(axis=1))]
    terms = [_terms(binned, step, printed) for step in steps]
    if not printed:
        # A bin's own fluctuation must not set its weight, so a first fit says what to expect there.
        smooth = scale.portion(_blend(values, root, terms, printed, held).fitted).clip(0, 1)
        gradient, root = _noise(binned, 2 * binned.sizes * np.array([1 - smooth, smooth]), scale)
    blend = _blend(values, root, terms, printed, held)
    in_shares = blend.gradient[:, None] * gradient
    return _solution(blend, steps, scale, blend.fitted, in_shares, terms_of_degree_0)


def _terms(binned: Binned, step: Step | None, printed: bool) -> Terms:
    count = min(len(binned.sizes), _MOST_TERMS)
    lowest, highest = (binned.grains / binned.sizes.sum()).clip(1e-6, None)
    ends = [mean_terms(np.array(end), count, step) for end in ([0, lowest], [1 - highest, 1])]
    design = mean_terms(binned.quantiles, count, step)
    return Terms(
        design, np.concatenate(ends), 2 + STEP_TERMS * bool(step), 0 if printed else FADING_TERMS
    )


def _blend(
    values: Floats, root: Floats, terms: Sequence[Terms], printed: bool, held: Held | None
) -> Blend:
    counts = [len(factors) for factors in held.factors] if held else [0] * len(terms)
    outer = np.full(2, np.square(root[[0, -1]]).sum() / 2)  # a pure end alone has no variance
    series = [Series.fit(values, root, own, outer, n) for own, n in zip(terms, counts, strict=True)]
    if not held:  # a step within a single bin leaves its terms undetermined
        series[1:] = [own for own in series[1:] if own.is_bearable]
    blend = Blend.best(series[0]) if printed else Blend.average(series)
    return replace(blend, factors=held.factors) if held else blend


def _noise(binned: Binned, expected: Floats, scale: Scale) -> tuple[Floats, Floats]:
    """The gradient of the fitted values in the shares, and the root of their covariance.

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
    return gradient, _root(covariance + shifts.T @ shifts)


def _printed_roc(binned: Binned, held: Held | None) -> Solution:
    """Eq. 50 for P2 against P1, with the covariance of Eq. 49."""
    totals = binned.shares.sum(axis=1)
    shares = binned.shares / totals[:, None]
    count = shares.shape[1]
    first, second = np.cumsum(shares, axis=1)[:, :-1]  # the last point has no variance
    most = min(count - 1, _MOST_TERMS)
    design = (first * (1 - first))[:, None] * legendre.legvander(2 * first - 1, most - 1)
    terms = Terms(design, np.array([(-1.0) ** np.arange(most), -np.ones(most)]), fewest=1, spare=0)
    # How the shares move the points of each sample, and the points' covariance.
    changes = (np.tri(count - 1, count) - np.array([first, second])[..., None]) / totals[
        :, None, None
    ]
    of_points = _cumulate(_cumulate(binned.covariance, binned).transpose(2, 3, 0, 1), binned)
    slopes = shares[1] / shares[0]
    for _ in range(2):  # the second time with smooth slopes
        across = np.array([-(slopes[1:] + slopes[:-1]) / 2, np.ones(count - 1)])
        covariance = bin_by_bin(across, of_points)
        outer = covariance.diagonal()[[0, -1]] / shares[0, [0, -1]] ** 2
        taken = len(held.factors[0]) if held else 0
        blend = Blend.best(Series.fit(second - first, _root(covariance), terms, outer, taken))
        blend = replace(blend, factors=held.factors) if held else blend
        slopes = 1 + np.diff(blend.fitted, prepend=0, append=0) / shares[0]
    # If some jets lie outside the bins, the ratio has the factor by which their shares differ.
    factor = totals[1] / totals[0]
    scale = Scale(
        _RATIO.of_portion,
        lambda y: _RATIO.portion(factor * (1 + y)),
        lambda y: factor * _RATIO.slope(factor * (1 + y)),
    )
    in_shares = ((blend.gradient * across[:, None]) @ changes).swapaxes(0, 1)
    in_shares += np.outer(1 + blend.ends, np.array([-1, 1]) / totals)[..., None]
    return _solution(blend, [None], scale, slopes - 1, in_shares, 1)


def _cumulate(changes: Floats, binned: Binned) -> Floats:
    """What changes of the shares, in the last two axes, do to the ROC curve's inner points."""
    below, moved = binned.shares.cumsum(axis=1), changes.cumsum(axis=-1)
    return np.asarray((moved - below / below[:, -1:] * moved[..., -1:]) / below[:, -1:])[..., :-1]


def _root(covariance: Floats) -> Floats:
    try:
        return np.asarray(scipy.linalg.cholesky(covariance, lower=True, check_finite=False))
    except scipy.linalg.LinAlgError:
        raise ValueError("the bins' covariance is singular; use fewer bins") from None


def _solution(
    blend: Blend,
    steps: Sequence[Step | None],
    scale: Scale,
    fitted: Floats,
    gradient: Floats,
    terms_of_degree_0: int,
) -> Solution:
    """The degree and χ² are those of the candidate with the most weight."""
    chief = int(np.argmax([weights.max() for weights in blend.weights]))
    series, weights, step = blend.series[chief], blend.weights[chief], steps[chief]
    best, plain = weights.argmax(), series.factors(0)
    ends, errors = series.ends(plain), np.sqrt(plain @ series.at_ends.T**2)
    degrees = series.candidates - terms_of_degree_0 - STEP_TERMS * bool(step)
    slopes = scale.slope(blend.ends)
    return Solution(
        ends=scale.portion(blend.ends),
        gradient=slopes[:, None, None] * gradient,
        degree_covariance=np.outer(slopes, slopes) * blend.covariance,
        held=Held(steps[: len(blend.series)], blend.factors),
        curve=scale.portion(fitted),
        degree=int(degrees[best]),
        chi2=float(series.chi2[best]),
        ndf=int(len(series.fitted(plain[0])) - series.candidates[best]),
        scan=Degrees(
            degrees, series.chi2, weights, scale.portion(ends), scale.slope(ends) * errors
        ),
        step=step,
    )
