"""Every groomer and observable that FastJet or a contrib has, against it."""

import os

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from oracle import assert_same_jets, cartesian, reference, renumbered
from toys import particles_of, scattered, towers


def observe(lists, name, **options):
    return ak.to_numpy(js.observe(lists, name, **options)[name])


def check_groomers(lists, theirs):
    for radius, fraction in [(0.2, 0.05), (0.3, 0.3)]:
        trimmed = js.trim(lists, radius=radius, min_fraction=fraction)
        assert_same_jets(trimmed, theirs.trim(radius, fraction))
    for z_cut, beta in [(0.1, 0.0), (0.05, 2.0), (0.2, -0.5)]:
        groomed = js.soft_drop(lists, z_cut=z_cut, beta=beta, radius=0.8)
        assert_same_jets(groomed, theirs.soft_drop(z_cut, beta, 0.8), extra=("zg", "rg"))


def check_subjettiness(lists, theirs, cases):
    for n, axes, beta in cases:
        ours = observe(lists, f"tau{n}", axes=axes, beta=beta, radius=0.8)
        # The contrib's axes pass through four-vectors, which leaves about 1e-15 on a ΔR of zero.
        floor = 1e-14**beta if beta < 1 else 1e-13
        # Minimised axes are good to the contrib's 1e-4 only, though they follow it far closer.
        tolerance = 1e-6 if axes == "one_pass_kt" else 1e-9
        assert_allclose(ours, theirs.tau(n, axes, beta, 0.8), tolerance, floor, err_msg=axes)
    for n in (1, 2, 3):
        assert_allclose(observe(lists, f"sqrt_d{n}{n + 1}"), theirs.splitting_scale(n), 1e-9)


def check_correlations(lists, theirs, beta, names=("ecf2", "ecf3", "e2", "e3", "c2", "d2")):
    ours = js.observe(lists, names, beta=beta)
    for name in names:
        assert_allclose(ours[name], theirs.correlation(name, beta), 1e-9, err_msg=name)


def check_lund_planes(lists, theirs):
    ours, expected = js.lund_plane(lists), theirs.lund_planes()
    assert_array_equal(ak.num(ours), [len(plane) for plane in expected])
    columns = np.array([step for plane in expected for step in plane]).T
    for name, values in zip(("delta_r", "kt", "z", "mass", "psi"), columns, strict=True):
        assert_allclose(ak.flatten(ours[name]), values, 1e-9, 1e-9, err_msg=name)


ALL_AXES = [(n, axes, 1.0) for n in (1, 2, 3) for axes in ("wta_kt", "kt", "one_pass_kt")]


def test_generated_events():
    count = 10_000 if os.environ.get("JETSMITH_THOROUGH") == "1" else 1000
    particles = js.generate("dijet", count, seed=5, min_pt=300, truth=False).particles
    events = cartesian(particles)
    found = reference(events).cluster("antikt", 0.8, 100)
    for engine in ("fastjet", "native"):
        jets = ak.flatten(js.cluster(events, radius=0.8, min_pt=100, engine=engine))
        assert_same_jets(jets, found)
    lists = renumbered(jets)
    theirs = reference(lists)
    check_groomers(lists, theirs)
    check_subjettiness(lists, theirs, ALL_AXES)
    check_correlations(lists, theirs, 1.0)
    check_lund_planes(lists, theirs)


def test_other_options_and_small_jets(flat_jets, instruction_set):
    theirs = reference(flat_jets)
    check_groomers(flat_jets, theirs)
    check_subjettiness(
        flat_jets, theirs, [*ALL_AXES, (5, "wta_kt", 0.5), (4, "kt", 2.0), (2, "one_pass_kt", 1.5)]
    )
    for beta in (0.5, 1.0, 2.0):
        check_correlations(flat_jets, theirs, beta)
    assert_allclose(observe(flat_jets, "ecf1"), theirs.correlation("ecf1", 1.0), 1e-12)
    check_lund_planes(flat_jets, theirs)


@pytest.mark.parametrize("equal_pt", [False, True])
def test_ties_are_settled_as_by_fastjet(jets, equal_pt, instruction_set):
    lists = cartesian(towers(ak.flatten(jets).constituents[:80], equal_pt=equal_pt))
    theirs = reference(lists)
    assert_same_jets(js.trim(lists, min_fraction=0.051), theirs.trim(0.2, 0.051))
    check_subjettiness(lists, theirs, ALL_AXES[:2] + ALL_AXES[3:5] + ALL_AXES[6:8])
    if not equal_pt:
        assert_same_jets(js.soft_drop(lists), theirs.soft_drop(0.1, 0, 1), extra=("zg", "rg"))


@pytest.mark.parametrize("jitter", [1e-13, 1e-9, 0.05])
def test_winners_that_overtake_each_other(rng, jitter, instruction_set):
    """With nearly equal pT on a lattice, every merge reorders the nodes and is close to a tie."""
    lattice = towers(scattered(rng, [5, 12, 30, 90] * 30, 0.4, 0.4), equal_pt=True)
    shifts = ak.unflatten(rng.normal(0, jitter, (ak.count(lattice.pt), 3)), ak.num(lattice))
    moved = (lattice[name] + shifts[..., k] for k, name in enumerate(("pt", "eta", "phi")))
    lists = cartesian(particles_of(*moved))
    check_subjettiness(lists, reference(lists), [(n, "wta_kt", 1.0) for n in (1, 2, 3)])


def test_large_jets_and_jets_all_around_the_beam(rng, instruction_set):
    large = cartesian(scattered(rng, [257, 600, 3000], 0.8, 0.8))
    wide = cartesian(scattered(rng, [3, 20, 90, 400], 2.0))
    for lists in (large, wide):
        theirs = reference(lists)
        check_groomers(lists, theirs)
        check_subjettiness(lists, theirs, ALL_AXES)
        check_lund_planes(lists, theirs)
    for lists in (large[:2], wide):
        check_correlations(lists, reference(lists), 1.0, ("e2", "d2"))
