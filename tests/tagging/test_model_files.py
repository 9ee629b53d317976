"""Finding models, and the descriptions in and beside them."""

import json
import subprocess
import sys

import awkward as ak
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from jetsmith.tagging import TaggerSettings, settings
from tagging import networks
from tagging.networks import as_matrix


def test_a_saved_model_needs_nothing_else(tmp_path, jet_echo, jets):
    tagger = jet_echo(
        {"value": "fine", "center": 0.1, "missing": 0},
        "sd.mass",
        observables=[{"name": "tau2", "beta": 2.0, "label": "fine"}],
        groom={"sd": {"method": "soft_drop"}},
        classes=["a", "b"],
        outputs={"both": "*", "ratio": "a / both"},
        trained_on={"radius": 1.0, "grooming": [], "min_pt": 200, "sample": {"process": "w"}},
    )
    path = tmp_path / "saved.onnx"
    tagger.save(path)
    onnx.checker.check_model(path)
    assert js.Tagger(path).description == tagger.description
    assert_array_equal(as_matrix(js.Tagger(path)(jets)), as_matrix(tagger(jets)))
    with pytest.raises(FileExistsError):
        tagger.save(path)

    js.Tagger(path, trained_on={"min_pt": 0}).save(path, overwrite=True)
    [entry] = onnx.load(path).metadata_props
    stored = json.loads(entry.value)
    assert (entry.key, stored["format_version"]) == ("jetsmith", 1)
    assert (stored["trained_on"]["min_pt"], stored["trained_on"]["radius"]) == (0, 1.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format_version": 2}', "version 2.*upgrade"), ("[]", "JSON object"), ("{", "JSON object")],
)
def test_unreadable_metadata(tmp_path, text, message):
    path = networks.echo(tmp_path / "m.onnx", ["n", 1], 1)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"jetsmith": text})
    onnx.save(model, path)
    with pytest.raises(ValueError, match=message):
        js.Tagger(path)


def test_missing_and_broken_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="no model file"):
        js.Tagger(tmp_path / "absent.onnx")
    with pytest.raises(ValueError, match=r"holds 0 \.onnx files"):
        js.Tagger(tmp_path)
    path = networks.echo(tmp_path / "cut.onnx", ["n", 1], 1)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(ValueError, match=r"cut\.onnx cannot be loaded"):
        js.Tagger(path)


def test_shipped_models_are_found_by_name(tmp_path, monkeypatch, jet_echo, jets):
    shelf = tmp_path / "shipped"
    shelf.mkdir()
    monkeypatch.setattr(settings, "SHIPPED_MODELS", shelf)
    with pytest.raises(ValueError, match="unknown shipped model 'top'"):
        js.Tagger("top")
    jet_echo("mass").save(shelf / "top.onnx")
    assert_allclose(js.Tagger("top")(jets), jets.mass, rtol=1e-6)
    with pytest.raises(ValueError, match="did you mean 'top'"):
        js.Tagger("Top")


def test_settings_survive_json_and_resolve_paths(tmp_path):
    given = {"model": "m.onnx", "jets": "sd", "collections": {"pf": {"min_length": 3}}}
    parsed = TaggerSettings.parse(given)
    assert parsed.model_dump(mode="json") == given
    assert parsed.relative_to(tmp_path).model == str(tmp_path / "m.onnx")


def weaver_model(folder, group, names):
    info = {"median": 1, "norm_factor": 0.5, "lower_bound": -1, "upper_bound": 1, "pad": 7}
    variables = {"var_names": ["part_pt", "odd"], "var_infos": {"part_pt": info, "odd": info}}
    classes = {names: [f"c{i}" for i in range(6)]}
    text = json.dumps({"input_names": ["x"], "x": variables | group} | classes, indent=1)
    (folder / "preprocess.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return networks.echo(folder / "model.onnx", ["n", 2, "l"], 6)


@pytest.mark.parametrize(
    ("group", "names"),
    [({"var_length": 3}, "flav_names"), ({"min_length": 3, "max_length": 3}, "output_names")],
)
def test_both_weaver_dialects(tmp_path, group, names):
    weaver_model(tmp_path, group, names)
    tagger = js.Tagger(tmp_path, define={"odd": "1 / (pt - 2)"})
    particles = ak.zip({"pt": [[2.0], [1.5, 9, 2.5, 1]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    expected = [[0.5, 7, 7, -0.5, 7, 7], [1, 0.75, 0.25, -3 / 7, 0.5, -1]]
    assert_allclose(as_matrix(tagger(particles)), expected, rtol=1e-6)
    assert tagger.outputs == ("c0", "c1", "c2", "c3", "c4", "c5")
    assert [path.name for path in tagger.files] == ["model.onnx", "preprocess.json"]


def test_a_weaver_input_of_jet_variables(tmp_path, jets):
    info = {"median": 0, "norm_factor": 1, "lower_bound": -1e32, "upper_bound": 1e32}
    group = {"var_names": ["jet_pt"], "var_infos": {"jet_pt": info}, "var_length": None}
    weaver = {"input_names": ["x"], "x": group, "output_names": {"truth_label": "jet_label"}}
    (tmp_path / "inputs.json").write_text(json.dumps(weaver))
    path = networks.echo(tmp_path / "m.onnx", ["n", 1, 1], 1)
    assert_allclose(js.Tagger(path, preprocess=tmp_path / "inputs.json")(jets), jets.pt, rtol=1e-6)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"input_names": ["x"], "x": {"var_names": []}}'])
def test_a_broken_preprocess_json_is_named(tmp_path, text):
    networks.echo(tmp_path / "model.onnx", ["n", 1], 1)
    (tmp_path / "preprocess.json").write_text(text)
    with pytest.raises(ValueError, match=r"preprocess\.json is not weaver's"):
        js.Tagger(tmp_path)


def test_onnx_runtime_is_loaded_late_and_without_telemetry():
    script = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None)\n"
        "from jetsmith.tagging import runtime\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "runtime.onnx_runtime()\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
