"""A jet's score depends on that jet alone, however it is presented."""

import multiprocessing
import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from tagging import networks
from tagging.networks import as_matrix, node, random_events, random_jets


def test_rotation_across_the_seam(set_tagger, jet_echo):
    for tagger in (set_tagger(), jet_echo("tau21", "ptd")):
        expected = as_matrix(tagger(random_jets(40)))
        assert_allclose(as_matrix(tagger(random_jets(40, phi=np.pi))), expected, atol=1e-6)


@pytest.mark.parametrize("chunk", [1, 7])
def test_chunks_for_a_model_that_sees_its_padding(tmp_path, jets, chunk):
    mean = [node("ReduceMean", ["x", "axis"], ["y"], keepdims=0)]
    path = networks.save(tmp_path / "m.onnx", mean, {"x": ["n", "l", 1]}, {"y": ["n", 1]}, axis=[1])
    tagger = js.Tagger(
        path,
        inputs={"x": {"kind": "padded", "features": ["pt_fraction"]}},
        collections={"particles": {"min_length": 10}},
    )
    parts = [tagger(jets[start : start + chunk]) for start in range(0, len(jets), chunk)]
    total = ak.sum(jets.constituents.pt, axis=1) / jets.pt
    assert_allclose(tagger(jets), total / np.maximum(ak.num(jets.constituents), 10), atol=1e-6)
    assert_allclose(np.concatenate(parts), tagger(jets), atol=1e-6)


def test_many_blocks_and_threads(set_tagger, jets):
    tagger = set_tagger()
    picks = np.random.default_rng(1).integers(len(jets), size=9000)
    one_thread = as_matrix(tagger(jets[picks], threads=1))
    assert_allclose(one_thread, as_matrix(tagger(jets))[picks], atol=1e-6)
    assert_array_equal(as_matrix(tagger(jets[picks], threads=3)), one_thread)


def test_full_blocks_of_tiny_jets_are_sorted(particle_echo):
    pt = np.random.default_rng(2).uniform(1, 9, (9000, 2))
    particles = ak.zip({"pt": ak.from_regular(pt), "eta": 0.0, "phi": 0.0, "mass": 0.0})
    assert_allclose(particle_echo("pt")(particles), pt.max(axis=1), rtol=1e-6)


def test_threads_and_processes_share_a_tagger(set_tagger, jets):
    tagger = set_tagger(outputs={"score": "class0"})
    expected = tagger(jets, threads=2).to_list()
    with ThreadPoolExecutor(4) as pool:
        assert all(scores.to_list() == expected for scores in pool.map(tagger, [jets] * 8))
    assert pickle.loads(pickle.dumps(tagger))(jets).to_list() == expected

    def in_child():
        assert tagger(jets, threads=2).to_list() == expected

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join(60)
    assert child.exitcode == 0


def test_nesting_slices_and_missing_values(set_tagger, jets):
    tagger = set_tagger(outputs={"score": "class0"})
    sizes = [0, 20, 1, 0, 39]
    events, expected = ak.unflatten(jets, sizes), ak.unflatten(tagger(jets), sizes)
    for index in (
        lambda array: array[::-1, ::2],
        lambda array: array[events.pt > 300],
        lambda array: ak.mask(array, [True, False, True, True, True]),
        lambda array: ak.pad_none(array, 2, clip=True),
        lambda array: ak.firsts(array),
    ):
        assert ak.almost_equal(tagger(index(events)), index(expected), atol=1e-6)
    assert tagger(jets[3]) == pytest.approx(tagger(jets)[3], abs=1e-6)


def test_bare_lists_in_any_coordinates(set_tagger, jets):
    tagger, p = set_tagger(), random_events(60)
    expected = as_matrix(tagger(jets))
    pz = p.pt * np.sinh(p.eta)
    cartesian = {"px": p.pt * np.cos(p.phi), "py": p.pt * np.sin(p.phi), "pz": pz}
    cartesian = ak.zip(cartesian | {"E": np.sqrt(p.pt**2 + pz**2 + p.mass**2)})
    zeros = ak.zip({name: np.zeros((60, 1)) for name in cartesian.fields})
    with_zeros = ak.concatenate([zeros, cartesian], axis=1)
    for particles in (p, p[:, ::-1], ak.pad_none(p, 50), cartesian, with_zeros):
        assert_allclose(as_matrix(tagger(particles)), expected, atol=1e-6)


def test_no_jets_give_the_full_type(set_tagger, jets):
    tagger = set_tagger(classes=["a", "b", "c"])
    assert str(tagger(jets[:0]).type) == "0 * {a: float32, b: float32, c: float32}"
    assert tagger(ak.unflatten(jets[:0], [0, 0])).to_list() == [[], []]


def test_images_are_made_a_block_at_a_time(tmp_path, jets):
    total = [node("ReduceSum", ["x", "axes"], ["y"], keepdims=0)]
    shapes = {"x": ["n", 1, 100, 100]}, {"y": ["n"]}
    path = networks.save(tmp_path / "m.onnx", total, *shapes, axes=[1, 2, 3])
    tagger = js.Tagger(path, inputs={"x": {"kind": "image", "image": {"pixels": 100}}})
    many = jets[np.arange(5000) % len(jets)]  # 200 MB of images
    tracemalloc.start()
    scores = tagger(many, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert_allclose(scores[-20:], js.images(many[-20:], pixels=100).sum(axis=(1, 2, 3)), rtol=1e-5)


def test_a_jet_whose_constituents_are_missing_scores_nan(jet_echo):
    tagger, jets = jet_echo("tau21", "ptd"), random_jets(4)
    present = np.arange(4) != 1
    found = as_matrix(
        tagger(ak.with_field(jets, ak.mask(jets.constituents, present), "constituents"))
    )
    assert np.isnan(found[1]).all()
    assert_array_equal(found[present], as_matrix(tagger(jets))[present])
