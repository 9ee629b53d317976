"""HEPTopTagger against a literal version over FastJet, on hand-built decays and generated ones."""

from itertools import combinations

import awkward as ak
import fastjet
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from oracle import cartesian, renumbered
from toys import from_vectors, mass_of, particles_of, scattered, top_decay, towers, vectors_of

SETTINGS = {
    "atlas": {"cut": 50, "radius": 0.25, "pt": 20, "eta": 2, "window": (20, 250)},
    "original": {"cut": 30, "radius": 0.3, "pt": 0, "eta": np.inf, "window": (147.3, 197.3)},
}
MASSES = ["mass", "m12", "m13", "m23"]


@pytest.fixture(scope="module")
def fat_jets(top_events):
    return js.cluster(cartesian(top_events.particles), algorithm="ca", radius=1.5, min_pt=200)


def by_angle(particles, radius):
    return fastjet.ClusterSequence(
        list(particles), fastjet.JetDefinition(fastjet.cambridge_algorithm, radius)
    )


def pieces_of(jet, preset):
    cut = SETTINGS[preset]["cut"]
    parents = [fastjet.PseudoJet(), fastjet.PseudoJet()]
    if not jet.has_parents(*parents) or (preset == "original" and jet.m() < cut):
        return [jet]
    light, heavy = sorted(parents, key=lambda parent: parent.m())
    if heavy.m() >= 0.8 * jet.m():
        return pieces_of(heavy, preset)
    below = [pieces_of(p, preset) if p.m() > cut else [p] for p in (heavy, light)]
    return below[0] + below[1]


def in_mass_plane(m123, m12, m13, m23):
    low, high, r = 0.85 * 80.4 / 172.3, 1.15 * 80.4 / 172.3, m23 / m123
    a = 0.2 < np.arctan(m13 / m12) < 1.3 and low < r < high
    b, c = (low**2 * (1 + x**2) < 1 - r**2 < high**2 * (1 + x**2) for x in (m13 / m12, m12 / m13))
    return a or ((b or c) and r > 0.35)


def literal(vectors, preset):
    """The candidate's four masses and each subjet's particles, or None."""
    cuts = SETTINGS[preset]
    particles = [fastjet.PseudoJet(*p) for p in vectors.tolist()]
    for place, particle in enumerate(particles):
        particle.set_user_index(place)

    def accepted(subjets):
        passing = (s for s in subjets if s.pt() > cuts["pt"] and abs(s.eta()) < cuts["eta"])
        return sorted(passing, key=lambda s: -s.pt())

    whole, candidates = by_angle(particles, 1000), []
    for triplet in combinations(pieces_of(whole.inclusive_jets()[0], preset), 3):
        radius = min(cuts["radius"], *(a.delta_R(b) / 2 for a, b in combinations(triplet, 2)))
        filtering = by_angle((p for piece in triplet for p in piece.constituents()), radius)
        kept = accepted(filtering.inclusive_jets())[:5]
        mass = sum(kept[1:], kept[0]).m() if len(kept) >= 3 else -1
        if cuts["window"][0] < mass < cuts["window"][1]:
            joining = by_angle((p for subjet in kept for p in subjet.constituents()), 1.57)
            three = accepted(joining.exclusive_jets(3))
            if len(three) == 3:
                masses = [mass, *((a + b).m() for a, b in combinations(three, 2))]
                places = [sorted(p.user_index() for p in s.constituents()) for s in three]
                candidates.append((masses, places))
    return min(candidates, key=lambda found: abs(found[0][0] - 172.3), default=None)


@pytest.fixture(scope="module", params=list(SETTINGS))
def compared(request, fat_jets, events):
    """Top and QCD jets, some under a heavy load of soft particles, and their literal candidates."""
    qcd = js.cluster(events[:20], algorithm="ca", radius=1.5, min_pt=200)
    lists = ak.concatenate([renumbered(ak.flatten(jets)) for jets in (fat_jets[:40], qcd)])
    soft = cartesian(scattered(np.random.default_rng(1), [1200] * 3, eta_range=2.5))
    crowded = ak.concatenate([ak.flatten(fat_jets[:3].constituents, axis=2), soft], axis=1)
    crowded = js.cluster(crowded, algorithm="ca", radius=1.5, min_pt=500)
    lists = ak.concatenate([lists, renumbered(ak.flatten(crowded))])
    return request.param, lists, [literal(vectors, request.param) for vectors in vectors_of(lists)]


def test_against_the_literal_algorithm(compared, instruction_set):
    preset, lists, expected = compared
    tops = js.hep_top_tagger(lists, preset=preset)
    masses = [found[0] if found else [np.nan] * 4 for found in expected]
    assert_allclose(np.transpose([tops[name].to_numpy() for name in MASSES]), masses, 1e-9)
    assert tops.subjets.constituents.place.to_list() == [f[1] if f else [] for f in expected]
    assert_array_equal(tops.passes_mass_plane, [in_mass_plane(*row) for row in masses])
    assert 20 < ak.sum(tops.passes_mass_plane) < np.isfinite(masses)[:, 0].sum() < len(lists)


