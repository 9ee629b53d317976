"""The minimum-bias events that pile-up is drawn from."""

import threading
from collections.abc import Callable, Hashable

import awkward as ak

from jetsmith.io import open_source
from jetsmith.sim.card import PileUp
from jetsmith.sim.generation import generate_range
from jetsmith.sim.sample import Sample
from jetsmith.support.arrays import Columns

_making = threading.Lock()
_latest: dict[Hashable, Columns] = {}


def minimum_bias(pileup: PileUp, path: str | None, *, workers: int | None) -> ak.Array:
    """The first events of a file, or else a fixed Pythia sample."""
    if path is None:
        sample = Sample.of("minbias", collision_energy=pileup.collision_energy)
        return generate_range(sample, 0, pileup.pool_events, keep=["truth"], workers=workers)
    with open_source(path) as source:
        return source.read(0, min(pileup.pool_events, source.entries), ["truth"])


def remembered(key: Hashable, make: Callable[[], Columns]) -> Columns:
    """A pool takes seconds to make, so the latest one is kept for all threads and later calls."""
    with _making:
        if key not in _latest:
            _latest.clear()
            _latest[key] = make()
        return _latest[key]
