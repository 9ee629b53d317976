"""A number with its statistical uncertainty, and how that follows from weighted jets."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Estimate(NamedTuple):
    """A value and one standard deviation.

    >>> print(Estimate(0.65432, 0.0123))
    0.654 ± 0.012
    """

    value: float
    error: float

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
