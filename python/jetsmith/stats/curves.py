"""Weighted ROC curves, and the figures of merit that are read off them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jetsmith.stats.estimates import Estimate, bootstrap, mean, spread
from jetsmith.stats.flat import flat_pair, flat_sample
from jetsmith.stats.significance import binned_significance, cut_significance, measure_fraction
from jetsmith.support.arrays import Flags, Floats

# The curve's slope is taken over this many standard deviations of the efficiency, to each side.
_SLOPE_WINDOW = 3


@dataclass(frozen=True)
class WorkingPoint:
    """The cut ``score >= threshold``. The two significances are factors on S / √B."""

    threshold: float
    signal_efficiency: Estimate
    background_efficiency: Estimate
    cut_significance: Estimate
    binned_significance: Estimate


class Roc:
    """The efficiencies of every cut ``score >= threshold``; `roc` makes one.

    Attributes
    ----------
    thresholds, signal_efficiency, background_efficiency
        The curve, from the tightest cut to the loosest. It starts at (0, 0), and ends before
        (1, 1) if some scores are NaN.
    """

    def __init__(self, scores: Floats, is_signal: Flags, weights: Floats, events: Any) -> None:
        distinct, ranks = np.unique(-scores, return_inverse=True)  # NaN comes last, and once
        self._points = ranks + 1  # the first point of the curve at which each jet passes
        self._is_signal, self._events, self._length = is_signal, events, len(distinct) + 1
        sums = self._passing(weights)
        for name, passed in zip(("signal", "background"), sums, strict=True):
            if not passed[-1] > 0:
                raise ValueError(f"the {name}'s weights add up to {passed[-1]:g}, not above 0")
        self._shares = weights / np.where(is_signal, sums[0][-1], sums[1][-1])
        self._signal, self._background = (passed / passed[-1] for passed in sums)
        self.thresholds = np.concatenate([[np.inf], -distinct[~np.isnan(distinct)]])
        self.signal_efficiency = self._signal[: len(self.thresholds)]
        self.background_efficiency = self._background[: len(self.thresholds)]

    @cached_property
    def auc(self) -> Estimate:
        """The chance that signal outscores background. Ties count half, and NaN is lowest."""
        value, influences = self._area()
        return Estimate(value, spread(influences, self._events))

    def auc_gain(self, other: "Roc") -> Estimate:
        """This AUC less that of another score of the same jets. What they share cancels."""
        self._check_same_jets(other)
        (value, influences), (less, of_other) = self._area(), other._area()
        return Estimate(value - less, spread(influences - of_other, self._events))

    @cached_property
    def best_accuracy(self) -> Estimate:
        """The largest (ε_S + 1 − ε_B) / 2: the accuracy on classes of equal total weight."""
        gaps = self.signal_efficiency - self.background_efficiency
        best = int(gaps.argmax())
        return Estimate(float(1 + gaps[best]) / 2, self._error(best, 0.5, -0.5))

    def rejection(self, efficiency: float) -> Estimate:
        """1 / ε_B at this signal efficiency, with the curve taken as straight between its points.

        The error includes that of the cut's position. The value is infinite if no background
        passes, and NaN if NaN scores put the efficiency out of reach.
        """
        place = self._place(efficiency)
        if np.isnan(place):
            return Estimate(np.nan, np.nan)
        passing = _between(self._background, place)
        if not passing > 0:
            return Estimate(np.inf, np.nan)
        window = _SLOPE_WINDOW * self._error(place, 1, 0) + 1e-9
        low, high = max(efficiency - window, 1e-12), min(efficiency + window, self._reached[-1])
        before, after = (_between(self._background, self._place(end)) for end in (low, high))
        slope = (after - before) / (high - low)
        return Estimate(1 / passing, self._error(place, -slope, 1) / passing / passing)

    def rejection_ratio(self, other: "Roc", efficiency: Any) -> Estimate:
        """This rejection over that of another score of the same jets, with a bootstrap's error.

        It is NaN unless both are finite. For a tagger that has only one working point,
        `efficiency` may be a flag for each signal jet, and is then the share that are true.
        """
        self._check_same_jets(other)
        if np.ndim(efficiency) and np.shape(efficiency) != (self._is_signal.sum(),):
            raise ValueError("efficiency is a number, or a flag for each signal jet")

        def wanted(weights: Floats) -> float:
            if not np.ndim(efficiency):
                return float(efficiency)
            of_signal = weights[self._is_signal]
            return float((of_signal * efficiency).sum() / of_signal.sum())

        def ratio(factors: Floats) -> float:
            weights = self._shares * factors
            ours, theirs = (roc._background_at(wanted(weights), weights) for roc in (self, other))
            return float(np.divide(theirs, ours))

        if not all(roc.rejection(wanted(self._shares)).value < np.inf for roc in (self, other)):
            return Estimate(np.nan, np.nan)
        events = np.arange(len(self._shares)) if self._events is None else self._events
        return bootstrap(ratio, events)

    def working_point(self, efficiency: float) -> WorkingPoint:
        """The tightest cut that keeps at least this share of the signal."""
        place = self._place(efficiency)
        if np.isnan(place):
            raise ValueError(
                f"no cut keeps {efficiency:g} of the signal, as all but {self._reached[-1]:.4g} "
                "of it has a NaN score"
            )
        point = int(np.ceil(place))
        signal, background = self._signal[point], self._background[point]
        cut, binned = cut_significance(signal, background), binned_significance(signal, background)
        with np.errstate(all="ignore"):
            cut_error = cut * self._error(point, 1 / signal, -0.5 / background)
            pull = (signal - background) / (background * (1 - background))
            binned_error = self._error(point, pull, -pull - pull**2 * (0.5 - background)) / binned
        return WorkingPoint(
            float(self.thresholds[point]),
            Estimate(float(signal), self._error(point, 1, 0)),
            Estimate(float(background), self._error(point, 0, 1)),
            Estimate(float(cut), float(cut_error)),
            Estimate(float(binned), float(binned_error)),
        )

    def measure(
        self, scores: Any, efficiency: float, *, weights: Any = None, events: Any = None
    ) -> tuple[Estimate, float]:
        """The share of signal among other jets, from how many pass `working_point(efficiency)`.

        Returns
        -------
        fraction
            With the error from the size of that sample.
        calibration_error
            The further error from the size of the samples that gave this curve.
        """
        scores, weights, events = flat_sample(scores, weights, events, "measured sample")
        cut = self.working_point(efficiency)
        signal, background = cut.signal_efficiency.value, cut.background_efficiency.value
        passed = scores >= cut.threshold
        tagged, total = float(weights[passed].sum()), float(weights.sum())
        share = measure_fraction(tagged, total - tagged, signal, background).value
        error = mean(passed, weights=weights, events=events).error
        calibration = self._error(np.ceil(self._place(efficiency)), share, 1 - share)
        gap = abs(signal - background)
        return Estimate(share, error / gap), calibration / gap

    def _passing(self, weights: Floats) -> list[Floats]:
        """The weight of the signal and of the background that passes at each point."""
        return [
            np.cumsum(np.bincount(self._points[among], weights[among], self._length))
            for among in (self._is_signal, ~self._is_signal)
        ]

    def _background_at(self, efficiency: float, weights: Floats) -> float:
        """ε_B under other weights; that of the loosest cut if ε_S is out of its reach."""
        signal, passed = (s[: len(self.thresholds)] / s[-1] for s in self._passing(weights))
        return float(np.interp(efficiency * (1 - 1e-12), np.maximum.accumulate(signal), passed))

    def _area(self) -> tuple[float, Floats]:
        """The AUC, and each jet's influence on it."""
        value = float(np.trapezoid(self._signal, self._background))
        signal_above, background_above = (
            (curve[self._points] + curve[self._points - 1]) / 2
            for curve in (self._signal, self._background)
        )
        wins = np.where(self._is_signal, 1 - background_above, signal_above)
        return value, self._shares * (wins - value)

    def _check_same_jets(self, other: "Roc") -> None:
        alike = np.array_equal(self._is_signal, other._is_signal)
        if not (alike and np.allclose(self._shares, other._shares, atol=0)):
            raise ValueError("the two curves must be of the same jets and weights, in one order")

    @cached_property
    def _reached(self) -> Floats:
        """Negative weights let an efficiency fall again; a cut is where it is first reached."""
        return np.maximum.accumulate(self.signal_efficiency)

    def _place(self, efficiency: float) -> float:
        """Where the curve reaches a signal efficiency, counted in points."""
        if not 0 < efficiency <= 1:
            raise ValueError(f"an efficiency lies above 0 and up to 1, not at {efficiency!r}")
        point = int(np.searchsorted(self._reached, efficiency * (1 - 1e-12)))
        if point == len(self._reached):
            return np.nan
        before, after = self._signal[point - 1 : point + 1]
        return float(point - 1 + min((efficiency - before) / (after - before), 1))

    def _error(self, place: float, of_signal: float, of_background: float) -> float:
        """The standard deviation of ``of_signal * ε_S + of_background * ε_B`` at a fixed cut."""
        passed = np.clip(place + 1 - self._points, 0, 1)
        influences = np.where(
            self._is_signal,
            of_signal * (passed - _between(self._signal, place)),
            of_background * (passed - _between(self._background, place)),
        )
        return spread(self._shares * influences, self._events)


