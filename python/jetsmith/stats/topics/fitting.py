"""From two mixtures to their reducibility factors."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

import numpy as np
import scipy
from pydantic import Field

from jetsmith.stats.topics.binning import Binned, quantile_bins
from jetsmith.stats.topics.checks import SIGNIFICANT, Turn, largest_turn, trend
from jetsmith.stats.topics.jets import Pair, make_pair
from jetsmith.stats.topics.methods import METHODS, Solution
from jetsmith.stats.topics.result import Fit
from jetsmith.stats.topics.tally import Tally, propagate
from jetsmith.stats.topics.unmixing import fractions_of, kappas_of
from jetsmith.support.arrays import Floats
from jetsmith.support.settings import Settings, one_of

# The fractions divide by the difference of the two ends, and the topics by 1 − κ. Below so many
# standard deviations of those, their errors mean nothing.
_LEAST_SEPARATION, _LEAST_EXCESS = 3.0, 2.0
_FEWEST_JETS = 25  # of a sample or a bin, for its variance to be known
_TRIMS_TO_SUGGEST = (0.01, 0.02, 0.05)
_POOR_FIT = 1e-4


class TopicsWarning(UserWarning):
    """Two samples give no fractions."""


class FitSettings(Settings):
    """The options of `fit`."""

    method: Annotated[str, one_of("method", METHODS)] = "roc"
    printed: bool = False
    bins: int | None = Field(None, ge=2, le=1000)
    trim: float = Field(0.0, ge=0, lt=0.5)
    bootstrap: int = Field(0, ge=0, le=100_000)
    seed: int = Field(0, ge=0)
    force: bool = False


def fit(
    first: Any,
    second: Any,
    method: str = "roc",
    *,
    weights: tuple[Any, Any] | None = None,
    events: tuple[Any, Any] | None = None,
    **options: Any,
) -> Fit:
    """Find the shares of two topics, such as quarks and gluons, in two unlabelled mixtures of them.

    Parameters
    ----------
    first, second
        One observable's values for the jets of each mixture, flat or in a list for each event. Or
        two histograms of it: `Histogram`s, or any that follow UHI.
    method
        "roc", "likelihood" or "anchor".
    weights
        Of the two samples, for each jet or each event. They may be negative.
    events
        Integer ids in the same form. Jets that share one, in either sample, are not taken as
        independent.
    **options
        `bins`: each quantile bin holds at least one part in so many. `trim`: leave up to this share
        of the jets out of the fit at either end. `bootstrap`, `seed`: resample so many times.
        `printed`: fit as the paper does. `force`: give numbers in spite of a `problem`.

    Returns
    -------
    Fit
        If the samples are too alike or their ratio is not monotonic, its numbers are NaN, and its
        `problem` and a `TopicsWarning` say why.

    Notes
    -----
    See Komiske, Kryhin and Thaler, "Disentangling Quarks and Gluons with CMS Open Data".

    Examples
    --------
    >>> random = np.random.default_rng(1)
    >>> def mixture(share):
    ...     return random.poisson(np.where(random.random(200_000) < share, 30, 50))
    >>> result = fit(mixture(0.7), mixture(0.5))
    >>> bool((abs(result.fractions - [0.7, 0.5]) < 3 * result.errors).all())
    True
    """
    settings = FitSettings.parse({"method": method, **options})
    result = fit_pair(make_pair(first, second, weights, events), settings)
    if result.problem and not settings.force:
        warnings.warn(result.problem, TopicsWarning, stacklevel=2)
    return result


def fit_pair(pair: Pair, settings: FitSettings) -> Fit:
    """`fit` without the warning."""
    binned = _bin(pair, settings)
    area = trend(binned)
    unknown = np.full(2, np.nan), np.full((2, 2), np.nan), np.full((2, 2), np.nan)
    result = Fit(settings.method, settings.printed, *unknown, area.value >= 0, binned, pair)
    if len(binned.sizes) < 2 or pair.effective_sizes.min() < _FEWEST_JETS:
        return replace(result, problem=_why_no_ratio(pair))
    turn = largest_turn(binned, result.rising)
    solution = METHODS[settings.method](binned, printed=settings.printed)
    solved, separation = _solved(result, solution, turn)
    problem = None
    if turn and not turn.tolerable:
        problem = f"the ratio of the samples is not monotonic: {turn}.{_advice(pair, settings)}"
    elif not abs(area.value) > SIGNIFICANT * area.error:
        auc = area._replace(value=0.5 + abs(area.value))
        problem = f"the samples are too alike: the AUC between them is {auc}"
    elif (
        separation < _LEAST_SEPARATION
        or not (1 - solved.kappas > _LEAST_EXCESS * solved.kappa_errors).all()
    ):
        problem = (
            "the samples are too alike for their size: they differ, but their ratio at the "
            "ends is too uncertain"
        )
    if problem and not settings.force:
        return replace(result, problem=problem, solution=solution)
    replicas = _bootstrap(solved, solution, settings) if settings.bootstrap else None
    return replace(solved, problem=problem, replicas=replicas)


def combine(fits: Sequence[Fit]) -> Fit:
    """Average fits to the same jets, such as those of a network's several trainings.

    The variance of their κ is added to their mean covariance. The bins and curves that plots show
    are those of the first fit.
    """
    if not fits:
        raise ValueError("there are no fits to combine")
    kappas = np.array([one.kappas for one in fits])
    spread = np.cov(kappas.T) if len(fits) > 1 else 0
    return replace(
        fits[0],
        kappas=kappas.mean(axis=0),
        kappa_covariance=np.mean([one.kappa_covariance for one in fits], axis=0) + spread,
        degree_covariance=np.mean([one.degree_covariance for one in fits], axis=0),
        problem=next((one.problem for one in fits if one.problem), None),
        notes=tuple(dict.fromkeys(note for one in fits for note in one.notes)),
        gradient=None,
        replicas=None,
    )


def _bin(pair: Pair, settings: FitSettings) -> Binned:
    size = pair.effective_sizes.min()
    # More jets bear a higher degree, which needs more bins; but each bin should gain jets too.
    usual = min(size**0.4, 400)
    if settings.method == "anchor" or settings.printed:  # the paper's bins, if the jets fill them
        usual = min(size / _FEWEST_JETS, 100 if settings.method == "anchor" else 1000)
    # Only the turned ROC curve can do with a bin that is empty in one sample.
    each = settings.method != "roc" or settings.printed
    bins, tail = settings.bins or max(int(usual), 4), np.inf if each else _FEWEST_JETS / size
    return quantile_bins(pair, bins, each=each, trim=settings.trim, tail=tail)


def _why_no_ratio(pair: Pair) -> str:
    if (size := pair.effective_sizes.min()) < _FEWEST_JETS:
        return f"the samples are too alike for their size: one is worth only {size:.2g} jets"
    if len(quantile_bins(pair, 4).sizes) > 1:
        return 'the samples hardly overlap, so their ratio has no bins; use method="roc"'
    return "the samples are too alike: nearly all their jets have one value, or lie in one bin"


def _solved(result: Fit, solution: Solution, turn: Turn | None) -> tuple[Fit, float]:
    """The fit with its numbers, and how many standard deviations its two ends lie apart."""
    binned, notes = result.binned, []
    covariance = propagate(solution.gradient, binned.covariance)
    if (
        solution.ndf
        and scipy.special.chdtrc(solution.ndf, solution.chi2) < _POOR_FIT
        and not result.printed
    ):
        covariance *= solution.chi2 / solution.ndf
        notes.append("the fit is poor, so its errors are scaled by √(χ² / ndf)")
    covariance += solution.degree_covariance
    if turn and turn.tolerable and not result.printed:
        covariance[turn.end, turn.end] += turn.size**2
        notes.append(f"the ratio is not quite monotonic, which the errors include: {turn}")
    if (undefined := binned.tally.shares[:, -1]).any():
        shares = " and ".join(f"{100 * share:.3g}%" for share in undefined)
        notes.append(f"{shares} of the samples are NaN; the fractions include those jets")
    kappas, jacobian = kappas_of(solution.ends, result.rising)
    apart = np.array([[-1.0, 1.0]]) * (1 if result.rising else -1)
    separation = (apart @ solution.ends)[0] / max(propagate(apart, covariance)[0, 0], 1e-30) ** 0.5
    solved = replace(
        result,
        kappas=kappas,
        kappa_covariance=propagate(jacobian, covariance),
        degree_covariance=propagate(jacobian, solution.degree_covariance),
        solution=solution,
        gradient=np.tensordot(jacobian, solution.gradient, axes=1),
        notes=tuple(notes),
    )
    return solved, float(separation)


def _advice(pair: Pair, settings: FitSettings) -> str:
    for trim in _TRIMS_TO_SUGGEST:
        if trim > settings.trim:
            binned = _bin(pair, settings.model_copy(update={"trim": trim}))
            turn = largest_turn(binned, trend(binned).value >= 0)
            if turn is None or turn.tolerable:
                return f" Only the tails do so; a trim of {trim:g} leaves them out"
    return " Fit another observable, such as a classifier's score"


def _bootstrap(result: Fit, solution: Solution, settings: FitSettings) -> Floats:
    """Each replica's fractions, with the fit's own bins and degree or anchor bins.

    A replica has the data's noise and its own, so it would choose too high a degree.
    """
    binned, replicas = result.binned, []
    draws = result.pair.resample(binned.edges, np.random.default_rng(settings.seed))
    for sums in islice(draws, settings.bootstrap):
        replica = replace(binned, tally=Tally(sums, binned.tally.covariance))
        needed = (
            replica.sizes if settings.method == "roc" and not settings.printed else replica.shares
        )
        if not (needed > 0).all():
            replicas.append(np.full(2, np.nan))
            continue
        ends = METHODS[settings.method](replica, printed=settings.printed, held=solution.held).ends
        replicas.append(fractions_of(kappas_of(ends, result.rising)[0])[0])
    return np.array(replicas)
