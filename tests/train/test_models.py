"""Every model learns, and its file gives its scores where torch is not to be had."""

import subprocess
import sys

import awkward as ak
import numpy as np
import onnx
import pytest
import torch

import jetsmith as js
from jetsmith.train import descent
from toy_flavours import toy_jets
from toys import particles_of, rotated

SMALL = {"layers": [16], "batch_size": 64, "learning_rate": 0.005}
FEATURES = ["multiplicity", "tau1", "log(pt)"]
MODELS = {
    "bdt": {"features": [*FEATURES, "tau32"], "ensemble": 2},
    "dense": SMALL | {"features": FEATURES, "ensemble": 2},
    "cnn": SMALL | {"filters": [4, 4, 4], "image": {"pixels": 9, "channels": ["all", "photon"]}},
    "efn": SMALL | {"particle_layers": [16, 16], "activation": "silu"},
    "pfn": SMALL | {"particle_layers": [16, 16], "kinds": True, "features": ["log(pt)"]},
    "transformer": SMALL | {"blocks": 1, "width": 16, "heads": 2},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def models(flavours, folder):
    return {
        name: js.train.fit(flavours, folder / f"{name}.onnx", model=name, epochs=4, **options)
        for name, options in MODELS.items()
    }


@pytest.fixture(scope="module")
def fresh():
    return toy_jets(3, 2000, quarks=0.5)


@pytest.mark.parametrize("name", MODELS)
def test_the_exported_model_separates_new_jets_as_the_trained_one_does(name, models, folder, fresh):
    scores = js.Tagger(folder / f"{name}.onnx")(fresh).to_numpy()
    np.testing.assert_allclose(scores, models[name].predict(fresh), atol=1e-5)
    is_quark = fresh.parton.to_numpy() == 1
    assert js.stats.roc(scores[is_quark], scores[~is_quark]).auc.value > 0.68
    assert sorted(path.suffix for path in folder.iterdir()) == [".onnx"] * len(MODELS)


def test_a_cnn_without_padding_learns_and_needs_room(flavours):
    options = SMALL | {"model": "cnn", "filters": [4, 4, 4], "padding": False, "epochs": 4}
    assert js.train.fit(flavours, image={"pixels": 9}, **options).roc().auc.value > 0.65
    with pytest.raises(ValueError, match="nothing is left of 6 pixels"):
        js.train.fit(flavours, image={"pixels": 6}, **options)


def test_exported_models_run_without_the_training_packages(models, folder):
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "lightgbm", "onnx", "onnxscript"]))  # imports now fail
import awkward as ak, jetsmith as js
jet = ak.zip({"pt": [[90.0, 60.0]], "eta": [[0.0, 0.1]], "phi": 0.0, "mass": 0.0, "pdg_id": 22})
print(*(js.Tagger(path)(jet)[0] for path in sys.argv[1:]))
try:
    js.train.fit({"a": jet, "b": jet})
except ModuleNotFoundError as error:
    print(error)
