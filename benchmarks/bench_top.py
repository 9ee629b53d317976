"""The moments of top and W tagging and the two algorithmic top taggers, on one core."""

from collections.abc import Iterator
from functools import partial

import awkward as ak
import numpy as np
from numpy.testing import assert_allclose

import jetsmith as js
from harness import Row, generated_particles, race, race_on_each_path
from oracle import reference

EVENTS = 2000
CUTS = {"min_pt": 350, "max_abs_eta": 2.0}
TAUS = ["tau1", "tau2", "tau3"]
TABLE_1 = [
    *TAUS, "tau21", "tau32", "e3", "c2", "d2", "fox_wolfram_r2", "z_cut", "sqrt_d12", "sqrt_d23",
    "planar_flow", "a3", "aplanarity", "ktdr", "qw",
]  # fmt: skip


def moments(jets: ak.Array, kind: str, target: float | None) -> Iterator[Row]:
    jets = ak.flatten(jets)
    theirs = reference(jets)
    races = race_on_each_path(
        lambda: [theirs.tau(n, "wta_kt", 1, 1) for n in (1, 2, 3)],
        partial(js.observe, jets, TABLE_1, threads=1),
    )
    for path, timed in races.items():
        assert_allclose(
            np.array([timed.result[name] for name in TAUS]), timed.expected, 1e-9, 1e-13
        )
        work = f"all 17 moments, {kind} top jets, {path}"
        goal = None if path == "baseline" else target
        yield timed.row(work, "Nsubjettiness, τ1–τ3 alone", len(jets), "jet", goal)


def taggers(particles: ak.Array, trimmed: ak.Array) -> Iterator[Row]:
    """Each tagger takes all the jets of an event, and does its own reclustering."""
    theirs = reference(particles)
    fat = js.cluster(particles, algorithm="cambridge", radius=1.5, **CUTS)
    cases = [
        ("HEPTopTagger", js.hep_top_tagger, fat, ("cambridge", 1.5), 1),
        ("shower deconstruction", js.shower_deconstruction, trimmed, ("antikt", 1.0), 1 / 3),
    ]
    for work, tagger, jets, definition, target in cases:
        peer = partial(theirs.bare_cluster, *definition, 20, 1)
        timed = race(peer, partial(tagger, jets, threads=1), rounds=2)
        peer_name = "bare FastJet, {} R = {}".format(*definition)
        yield timed.row(f"{work}, both top jets", peer_name, len(particles), "event", target)


def rows() -> Iterator[Row]:
    particles = generated_particles("top", EVENTS, min_pt=500)
    jets = js.cluster(particles, radius=1.0, **CUTS)
    trimmed = js.trim(jets)
    yield from moments(trimmed, "trimmed", 10)  # the jets that the paper computes them on
    yield from moments(jets, "ungroomed", None)
    yield from taggers(particles, trimmed)
