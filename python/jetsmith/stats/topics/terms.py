"""The functions of the quantile that a ratio is fitted with, as means over ranges."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.polynomial import legendre

from jetsmith.support.arrays import Floats

STEP_TERMS = 3

# A polynomial follows any wider step with a low degree.
_WIDTHS = np.geomspace(0.005, 0.08, 7)
_MIDDLES = np.linspace(0.04, 0.96, 47)
_CLEARANCE = 4  # widths from either end, so that a step says nothing about the ends themselves


class Step(NamedTuple):
    """A logistic function of the quantile.

    Where an observable separates the topics well, the ratio is two plateaus with such a step
    between them. A polynomial alone would need a high degree for it, which makes its ends noisy.
    """

    middle: float
    width: float


def mean_terms(quantiles: Floats, count: int, step: Step | None) -> Floats:
    """(ranges, count): Legendre polynomials on [0, 1], after the terms of the step if there is one.

    Those are the step and its derivatives in its middle and its width, so that the fit refines
    both, and their uncertainty enters that of the ends.
    """
    places = 2 * quantiles - 1
    values = legendre.legvander(places, count)
    integrals = np.c_[places, (values[:, 2:] - values[:, :-2]) / (2 * np.arange(1, count) + 1)] / 2
    if step:
        x = (quantiles - step.middle) / step.width
        own = np.c_[np.logaddexp(0, x), scipy.special.expit(x), x * scipy.special.expit(x)]
        integrals = np.c_[own * step.width, integrals][:, :count]
    return np.asarray(np.diff(integrals, axis=0) / np.diff(quantiles)[:, None])


def best_step(quantiles: Floats, values: Floats, variances: Floats) -> Step:
    """The step on a coarse grid that, with a straight line, follows the bins' values best."""
    middles, widths = (grid.ravel() for grid in np.meshgrid(_MIDDLES, _WIDTHS))
    clear = np.minimum(middles, 1 - middles) >= _CLEARANCE * widths
    middles, widths = middles[clear], widths[clear]
    centres, scale = (quantiles[1:] + quantiles[:-1]) / 2, variances**-0.5
    line = np.linalg.qr(np.c_[scale, scale * centres])[0]
    steps = np.tanh((centres - middles[:, None]) / (2 * widths[:, None])) * scale
    steps -= steps @ line @ line.T
    gains = (steps @ (values * scale)) ** 2 / (np.einsum("ij,ij->i", steps, steps) + 1e-9)
    best = gains.argmax()
    return Step(float(middles[best]), float(widths[best]))
