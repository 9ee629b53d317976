"""Metric properties, where they hold, and invariances."""

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jetsmith as js
from emd import clouds
from emd.clouds import as_jets, random_jets

_PT = st.sampled_from([1.0, 2.0]) | st.floats(1e-9, 1e3)
_PLACE = st.sampled_from([-0.25, 0.0, 0.25]) | st.floats(-0.28, 0.28)
_JET = st.lists(st.tuples(_PT, _PLACE, _PLACE), min_size=1, max_size=20).map(np.array)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(_JET, min_size=3, max_size=5), st.sampled_from([0.5, 1.0]), st.booleans())
def test_it_is_a_metric_for_beta_up_to_one_inside_twice_the_radius(tables, beta, normalize):
    jets = as_jets(tables)
    d = js.emd.matrix(jets, jets, radius=0.4, beta=beta, normalize=normalize, center=False)
    assert (d >= 0).all()
    np.testing.assert_array_equal(d, d.T)
    np.testing.assert_allclose(np.diag(d), 0, atol=1e-10)
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-10).all()


def test_beyond_those_limits_the_triangle_inequality_fails():
    line = js.emd.matrix(clouds.points(np.c_[[0, 0.1, 0.2]]), radius=1, beta=2, center=False)
    assert line[0, 2] > line[0, 1] + line[1, 2]
    via_nothing = as_jets([np.array([[1, 0, 0]]), np.empty((0, 3)), np.array([[1, 0.9, 0]])])
    far = js.emd.matrix(via_nothing, radius=0.4, center=False)
    assert far[0, 2] > far[0, 1] + far[1, 2]


TABLES = random_jets(25, 0)


def changed(change, **options):
    rng = np.random.default_rng(1)
    return js.emd.matrix(as_jets([change(t.copy(), rng) for t in TABLES]), radius=0.4, **options)


def assert_unchanged(change, **options):
    before = changed(lambda table, _: table, **options)
    np.testing.assert_allclose(changed(change, **options), before, rtol=0, atol=1e-9)


def test_the_order_of_particles_does_not_matter():
    assert_unchanged(lambda table, rng: rng.permutation(table))


def test_collinear_splitting_changes_nothing():
    assert_unchanged(lambda table, _: np.r_[table * [0.3, 1, 1], table * [0.7, 1, 1]], rotate=True)


def test_a_zero_four_vector_changes_nothing():
    assert_unchanged(lambda table, _: np.r_[table, np.zeros((1, 3))])


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("turn", [np.pi, -3.1, 2 * np.pi + 1])
def test_jets_across_the_seam_in_phi(center, turn):
    assert_unchanged(lambda table, _: table + np.array([0, 1.5, turn]), center=center)


def test_centring_removes_each_jets_own_direction():
    assert_unchanged(lambda table, rng: table + np.array([0, *rng.uniform(-3, 3, 2)]))


def test_rotating_removes_each_jets_own_orientation():
    def turn_and_mirror(table, rng):
        turned = (table[:, 1] + 1j * table[:, 2]) * np.exp(1j * rng.uniform(0, 7))
        return np.c_[table[:, 0], turned.real * rng.choice([-1, 1]), turned.imag]

    assert_unchanged(turn_and_mirror, rotate=True)
    assert not np.allclose(changed(turn_and_mirror), changed(lambda table, _: table))
    pt, y, phi = js.emd.flow(*as_jets(random_jets(2, 5, (20, 20))), radius=1, rotate=True).first
    assert pt @ (y * phi) == pytest.approx(0, abs=1e-12)
    assert pt @ phi**2 > pt @ y**2


@pytest.mark.parametrize("factor", [1e-60, 1e3, 1e12])
def test_distances_scale_with_pt(factor):
    scaled = changed(lambda table, _: table * [factor, 1, 1])
    np.testing.assert_allclose(scaled / factor, changed(lambda table, _: table), rtol=1e-12)


def test_cartesian_and_float32_input():
    jets = ak.values_astype(as_jets(TABLES), np.float32)
    exact = ak.values_astype(jets, np.float64)
    pt, eta, phi = exact.pt, exact.eta, exact.phi
    cartesian = ak.zip(
        {
            "px": pt * np.cos(phi),
            "py": pt * np.sin(phi),
            "pz": pt * np.sinh(eta),
            "E": pt * np.cosh(eta),
        }
    )
    expected = js.emd.matrix(exact, radius=0.4)
    np.testing.assert_array_equal(js.emd.matrix(jets, radius=0.4), expected)
    np.testing.assert_allclose(js.emd.matrix(cartesian, radius=0.4), expected, atol=1e-9)


def test_results_do_not_depend_on_threads_or_on_the_order_of_jets():
    jets = as_jets(random_jets(150, 2))
    rng = np.random.default_rng(0)
    weights, order = rng.normal(1, 1, 150), rng.permutation(150)

    def results(threads):
        options = {"radius": 0.4, "threads": threads}
        counts = js.emd.histogram(jets, edges=np.geomspace(10, 250, 30), weights=weights, **options)
        nearest = js.emd.nearest(jets, k=3, **options)
        return js.emd.matrix(jets, **options), counts.values(), counts.variances(), nearest.index

    for one, three in zip(results(1), results(3), strict=True):
        np.testing.assert_array_equal(np.asarray(one), np.asarray(three))
    np.testing.assert_array_equal(
        js.emd.matrix(jets[order], radius=0.4), results(1)[0][np.ix_(order, order)]
    )


def test_subnormal_numbers_still_work_afterwards():
    js.emd.matrix(as_jets(random_jets(3, 0, (40, 40))), radius=0.4, threads=1)
    assert np.float64(1e-300) * np.float64(1e-10) > 0
