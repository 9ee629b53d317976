"""Jets as the solver takes them, and the way back to the user's arrays."""

from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.emd.settings import EmdSettings
from jetsmith.jets.lists import flatten


class Sample:
    """Prepared jets, numbered in flattened order without the missing ones."""

    def __init__(self, jets: Any, settings: EmdSettings, threads: int | None) -> None:
        self.lists = flatten(jets)
        self.core = self.lists.compute(
            _core.emd.prepare, settings.center, settings.rotate, settings.common_pt, threads=threads
        )
        if settings.center and self.lists.jets is None and self.core.surrounds_beam():
            raise ValueError(
                "these particles span more than half a turn in φ, as whole events do, and have no "
                "centroid; pass center=False, or cluster them into jets first"
            )

    def __len__(self) -> int:
        return len(self.lists)

    @cached_property
    def numbers(self) -> ak.Array:
        """The number of each jet, shaped like the input."""
        nesting = self.lists.nesting
        numbers = nesting.restore(np.arange(len(self)))
        # Awkward broadcasts from the left only through lists of varying length.
        return ak.Array([numbers]) if nesting.single else ak.from_regular(numbers, axis=None)

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """For each place of the flattened input, whether it holds a jet and not None."""
        if not self.lists.nesting.layers:
            return np.ones(len(self), dtype=np.bool_)
        numbers = self.numbers
        while numbers.ndim > 1:
            numbers = ak.flatten(numbers)
        return ~np.asarray(ak.is_none(numbers))

    def per_jet(self, values: Any, name: str) -> NDArray[np.float64]:
        """One value for each jet, from values given by event or shaped like the jets."""
        given = ak.Array(np.atleast_1d(values) if np.isscalar(values) else values)
        numbers = self.numbers
        if len(given) != len(numbers) or given.ndim > numbers.ndim:
            raise ValueError(
                f"{name} must hold one number for each event, or be shaped like the jets; its "
                f"type is {given.type}, beside {len(numbers):,} rows with {len(self):,} jets"
            )
        given = ak.broadcast_arrays(numbers, given)[1]
        flat = np.asarray(ak.flatten(given, axis=None), dtype=np.float64)
        if len(flat) != len(self) or not np.isfinite(flat).all():
            raise ValueError(f"{name} must be finite for every jet, and never missing")
        return flat


class Comparison:
    """All pairs within `jets`, or else between `jets` and `others`."""

    def __init__(self, jets: Any, others: Any, settings: EmdSettings, threads: int | None) -> None:
        self.within = others is None
        self.first = Sample(jets, settings, threads)
        self.second = self.first if self.within else Sample(others, settings, threads)
        radius = settings.radius_for(self.first.lists.info, self.second.lists.info)
        self._metric = (radius, settings.beta)

    @property
    def partners(self) -> int:
        """How many jets each jet is compared with."""
        return len(self.second) - self.within

    def all_pairs(self) -> _core.emd.Comparison:
        pairing = _core.emd.Pairing.within if self.within else _core.emd.Pairing.between
        return _core.emd.Comparison(self.first.core, self.second.core, pairing, *self._metric)

    def pairs(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> _core.emd.Comparison:
        """Only jet `first[k]` with jet `second[k]`, for each k."""
        samples = self.first.core.take(first), self.second.core.take(second)
        return _core.emd.Comparison(*samples, _core.emd.Pairing.aligned, *self._metric)
