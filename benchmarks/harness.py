"""Timing, samples and the table that every benchmark shares."""

import gc
import math
import os
import resource
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import awkward as ak

import jetsmith as js
from jetsmith import _core

CACHE = Path(__file__).resolve().parents[1] / "build" / "benchmarks"
SHARE_OF_TARGET = {"avx512": 1, "avx2": 2 / 3, "baseline": None}
_STEADY_SECONDS = 2.0


@dataclass(frozen=True)
class Row:
    """One comparison. Times are seconds for one `unit`; the target is the least peer / ours."""

    work: str
    peer_name: str
    unit: str
    peer: float
    ours: float
    target: float | None
    in_megabytes: bool = False  # peak memory in place of the times

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


@dataclass(frozen=True)
class Grid:
    """A table of work against input. A cell is our seconds and the peer's, or None."""

    columns: Sequence[str]
    lines: Iterable[tuple[str, str, Sequence[tuple[float, float] | None]]]  # work, peer, cells


def processor_seconds() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def processor_time(work: Callable[[], object], spend: float = 0.05) -> tuple[float, Any]:
    """The least processor time of as many runs as fit into `spend` seconds, and the last result.

    A short run is always repeated, as the first also loads what it needs.
    """
    times: list[float] = []
    while sum(times) < (max(spend, 0.25) if len(times) == 1 else spend) and len(times) < 100:
        result = None
        start = processor_seconds()
        result = work()
        times.append(processor_seconds() - start)
    return min(times), result


def best_time(work: Callable[[], object], repeats: int = 5) -> tuple[float, object]:
    """The shortest wall time of several runs, and the last result. Of long runs, two will do."""
    times: list[float] = []
    gc.collect()
    while len(times) < repeats and (len(times) < 2 or sum(times) < _STEADY_SECONDS):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


@dataclass(frozen=True)
class Race:
    peer: float
    ours: float
    expected: Any
    result: Any

    def row(self, work: str, peer_name: str, count: int, unit: str, target: float | None) -> Row:
        return Row(work, peer_name, unit, self.peer / count, self.ours / count, target)


def race(peer: Callable[[], object], ours: Callable[[], object], rounds: int = 3) -> Race:
    """Times both in turn, so that a slow spell of the machine hits both."""
    return _races(peer, [ours], rounds)[0]


def race_on_each_path(
    peer: Callable[[], object], ours: Callable[[], object], rounds: int = 3
) -> dict[str, Race]:
    """A race for each instruction set, widest first. They share the peer's runs."""

    def on_path(path: str) -> object:
        with patch.dict(os.environ, JETSMITH_SIMD=path):
            return ours()

    paths = _core.instruction_sets()[::-1]
    races = _races(peer, [partial(on_path, path) for path in paths], rounds)
    return dict(zip(paths, races, strict=True))


def _races(peer: Callable[[], object], ours: list[Callable[[], object]], rounds: int) -> list[Race]:
    """Where ours is the quicker, it runs up to five times for each run of the peer."""
    races = [Race(math.inf, math.inf, None, None)] * len(ours)
    for _ in range(rounds):
        theirs, expected = best_time(peer, 1)
        for i, (work, best) in enumerate(zip(ours, races, strict=True)):
            seconds, result = best_time(work, int(min(max(theirs / best.ours, 1), 5)))
            races[i] = Race(min(theirs, best.peer), min(seconds, best.ours), expected, result)
    return races


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a virtual environment that is made once, for a peer that needs its own."""
    folder = CACHE / name
    python, ready = folder / "bin" / "python", folder / ".ready"
    if not ready.exists():
        venv.create(folder, clear=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements]
        subprocess.run(install, check=True)
        ready.touch()
    return python


def generated_file(process: str, events: int, min_pt: float | None = None) -> Path:
    """What `jetsmith generate` writes by default; made once and then kept."""
    path = CACHE / f"{Path(process).stem}-{events}.root"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        cut = [] if min_pt is None else ["--min-pt", str(min_pt)]
        options = [process, "-n", str(events), "--seed", "2024", *cut, "-o", path]
        program = Path(sys.executable).with_name("jetsmith")
        subprocess.run([program, "generate", *options], check=True, stdout=subprocess.DEVNULL)
    return path


def generated_particles(process: str, events: int, min_pt: float | None = None) -> ak.Array:
    chunks = js.read(generated_file(process, events, min_pt))
    return ak.concatenate([chunk.particles for chunk in chunks])


def dijet_particles(events: int) -> ak.Array:
    """The particles of up to 10,000 Pythia dijet events with p̂T > 500 GeV."""
    assert events <= 10_000
    return ak.to_packed(generated_particles("dijet", 10_000, min_pt=500)[:events])
