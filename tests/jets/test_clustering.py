import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from jetsmith.jets.definition import JetInfo, read_info
from oracle import assert_same_jets, cartesian, reference
from toys import particles_of, scattered


@pytest.mark.parametrize("engine", ["fastjet", "native"])
@pytest.mark.parametrize("algorithm", ["antikt", "kt", "cambridge"])
def test_jets_are_fastjets(events, algorithm, engine, instruction_set):
    jets = js.cluster(events, algorithm=algorithm, radius=0.6, engine=engine)
    found = reference(events).cluster(algorithm, 0.6)
    assert_array_equal(ak.num(jets), np.bincount(found.lists))
    assert_same_jets(ak.flatten(jets), found)


def test_polar_input_gives_the_jets_of_its_four_vectors(particles, events, instruction_set):
    numbered = ak.with_field(particles, ak.local_index(particles), "place")
    jets = ak.flatten(js.cluster(numbered, radius=0.4, min_pt=5))
    assert_same_jets(jets, reference(events).cluster("antikt", 0.4, 5))


def test_cuts_equal_cutting_afterwards(events):
    everything = js.cluster(events, radius=0.4)
    expected = everything[(everything.pt >= 20) & (abs(everything["eta"]) < 1.5)]
    assert (
        js.cluster(events, radius=0.4, min_pt=20, max_abs_eta=1.5).to_list() == expected.to_list()
    )


@pytest.mark.parametrize("engine", ["fastjet", "native"])
@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "kt", "radius": 0.8, "n_jets": 3},
        {"algorithm": "kt", "radius": 0.8, "dcut": 400.0},
        {"algorithm": "cambridge", "radius": 1.0, "dcut": 0.5},
        {"algorithm": "ee_kt", "n_jets": 4},
        {"algorithm": "ee_kt", "ycut": 1e-3},
        {"algorithm": "ee_antikt", "radius": 0.7},
        {"algorithm": "ee_cambridge", "radius": 0.7},
        {"algorithm": "kt", "radius": 1000, "n_jets": 3},
        {"algorithm": "cambridge", "radius": 1000, "n_jets": 2},
    ],
)
def test_exclusive_and_ee_jets_are_fastjets(rng, options, engine):
    events = cartesian(scattered(rng, [60, 2, 0, 90, 1, 40], eta_range=2.5))
    jets = js.cluster(events, engine=engine, **options)
    assert_same_jets(ak.flatten(jets), reference(events).cluster(**options))


def test_clustering_jets_finds_their_subjets(jets):
    subjets = js.cluster(jets, algorithm="kt", radius=2.0, n_jets=2)
    assert ak.all(ak.num(subjets, axis=2) == 2)
    assert_allclose(ak.flatten(ak.sum(subjets.pz, axis=2)), ak.flatten(jets.pz), atol=1e-8)


def test_a_massive_jet_has_its_own_eta_and_rapidity():
    jet = js.cluster(particles_of([100.0], 1.0, 0.3, 80.0), radius=0.4)[0]
    pz, transverse_mass = 100 * np.sinh(1), np.hypot(100, 80)
    assert jet["eta"] == pytest.approx(1.0)
    assert jet["rapidity"] == pytest.approx(np.arcsinh(pz / transverse_mass))


def test_a_hard_float32_pion_keeps_its_mass(instruction_set):
    pion = ak.values_astype(particles_of([[1000.0]], 2.4, 1.0, 0.13957), np.float32)
    assert js.cluster(pion, radius=0.4).mass[0, 0] == pytest.approx(0.13957, rel=1e-5)


def test_jets_remember_how_they_were_made(jets):
    assert read_info(jets[jets.pt > 200][3:]) == JetInfo("antikt", 1.0, "generator")
    steps = read_info(js.soft_drop(js.trim(jets))).grooming
    assert [step["method"] for step in steps] == ["trim", "soft_drop"]


@pytest.mark.parametrize("spelling", ["anti-kt", "AntiKt", "anti_kt"])
def test_algorithms_may_be_spelled_freely(events, spelling):
    assert read_info(js.cluster(events[:1], algorithm=spelling, radius=1)).algorithm == "antikt"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius: should be greater than 0, not 0"),
        ({"radius": float("nan")}, "radius"),
        ({}, "antikt needs a radius"),
        ({"radius": 1, "algorithm": "antkt"}, "did you mean 'antikt'"),
        ({"radius": 1, "engine": "nativ"}, "did you mean 'native'"),
        ({"radius": 1, "minpt": 20}, "did you mean 'min_pt'"),
        ({"radius": 1, "min_pt": -1}, "min_pt must be at least 0"),
        ({"radius": 1, "n_jets": 2}, "anti-kt has no exclusive jets"),
        ({"radius": 1, "algorithm": "kt", "n_jets": 2, "dcut": 1}, "only one of"),
        ({"algorithm": "durham"}, "give n_jets"),
        ({"radius": 1, "area": "voronoi"}, "only for kt"),
        ({"radius": 1, "threads": 0}, "threads must be"),
    ],
)
def test_bad_options_are_named(events, options, message):
    with pytest.raises(ValueError, match=message):
        js.cluster(events, **options)


def test_too_many_particles_are_refused():
    with pytest.raises(ValueError, match="200001 particles; the limit is 200000"):
        js.cluster(particles_of(np.ones(200_001)), radius=0.4)
