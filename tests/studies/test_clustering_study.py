import json

import numpy as np
import pytest

import jetsmith as js
from command_line import invoke
from jetsmith.studies.clustering import models, paper
from jetsmith.tagging.learned import Clusterer
from jetsmith.train import ClusteringSettings
from jetsmith.train.clustering.export import read_parameters


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clustering")
    js.studies.run("clustering", folder, size="smoke", threads=1)
    return folder


def test_the_smoke_study_has_every_table_and_figure(folder):
    results = json.loads((folder / "results.json").read_text())
    assert list(results["table_1"]["rows"]) == [*paper.TABLE_1, *models.SHIPPED]
    for row in results["shipped"]["algorithms"].values():
        assert all(0.1 < scores["f1"]["value"] <= 1 for scores in row.values())
    assert all(point["f1"]["value"] > 0.1 for point in results["grid"])
    assert results["safety"]["safe"]["collinear"]["value"] == 0
    assert (folder / "report.html").read_text().count("<img") == 4


@pytest.mark.parametrize("name", models.SHIPPED)
def test_the_study_remakes_the_shipped_models(folder, name):
    made, ours = Clusterer(folder / "models" / f"{name}.onnx"), Clusterer(name)
    assert dict(made.description) | {"sample": None} == dict(ours.description) | {"sample": None}
    assert models.SHIPPED[name].items() <= ours.description.sample["settings"].items()
    assert ours.files[0].stat().st_size <= 2_000_000


def test_the_command_resumes_to_the_model_that_python_trains(folder, tmp_path):
    """It stands here because the study has already traced this network."""
    [events] = folder.glob("stages/training-qcd-*/events.root")
    options = {"start": "default", "scale": 2.0, "epochs": 2, "epoch_events": 4, "validation": 0.1}
    js.train.fit_clustering({"qcd": events}, tmp_path / "whole.onnx", threads=1, **options)

    def interrupt(stage, *_):
        if stage == "epoch 2":
            raise KeyboardInterrupt

    output, file = tmp_path / "resumed.onnx", tmp_path / "mine.toml"
    keys = options | {"objective": "clustering", "samples.qcd.files": str(events)}
    file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    with pytest.raises(KeyboardInterrupt):
        js.train.run(file, output, threads=1, progress=interrupt)
    assert list(tmp_path.glob("*.unfinished/checkpoint.npz"))
    result = invoke("train", file, "-o", output, "--threads", 1)
    assert "best validation loss" in result.output

    first, whole, resumed = (
        np.concatenate([v.ravel() for v in read_parameters(model, ClusteringSettings()).values()])
        for model in ("default", tmp_path / "whole.onnx", output)
    )
    np.testing.assert_array_equal(resumed, whole)
    assert 0 < np.abs(whole - first).max() < 0.05
