"""Quantiles as continuous functions of up to three variables, by linear quantile regression.

A surface has a height at each knot of a grid, and is linear along every axis in between. It is
fitted when around each knot the wanted share of the jets lies above it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from jetsmith.calibration.binning import groups, thresholds
from jetsmith.calibration.stored import Node
from jetsmith.stats import effective_size
from jetsmith.support.arrays import Floats

Link = Literal["identity", "exp", "logistic"]

_LINKS = {"identity": "{}", "exp": "exp({})", "logistic": "1/(1+exp(-({})))"}
_SWEEPS = 8
_FEWEST_FOR_A_SLOPE = 20  # jets around a knot; with fewer it keeps their plain quantile
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Axis:
    """One input of a surface. Beyond its outer knots the surface stays as it is there."""

    name: str
    knots: Floats
    log: bool = False

    def scaled(self, values: Floats) -> Floats:
        held = np.clip(values, self.knots[0], self.knots[-1])
        return np.asarray(np.log(held) if self.log else held)

    def locate(self, values: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The knot below each value, and how far it is on the way to the next."""
        knots, places = self.scaled(self.knots), self.scaled(values)
        below = np.searchsorted(knots[1:-1], places, side="right")
        return below, (places - knots[below]) / np.diff(knots)[below]


def spread_knots(values: Floats, segments: int) -> Floats:
    """Knots with equally many values between them, leaving out the furthest 0.1% on each side."""
    knots = np.unique(np.quantile(values, np.linspace(0.001, 0.999, max(segments, 1) + 1)))
    return knots if len(knots) > 1 else np.array([knots[0], knots[0] + 1])


@dataclass(frozen=True)
class Surface:
    axes: Sequence[Axis]
    heights: Floats

    def __call__(self, *positions: Floats) -> Floats:
        knots, pulls = _corners(self.axes, positions)
        return np.asarray((self.heights.ravel()[knots] * pulls).sum(axis=0))

    def correction(self, link: Link = "identity") -> Node:
        """The keys of a correctionlib correction that gives `link` of this surface."""
        corners = list(product((0, 1), repeat=len(self.axes)))
        ways = [
            f"min(max(({f'log(max({x},1e-300))' if axis.log else x}-[{2 * k}])/[{2 * k + 1}],0),1)"
            for k, (axis, x) in enumerate(zip(self.axes, "xyz", strict=False))
        ]
        terms = [
            f"[{2 * len(ways) + k}]"
            + "".join(f"*{w}" if up else f"*(1-{w})" for w, up in zip(ways, corner, strict=True))
            for k, corner in enumerate(corners)
        ]
        scaled = [axis.scaled(axis.knots) for axis in self.axes]
        content = []
        for cell in product(*(range(len(knots) - 1) for knots in scaled)):
            spans = [(k[i], k[i + 1] - k[i]) for k, i in zip(scaled, cell, strict=True)]
            heights = [self.heights[tuple(np.add(cell, corner))] for corner in corners]
            parameters = [*np.ravel(spans).tolist(), *map(float, heights)]
            content.append({"nodetype": "formularef", "index": 0, "parameters": parameters})
        names = [axis.name for axis in self.axes]
        shared = {"nodetype": "formula", "parser": "TFormula", "variables": names}
        grid = {"inputs": names, "edges": [axis.knots.tolist() for axis in self.axes]}
        return {
            "inputs": [{"name": name, "type": "real"} for name in names],
            "generic_formulas": [shared | {"expression": _LINKS[link].format("+".join(terms))}],
            "data": {"nodetype": "multibinning", **grid, "content": content, "flow": "clamp"},
        }


def fit_surface(
    values: Floats, weights: Floats, share: float, axes: Sequence[Axis], positions: Sequence[Floats]
) -> Surface:
    """The surface that `share` of the weights lie on or above, everywhere. NaN counts as below.

    Where NaN puts that out of reach, it is as low as the lowest value.
    """
    shape = tuple(len(axis.knots) for axis in axes)
    knots, pulls = _corners(axes, positions)
    finite = values[np.isfinite(values)]
    lowest, highest = finite.min(), finite.max()
    near = []
    for places in groups(knots.ravel(), int(np.prod(shape))):
        places = places[pulls.ravel()[places] > _NEGLIGIBLE]
        near.append((places % len(values), pulls.ravel()[places]))

    def quantile(levels: Floats, shares: Floats) -> float:
        found = thresholds(levels, shares, share)
        return float(lowest if np.isnan(found) else np.clip(found, lowest, highest))

    counts = np.array([effective_size(weights[jets] * pull) for jets, pull in near])
    heights = np.array([quantile(values[jets], weights[jets] * pull) for jets, pull in near])
    heights = _fill_gaps(heights.reshape(shape), (counts > 0).reshape(shape)).ravel()
    above = values - (heights[knots] * pulls).sum(axis=0)
    for _, knot in product(range(_SWEEPS), np.flatnonzero(counts >= _FEWEST_FOR_A_SLOPE)):
        jets, pull = near[knot]
        # The height of this knot at which each jet would just pass.
        height = quantile(heights[knot] + above[jets] / pull, weights[jets] * pull)
        above[jets] -= (height - heights[knot]) * pull
        heights[knot] = height
    return Surface(axes, heights.reshape(shape))


def evened(pt: Floats, weights: Floats) -> Floats:
    """The weights without their trend in pT, which does not matter to a quantile at a given pT.

    Otherwise a few soft jets of a weighted spectrum would outvote the many hard ones near a knot.
    """
    if not np.ptp(np.abs(weights)):
        return weights
    inner = np.quantile(pt, np.linspace(0, 1, min(len(pt) // 100, 64) + 1)[1:-1])
    numbers = np.searchsorted(inner, pt, side="right")
    sizes = np.bincount(numbers, np.abs(weights))[numbers] / np.bincount(numbers)[numbers]
    return np.divide(weights, sizes, out=np.zeros(len(pt)), where=sizes > 0)


def _corners(axes: Sequence[Axis], positions: Sequence[Floats]) -> tuple[Any, Floats]:
    """For each corner of each jet's cell: the number of that knot, and its pull on the jet."""
    knots: Any = np.zeros((1, len(positions[0])), dtype=np.intp)
    pulls = np.ones(knots.shape)
    for axis, values in zip(axes, positions, strict=True):
        below, way = axis.locate(values)
        knots = knots * len(axis.knots) + below
        knots = np.concatenate([knots, knots + 1])
        pulls = np.concatenate([pulls * (1 - way), pulls * way])
    return knots, pulls


def _fill_gaps(heights: Floats, known: NDArray[np.bool_]) -> Floats:
    """A knot without jets takes the height of the nearest one with some."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~known, return_distances=False, return_indices=True)
    return np.asarray(heights[tuple(nearest)])
