"""Shapes, weights, missing values and mistakes."""

import signal
import subprocess
import sys

import awkward as ak
import hist
import numpy as np
import pytest
import uproot

import jetsmith as js
from emd import clouds
from emd.clouds import as_jets, random_jets

JETS = as_jets(random_jets(12, 0))
NESTED = ak.unflatten(JETS, [2, 0, 3, 1, 6])
EDGES = np.array([30.0, 60, 90, 150])
R = {"radius": 0.4}


@pytest.fixture(scope="module")
def full():
    return js.emd.matrix(JETS, **R)


def binned(distances, weights):
    return np.bincount(np.searchsorted(EDGES, distances, "right"), weights, len(EDGES) + 1)


def test_sliced_reordered_and_nested_jets_index_the_full_result(full):
    order = [7, 2, 2, 9]
    np.testing.assert_array_equal(js.emd.matrix(JETS[order], JETS[3:], **R), full[order, 3:])
    np.testing.assert_array_equal(js.emd.matrix(NESTED, **R), full)
    hard = JETS[JETS.pt > 5]
    np.testing.assert_array_equal(js.emd.matrix(hard, **R), js.emd.matrix(ak.to_packed(hard), **R))
    np.testing.assert_array_equal(js.emd.matrix(ak.pad_none(JETS, 40), **R), full)


def test_jets_bring_their_radius():
    narrow, wide = clouds.generated_jets(0.4)[:3], clouds.generated_jets(1.0)[:3]
    np.testing.assert_array_equal(js.emd.matrix(narrow), js.emd.matrix(narrow.constituents, **R))
    assert js.emd.matrix(narrow, wide, **R).shape == (ak.count(narrow.pt), ak.count(wide.pt))
    with pytest.raises(ValueError, match=r"radii \[0.4, 1.0\]"):
        js.emd.matrix(narrow, wide)
    with pytest.raises(ValueError, match="needs radius="):
        js.emd.matrix(JETS)


def test_distance_follows_the_shape_of_its_input(full):
    np.testing.assert_array_equal(js.emd.distance(JETS[:6], JETS[6:], **R), np.diag(full, 6))
    np.testing.assert_array_equal(js.emd.distance(JETS, JETS[4], **R), full[4])
    assert js.emd.distance(JETS[1], JETS[4], **R) == full[1, 4]
    to_leading = js.emd.distance(NESTED, ak.firsts(NESTED), **R)
    assert to_leading[:3].to_list() == [[0, full[0, 1]], None, [0, full[2, 3], full[2, 4]]]
    with pytest.raises(ValueError, match=r"\(5 and 7 jets\) do not match"):
        js.emd.distance(JETS[:5], JETS[5:], **R)


def test_missing_jets_keep_their_rows(full):
    present = np.arange(12) % 3 > 0
    masked = ak.mask(JETS, present)
    expected = np.where(np.outer(present, present), full, np.nan)
    np.testing.assert_array_equal(js.emd.matrix(masked, **R), expected)
    assert ak.is_none(js.emd.distance(JETS, masked, **R)).to_list() == list(~present)
    nearest = js.emd.nearest(masked, **R)
    assert nearest[0] is None
    assert nearest[1, 0].index == np.argsort(expected[1])[1]
    weights = np.arange(12.0)
    assert js.emd.histogram(masked, edges=EDGES, weights=weights, **R).values().tolist() == list(
        js.emd.histogram(JETS[present], edges=EDGES, weights=weights[present], **R).values()
    )


def test_no_jets_and_empty_jets():
    assert js.emd.matrix(JETS[:0], **R).shape == (0, 0)
    assert js.emd.matrix(JETS, JETS[:0], **R).shape == (12, 0)
    assert js.emd.distance(JETS[:0], JETS[:0], **R).shape == (0,)
    assert len(js.emd.nearest(JETS[:0], **R)) == 0
    for few in (0, 1):
        counts = js.emd.histogram(JETS[:few], edges=EDGES, **R)
        assert counts.sum(flow=True).value == counts.sum(flow=True).variance == 0
    assert js.emd.histogram(JETS[:2], edges=EDGES, **R).sum(flow=True).value == 1
    with_empty = ak.concatenate([JETS[:1], JETS[:2, :0]])
    total = pytest.approx(ak.sum(JETS[0].pt))
    assert js.emd.matrix(with_empty, **R)[1].tolist() == [total, 0, 0]
    assert js.emd.flow(with_empty[0], with_empty[1], **R).matrix.shape == (len(JETS[0]), 0)


def test_histograms_weigh_each_pair_with_the_product(full):
    weights = np.random.default_rng(0).normal(1, 1, 12)
    products, upper = np.outer(weights, weights), np.triu_indices(12, 1)
    within = js.emd.histogram(JETS, edges=EDGES, weights=weights, **R)
    np.testing.assert_allclose(within.values(flow=True), binned(full[upper], products[upper]))
    between = js.emd.histogram(
        JETS[:5], JETS[5:], edges=EDGES, weights=weights[:5], other_weights=weights[5:], **R
    )
    expected = binned(full[:5, 5:].ravel(), products[:5, 5:].ravel())
    np.testing.assert_allclose(between.values(flow=True), expected)


def test_weights_may_be_by_event_or_by_jet():
    by_event = np.array([1.0, 9, -2, 3, 0.5])
    flat = np.repeat(by_event, ak.num(NESTED))
    expected = js.emd.histogram(JETS, edges=EDGES, weights=flat, **R).values()
    for weights in (by_event, list(by_event), ak.unflatten(flat, ak.num(NESTED))):
        found = js.emd.histogram(NESTED, edges=EDGES, weights=weights, **R)
        np.testing.assert_array_equal(found.values(), expected)
    regular = ak.to_regular(ak.unflatten(JETS[:4], 2), axis=1)
    counts = js.emd.histogram(regular, edges=EDGES, weights=np.array([1.0, 0.0]), **R)
    assert counts.sum(flow=True).value == 1


