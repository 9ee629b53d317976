"""The moments of ATLAS's top and W taggers, against their literal formulas and known shapes."""

from itertools import combinations

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from oracle import reference, renumbered
from toys import boosted, from_vectors, mass_of, particles_of, scattered, vectors_of

SHAPES = ["planar_flow", "a3", "aplanarity", "fox_wolfram_r2"]
SPLITTINGS = ["z_cut", "qw", "ktdr"]


def table(jets, names):
    values = js.observe(jets, names)
    return np.stack([ak.to_numpy(values[name]) for name in names], axis=1)


def literal_shapes(p):
    jet = p.sum(axis=0)
    mass, axis = mass_of(jet), jet[:3] / np.linalg.norm(jet[:3])
    across = p[:, :3] @ np.linalg.svd(axis[None])[2][1:].T
    inertia = (across.T / p[:, 3]) @ across / mass
    theta = np.arctan2(np.linalg.norm(across, axis=1), p[:, :3] @ axis)
    rest = boosted(p, -jet[:3] / jet[3])[:, :3]
    size = np.linalg.norm(rest, axis=1)
    i, j = np.triu_indices(len(p), 1)
    weight = size[i] * size[j]
    cosine = np.sum(rest[i] * rest[j], axis=1) / weight
    return [
        4 * np.linalg.det(inertia) / np.trace(inertia) ** 2,
        p[:, 3] @ ((1 - np.cos(theta)) ** 3 / np.sin(theta) ** 2) / mass,
        1.5 * np.linalg.eigvalsh(rest.T @ rest / (size @ size))[0],
        weight @ (1.5 * cosine**2 - 0.5) / weight.sum(),
    ]


def exclusive_subjets(lists, radius, count):
    """FastJet's, as rows of (pT, η, rapidity, φ, mass)."""
    found = reference(lists).cluster("kt", radius, n_jets=count)
    return np.reshape(found.values, (len(lists), count, 5)).transpose(2, 0, 1)


def arc(phi):
    return (phi[:, 0] - phi[:, 1] + np.pi) % (2 * np.pi) - np.pi


def literal_ktdr(lists):
    _, eta, _, phi, _ = exclusive_subjets(lists, 0.4, 2)
    return np.hypot(eta[:, 0] - eta[:, 1], arc(phi))


def test_shapes_follow_their_formulas(flat_jets, instruction_set):
    lists = flat_jets[ak.num(flat_jets) >= 3][:200]
    expected = [literal_shapes(p) for p in vectors_of(lists)]
    assert_allclose(table(lists, SHAPES), expected, 1e-6, 1e-9)


@pytest.mark.parametrize("groom", [lambda jets: jets, js.trim], ids=["ungroomed", "trimmed"])
def test_splittings_follow_from_fastjet_subjets(events, groom, instruction_set):
    lists = renumbered(ak.flatten(groom(js.cluster(events, radius=1.0, min_pt=50))))
    lists = lists[ak.num(lists) >= 3]
    pt, _, y, phi, _ = exclusive_subjets(lists, 1.5, 2)
    d12 = pt.min(axis=1) ** 2 * ((y[:, 0] - y[:, 1]) ** 2 + arc(phi) ** 2)
    z_cut = d12 / (d12 + exclusive_subjets(lists, 1.5, 1)[4, :, 0] ** 2)
    pt, eta, _, phi, mass = exclusive_subjets(lists, 1.5, 3)
    three = vectors_of(particles_of(*map(ak.Array, (pt, eta, phi, mass))))
    qw = [min(mass_of(a + b) for a, b in combinations(subjets, 2)) for subjets in three]
    assert_allclose(table(lists, SPLITTINGS).T, [z_cut, qw, literal_ktdr(lists)], 1e-7)


@pytest.mark.parametrize("width", [0.1, 0.4, 1.0, np.pi])
def test_ktdr_wherever_the_beam_takes_its_share(rng, width, instruction_set):
    lists = scattered(rng, [*rng.integers(2, 25, 500), 400], width, width)
    assert_allclose(js.observe(lists, "ktdr").ktdr, literal_ktdr(lists), 1e-9)


def star(directions, velocity):
    """Massless particles of 40 GeV in their rest frame, seen in flight."""
    directions = np.array(directions) / np.linalg.norm(directions, axis=1)[:, None]
    return from_vectors([boosted(40 * np.c_[directions, np.ones(len(directions))], velocity)])


@pytest.mark.parametrize(
    ("directions", "planar_flow", "aplanarity", "r2"),
    [
        ([[1, 2, 3], [-1, -2, -3]], 0, 0, 1),
        ([[0, 1, 0], [0, -1, 3**0.5], [0, -1, -(3**0.5)]], 1, 0, -1 / 8),
        ([[0, 1, 0], [3**0.5, -1, 0], [-(3**0.5), -1, 0]], 0, 0, -1 / 8),
        ([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], None, 1 / 2, -1 / 3),
        ([*np.eye(3), *-np.eye(3)], 1, 1 / 2, -1 / 5),
    ],
    ids=["pencil", "star facing us", "star seen edge-on", "tetrahedron", "octahedron"],
)
def test_known_shapes(directions, planar_flow, aplanarity, r2, instruction_set):
    values = js.observe(star(directions, [0.95, 0, 0]), SHAPES)[0]
    assert planar_flow is None or values.planar_flow == pytest.approx(planar_flow, abs=1e-12)
    assert values.aplanarity == pytest.approx(aplanarity, abs=1e-12)
    assert values.fox_wolfram_r2 == pytest.approx(r2, abs=1e-12)


def test_a_symmetric_decay():
    beta = 0.98  # the cosine of each daughter's angle to the axis
    values = js.observe(star([[0, 1, 0], [0, -1, 0]], [beta, 0, 0]), ["a3", *SPLITTINGS])[0]
    theta, gamma = np.arccos(beta), (1 - beta**2) ** -0.5
    assert values.a3 == pytest.approx(gamma * (1 - beta) ** 3 / (1 - beta**2))
    assert values.ktdr == pytest.approx(2 * theta)
    assert values.z_cut == pytest.approx((gamma * theta) ** 2 / ((gamma * theta) ** 2 + 1))


def test_degenerate_jets(instruction_set):
    jets = particles_of(
        [[], [50.0], [50.0], [50.0, 20.0]], 1.0, 2.0, mass=[[], [0.0], [5.0], [0.0, 0.0]]
    )
    nan = np.nan
    expected = [
        [nan] * 7,
        [nan, nan, nan, nan, 0, 0, 0],
        [nan, 0, nan, nan, 0, 0, 0],
        [nan, nan, nan, nan, 0, 0, 0],
    ]
    assert_allclose(table(jets, SHAPES + SPLITTINGS), expected, atol=1e-12)
    at_rest = js.observe(star([[1, 0, 0], [-1, 0, 0]], [0, 0, 0]), SHAPES + SPLITTINGS)[0]
    assert np.isnan(at_rest.planar_flow)
    assert (at_rest.fox_wolfram_r2, at_rest.ktdr) == pytest.approx((1, np.pi))


def test_rest_frame_shapes_survive_any_boost(flat_jets):
    lists = flat_jets[ak.num(flat_jets) >= 20][:30]
    moved = from_vectors([boosted(p, [0.3, -0.5, 0.4]) for p in vectors_of(lists)])
    assert_allclose(table(moved, SHAPES[2:]), table(lists, SHAPES[2:]), 1e-7)
