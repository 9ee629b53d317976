"""What is learned, against closed forms and against training with labels."""

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.train import Sample, fit
from toy_flavours import toy_jets

QUICK = {"bdt": {"model": "bdt"}, "dense": {"model": "dense", "layers": [16], "epochs": 12}}
QUICK["dense"]["learning_rate"] = 0.005
FEATURES = ["multiplicity", "tau1", "mass / pt"]
both = pytest.mark.parametrize("quick", QUICK.values(), ids=QUICK)


@pytest.fixture(scope="module")
def auc_of():
    jets = toy_jets(9, 20_000, quarks=0.5)
    is_quark = jets.parton.to_numpy() == 1

    def auc(model, sign=1):
        scores = sign * model.predict(jets)
        return js.stats.roc(scores[is_quark], scores[~is_quark]).auc.value

    return auc


def mixtures(*fractions, count=8000):
    return {f"m{n}": toy_jets(10 + n, count, quarks) for n, quarks in enumerate(fractions)}


@both
def test_cwola_comes_within_a_hundredth_of_labels(quick, auc_of):
    options = quick | {"features": FEATURES}
    labelled = auc_of(fit(mixtures(1, 0), **options))
    assert labelled > 0.8
    for fractions in [(0.8, 0.2), (0.9, 0.6, 0.3, 0.1)]:
        assert auc_of(fit(mixtures(*fractions), objective="cwola", **options)) > labelled - 0.01


@both
def test_regression_on_eta_finds_the_flavour(quick, auc_of, tmp_path):
    eta = np.random.default_rng(1).uniform(-2, 2, 12_000)
    jets = toy_jets(2, len(eta), quarks=0.1 + 0.4 * abs(eta), eta=eta)
    options = {"objective": "regression", "target": "abs(eta)", "features": FEATURES}
    model = fit({"all": jets}, tmp_path / "eta.onnx", **options, **quick)
    assert auc_of(model) > 0.8
    assert np.nanmean(js.Tagger(tmp_path)(jets)) == pytest.approx(1, abs=0.05)
    assert "root mean square error" in str(model)


@both
def test_three_classes_give_their_posteriors(quick, tmp_path):
    def jets(seed, share):
        flag = np.random.default_rng(seed).random(4000) < share
        return ak.with_field(toy_jets(seed, 4000, 1), flag, "flag")

    samples = {"b": jets(1, 0.6), "c": jets(2, 0.3), "light": jets(3, 0.1)}
    model = fit(samples, tmp_path / "three.onnx", features=["flag"], **quick)
    scores = js.Tagger(tmp_path)(samples["b"][samples["b"].flag])[0]
    assert scores.to_list() == pytest.approx({"b": 0.6, "c": 0.3, "light": 0.1}, abs=0.05)
    assert model.roc("b", "c").auc.value == pytest.approx(0.65, abs=0.05)


@both
def test_weights_negative_ones_too_set_the_ratio_of_densities(quick):
    rng = np.random.default_rng(3)
    x = rng.integers(0, 2, (20_000, 1))
    weights = np.where(x[:, 0], rng.choice([3, -1], len(x), p=[0.75, 0.25]), 0.5)
    model = fit({"new": Sample(x, weights=weights), "old": x}, balance=False, **quick)
    ratios = np.exp(model.predict(np.array([[0], [1]]), raw=True))
    assert ratios == pytest.approx([0.5, 2], rel=0.1)


def test_an_event_of_weight_two_has_the_loss_of_that_event_twice():
    rng = np.random.default_rng(4)
    x, y, times = rng.normal(1, 1, (300, 1)), rng.normal(0, 1, (300, 1)), rng.integers(1, 3, 300)
    # One step on the whole sample, too small to matter, leaves the loss of the first network.
    options = {"model": "dense", "epochs": 1, "learning_rate": 1e-12, "balance": False}
    x, y = np.sign(x), np.zeros_like(y)
    twice = Sample(x.repeat(times, axis=0), events=np.arange(300).repeat(times))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jetsmith.train.networks.Standardise.forward", lambda _, values: values)
        losses = [
            fit({"a": sample, "b": y}, **options).history[0][0]
            for sample in (twice, Sample(x, weights=times))
        ]
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


def test_classes_are_balanced_by_default():
    x = np.random.default_rng(5).integers(0, 2, (10_000, 1))
    assert fit({"few": x[:2000], "many": x}, model="bdt").predict(x) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("spectrum", ["flat", "soft"])
def test_pt_reweighting_leaves_nothing_to_learn_from_pt(spectrum, caplog):
    def jets(seed, *ranges):
        return ak.concatenate([toy_jets(seed + n, 3000, 1, pt=pt) for n, pt in enumerate(ranges)])

    samples = {"hard": jets(1, (100, 400), (200, 300)), "soft": jets(3, (100, 300), (100, 150))}
    options = {"model": "bdt", "features": ["pt"], "test": 0.4}
    assert fit(samples, **options).roc().auc.value > 0.8
    model = fit(samples, reweight_pt=spectrum, pt_bins=40, **options)
    assert model.roc().auc.value == pytest.approx(0.5, abs=0.04)
    held = model.test["hard"]
    mean = np.average(samples["hard"].pt[held.positions], weights=held.weights)
    assert mean == pytest.approx({"flat": 200, "soft": 162}[spectrum], abs=8)
    assert "get no weight" in caplog.text
    assert model.description.trained_on.max_pt < 330
