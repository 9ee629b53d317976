"""Timing, samples and the table that every benchmark shares."""

import gc
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak

import jetsmith as js

CACHE = Path(__file__).resolve().parents[1] / "build" / "benchmarks"
SHARE_OF_TARGET = {"avx512": 1, "avx2": 2 / 3, "baseline": None}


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


@dataclass(frozen=True)
class Race:
    peer: float
    ours: float
    expected: Any
    result: Any

    def row(self, work: str, peer_name: str, count: int, unit: str, target: float | None) -> Row:
        return Row(work, peer_name, unit, self.peer / count, self.ours / count, target)


def race(peer: Callable[[], object], ours: Callable[[], object], rounds: int = 5) -> Race:
    """Times both in turn, so that a slow spell of the machine hits both."""
    times = [(best_time(peer, 1), best_time(ours, 3)) for _ in range(rounds)]
    (_, expected), (_, result) = times[-1]
    return Race(min(t[0][0] for t in times), min(t[1][0] for t in times), expected, result)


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
    path = CACHE / f"{process}-{events}.root"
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
