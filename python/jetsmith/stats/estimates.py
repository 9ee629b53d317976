"""A number with its statistical uncertainty, and how that follows from weighted jets."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike, NDArray

from jetsmith.stats.flat import event_numbers, flat_sample
from jetsmith.support.arrays import Floats

ONE_SIGMA = (0.158655, 0.5, 0.841345)  # a Gaussian's shares below −1σ, its median and +1σ


class Estimate(NamedTuple):
    """A value and one standard deviation.

    >>> print(Estimate(0.65432, 0.0123))
    0.654 ± 0.012
    """

    value: float
    error: float

    def times(self, factor: float) -> "Estimate":
        """The same in another unit, such as per cent."""
        return Estimate(factor * self.value, abs(factor) * self.error)

    def __str__(self) -> str:
        if not 0 < self.error < math.inf:
            return f"{self.value:.4g}"
        digits = min(max(1 - math.floor(math.log10(self.error)), 0), 8)
        return f"{self.value:.{digits}f} ± {self.error:.{digits}f}"


def spread(influences: NDArray[Any], events: NDArray[np.intp] | None) -> float:
    """The standard deviation of a quantity that each jet moves by its influence.

    Events are independent, and the jets of one event are not. `events` numbers them from 0.
    """
    if events is not None:
        influences = np.bincount(events, influences)
    return float(np.sqrt(np.square(influences).sum()))


def mean(values: Any, *, weights: Any = None, events: Any = None) -> Estimate:
    """Return the weighted mean of numbers, or the share of flags that are true.

    `weights` and `events` are as for `roc`.

    Examples
    --------
    >>> print(mean([True, True, False, False]), mean([1, 1, 0, 0], events=[7, 7, 8, 8]), sep=", ")
    0.50 ± 0.25, 0.50 ± 0.35
    """
    values, weights, ids = flat_sample(values, weights, events, "sample")
    if not (total := weights.sum()) > 0:
        raise ValueError(f"the sample's weights add up to {total:g}, not above 0")
    value, influences = ratio_of_sums(values, np.ones(len(values)), weights)
    numbers = None if ids is None else event_numbers(ids)
    return Estimate(value, spread(influences, numbers))


def bootstrap(
    statistic: Callable[[Floats], float], events: Any, replicas: int = 100, *, seed: int = 0
) -> Estimate:
    """Return a statistic of some jets, with its spread when their events are drawn anew.

    Parameters
    ----------
    statistic
        Takes a factor on each jet's weight: 1 for the value, and in a replica how often the jet's
        event was drawn. If a replica's result is not finite, the error is NaN.
    events
        The id of each jet's event.

    Examples
    --------
    >>> masses = np.linspace(60, 100, 400)
    >>> found = bootstrap(lambda factors: np.average(masses, weights=factors), np.arange(400))
    >>> round(found.value), round(found.error, 1)
    (80, 0.6)
    """
    numbers, rng = event_numbers(np.asarray(events)), np.random.default_rng(seed)
    if replicas < 2 or numbers.ndim != 1 or not len(numbers):
        raise ValueError("a bootstrap needs two or more replicas, and a flat array of event ids")
    draws = (rng.poisson(size=numbers.max() + 1).astype(np.float64) for _ in range(replicas))
    with np.errstate(all="ignore"):
        error = np.std([statistic(counts[numbers]) for counts in draws], ddof=1)
    return Estimate(float(statistic(np.ones(len(numbers)))), float(error))


def ratio_of_sums(
    above: NDArray[Any], below: NDArray[Any], weights: NDArray[Any]
) -> tuple[float, NDArray[np.float64]]:
    """Σ w·above / Σ w·below over events, and each event's influence on it; NaN without a sum."""
    total = float(np.sum(weights * below))
    if not total > 0:
        return math.nan, np.full(max(len(weights), 1), math.nan)
    ratio = float(np.sum(weights * above)) / total
    return ratio, np.asarray(weights * (above - ratio * below) / total)


def event_weights(weights: ArrayLike | None, events: int) -> NDArray[np.float64]:
    """One finite weight for each event; 1 if there are none, and 0 where one is masked."""
    if isinstance(weights, ak.Array):
        weights = ak.fill_none(weights, 0)
    values = np.ones(events) if weights is None else np.array(np.ma.filled(weights, 0), np.float64)
    if values.shape != (events,):
        raise ValueError(f"{events} events need as many weights, not the shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"the weight of event {np.argmin(np.isfinite(values))} is not finite")
    return values
