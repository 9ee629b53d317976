"""Clustering and substructure beside FastJet and its contribs, on one core."""

from collections.abc import Iterator
from functools import partial

import awkward as ak
import numpy as np
from numpy.testing import assert_allclose

import jetsmith as js
from harness import SHARE_OF_TARGET, Row, dijet_particles, race, race_on_each_path
from oracle import reference

CUTS = {"radius": 1.0, "min_pt": 200, "max_abs_eta": 2.0}


def clustering(particles: ak.Array) -> Row:
    theirs = reference(particles)
    timed = race(
        lambda: theirs.bare_cluster("antikt", 1.0, 20, 1),
        lambda: js.cluster(particles, radius=1.0, min_pt=20, threads=1),
    )
    assert_allclose(ak.flatten(timed.result.pt), timed.expected, 1e-9)
    work = "anti-kt from Awkward arrays, with constituents"
    return timed.row(work, "bare FastJet", len(particles), "event", 1 / 1.15)


def substructure(particles: ak.Array) -> Iterator[Row]:
    """Both sides start from the jets that their own clustering of these events left them."""
    jets = js.cluster(particles, **CUTS)
    theirs = reference(particles)
    theirs.use_jets(*CUTS.values())
    taus = ["tau1", "tau2", "tau3"]
    cases = [
        ("τ1, τ2, τ3 (WTA kt)", "Nsubjettiness", 40, taus, partial(js.observe, jets, taus),
         lambda: [theirs.tau(n, "wta_kt", 1, 1) for n in (1, 2, 3)]),
        ("D2", "EnergyCorrelator", 40, ["d2"], partial(js.observe, jets, "d2"),
         lambda: [theirs.correlation("d2", 1)]),
        ("trimming", "Filter", 10, ["pt"], partial(js.trim, jets),
         lambda: [theirs.trimmed_pt(0.2, 0.05)]),
        ("soft drop", "SoftDrop", 10, ["pt"], partial(js.soft_drop, jets),
         lambda: [theirs.soft_dropped_pt(0.1, 0)]),
    ]  # fmt: skip
    for work, peer_name, target, fields, ours, peer in cases:
        for path, timed in race_on_each_path(peer, partial(ours, threads=1)).items():
            found = np.array([ak.flatten(timed.result[field]) for field in fields])
            assert_allclose(found, timed.expected, 1e-9, 1e-13)
            share = SHARE_OF_TARGET[path]
            yield timed.row(
                f"{work}, {path}", peer_name, found.shape[1], "jet", share and share * target
            )


def rows() -> Iterator[Row]:
    particles = dijet_particles(10_000)
    yield clustering(particles[:2000])
    yield from substructure(particles[-3000:])
