"""The solver against POT, on more than 100,000 pairs, and against closed forms."""

from functools import cache

import awkward as ak
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import jetsmith as js
from emd import clouds
from emd.clouds import as_jets, pot_matrix, random_jets, rescaled


def lattice(rng, count, most):
    """Equal weights on a small grid: ties in every cost and every flow."""
    sizes = rng.integers(1, most + 1, count)
    return [np.c_[np.ones(size), rng.integers(-2, 3, (size, 2)) / 8] for size in sizes]


def coincident(rng, count):
    sites = rng.normal(0, 0.2, (4, 2))
    sizes = rng.integers(1, 7, count)
    return [np.c_[rng.integers(1, 4, size) * 50.0, rng.choice(sites, size)] for size in sizes]


def wide_weights(rng, count):
    sizes = rng.integers(2, 25, count)
    return [np.c_[10 ** rng.uniform(-9, 3, n), rng.normal(0, 0.2, (n, 2))] for n in sizes]


def events(rng, count):
    sizes = rng.integers(1, 25, count)
    return [np.c_[rng.exponential(20, n), rng.uniform(-np.pi, np.pi, (n, 2))] for n in sizes]


def generated(radius, count):
    tables = clouds.as_tables(ak.flatten(clouds.generated_jets(radius))[:count])
    assert len(tables) == count
    return [clouds.centered(table) for table in tables]


def all_sizes(rng):
    sizes = (1, 2, 15, 16, 17, 63, 64, 65, 127, 128, 129, 255, 257, 513, 1000, 1000)
    return [random_jets(1, rng, (size, size))[0] for size in sizes]


# name: (the number of jets, a function that makes them, β)
FAMILIES = {
    "R = 0.4 jets": (150, lambda rng, n: map(rescaled, generated(0.4, n)), 1),
    "R = 0.4 jets of unequal pT": (80, lambda rng, n: generated(0.4, n), 1),
    "R = 1.0 jets": (70, lambda rng, n: map(rescaled, generated(1.0, n)), 1),
    "lattices": (180, lambda rng, n: lattice(rng, n, 20), 1),
    "lattices of equal pT": (180, lambda rng, n: map(rescaled, lattice(rng, n, 20)), 1),
    "lattices, β = 2": (100, lambda rng, n: map(rescaled, lattice(rng, n, 30)), 2),
    "large lattices": (10, lambda rng, n: map(rescaled, lattice(rng, n, 500)), 1),
    "coincident and single particles": (180, coincident, 1),
    "coincident particles, β = 0.3": (100, coincident, 0.3),
    "wide weights": (130, wide_weights, 1),
    "wide weights of equal pT": (130, lambda rng, n: map(rescaled, wide_weights(rng, n)), 1),
    "whole events": (100, events, 1),
    "β = 0.5": (80, lambda rng, n: random_jets(n, rng), 0.5),
    "β = 3.7": (80, lambda rng, n: map(rescaled, random_jets(n, rng)), 3.7),
    "1 to 1,000 particles": (16, lambda rng, n: all_sizes(rng), 1),
    "1 to 1,000 particles of equal pT": (16, lambda rng, n: map(rescaled, all_sizes(rng)), 1),
}


@cache
def solved_by_pot(name):
    count, make, beta = FAMILIES[name]
    tables = list(make(np.random.default_rng(list(FAMILIES).index(name)), count))
    return as_jets(tables), beta, pot_matrix(tables, 0.4, beta)


