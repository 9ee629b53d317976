"""Quick cases; validation/native_engine.py makes the same comparison on over a million jets."""

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from toys import particles_of, scattered, towers

pytestmark = pytest.mark.parametrize("algorithm", ["antikt", "kt", "cambridge"])


def assert_engines_agree(particles, algorithm, radii):
    for radius in radii:
        ours, theirs = (
            js.cluster(particles, algorithm=algorithm, radius=radius, engine=engine)
            for engine in ("native", "fastjet")
        )
        assert ak.array_equal(ours, theirs, equal_nan=True), radius


def test_every_size_and_radius(rng, algorithm, instruction_set):
    events = scattered(rng, [*range(70), 127, 128, 129, 255, 256, 257, 700, 2100])
    assert_engines_agree(events, algorithm, [1e-3, 0.2, 0.7, 1.5, 3.5, 1000])


def test_heavy_pile_up(rng, particles, algorithm, instruction_set):
    events = ak.concatenate([particles[:2], scattered(rng, [9000, 20_000])], axis=1)
    assert_engines_agree(events[["pt", "eta", "phi", "mass"]], algorithm, [0.4, 1.0])


@pytest.mark.parametrize("equal_pt", [False, True])
def test_lattices_with_exact_ties(particles, algorithm, equal_pt, instruction_set):
    step = 2 * np.pi / 64
    assert_engines_agree(towers(particles[:30], equal_pt=equal_pt), algorithm, [2 * step, 0.4, 1])


@pytest.mark.parametrize("jitter", [1e-15, 1e-13, 1e-11, 1e-9, 1e-7])
def test_near_ties(rng, algorithm, jitter, instruction_set):
    lattice = towers(scattered(rng, [5, 8, 12] * 60 + [900] * 3, 0.4, 0.4), equal_pt=True)
    shifts = ak.unflatten(rng.normal(0, jitter, (3, ak.count(lattice.pt))).T, ak.num(lattice))
    events = particles_of(
        lattice.pt + shifts[..., 0], lattice.eta + shifts[..., 1], lattice.phi + shifts[..., 2]
    )
    assert_engines_agree(events, algorithm, [2 * np.pi / 32, 0.5])


def test_awkward_particles(rng, algorithm, instruction_set):
    some = scattered(rng, [40, 300] * 10)
    ghosts = ak.with_field(scattered(rng, [200] * 20), 1e-100, "pt")
    cases = [
        ak.concatenate([some, some[:, :5]], axis=1),  # coincident
        ak.concatenate([some, ak.with_field(ghosts, 0.0, "mass")], axis=1),
        ak.with_field(some, np.round(some.pt, 1), "pt"),  # as coarse as NanoAOD
        ak.with_field(some, some.eta * 9, "eta"),  # along the beam
        particles_of([[5.0, 5.0], [1.0, 2.0]], 0.0, [[0.0, np.pi], [np.pi, -np.pi]]),
    ]
    for events in cases:
        assert_engines_agree(events, algorithm, [0.4, 4.0])


@pytest.mark.parametrize("name", ["pfnano.root", "uproot-issue513.root", "sk_example_HS.hepmc.zst"])
def test_real_files(public_data, name, algorithm):
    for events in js.read(public_data / name):
        assert_engines_agree(events.particles[["pt", "eta", "phi", "mass"]], algorithm, [0.4, 0.8])


def test_real_constituents(public_data, algorithm):
    for events in js.read(public_data / "JetClassII_example.parquet"):
        lists = ak.flatten(events.jets).constituents[["px", "py", "pz", "energy"]]
        assert_engines_agree(lists, algorithm, [0.2, 0.8])