@pytest.mark.parametrize("preset", list(SETTINGS))
def test_hand_built_decays(rng, preset, instruction_set):
    """Each quark is split in two, and soft particles lie between them."""
    decays = []
    while len(decays) < 100:
        quarks = top_decay(rng, 400)
        pt = np.hypot(quarks[:, 0], quarks[:, 1])
        masses = [mass_of(a + b) for a, b in combinations(quarks, 2)]
        # Every step of the declustering must be a mass drop, and leave no two quarks in one piece.
        resolved = min(masses) > 55 and max(masses) < 0.79 * 172.3
        if resolved and pt.min() > 25 and np.all(np.abs(quarks[:, 2]) < 3 * pt):
            decays.append(quarks)
    lists = [np.r_[0.7 * p, 0.3 * p, 1e-3 * (p + np.roll(p, 1, axis=0))] for p in decays]
    tops = js.hep_top_tagger(from_vectors(lists), preset=preset)
    assert_allclose(tops.mass, 172.3, 3e-3)
    assert_allclose(tops.pt, 400, 3e-3)
    assert_allclose(tops.w_mass, 80.4, 1e-2)
    b_quarks = tops.subjets[np.arange(len(tops)), tops.b_subjet]
    assert np.mean(np.isclose(b_quarks.energy, np.array(decays)[:, 0, 3], 1e-2)) > 0.95
    assert ak.mean(tops.tagged) > 0.95


def test_three_prongs_without_a_w_fail_the_mass_plane():
    angles = 2 * np.pi * np.arange(3) / 3  # all three pairs weigh 172 / √3 = 99 GeV
    jet = particles_of([[150.0] * 3], [0.383 * np.cos(angles)], [0.383 * np.sin(angles)])
    top = js.hep_top_tagger(jet)[0]
    assert top.mass == pytest.approx(172, abs=1)
    assert not top.passes_mass_plane
    assert np.isnan(js.observe(jet, "htt_mass").htt_mass[0])
    assert js.hep_top_tagger(jet, w_tolerance=0.3).tagged[0]
    assert not js.hep_top_tagger(jet, w_tolerance=0.3, min_pt=500).tagged[0]


@pytest.mark.parametrize("preset", list(SETTINGS))
def test_generated_tops_peak_at_their_mass(fat_jets, events, preset):
    """Neutrinos and filtering take a few GeV, and leave a tail below the peak."""
    tops = ak.flatten(js.hep_top_tagger(fat_jets, preset=preset, min_candidate_mass=20))
    masses = tops.mass[tops.passes_mass_plane].to_numpy()
    near = np.abs(masses[:, None] - masses) < 7.5
    assert np.mean(masses[near[near.sum(axis=1).argmax()]]) == pytest.approx(172.5, abs=8)
    assert near.mean(axis=1).max() > 0.35
    qcd = js.cluster(events, algorithm="ca", radius=1.5, min_pt=200)
    assert ak.mean(js.hep_top_tagger(fat_jets, preset=preset).tagged) > 0.3
    assert ak.mean(js.hep_top_tagger(qcd, preset=preset).tagged) < 0.06


def test_the_observables_are_the_default_tagger(fat_jets):
    tops = ak.flatten(js.hep_top_tagger(fat_jets, threads=2))
    values = ak.flatten(js.observe(fat_jets, ["htt_mass", "htt_pt", "htt_tag"], threads=1))
    assert_array_equal(values.htt_mass, np.where(tops.passes_mass_plane, tops.mass, np.nan))
    assert_array_equal(values.htt_pt, np.where(tops.passes_mass_plane, tops.pt, np.nan))
    assert_array_equal(values.htt_tag, tops.tagged)
    found = tops[ak.num(tops.subjets) == 3]
    assert_allclose(ak.sum(found.constituents.E, axis=1), found.energy, 1e-12)
    assert_allclose(js.observe(found, "multiplicity").multiplicity, ak.num(found.constituents))


def test_a_jet_does_not_depend_on_its_neighbours(top_events):
    lattice = towers(top_events.particles[:20])
    jets = ak.flatten(js.cluster(lattice, algorithm="ca", radius=1.5, min_pt=200))
    alone = [js.hep_top_tagger(jets[i : i + 1]).mass[0] for i in range(len(jets))]
    assert_array_equal(js.hep_top_tagger(jets).mass.to_numpy(), alone)


def test_jets_without_a_candidate():
    tops = js.hep_top_tagger(ak.pad_none(particles_of([[], [9.0], [90.0] * 4]), 4, axis=0))
    assert tops.tagged.to_list() == [False, False, False, None]
    assert np.isnan([tops[name][:3].to_list() for name in ("pt", "eta", *MASSES)]).all()
    assert tops.subjets.to_list() == tops.constituents.to_list() == [[], [], [], None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_piece_mass": 0, "mass_drop": 1}, "takes at most 64"),
        ({"preset": "orginal"}, "did you mean 'original'"),
        ({"n_filt": 4}, "did you mean 'n_filter'"),
        ({"n_filter": 2}, "n_filter"),
        ({"top_mass": 50}, "top_mass must be above w_mass"),
        ({"min_mass": 220}, "max_mass must be above min_mass"),
    ],
)
def test_limits_and_mistakes(rng, options, message):
    with pytest.raises(ValueError, match=message):
        js.hep_top_tagger(scattered(rng, [100], 1, 1), **options)