def test_there_are_100_000_pairs():
    assert sum(count * (count - 1) // 2 for count, _, _ in FAMILIES.values()) >= 100_000


@pytest.mark.parametrize("name", FAMILIES)
def test_distances_agree_with_pot(name, instruction_set):
    jets, beta, expected = solved_by_pot(name)
    found = js.emd.matrix(jets, radius=0.4, beta=beta, center=False)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", FAMILIES)
def test_histograms_count_exactly_the_matrix(name, instruction_set):
    jets, beta, _ = solved_by_pot(name)
    jets = jets[:60]
    options = {"radius": 0.4, "beta": beta, "center": False}
    distances = js.emd.matrix(jets, **options)[np.triu_indices(len(jets), 1)]
    # Edges on, and a rounding error beside, some of the distances themselves.
    some = np.sort(distances)[:: len(distances) // 15]
    edges = np.unique([some, np.nextafter(some, np.inf), some * (1 - 1e-7)])
    expected = np.bincount(np.searchsorted(edges, distances, "right"), minlength=len(edges) + 1)
    found = js.emd.histogram(jets, edges=edges, **options).values(flow=True)
    np.testing.assert_array_equal(found, expected)


def test_centring_and_rescaling_of_generated_jets_agree_with_pot():
    jets = ak.flatten(clouds.generated_jets(0.4))[:150]
    _, _, expected = solved_by_pot("R = 0.4 jets")
    np.testing.assert_allclose(js.emd.matrix(jets, total_pt=500), expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(js.emd.matrix(jets, normalize=True), expected / 500, atol=1e-12)


def on_a_line(a, b, beta):
    """For β ≥ 1, the best plan matches the quantiles."""
    a, b = (table[np.argsort(table[:, 1])] for table in (a, b))
    steps = np.unique(np.concatenate([[0], np.cumsum(a[:, 0]), np.cumsum(b[:, 0])]))
    x, y = (t[np.searchsorted(np.cumsum(t[:, 0]), steps[1:]), 1] for t in (a, b))
    return np.sum(np.diff(steps) * np.abs(x - y) ** beta)


@pytest.mark.parametrize(("size", "beta"), [(1500, 1), (300, 2), (60, 8), (60, 30), (20, 100)])
def test_particles_on_a_line_match_their_quantiles(size, beta):
    rng = np.random.default_rng(size)
    pt = rng.integers(1, 100, size)
    a, b = (np.c_[rng.permutation(pt), rng.uniform(-1, 1, size), np.zeros(size)] for _ in "ab")
    found = js.emd.distance(as_jets([a]), as_jets([b]), radius=1, beta=beta, center=False)
    assert found[0] == pytest.approx(on_a_line(a, b, beta), rel=1e-10, abs=0)


def test_the_largest_jets_that_are_allowed():
    """Each particle has a twin that is nearer than any other, though it holds another pT."""
    rng = np.random.default_rng(0)
    a = np.c_[rng.uniform(1, 2, 5000), np.mgrid[:100, :50].reshape(2, -1).T / 100]
    b = a + rng.uniform([0, -0.003, -0.003], [1, 0.003, 0.003], (5000, 3))
    found = js.emd.distance(as_jets([a]), as_jets([b]), radius=1, center=False)
    added, dy, dphi = (b - a).T
    assert found[0] == pytest.approx(a[:, 0] @ np.hypot(dy, dphi) + added.sum(), rel=1e-12)


@pytest.mark.parametrize("size", [2, 16, 100, 600])
def test_equal_weights_give_the_best_assignment(size, instruction_set):
    """The most degenerate problems: half the edges of every tree carry nothing."""
    rng = np.random.default_rng(size)
    a, b = (np.c_[np.ones(size), rng.integers(-9, 10, (size, 2)) / 32] for _ in "ab")
    costs = clouds.costs(a, b, 0.4)
    found = js.emd.distance(as_jets([a]), as_jets([b]), radius=0.4, center=False)
    assert found[0] == pytest.approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-13)


def test_a_jet_against_itself_is_zero(instruction_set):
    rng = np.random.default_rng(0)
    jets = as_jets(random_jets(50, 0, (1, 90)) + lattice(rng, 50, 60) + wide_weights(rng, 50))
    for beta in (0.5, 1, 2):
        assert not js.emd.distance(jets, jets, radius=0.4, beta=beta).any()


def test_weights_that_differ_by_a_hundred_millionth():
    (a,) = random_jets(1, 1, (40, 40))
    heavier, moved = a.copy(), a.copy()
    heavier[3, 0] += 1e-8
    moved[[3, 5], 0] += 1e-8, -1e-8
    found = js.emd.distance(as_jets([a, a]), as_jets([heavier, moved]), radius=0.4, center=False)
    np.testing.assert_allclose(found, [1e-8, 1e-8 * clouds.costs(a, a, 0.4)[3, 5]], atol=3e-13)


def test_a_tiny_shift_keeps_its_digits():
    (a,) = random_jets(1, 2, (50, 50))
    a[:, 1:] = np.round(a[:, 1:] * 2**20) / 2**20
    shifted = a + np.array([0, 2**-45, 0])
    found = js.emd.distance(as_jets([a]), as_jets([shifted]), radius=1, center=False)
    assert found[0] == pytest.approx(a[:, 0].sum() * 2**-45, rel=1e-12, abs=0)


@pytest.mark.parametrize("beta", [1, 2])
def test_the_flow_is_feasible_and_has_the_distance_as_its_cost(beta, instruction_set):
    tables = random_jets(20, 3) + [rescaled(table) for table in random_jets(20, 4)]
    for a, b in zip(tables[::2], tables[1::2], strict=True):
        a = np.insert(a, 0, [0, 0.1, 0.1], axis=0)  # ignored, but keeps its row
        flow = js.emd.flow(*as_jets([a, b]), radius=0.4, beta=beta, center=False)
        totals = a[:, 0].sum(), b[:, 0].sum()
        np.testing.assert_array_equal(np.c_[flow.second], b)
        assert (flow.matrix >= 0).all()
        assert (flow.matrix.sum(axis=1) <= a[:, 0] + 1e-11).all()
        assert (flow.matrix.sum(axis=0) <= b[:, 0] + 1e-11).all()
        assert flow.matrix.sum() == pytest.approx(min(totals), rel=1e-13)
        cost = np.vdot(flow.matrix, clouds.costs(a, b, 0.4, beta)) + np.ptp(totals)
        assert flow.distance == pytest.approx(cost, rel=1e-12)
        assert flow.distance == pytest.approx(clouds.pot_distance(a, b, 0.4, beta), abs=1e-9)
