"""A basis for functions that are piecewise linear in each of some variables, and flat far out."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

_COLUMNS = 128  # of all variables together, unless there are over 60 of them
_MOST_QUANTILES = 9
_REACH = 2.5  # standard deviations, were the variable normal


class Ramps:
    """Knots lie at quantiles of the `typical` rows, or at each value of a variable that has few.

    >>> Ramps(np.array([[0.0], [2.0], [4.0]]))(np.array([[-1.0], [3.0]])).tolist()
    [[0.0, 0.0], [1.0, 0.5]]
    """

    def __init__(self, typical: NDArray[Any]) -> None:
        most = max(_COLUMNS // max(typical.shape[1], 1), 2)
        levels = ndtr(np.linspace(-_REACH, _REACH, min(most, _MOST_QUANTILES)))
        self._knots, self._may_be_nan = [], np.isnan(typical).any(axis=0)
        for column in typical.T.astype(np.float64):
            defined = column[~np.isnan(column)]
            knots = np.unique(defined)
            if len(knots) > most:
                knots = np.unique(np.quantile(defined, levels, method="nearest"))
            self._knots.append(knots)

    def __call__(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        ramps = [
            np.nan_to_num(((column - low) / (high - low)).clip(0, 1))
            for column, knots in zip(rows.T, self._knots, strict=True)
            for low, high in pairwise(knots)
        ]
        return np.column_stack([*ramps, np.isnan(rows[:, self._may_be_nan])]).astype(np.float64)
