"""Flat pT spectra: short trial runs find the factor on the cross section that evens it out."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.sim.sample import Sample

TRIAL_RUNS = 3
TRIAL_EVENTS = 3000
_BINS = 12


class Flattener:
    """A factor exp(a·u + b·u² + c·ln(1 − x)), with u = ln(pT / min_pt) and x = 2 pT / √s."""

    def __init__(self, sample: Sample) -> None:
        assert sample.max_pt is not None
        self._is_resonance = sample.definition.resonance is not None
        self._beam_energy = sample.energy / 2
        self._edges = np.geomspace(sample.lowest_pt, sample.max_pt, _BINS + 1)
        self._min_pt = sample.lowest_pt
        self._coefficients = [1.5, 0.0, -9.0] if self._is_resonance else [5.5, 0.0, -8.0]

    def hook_methods(self) -> dict[str, Callable[..., Any]]:
        """A biased selection has weights that undo it. A resonance's spectrum is not worth any."""
        if self._is_resonance:
            return {
                "canModifySigma": lambda _: True,
                "multiplySigmaBy": lambda _, __, point, ___: self._factor(point.sHat() ** 0.5 / 2),
            }

        def bias(hooks: Any, _: Any, point: Any, __: bool) -> float:
            hooks.selBias = factor = self._factor(point.pTHat())
            return factor

        return {"canBiasSelection": lambda _: True, "biasSelectionBy": bias}

    def learn(self, pts: NDArray[np.float64]) -> None:
        """Take out the slope that a trial run with the present factor still had."""
        counts = np.histogram(pts, self._edges)[0] + 0.5
        centers = np.sqrt(self._edges[1:] * self._edges[:-1])
        weights = np.sqrt(counts)
        design = np.array([[1.0, *self._terms(pt)] for pt in centers]) * weights[:, None]
        log_density = np.log(counts / np.diff(self._edges)) * weights
        # Over a short range the terms are nearly the same curve; leave those mixtures alone.
        slopes = np.linalg.lstsq(design, log_density, rcond=1e-2)[0][1:]
        self._coefficients = np.round(self._coefficients - slopes, 3).tolist()

    def _terms(self, pt: float) -> tuple[float, float, float]:
        u = math.log(pt / self._min_pt)
        room = max(self._beam_energy - pt, 1.0) / (self._beam_energy - self._min_pt)
        return u, u * u, math.log(room)

    def _factor(self, pt: float) -> float:
        a, b, c = self._coefficients
        u, u_squared, log_room = self._terms(pt)
        return math.exp(a * u + b * u_squared + c * log_room)
