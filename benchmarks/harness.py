"""Timing, samples and the table that every benchmark shares."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import awkward as ak

import jetsmith as js

CACHE = Path(__file__).resolve().parents[1] / "build" / "benchmarks"


@dataclass(frozen=True)
class Row:
    """One comparison. Times are seconds for one `unit`; the target is the least peer / ours."""

    work: str
    peer_name: str
    unit: str
    peer: float
    ours: float
    target: float | None

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


def best_time(work: Callable[[], object], repeats: int = 5) -> tuple[float, object]:
    """The shortest wall time of several runs, and the last result."""
    times = []
    for _ in range(repeats):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def dijet_particles(events: int) -> ak.Array:
    """The particles of Pythia dijets with p̂T > 500 GeV, generated once and then kept."""
    path = CACHE / f"dijet-{events}.parquet"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        particles = js.generate("dijet", events, seed=2024, min_pt=500).particles
        ak.to_parquet(particles, path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return ak.from_parquet(path)
