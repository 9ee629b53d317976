"""Splits, stopping, seeds, resuming, files and mistakes."""

import json
import tomllib
import tracemalloc
from importlib.resources import files
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import torch

import jetsmith as js
from command_line import invoke
from jetsmith.jets.records import with_info
from jetsmith.train import Sample, fit
from jetsmith.train.training_file import TrainingFile
from toy_flavours import toy_jets

DEMO = str(files("jetsmith") / "data" / "demo.root")
BDT = {"model": "bdt", "features": ["multiplicity", "tau1"]}
PFN = {"particle_layers": [8], "layers": [8], "batch_size": 2000}
both = pytest.mark.parametrize("options", [BDT, PFN], ids=["bdt", "pfn"])

TRAINING = """\
model = "BDT"
features = ["mass", "tau32"]
grooming = [{ method = "trim" }]
min_leaf_jets = 5

[samples.top]
files = "jets*.root"
select = "contained == 1"

[samples.other]
files = ["jets.root"]
select = ["contained == 0", "pt < 2000"]
weights = "100 / pt"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files [1]")
    jets = {"radius": 1.0, "min_pt": 30, "constituents": True}
    js.run({"jets": jets}, DEMO, folder / "jets.root")
    js.run({"jets": jets | {"constituents": False}}, DEMO, folder / "bare.root")
    for name, cut in (("even", "entry % 2 == 0"), ("odd", "entry % 2 == 1")):
        js.run({"jets": jets, "events": {"select": cut}}, DEMO, folder / f"{name}.parquet")
    return folder


def by_label(source):
    cuts = {"top": "contained == 1", "other": "contained == 0"}
    return {name: Sample(source, select=cut) for name, cut in cuts.items()}


def stop_at(wanted):
    def progress(stage, done, total):
        if stage == wanted:
            raise KeyboardInterrupt

    return progress


def test_the_jets_of_an_event_stay_together_across_samples(flavours):
    pairs = {name: ak.unflatten(jets, 2) for name, jets in flavours.items()}
    quarks, gluons = fit(pairs, test=0.2, epochs=1, **BDT).test.values()
    assert set(np.bincount(quarks.positions // 2)) == {0, 2}
    assert set(quarks.positions) == set(gluons.positions)
    assert len(quarks.positions) == pytest.approx(300, abs=60)


def test_training_stops_early_and_keeps_its_best_epoch():
    rng = np.random.default_rng(1)
    noise = {name: rng.normal(size=(400, 8)) for name in "ab"}
    options = {"model": "dense", "learning_rate": 0.01}
    model = fit(noise, patience=4, **options)
    [epochs] = model.history
    best = np.argmin([epoch["validation_loss"] for epoch in epochs]) + 1
    assert len(epochs) == best + 4
    assert epochs[-1]["learning_rate"] <= 0.01 / 4
    shorter = fit(noise, epochs=int(best), **options)
    np.testing.assert_array_equal(model.predict(noise["a"]), shorter.predict(noise["a"]))


def test_averaged_parameters_are_less_noisy_than_the_last_ones():
    rng = np.random.default_rng(2)
    samples = {"a": rng.normal(0.2, 1, (4000, 8)), "b": rng.normal(-0.2, 1, (4000, 8))}
    options = {"model": "dense", "layers": [], "epochs": 1, "learning_rate": 0.3, "batch_size": 32}

    def variance(**more):
        models = (fit(samples, seed=seed, **options, **more) for seed in range(6))
        return np.var([model.predict(np.eye(8), raw=True) for model in models], axis=0).mean()

    assert variance(average=True) < variance() / 3


@both
def test_the_seed_decides_the_model_and_the_threads_do_not(options, flavours):
    def scores(**more):
        return fit(flavours, epochs=2, **options, **more).test["quark"].scores

    first = scores(threads=1)
    np.testing.assert_array_equal(scores(threads=3), first)
    assert not np.allclose(scores(seed=1), first, equal_nan=True)
    assert not np.allclose(scores(ensemble=2), first, equal_nan=True)


def test_the_order_format_and_division_of_files_do_not_matter(folder):
    parts = [folder / "odd.parquet", folder / "even.parquet"]
    sources = (folder / "jets.root", parts, parts[::-1])
    first, *others = (fit(by_label(s), epochs=2, kinds=True, **PFN).history for s in sources)
    assert others == [first, first]


@pytest.mark.parametrize(
    "options", [BDT, PFN, PFN | {"optimizer": "muon"}], ids=["bdt", "pfn", "muon"]
)
def test_an_interrupted_training_resumes_to_the_same_model(options, flavours, tmp_path):
    options = options | {"epochs": 3, "ensemble": 2}
    output = tmp_path / "model.onnx"
    with pytest.raises(KeyboardInterrupt):
        fit(flavours, output, progress=stop_at("epoch 2 of model 2"), **options)
    [checkpoint] = (tmp_path / "model.onnx.unfinished").iterdir()
    with np.load(checkpoint, allow_pickle=False) as stored:
        assert json.loads(str(dict(stored)["header"]))["recipe"]["format_version"] == 1
    with pytest.raises(ValueError, match="other values for seed"):
        fit(flavours, output, seed=1, **options)
    with pytest.raises(ValueError, match="other values for samples"):
        fit(flavours | {"gluon": flavours["gluon"][1:]}, output, **options)
    resumed = fit(flavours, output, progress=stop_at("epoch 1 of model 2"), **options)
    straight = fit(flavours, **options)
    assert resumed.history == straight.history
    np.testing.assert_array_equal(resumed.test["quark"].scores, straight.test["quark"].scores)
    assert list(tmp_path.iterdir()) == [output]
    with pytest.raises(FileExistsError):
        fit(flavours, output, **options)


def test_a_damaged_checkpoint_is_named_and_can_be_replaced(flavours, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fit(flavours, tmp_path / "m.onnx", progress=stop_at("epoch 2"), **BDT)
    checkpoint = tmp_path / "m.onnx.unfinished" / "checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    with pytest.raises(ValueError, match="cannot resume"):
        fit(flavours, tmp_path / "m.onnx", **BDT)
    assert fit(flavours, tmp_path / "m.onnx", overwrite=True, **BDT).roc().auc.value > 0.75


def test_the_features_are_not_held_in_memory():
    rows = np.broadcast_to(np.linspace(0, 1, 100_000)[:, None], (100_000, 500))
    options = {"model": "dense", "layers": [], "epochs": 1}
    fit({"a": rows[:500], "b": rows[:500]}, **options)  # imports
    tracemalloc.start()
    fit({"a": rows[:50_000], "b": rows[50_000:]}, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * rows.size / 4


def test_train_then_run_then_evaluate_on_the_command_line(folder, tmp_path):
    def jetsmith(*words):
        result = invoke(*words)
        assert result.exit_code == 0, result.output
        return result.output

    (folder / "top.toml").write_text(TRAINING, encoding="utf-8-sig", newline="\r\n")
    assert "top against other" in jetsmith(
        "train", folder / "top.toml", "-o", tmp_path / "top.onnx"
    )
    tagger = {"model": str(tmp_path / "top.onnx"), "jets": "trimmed"}
    analysis = {"jets": {"radius": 1.0, "min_pt": 30}, "groom": {"trimmed": {"method": "trim"}}}
    js.run(analysis | {"taggers": {"top": tagger}}, DEMO, tmp_path / "out.root")
    found = js.stats.evaluate(tmp_path / "out.root", "top", signal="contained == 1")
    assert found.curves["top"].auc.value > 0.9


def test_the_example_is_a_valid_training_file():
    path = Path(__file__).parents[2] / "examples" / "train_quark_gluon.toml"
    assert "particles" in TrainingFile.parse(tomllib.loads(path.read_text())).describe().inputs


def test_jets_written_with_corrections_are_refused(tmp_path):
    scale = {"name": "up", "version": 1, "inputs": [], "data": 1.1}
    scale["output"] = {"name": "factor", "type": "real"}
    (tmp_path / "jec.json").write_text(json.dumps({"schema_version": 2, "corrections": [scale]}))
    corrections = {"jes": {"file": str(tmp_path / "jec.json"), "factor": "up"}}
    jets = {"radius": 1.0, "min_pt": 30, "constituents": True}
    js.run({"jets": jets, "corrections": corrections}, DEMO, tmp_path / "jets.root")
    with pytest.raises(ValueError, match="a tagger sees jets before them"):
        fit(by_label(tmp_path / "jets.root"))


def test_stored_jets_of_other_layouts_train_too(public_data):
    path = public_data / "JetClassII_example.parquet"
    samples = {"hard": Sample(path, select="pt > 700"), "soft": Sample(path, select="pt <= 700")}
    model = fit(samples, kinds=True, epochs=1, validation=0.3, **PFN)
    assert np.isfinite(model.predict(path)).all()


def test_files_that_cannot_serve_are_named(folder):
    with pytest.raises(ValueError, match=r"bare\.root holds no constituents.*constituents = true"):
        fit(by_label(folder / "bare.root"))
    with pytest.raises(ValueError, match="did you mean 'parton'"):
        fit({name: Sample(folder / "jets.root", select="partn == 6") for name in "ab"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "pnf"}, "did you mean 'pfn'"),
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"model": "efn", "kinds": True}, "efn takes no kinds"),
        ({"model": "dense"}, "needs features"),
        ({"features": ["parton"]}, "is truth"),
        ({"features": ["multiplicty"]}, "did you mean 'multiplicity'"),
        ({"features": ["log(-pt)"]}, "NaN or infinite feature"),
        ({"objective": "regression"}, "needs a target"),
        ({"reweight_pt": "glon"}, "did you mean 'gluon'"),
        ({"validation": 1e-9}, "too few events"),
        ({"trained_on": {"radius": 1.0}}, "radius = 0.4"),
        ({"model": "bdt", "features": ["0"]}, "constant"),
        ({"device": f"cuda:{torch.cuda.device_count()}"}, "no such GPU"),
        ({"learning_rate": 1e30, "epochs": 1}, "lower learning_rate"),
    ],
)
def test_bad_options_are_named(options, message, flavours):
    with pytest.raises(ValueError, match=message):
        fit(flavours, **options)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda jets: jets[:0], "gluon has no jets"),
        (lambda jets: Sample(jets, weights=[1, 2]), "one value for each jet"),
        (lambda jets: Sample(jets, weights="nan"), "weight that is NaN"),
        (lambda jets: Sample(jets, weights="-1"), "add up to -1500"),
        (lambda jets: with_info(jets, radius=0.8), "one kind of jet"),
        (lambda jets: toy_jets(1, 10, 0, pt=(1e5, 2e5)), "MeV"),
        (lambda jets: np.zeros((10, 2)), "must all be jets"),
    ],
)
def test_bad_samples_are_named(spoil, message, flavours, tmp_path):
    with pytest.raises(ValueError, match=message):
        fit(flavours | {"gluon": spoil(flavours["gluon"])}, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
