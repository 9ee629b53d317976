import json

import awkward as ak
import numpy as np
import pytest
import vector

import jetsmith as js
from jetsmith.studies.stages import Study
from jetsmith.studies.top_w.resimulation import moved, resimulate
from jetsmith.studies.top_w.samples import load, make_samples
from jetsmith.support.angles import delta_r


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top-w")
    js.studies.run("top-w", folder, size="smoke", threads=1)
    return folder


def test_the_smoke_study_has_every_tagger_and_figure(folder):
    results = json.loads((folder / "results.json").read_text())
    assert len(results["rejections"]["top"]) == 9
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


def test_resimulated_jets_are_the_training_jets_seen_anew(folder):
    study = Study(folder, "smoke")
    [stage] = resimulate(study)["top"]
    first, again = (
        load(make_samples(study)["top"], "top", "clusters", ["training"]),
        stage["clusters"],
    )
    assert set(again.id.tolist()) == set(first.id.tolist())
    _, old, new = np.intersect1d(first.true_pt, again.true_pt, return_indices=True)
    assert len(old) > 0.95 * len(first)
    assert np.median(delta_r(first[old], again[new])) < 0.05
    assert 0.02 < np.median(abs(again.mass[new] / first.mass[old] - 1)) < 0.3


def test_events_are_moved_by_a_lorentz_transformation():
    kinds = (("px", "py", "pz", "energy"), ("vx", "vy", "vz", "vt"))
    values = np.random.default_rng(0).normal(size=(2, 4, 20))
    values[:, 3] += 9
    truth = ak.zip(dict(zip((*kinds[0], *kinds[1]), values.reshape(8, -1), strict=True)))
    for names, before in zip(kinds, values, strict=True):
        expected = vector.array(dict(zip("xyzt", before, strict=True)))
        expected = expected.rotateZ(2.5).boostZ(beta=np.tanh(0.3))
        for name, axis in zip(names, "xyzt", strict=True):
            np.testing.assert_allclose(moved(truth, 2.5, 0.3)[name], getattr(expected, axis))