def roc(
    signal: Any,
    background: Any,
    *,
    weights: tuple[Any, Any] = (None, None),
    events: tuple[Any, Any] = (None, None),
) -> Roc:
    """Return the ROC curve of a score that is larger for signal.

    Parameters
    ----------
    signal, background
        The scores, flat or in a list for each event. A NaN fails every cut, and still counts in
        the denominator.
    weights
        Of the signal and of the background, for each jet or each event. They may be negative.
    events
        Integer ids in the same form. Jets that share one are not taken as independent in the
        uncertainties.

    Examples
    --------
    >>> curve = roc([0.9, 0.8, 0.3, float("nan")], [0.85, 0.2, 0.1, 0.1])
    >>> curve.auc.value, curve.rejection(0.5).value
    (0.625, 4.0)
    """
    first, second = flat_pair((signal, background), weights, events, ("signal", "background"))
    scores, joined = (np.concatenate([first[part], second[part]]) for part in (0, 1))
    ids = None if first[2] is None else np.concatenate([first[2], second[2]])
    return Roc(scores, np.arange(len(scores)) < len(first[0]), joined, ids)


def _between(curve: Floats, place: float) -> float:
    below, above = curve[int(place)], curve[int(np.ceil(place))]
    return float(below + (above - below) * (place % 1))
