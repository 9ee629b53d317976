"""The energy mover's distance beside Wasserstein, on each vector path."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import awkward as ak
import numpy as np

import jetsmith as js
from harness import SHARE_OF_TARGET, Row, best_time, dijet_particles, peer_python
from jetsmith import _core
from jetsmith.support.threads import thread_count

PEER = "Wasserstein 1.1"
EDGES = np.geomspace(10, 250, 61)
TOTAL_PT = 500.0


@dataclass(frozen=True)
class Case:
    name: str
    jets: ak.Array
    radius: float
    matrix_target: float
    histogram_target: float | None = None
    total_pt: float | None = TOTAL_PT

    @property
    def pairs(self) -> int:
        return len(self.jets) * (len(self.jets) - 1) // 2

    def matrix(self, threads: int = 1) -> np.ndarray:
        return js.emd.matrix(self.jets, radius=self.radius, total_pt=self.total_pt, threads=threads)

    def histogram(self, threads: int = 1) -> np.ndarray:
        options = {"radius": self.radius, "total_pt": self.total_pt, "threads": threads}
        return js.emd.histogram(self.jets, edges=EDGES, **options).values(flow=True)


def peer_table(case: Case) -> np.ndarray:
    """pT, rapidity and φ, centred and rescaled here, outside the peer's time."""
    pt, eta, phi, mass = (
        ak.values_astype(case.jets[name], np.float64) for name in ("pt", "eta", "phi", "mass")
    )
    rapidity = np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass))
    phi = (phi - phi[:, 0] + np.pi) % (2 * np.pi) - np.pi
    total = ak.sum(pt, axis=1)
    columns = [x - ak.sum(pt * x, axis=1) / total for x in (rapidity, phi)]
    weights = pt * case.total_pt / total if case.total_pt else pt
    return np.column_stack([ak.to_numpy(ak.flatten(x)) for x in (weights, *columns)])


def run_peer(case: Case) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "jets.npz"), Path(folder, "answer.npz")
        np.savez(source, particles=peer_table(case), sizes=ak.num(case.jets), radius=case.radius)
        script = Path(__file__).with_name("wasserstein_peer.py")
        python = peer_python("wasserstein", "wasserstein==1.1.0", "numpy<2")
        subprocess.run([python, script, source, target], check=True)
        with np.load(target) as answer:
            return float(answer["seconds"]), answer["matrix"]


def constituents(particles: ak.Array, radius: float) -> ak.Array:
    jets = js.cluster(particles, algorithm="antikt", radius=radius, min_pt=450, max_abs_eta=2.0)
    return ak.flatten(jets.constituents)


def hardest(jets: ak.Array, count: int) -> ak.Array:
    jets = jets[ak.num(jets) >= count]
    return jets[ak.argsort(jets.pt, ascending=False)][:, :count]


def overlaid(jets: ak.Array, count: int) -> ak.Array:
    """Lays `count` jets at a time on top of each other, as few real jets are large enough."""
    jets = jets[: len(jets) // count * count]
    axis = hardest(jets, 1)[:, 0]
    moved = {"eta": jets.eta - axis.eta, "phi": (jets.phi - axis.phi + np.pi) % (2 * np.pi) - np.pi}
    return ak.flatten(ak.unflatten(ak.zip({"pt": jets.pt, "mass": 0.0, **moved}), count), axis=2)


def cases() -> list[Case]:
    particles = dijet_particles(1000)
    narrow, wide = constituents(particles, 0.4), constituents(particles, 1.0)
    return [
        Case("R = 0.4", narrow[:250], 0.4, 10, 20),
        Case("R = 1.0", wide[:160], 1.0, 10, 20),
        Case("R = 0.4, unequal pT", narrow[:200], 0.4, 3, total_pt=None),
        Case("10 particles", hardest(narrow, 10)[:700], 0.4, 3),
        Case("300 particles", hardest(overlaid(wide, 5), 300)[:32], 1.0, 3),
    ]


def compare(case: Case) -> Iterator[Row]:
    peer_time, expected = run_peer(case)
    bins = np.searchsorted(EDGES, expected[np.triu_indices(len(expected), 1)], side="right")
    work = [("matrix", case.matrix, expected, case.matrix_target)]
    if case.histogram_target:
        counts = np.bincount(bins, minlength=len(EDGES) + 1)
        work.append(("histogram", case.histogram, counts, case.histogram_target))
    for kind, compute, answer, target in work:
        for path in reversed(_core.instruction_sets()):
            with patch.dict(os.environ, JETSMITH_SIMD=path):
                time, found = best_time(compute, repeats=3)
            np.testing.assert_allclose(found, answer, rtol=0, atol=1e-9)
            share = SHARE_OF_TARGET[path]
            times = peer_time / case.pairs, time / case.pairs
            yield Row(
                f"EMD {kind}, {case.name}, {path}", PEER, "pair", *times, share and share * target
            )


def two_threads(case: Case) -> Iterator[Row]:
    for kind, compute in (("matrix", case.matrix), ("histogram", case.histogram)):
        one, expected = best_time(compute)
        two, found = best_time(lambda compute=compute: compute(threads=2))
        np.testing.assert_array_equal(found, expected)
        times = one / case.pairs, two / case.pairs
        yield Row(f"EMD {kind}, {case.name}, two threads", "one thread", "pair", *times, 1.8)


def rows() -> Iterator[Row]:
    for case in cases():
        yield from compare(case)
    if thread_count() >= 2:
        yield from two_threads(
            Case("R = 0.4", constituents(dijet_particles(1000), 0.4)[:500], 0.4, 10)
        )
