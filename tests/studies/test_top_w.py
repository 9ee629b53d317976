import json

import numpy as np
import pytest
from scipy.stats import norm

import jetsmith as js
from jetsmith.stats import Estimate
from jetsmith.studies.top_w.findings import Finding
from jetsmith.studies.top_w.performance import Jets


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top-w")
    js.studies.run("top-w", folder, size="smoke", threads=1)
    return folder


def test_the_smoke_study_has_every_tagger_and_figure(folder):
    results = json.loads((folder / "results.json").read_text())
    assert len(results["rejections"]["top"]) == 8
    for name, tagger in (("top", "mass + τ32"), ("top", "BDT"), ("w", "mass + D2")):
        assert results["rejections"][name][tagger]["all"]["value"] > 1.5
    assert results["containment"]["w"]["bins"][-2]["value"] > 0.9
    assert any("HEPTopTagger" in finding["claim"] for finding in results["findings"])
    page = (folder / "report.html").read_text()
    assert all(f"<figcaption>Figure {number}" in page for number in (1, 2, 3, 4, 5, 7, 8))
    assert (
        js.calibration.Cuts.load(folder / "working_points" / "top-clusters.json").efficiency == 0.8
    )


@pytest.mark.parametrize("name", ["top", "w", "top-dnn"])
def test_the_study_remakes_the_shipped_models(folder, name):
    made, ours = (js.Tagger(m).description for m in (folder / "models" / f"{name}.onnx", name))
    assert (made.inputs, made.define) == (ours.inputs, ours.define)
    first, second = (found.trained_on.model_dump(exclude={"sample"}) for found in (made, ours))
    assert first == second


def gaussian_jets(seed, count=2000):
    def table(noise, shift):
        scores = {"good": noise[0] + 2 * shift, "poor": (noise[0] + noise[1]) / 2**0.5 + shift}
        return scores | {"id": np.arange(count) + count * shift}

    signal, background = np.random.default_rng(seed).normal(size=(2, 2, count))
    return Jets(table(signal, 1), table(background, 0))


def test_the_error_of_a_ratio_of_rejections_is_its_spread_among_toys():
    values, errors = np.array([gaussian_jets(s).ratio("good", "poor", 0.8) for s in range(100)]).T
    exact = norm.sf(1 - norm.ppf(0.8)) / norm.sf(2 - norm.ppf(0.8))
    assert values.mean() == pytest.approx(exact, abs=3 * values.std() / 10)
    assert errors.mean() == pytest.approx(values.std(ddof=1), rel=0.25)


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        (1.7, "holds"),
        (1.55, "consistent"),
        (1.35, "consistent"),
        (1.2, "fails"),
        (np.nan, "not measured"),
    ],
)
def test_verdicts(value, verdict):
    assert Finding("", "", Estimate(value, 0.1), (1.5, np.inf)).verdict == verdict


def test_errors_do_not_excuse_a_missed_aim():
    assert Finding("", "", Estimate(1.45, 0.1), (1.5, np.inf), is_aim=True).verdict == "missed"
