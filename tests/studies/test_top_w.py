import json

import pytest

import jetsmith as js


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
