"""The simultaneous fit of the jets that pass a tagger and of those that fail it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from jetsmith.calibration.binning import merged
from jetsmith.stats import Estimate
from jetsmith.support.arrays import Floats

SIGNAL = "signal"
_SIMULATED_PER_BIN = 10  # emptier bins are merged with their neighbours
_TINY = 1e-9


class FitError(ValueError):
    """These histograms do not determine the efficiency."""


@dataclass(frozen=True, eq=False)
class TemplateFit:
    """What `fit_efficiency` finds. Errors include those of the templates.

    Attributes
    ----------
    efficiency, simulated_efficiency, scale_factor
        Of the signal: in data, in its templates, and the first over the second.
    chi2, degrees_of_freedom
        The goodness of the fit.
    normalizations
        The factors on "signal pass", "signal fail" and each background.
    data, data_variances, fitted
        The histograms as given, of shape (2, bins) with pass first; `fitted` has one for each
        template, times its factor.
    """

    efficiency: Estimate
    simulated_efficiency: Estimate
    scale_factor: Estimate
    normalizations: dict[str, Estimate]
    chi2: float
    degrees_of_freedom: int
    data: Floats
    data_variances: Floats
    fitted: dict[str, Floats]


def fit_efficiency(
    data: Any, signal: Any, backgrounds: Mapping[str, Any] | None = None
) -> TemplateFit:
    """Measure a tagger's signal efficiency from the mass spectra of jets that pass and that fail.

    The signal has a free normalisation in each of the two. Each background has one for both, so
    its tagging rate stays that of its templates.

    Parameters
    ----------
    data, signal
        Two histograms, pass and then fail: `hist.Hist`, any other with `values()` and
        `variances()`, or arrays of counts.
    backgrounds
        The same for each background, by name.

    Examples
    --------
    >>> signal, other = ([100, 700], [100, 100]), ([100, 100], [600, 200])
    >>> data = ([170, 590], [900, 500])
    >>> round(fit_efficiency(data, signal, {"other": other}).efficiency.value, 2)
    0.48
    """
    if SIGNAL in (backgrounds or ()):
        raise ValueError(f"a background cannot be named {SIGNAL!r}")
    counts = _histograms(data, "data", None)
    given = {SIGNAL: signal, **(backgrounds or {})}
    histograms = {name: _histograms(pair, name, counts.shape) for name, pair in given.items()}
    parts = {
        f"{SIGNAL} {name}": histograms[SIGNAL] * np.array(mask)[:, None]
        for name, mask in (("pass", (1, 0)), ("fail", (0, 1)))
    }
    for name, part in parts.items():
        if not part[0].sum() > 0:
            raise FitError(f"the template {name!r} is empty")
    if not counts[0].sum() > 0:
        raise FitError("the data are empty")
    parts |= {n: h for n, h in histograms.items() if n != SIGNAL and h[0].sum() > 0}
    # In units of the data's size, so that the factors are near 1 for the minimiser.
    unit = counts[0].sum() / sum(part[0].sum() for part in parts.values())
    model = _Model(
        counts, np.array(list(parts.values())) * np.array([unit, unit**2])[:, None, None]
    )
    factors, chi2 = model.minimize()
    errors = model.errors(factors, np.eye(len(factors)))
    scaled = dict(
        zip(parts, map(Estimate, (unit * factors).tolist(), (unit * errors).tolist()), strict=True)
    )
    fitted = {name: scaled[name].value * part[0] for name, part in parts.items()}
    fitted = {SIGNAL: fitted.pop(f"{SIGNAL} pass") + fitted.pop(f"{SIGNAL} fail"), **fitted}
    freedom = len(model.counts) - len(factors)
    return TemplateFit(
        *model.efficiencies(factors), scaled, chi2, freedom, counts[0], counts[1], fitted
    )


def _histograms(pair: Any, name: str, shape: tuple[int, ...] | None) -> Floats:
    """Of shape (values and variances, pass and fail, bins)."""

    def content(histogram: Any) -> list[Any]:
        if not hasattr(histogram, "variances"):
            return [histogram, histogram]
        if histogram.variances() is None:
            raise ValueError(f"{name} was filled with weights, but has not kept their squares")
        return [histogram.values(), histogram.variances()]

    contents = [content(histogram) for histogram in pair]
    shapes = {np.shape(values) for values, _ in contents}
    if len(contents) != 2 or len(shapes) != 1 or len(bins := shapes.pop()) != 1:
        raise ValueError(f"{name} must be two histograms of one axis and one size: pass and fail")
    if shape and bins != shape[2:]:
        raise ValueError(f"{name} has {bins[0]} bins, and the data have {shape[2]}")
    found = np.array(contents, dtype=np.float64).swapaxes(0, 1)
    if not (np.isfinite(found).all() and (found[1] >= 0).all()):
        raise ValueError(f"{name} has a count or a variance that is negative or not finite")
    return found


class _Model:
    """Poisson bins whose expectation is uncertain, as Dembinski and Abdelmotteleb treat them.

    Weighted counts are scaled to Poisson ones, and each bin's expectation has one nuisance factor,
    which is solved for. The result is a likelihood-ratio χ².
    """

    def __init__(self, data: Floats, templates: Floats) -> None:
        joined = [self._merge(data[:, half], templates[:, :, half]) for half in (0, 1)]
        counts, variances = np.concatenate([pair[0] for pair in joined], axis=-1)
        merged_templates = np.concatenate([pair[1] for pair in joined], axis=-1)
        self.templates, self.variances = merged_templates.swapaxes(0, 1)
        self.variances = np.maximum(self.variances, _TINY * self.templates**2)
        self.counts = np.maximum(counts, 0)
        typical = np.full(len(counts), counts.sum() / (variances.sum() or counts.sum()))
        self.per_weight = np.divide(counts, variances, out=typical, where=counts * variances > 0)

    @staticmethod
    def _merge(data: Floats, templates: Floats) -> tuple[Floats, Floats]:
        sums, squares = templates.sum(axis=0)

        def is_enough(start: int, stop: int) -> bool:
            return bool(
                max(sums[start:stop].sum(), 0) ** 2 > _SIMULATED_PER_BIN * squares[start:stop].sum()
            )

        places = merged(np.arange(len(sums) + 1.0), is_enough).astype(int)
        spans = [slice(*ends) for ends in pairwise(places)]
        first, second = (
            np.stack([h[..., s].sum(-1) for s in spans], -1) for h in (data, templates)
        )
        return first, second

    def _expected(self, factors: Floats) -> tuple[Floats, Floats]:
        expected = np.maximum(factors @ self.templates, _TINY * self.counts.mean())
        return expected, np.maximum(factors**2 @ self.variances, _TINY * expected**2)

    def chi2(self, factors: Floats) -> tuple[float, Floats]:
        """With its gradient."""
        from scipy.special import xlogy

        expected, variance = self._expected(factors)
        seen, mean = self.per_weight * self.counts, self.per_weight * expected
        simulated = expected**2 / variance
        shift = (seen - mean) / (mean + simulated)
        constraint = shift - np.log1p(shift)
        shifted = (1 + shift) * mean
        terms = shifted - seen + xlogy(seen, seen / shifted) + simulated * constraint
        by_expected = (shifted - seen + 2 * simulated * constraint) / expected
        by_variance = -simulated * constraint / variance
        gradient = self.templates @ by_expected + 2 * factors * (self.variances @ by_variance)
        return 2 * float(terms.sum()), 2 * gradient

    def minimize(self) -> tuple[Floats, float]:
        from scipy.optimize import minimize

        start = np.ones(len(self.templates))
        steps = np.sqrt(np.diag(self._inverse_curvature(start)[0]))

        def in_steps(scaled: Floats) -> tuple[float, Floats]:
            value, gradient = self.chi2(scaled * steps)
            return value, gradient * steps

        bounds = [(1e-6 / step, None) for step in steps]
        options = {"ftol": 1e-12, "gtol": 1e-5}
        fit = minimize(in_steps, start / steps, jac=True, bounds=bounds, options=options)
        free = fit.x * steps > 1e-5
        if not fit.success and np.abs(fit.jac[free]).max(initial=0) > 0.05:
            raise FitError(f"the fit did not converge: {fit.message}")
        return fit.x * steps, float(fit.fun)

    def _inverse_curvature(self, factors: Floats) -> tuple[Floats, Floats]:
        """The factors' covariance, and each bin's variance."""
        expected, variance = self._expected(factors)
        # A bin that the fit expects to be empty must not pin the factors down.
        total = np.maximum(expected, 0.5 / self.per_weight) / self.per_weight + variance
        curvature = (self.templates / total) @ self.templates.T
        sizes = np.sqrt(np.diag(curvature))
        if np.linalg.cond(curvature / np.outer(sizes, sizes)) > 1e10:
            raise FitError(
                "the templates cannot be told apart; merge backgrounds of like shape, or give the "
                "fit more simulated jets"
            )
        return np.linalg.inv(curvature), total

    def errors(self, factors: Floats, by_factor: Floats, by_total: Any = 0.0) -> Floats:
        """Of quantities that have these derivatives by the factors and by the templates' sums."""
        covariance, total = self._inverse_curvature(factors)
        by_count = by_factor @ covariance @ (self.templates / total)
        by_bin = np.asarray(by_total)[..., None] - by_count[:, None, :] * factors[:, None]
        of_data = by_count**2 @ (total - self._expected(factors)[1])
        return np.asarray(np.sqrt(of_data + (by_bin**2 * self.variances).sum(axis=(1, 2))))

    def efficiencies(self, factors: Floats) -> tuple[Estimate, Estimate, Estimate]:
        """In data, in simulation, and their ratio."""
        totals = self.templates[:2].sum(axis=1)
        yields = factors[:2] * totals
        measured, simulated = yields[0] / yields.sum(), totals[0] / totals.sum()
        turn = np.array([1, -1])
        by_yield = turn * yields[::-1] / yields.sum() ** 2
        by_factor, by_total = np.zeros((2, 3, len(factors)))
        by_factor[0, :2], by_total[0, :2] = by_yield * totals, by_yield * factors[:2]
        by_total[1, :2] = turn * totals[::-1] / totals.sum() ** 2
        for slopes in (by_factor, by_total):
            slopes[2] = (slopes[0] - slopes[1] * measured / simulated) / simulated
        values = (measured, simulated, measured / simulated)
        errors = self.errors(factors, by_factor, by_total)
        first, second, ratio = map(Estimate, map(float, values), errors.tolist())
        return first, second, ratio
