import json

import numpy as np
import pytest
from scipy.stats import norm

import jetsmith as js
from jetsmith.studies.strange import paper, shipped, summary


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strange")
    js.studies.run("strange", folder, size="smoke", threads=1)
    return folder


def test_the_smoke_study_has_every_tagger_and_figure(folder):
    results = json.loads((folder / "results.json").read_text())
    for sample, printed in paper.TABLE_2.items():
        table = results["table_2"][sample]
        assert list(table) == [*printed, "pfn", "pfn_identified"]
        assert all(0.3 < row["auc"]["value"] < 0.9 for row in table.values())
        assert table["truth_cut1"]["auc"]["value"] > 0.55
        strange, down = (own["species"] for own in results["samples"][sample].values())
        assert strange["charged_kaon"] > 1.5 * down["charged_kaon"]
        assert sum(strange.values()) == pytest.approx(1, abs=0.15)
    page = (folder / "report.html").read_text()
    assert all(f"<figcaption>Figure {number}. " in page for number in (1, 3, 4, 5, *range(7, 13)))


@pytest.mark.parametrize("name", shipped.FILES.values())
def test_the_study_remakes_the_shipped_models(folder, name):
    made, ours = js.Tagger(folder / "models" / name), js.Tagger(name.removesuffix(".onnx"))
    assert made.description.inputs == ours.description.inputs
    assert made.description.define == ours.description.define
    assert ours.files[0].stat().st_size <= 2_000_000


def gaussian_scores(shift, seed=0, count=40_000):
    noise = np.random.default_rng(seed).normal(size=(2, count))
    return {"strange": noise[0] + shift, "down": noise[1]}


@pytest.mark.parametrize(("auc", "agrees"), [(0.65, True), (0.62, False), (0.68, False)])
def test_a_row_agrees_only_within_the_tolerance(auc, agrees):
    curve = js.stats.roc(*gaussian_scores(np.sqrt(2) * norm.ppf(auc)).values())
    assert summary.beside_paper("z", "truth_cut1", curve)["agrees"] is agrees


def test_the_w_decay_measurement_follows_its_closed_form():
    found = summary.applications(gaussian_scores(1.0))
    strange = found["at_efficiency"]
    down = norm.sf(norm.isf(strange) + 1)
    tagged = 0.95 * strange + 0.05 * down
    expected = np.sqrt(tagged * (1 - tagged)) / (strange - down)
    assert found["precision"] == pytest.approx(expected, rel=0.03)
    assert found["measured"]["true_share"] == pytest.approx(0.95, abs=1e-4)
    assert len(found["measured"]["points"]) == 3
    for point in found["measured"]["points"]:
        error = np.hypot(point["share"].error, point["calibration_error"])
        assert point["share"].value == pytest.approx(0.95, abs=3 * error)
