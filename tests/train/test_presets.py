"""The options that ATLAS's taggers need, and the choice of features."""

import awkward as ak
import numpy as np
import pytest
import torch

import jetsmith as js
from jetsmith.train import TrainSettings


def table(seed, count, shift, slope=100):
    """Jets whose `strong` tells more than `weak`; `copy` repeats it, and `noise` tells nothing."""
    rng = np.random.default_rng(seed)
    strong, weak, noise = rng.normal(size=(3, count)) + shift * np.array([[1.5], [1], [0]])
    fields = {"strong": strong, "copy": strong + rng.normal(0, 0.5, count), "weak": weak}
    momentum = {"pt": 200 + rng.exponential(slope, count) % 300, "eta": 0, "phi": 0, "mass": 0}
    return ak.zip(fields | momentum | {"noise": noise})


@pytest.fixture(scope="module")
def classes():
    return {"signal": table(1, 4000, 1), "background": table(2, 4000, 0)}


def test_keys_beside_a_preset_win():
    given = {"preset": "top_dnn", "epochs": 3, "define": {"input_mass": "stored.combined"}}
    settings = TrainSettings.parse(given)
    assert (settings.epochs, len(settings.layers), len(settings.features)) == (3, 5, 13)
    assert {name: found.text for name, found in settings.define.items()} == {
        "input_mass": "stored.combined",
        "input_pt": "pt",
    }
    with pytest.raises(ValueError, match="did you mean 'top_dnn'"):
        TrainSettings.parse({"preset": "top_dnns"})


def test_a_normalised_network_exports_and_its_l1_term_shrinks_it(classes, tmp_path):
    options = {"preset": "w_dnn", "features": ["strong", "weak"], "epochs": 3}
    options |= {"learning_rate": 0.01, "batch_size": 100}
    model = js.train.fit(classes, tmp_path / "dnn.onnx", **options)
    assert model.roc().auc.value > 0.85  # 0.90 at best
    jets = classes["signal"]
    alone = js.Tagger(tmp_path / "dnn.onnx")(jets[:1])[0]
    assert alone == pytest.approx(model.predict(jets)[0], abs=1e-5)

    def size(trained):
        layers = trained._predictor.ensemble.modules()
        return sum(m.weight.abs().sum() for m in layers if isinstance(m, torch.nn.Linear))

    assert size(model) < 0.8 * size(js.train.fit(classes, l1=0, **options))


def test_leaves_hold_their_share_of_the_jets(classes):
    model = js.train.fit(
        classes, preset="top_bdt", features=["strong"], min_leaf_share=0.3, epochs=1
    )
    [booster] = model._predictor._boosters
    assert {tree["num_leaves"] for tree in booster.dump_model()["tree_info"]} <= {2, 3}


def test_subsampling_matches_the_spectra_with_equal_weights():
    samples = {"signal": table(1, 4000, 1, slope=1000), "background": table(2, 40_000, 0)}
    model = js.train.fit(
        samples, model="bdt", features=["weak"], subsample=True, epochs=1, test=0.5
    )
    held = model.test["background"]
    assert len(np.unique(held.weights)) == 2
    kept = samples["background"].pt.to_numpy()[held.positions[held.weights > 0]]
    assert len(kept) > 2000
    assert kept.mean() == pytest.approx(ak.mean(samples["signal"].pt), abs=6)  # 65 apart before


def test_the_cosine_schedule(classes):
    model = js.train.fit(classes, model="bdt", features=["weak"], schedule="cosine", epochs=3)
    rates = [epoch["learning_rate"] for epoch in model.history[0]]
    assert rates == pytest.approx([0.1, 0.075, 0.025])


def test_forward_selection_passes_over_what_is_known_already(classes):
    features = ["noise", "weak", "copy", "strong"]
    ranking = js.train.select_features(classes, 0.8, features=features, test=0.5, epochs=4)
    assert ranking.chosen == ["strong", "weak"]
    assert sorted(ranking.features) == sorted(features)
    value, error = ranking.rejections[1]
    assert value == pytest.approx(5.94, abs=3 * error + 0.3)  # Gaussians √3.25 apart


def test_groups_are_compared_on_the_same_jets(classes):
    groups = {"one": ["strong"], "again": ["strong"], "none": ["noise"]}
    found = js.train.compare_features(classes, groups, 0.5, test=0.5, epochs=2)
    assert found["one"] == found["again"]
    assert found["one"].value > 10
    assert found["none"].value == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"efficiency": 80}, "between 0 and 1"),
        ({"model": "pfn"}, '"bdt" or "dense"'),
        ({"features": []}, "needs features"),
        ({"features": ["weak", "weak"]}, "twice"),
        ({"most": 0}, "1 or more"),
    ],
)
def test_a_selection_that_cannot_work_is_refused(classes, options, message):
    with pytest.raises(ValueError, match=message):
        js.train.select_features(classes, **{"efficiency": 0.5, "features": ["weak"]} | options)