"""
    paths = [folder / f"{name}.onnx" for name in MODELS]
    command = [sys.executable, "-c", script, *paths]
    scores, advice = subprocess.check_output(command, text=True).splitlines()
    jet = particles_of([[90.0, 60.0]], [[0.0, 0.1]], pdg_id=22)
    expected = [models[name].predict(jet)[0] for name in MODELS]
    assert np.array(scores.split(), dtype=float) == pytest.approx(expected, abs=1e-5)
    assert "[train]" in advice


def test_the_file_knows_its_jets_and_nothing_of_the_machine(models, folder, fresh):
    tagger = js.Tagger(folder / "pfn.onnx")
    trained = tagger.description.trained_on
    assert (trained.radius, trained.grooming, trained.max_pt) == (0.4, (), 200)
    assert list(trained.sample["samples"]) == ["quark", "gluon"]
    assert tagger.outputs == ("quark",)
    assert tagger.score(toy_jets(4, 5, 1, pt=(300, 400))).out_of_range == 5
    for score in (tagger, models["pfn"].predict):
        with pytest.raises(ValueError, match="no grooming"):
            score(js.soft_drop(fresh))
    for path in folder.iterdir():
        onnx.checker.check_model(path)
        assert b".py" not in path.read_bytes()


@pytest.mark.parametrize("name", ["efn", "pfn", "transformer"])
def test_scores_ignore_the_order_of_particles_and_the_azimuth(name, models, fresh):
    particles = fresh.constituents[:200]
    moved = models[name].predict(rotated(particles[:, ::-1], 2.0))
    np.testing.assert_allclose(moved, models[name].predict(particles), atol=1e-5)


def test_only_the_efn_is_infrared_and_collinear_safe(models):
    whole = particles_of([[100.0, 50.0]], [[0.0, 0.2]], pdg_id=22)
    split = particles_of([[70.0, 30.0, 50.0, 1e-6]], [[0.0, 0.0, 0.2, -0.3]], pdg_id=22)
    efn, pfn = (
        models[name].predict(split) - models[name].predict(whole) for name in ("efn", "pfn")
    )
    assert abs(efn) < 1e-6 < 1e-3 < abs(pfn)


def test_deep_sets_compute_on_real_particles_only(models, flavours):
    jets, rows = flavours["quark"], []
    first_layer = models["pfn"]._predictor.ensemble.members[0].branches[1].layers[0]
    with first_layer.register_forward_pre_hook(lambda _, given: rows.append(given[0].shape[:-1])):
        models["pfn"].predict(jets)
    assert sum(map(np.prod, rows)) == ak.count(jets.constituents.pt)


def test_trees_score_nan_features_and_networks_count_them_as_failing(flavours, models):
    two_particles = particles_of([[90.0, 60.0]], [[0.0, 0.1]])
    assert np.isnan(js.observe(two_particles, ["tau32"], radius=0.4).tau32[0])
    assert np.isfinite(models["bdt"].predict(two_particles)).all()
    model = js.train.fit(flavours, model="dense", features=["tau32"], epochs=1)
    assert "undefined" in str(model)
    assert 0.8 < model.roc().signal_efficiency[-1] < 0.99


def test_exported_trees_route_infinities_and_unseen_nan_as_lightgbm_does(flavours, tmp_path):
    def with_flag(jets, values):
        return ak.with_field(jets, np.resize(values, len(jets)), "flag")

    quarks = with_flag(flavours["quark"], [-np.inf, 0.1, np.inf])
    for name, values in (("seen", [np.nan, -2, 3]), ("unseen", [-2, 3])):
        samples = {"a": quarks, "b": with_flag(flavours["gluon"], values)}
        model = js.train.fit(
            samples, tmp_path / f"{name}.onnx", model="bdt", features=["flag"], epochs=2
        )
        jets = with_flag(quarks, [-np.inf, -1e35, -2, 0, 0.1, 3, np.inf, np.nan])
        scores = js.Tagger(tmp_path / f"{name}.onnx")(jets).to_numpy()
        np.testing.assert_allclose(scores, model.predict(jets), atol=1e-5)
        assert model.roc().auc.value > 0.99


def test_an_empty_jet_gets_nan_and_no_jets_get_nothing(models, fresh):
    particles = fresh.constituents[:2]
    scores = models["pfn"].predict(particles[:, :0])
    assert np.isnan(scores).tolist() == [True, True]
    assert models["pfn"].predict(fresh[:0]).shape == (0,)


def test_vertices_have_their_own_branch_and_may_be_absent(flavours, tmp_path):
    def with_vertices(jets, count):
        return ak.with_field(jets, jets.constituents[:, :count], "vertices")

    twins = {"b": with_vertices(flavours["quark"], 2), "light": with_vertices(flavours["quark"], 0)}
    options = MODELS["efn"] | {"vertex_features": ["pt_fraction"], "epochs": 2}
    assert js.train.fit(twins, tmp_path / "b.onnx", **options).roc().auc.value > 0.99


def test_a_file_that_scores_differently_is_not_written(models, tmp_path, monkeypatch):
    graph = models["bdt"]._predictor.graph()
    [leaves] = (a for a in graph.graph.node[0].attribute if a.name == "target_weights")
    leaves.floats[:] = [1.01 * value for value in leaves.floats]
    monkeypatch.setattr(models["bdt"]._predictor, "graph", lambda: graph)
    with pytest.raises(ValueError, match="differ from the trained model's"):
        models["bdt"].save(tmp_path / "bdt.onnx")
    assert not list(tmp_path.iterdir())


def test_pieces_add_up_to_the_whole_batch(flavours, monkeypatch):
    options = MODELS["transformer"] | {"model": "transformer", "epochs": 1, "optimizer": "adadelta"}
    losses = []
    for rows in (200, 10**6):
        monkeypatch.setitem(descent._PIECE_ROWS, "cpu", rows)
        losses.append(js.train.fit(flavours, **options | {"learning_rate": 1}).history[0][0])
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_torchs_global_state_is_left_alone(flavours):
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    js.train.fit(flavours, model="dense", features=FEATURES, epochs=1)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before
