"""The smooth functions of pT that replace a sequence of cuts, one for each bin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from jetsmith.calibration.stored import Node, formula_of
from jetsmith.support.arrays import Floats

DEGREE = 4
_HELD = "min(max(x,[0]),[1])"


@dataclass(frozen=True)
class Curve:
    at: Callable[[Floats], Floats]
    correction: Node


def smooth(
    pt: Floats, cuts: Floats, errors: Floats, span: Floats, *, is_window_edge: bool = False
) -> Curve:
    """Fit the cuts. Beyond the two ends of `span`, the curve stays as it is there."""
    if is_window_edge and len(pt) > 4 and cuts.min() > 0:
        return _window_edge(pt, cuts, errors, span)
    center = float(np.sqrt(span.prod()))
    degree = min(DEGREE, len(pt) - 1, 1 + len(pt) // 3)
    terms = polynomial.polyfit(np.log(pt / center), cuts, degree, w=1 / errors)
    powers = (f"[{3 + n}]" + f"*log({_HELD}/[2])" * n for n in range(len(terms)))
    return Curve(
        lambda x: np.asarray(polynomial.polyval(np.log(x.clip(*span) / center), terms)),
        formula_of("pt", "+".join(powers), [*span, center, *terms]),
    )


def _window_edge(pt: Floats, cuts: Floats, errors: Floats, span: Floats) -> Curve:
    """√((p0 / pT + p1)² + (p2 · pT + p3)²), the form of a mass resolution."""
    from scipy.optimize import least_squares

    size, center = np.median(cuts), np.sqrt(span.prod())
    units = size * np.array([center, 1, 1 / center, 1])

    def edge(p: Floats, x: Floats) -> Floats:
        return np.asarray(np.hypot(p[0] / x + p[1], p[2] * x + p[3]))

    def pulls(scaled: Floats) -> Floats:
        # The parameters can stand in for each other; the second part settles that.
        return np.concatenate(
            [(edge(scaled * units, pt) - cuts) / errors * errors.min() / size, 1e-4 * scaled]
        )

    starts = ([0.1, 0.6, 0.1, 0.6], [-0.1, 0.8, -0.1, 0.8], [-0.1, 1, 0.1, 0], [0.1, 0, -0.1, 1])
    fits = (least_squares(pulls, start, method="lm", max_nfev=200) for start in starts)
    best = min(fits, key=lambda fit: fit.cost).x * units
    expression = f"sqrt(pow([2]/{_HELD}+[3],2)+pow([4]*{_HELD}+[5],2))"
    return Curve(lambda x: edge(best, x.clip(*span)), formula_of("pt", expression, [*span, *best]))
