"""Shower deconstruction against a plain enumeration of histories, and on generated jets."""

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from oracle import cartesian, reference
from shower_histories import all_histories
from toys import from_vectors, particles_of, rotated, scattered, top_decay, vectors_of

AS_GIVEN = {"splitting_scale": 0, "max_subjets": 10}


@pytest.fixture(scope="module")
def tops(top_events):
    jets = js.cluster(top_events.particles, radius=1.0, min_pt=350)
    return ak.flatten(js.trim(jets)[js.sim.label_jets(jets, top_events).contained == 1])


def enumerated(lists, flavour, radius):
    sums = np.array([sum(all_histories(p.tolist(), flavour, radius)) for p in vectors_of(lists)])
    return np.log(np.where(sums > 0, sums, np.nan))


def radiating_top(rng, count):
    """Three quarks and some gluons near them, each with a mass."""
    quarks = top_decay(rng, rng.uniform(300, 900), mass=rng.normal(168, 8))
    gluons = quarks[rng.integers(3, size=count - 3)] * rng.uniform(0.02, 0.4, (count - 3, 1))
    gluons[:, :3] += 0.25 * gluons[:, 3:] * rng.normal(size=(count - 3, 3))
    momenta = np.concatenate([quarks, gluons])[:, :3]
    masses = rng.choice([0, 0.14, 2, 4, 7], count)
    return np.c_[momenta, np.hypot(np.linalg.norm(momenta, axis=1), masses)]


@pytest.mark.parametrize(("count", "jets"), [(3, 40), (4, 40), (5, 20), (6, 1)])
def test_against_the_enumeration(rng, count, jets):
    lists = from_vectors([radiating_top(rng, count) for _ in range(jets)])
    found = js.shower_deconstruction(lists, radius=0.8, **AS_GIVEN)
    signal, background = enumerated(lists, "t", 0.8), enumerated(lists, "g", 0.8)
    assert np.isfinite(signal - background).mean() > 0.5
    assert_allclose(found.log_signal, signal, 1e-8)
    assert_allclose(found.log_background, background, 1e-8)
    assert_allclose(found.log_chi, signal - background, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "clustering"),
    [
        ({}, {"algorithm": "kt", "radius": 1000, "dcut": (15 / 1000) ** 2}),
        ({"max_subjets": 3}, {"algorithm": "kt", "radius": 1000, "dcut": (15 / 1000) ** 2}),
        (
            {"subjet_radius": 0.2, "min_subjet_pt": 20, "max_subjets": 9},
            {"algorithm": "cambridge", "radius": 0.2, "min_pt": 20},
        ),
    ],
)
def test_the_subjets_are_those_of_fastjet(tops, options, clustering, instruction_set):
    theirs = reference(tops).cluster(**clustering)
    pt, eta, _, phi, mass = np.transpose(theirs.values).copy()
    counts = np.bincount(theirs.lists, minlength=len(tops))
    subjets = ak.unflatten(particles_of(pt, eta, phi, mass), counts)
    subjets = subjets[:, : options.get("max_subjets", 6)]
    found = js.shower_deconstruction(tops, **options)
    expected = js.shower_deconstruction(subjets, radius=1.0, **AS_GIVEN)
    assert_array_equal(found.n_subjets, ak.num(subjets))
    assert_allclose(found.log_chi.to_numpy(), expected.log_chi.to_numpy(), atol=1e-5)


def test_generated_tops_against_the_enumeration(tops):
    subjets = js.cluster(tops[:25], algorithm="kt", radius=1000, dcut=(15 / 1000) ** 2)
    lists = cartesian(subjets[:, :6])
    expected = enumerated(lists, "t", 1.0) - enumerated(lists, "g", 1.0)
    assert_allclose(js.observe(tops[:25], "log_chi").log_chi.to_numpy(), expected, atol=1e-5)


def test_it_tells_tops_from_qcd(tops, particles):
    qcd = ak.flatten(js.trim(js.cluster(particles, radius=1.0, min_pt=350)))
    signal, background = (js.observe(jets, "log_chi").log_chi.to_numpy() for jets in (tops, qcd))
    assert np.mean(signal > 2) > 0.6
    assert np.mean(background > 2) < 0.06


def test_symmetries(rng):
    lists = from_vectors([radiating_top(rng, 8) for _ in range(5)])
    polar = ak.flatten(js.cluster(lists, radius=1e-6)[["pt", "eta", "phi", "mass"]])
    polar = ak.unflatten(polar, 8)
    expected = js.shower_deconstruction(lists, radius=1.0, **AS_GIVEN).log_chi.to_numpy()
    assert np.isfinite(expected).any()
    for same in (lists[:, ::-1], rotated(polar, 2.0), ak.with_field(lists, -lists.pz, "pz")):
        found = js.shower_deconstruction(same, radius=1.0, **AS_GIVEN)
        assert_allclose(found.log_chi.to_numpy(), expected, atol=1e-5)


def test_a_top_exactly_on_its_mass_shell(rng):
    decay = top_decay(rng, 500, mass=160)
    decay[:, 3] = np.hypot(decay[:, 3], 3)
    jet = from_vectors([decay])
    mass = js.cluster(jet, radius=10).mass[0, 0]
    on, near = (
        js.shower_deconstruction(jet, radius=1.0, top_mass=m).log_chi[0]
        for m in (mass, mass + 1e-6)
    )
    assert on == pytest.approx(near, abs=1e-3)


def test_jets_without_a_top_history(rng):
    light = top_decay(rng, 400, mass=100, w_mass=60)
    jets = from_vectors([light[:0], light[:1], light[:2], light])
    found = js.shower_deconstruction(jets, radius=1.0, **AS_GIVEN)
    assert found.n_subjets.to_list() == [0, 1, 2, 3]
    assert np.isnan([found.log_chi, found.log_signal]).all()
    assert np.isfinite(found.log_background.to_numpy()).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_subjets": 11}, "max_subjets must be from 3 to 10"),
        ({"splitting_scale": 10, "subjet_radius": 0.2}, "choose one"),
        ({"top_window": 0}, "top_window must be above 0"),
        ({"radius": None}, "needs radius="),
    ],
)
def test_limits_and_mistakes(rng, options, message):
    with pytest.raises(ValueError, match=message):
        js.shower_deconstruction(scattered(rng, [5]), **{"radius": 1.0} | options)