def test_a_weight_of_two_is_the_jet_twice_against_another_sample():
    twice = js.emd.histogram(JETS[[0, 0, 1]], JETS[2:], edges=EDGES, **R)
    weighted = js.emd.histogram(JETS[:2], JETS[2:], edges=EDGES, weights=[2, 1], **R)
    np.testing.assert_array_equal(twice.values(flow=True), weighted.values(flow=True))


def test_more_pairs_than_one_band():
    x = np.random.default_rng(0).random(2100)
    edges = np.linspace(0.1, 0.9, 9)
    counts = js.emd.histogram(clouds.points(x[:, None]), edges=edges, radius=1, center=False)
    gaps = np.abs(x[:, None] - x)[np.triu_indices(len(x), 1)]
    np.testing.assert_array_equal(counts.values(), np.histogram(gaps, edges)[0])


def test_the_histogram_is_an_ordinary_hist(tmp_path):
    counts = js.emd.histogram(JETS, edges=hist.axis.Regular(6, 10, 250), **R)
    with uproot.recreate(tmp_path / "h.root") as file:
        file["emd"] = counts
    with uproot.open(tmp_path / "h.root") as file:
        np.testing.assert_array_equal(file["emd"].values(), counts.values())
    assert (counts + counts)[:: hist.rebin(2)].sum().value == 2 * counts.sum().value


def test_nearest_neighbours_are_those_of_the_matrix(instruction_set):
    tables = random_jets(60, 1, (10, 40))
    jets = as_jets(tables + tables[:10])  # with exact ties
    matrix = js.emd.matrix(jets, total_pt=500, **R)
    between = js.emd.nearest(jets[:9], jets, k=70, total_pt=500, **R)
    np.testing.assert_array_equal(between.index, np.argsort(matrix[:9], kind="stable"))
    np.fill_diagonal(matrix, np.inf)
    within = js.emd.nearest(jets, k=4, total_pt=500, **R)
    np.testing.assert_array_equal(within.index, np.argsort(matrix, kind="stable")[:, :4])
    np.testing.assert_array_equal(within.distance, np.sort(matrix)[:, :4])
    assert ak.num(js.emd.nearest(NESTED, **R)).to_list() == [2, 0, 3, 1, 6]


def test_whole_events_are_not_centred():
    events = js.generate("dijet", 2, seed=1, min_pt=100, truth=False).particles
    with pytest.raises(ValueError, match="center=False"):
        js.emd.matrix(events, radius=1)
    assert js.emd.matrix(events, radius=1, center=False)[0, 1] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius: should be greater than 0"),
        ({"beta": -1}, "beta: should be greater than 0"),
        ({"beta": np.nan}, "beta: should be a finite"),
        ({"normalise": True}, "did you mean 'normalize'"),
        ({"normalize": True, "total_pt": 500}, "only one of the two"),
        ({"rotate": True, "center": False}, "needs center"),
        ({"edges": [1]}, "two or more rising numbers"),
        ({"edges": 60}, "two or more rising numbers"),
        ({"edges": [1, 1, 2]}, "two or more rising numbers"),
        ({"edges": [1, np.inf]}, "finite"),
        ({"weights": np.ones(11)}, "one number for each event"),
        ({"weights": np.full(12, np.nan)}, "finite"),
        ({"weights": ak.mask(np.ones(12), np.arange(12) > 0)}, "never missing"),
        ({"other_weights": np.ones(12)}, "others"),
        ({"threads": 0}, "threads"),
    ],
)
def test_mistaken_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        js.emd.histogram(JETS, **{"edges": EDGES, **R, **options})


def test_limits_and_invalid_particles_are_named():
    with pytest.raises(ValueError, match="5001 particles; the limit for the EMD is 5000"):
        js.emd.matrix(as_jets(random_jets(1, 0, (5001, 5001))), **R)
    with pytest.raises(ValueError, match="a histogram or a few nearest"):
        js.emd.matrix(JETS[np.zeros(50_001, dtype=int), :1], **R)
    with pytest.raises(ValueError, match="12 neighbours among 11"):
        js.emd.nearest(JETS, k=12, **R)
    with pytest.raises(ValueError, match="two single jets"):
        js.emd.flow(JETS, JETS, **R)
    bad = as_jets([np.ones((1, 3)), np.array([[1, 0, 0], [np.nan, 0, 0]])])
    with pytest.raises(ValueError, match=r"particle 1 of \[1\].*drop_invalid"):
        js.emd.matrix(JETS, bad, **R)


_ENDLESS = """
import awkward as ak, numpy as np, jetsmith as js
pt, eta, phi = np.random.default_rng(0).random((3, {jets}, {size}))
jets = ak.zip(dict(pt=pt, eta=eta, phi=phi, mass=0.0))
js.emd.matrix(jets[:2, :2], radius=1)
import os, signal, threading
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
js.emd.{call}, radius=1, threads=2)
"""


@pytest.mark.parametrize(
    ("jets", "size", "call"),
    [(50_000, 20, "histogram(jets, edges=[1, 2]"), (100, 3000, "nearest(jets")],
)
def test_ctrl_c_stops_hours_of_work(jets, size, call):
    script = _ENDLESS.format(jets=jets, size=size, call=call)
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert ended.returncode == -signal.SIGINT
    assert b"KeyboardInterrupt" in ended.stderr
