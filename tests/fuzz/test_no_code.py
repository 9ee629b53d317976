"""Files that users pass around cannot run code, and their names stay text."""

import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest

import jetsmith as js
from jetsmith.calibration import Cuts
from jetsmith.calibration.correction_files import parse_corrections
from jetsmith.plots.report import Report
from jetsmith.stats.topics.tables.files import read_histograms
from jetsmith.support.expressions import Expression
from jetsmith.train.checkpoints import Checkpoint
from tagging import networks

INPUTS = {"x": {"kind": "jet", "features": ["pt"]}}


class Touch:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def witness(tmp_path):
    path = tmp_path / "it-ran"
    yield path
    assert not path.exists()


def test_no_archive_is_unpickled(tmp_path, witness):
    objects = np.array([Touch(witness)] * 2)
    path = tmp_path / "checkpoint.npz"
    np.savez(path, jetsmith_emd_format=1, header=objects, X=objects, y=np.ones(2))
    for read in (js.emd.load, lambda path: list(js.read(path))):
        with pytest.raises(ValueError, match=r"checkpoint\.npz"):
            read(path)
    with pytest.raises(ValueError, match="cannot resume"):
        Checkpoint(tmp_path, {}, overwrite=False).load()


def test_the_pickles_of_pandas_are_only_searched_for_names(tmp_path, witness):
    with h5py.File(tmp_path / "frame.h5", "w") as file:
        frame = file.create_group("table")
        frame.attrs["pandas_type"] = np.bytes_(b"frame_table")
        frame["table"] = np.zeros(2, [("index", "i8"), ("values", "f4")])
        frame["table"].attrs["values_kind"] = np.void(pickle.dumps(Touch(witness), protocol=0))
    with pytest.raises(ValueError, match=r"frame\.h5"):
        list(js.read(tmp_path / "frame.h5"))


def test_yaml_builds_no_python_objects(tmp_path, witness):
    (path := tmp_path / "table.yaml").write_text(f"!!python/object/apply:os.mkdir ['{witness}']")
    with pytest.raises(ValueError, match="not valid YAML"):
        read_histograms(str(path), None)


@pytest.mark.parametrize(
    "text",
    [
        "__import__(os)",
        "pt.__class__.mro()",
        "(lambda: 1)()",
        "[x for x in pt]",
        "(x := 1)",
        "abs(*pt)",
        "open(1)",
        "pt.__class__",
    ],
)
def test_formulas_only_compute(text):
    with pytest.raises(ValueError, match="in the expression"):
        Expression(text).evaluate({"pt": [1.0]})


def test_a_model_has_no_operators_of_its_own(tmp_path):
    node = networks.node("PyOp", ["x"], ["y"], domain="ai.onnx.contrib", module="os")
    path = networks.save(tmp_path / "m.onnx", [node], {"x": ["n", 1]}, {"y": ["n", 1]})
    model = onnx.load(path)
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.contrib", 1))
    onnx.save(model, path)
    with pytest.raises(ValueError, match="not a registered function"):
        js.Tagger(path, inputs=INPUTS)


@pytest.mark.parametrize("location", ["../private", "{folder}/private", "link", "own"])
def test_a_model_takes_weights_only_from_its_folder(tmp_path, location):
    (folder := tmp_path / "model").mkdir()
    for file in (tmp_path / "private", folder / "own"):
        file.write_bytes(np.float32([7]).tobytes())
    (folder / "link").symlink_to(tmp_path / "private")
    nodes, ports = [networks.node("Mul", ["x", "w"], ["y"])], ({"x": ["n", 1]}, {"y": ["n", 1]})
    path = networks.save(folder / "m.onnx", nodes, *ports, w=np.float32([1]))
    model = onnx.load(path)
    [weights] = model.graph.initializer
    onnx.external_data_helper.set_external_data(weights, "own")
    weights.external_data[0].value = location.format(folder=tmp_path)
    weights.ClearField("raw_data")
    path.write_bytes(model.SerializeToString())
    if location == "own":
        jets = networks.random_jets(1)
        assert js.Tagger(path, inputs=INPUTS)(jets)[0] == pytest.approx(7 * jets.pt[0])
    else:
        with pytest.raises(ValueError, match="cannot be loaded"):
            js.Tagger(path, inputs=INPUTS)


@pytest.mark.parametrize(
    "line",
    ["Init:plugins = {./lib.so::Hooks}", "init::PLUGINS+={./lib.so::Hooks}", "include = more.cmnd"],
)
def test_a_pythia_command_file_loads_nothing(tmp_path, line):
    (path := tmp_path / "process.cmnd").write_text(f"HardQCD:all = on\n{line}\n")
    with pytest.raises(ValueError, match=r"would load a library|not supported"):
        js.generate(path, 1)


def test_a_pythia_switch_that_only_mentions_a_plugin_is_taken(tmp_path):
    (path := tmp_path / "process.cmnd").write_text(
        "HardQCD:all = on\nPhaseSpace:pTHatMin = 50\nMerging:useShowerPlugin = off\n"
    )
    assert len(js.generate(path, 1)) == 1


FORMULA = {"nodetype": "formula", "parser": "TFormula", "expression": "[0]*x", "variables": ["x"]}
BINS = {"nodetype": "multibinning", "edges": [[0, 1]] * 2, "content": [1.0], "flow": "clamp"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FORMULA | {"expression": "(" * 20_000 + "x" + ")" * 20_000}, "a formula may have"),
        (FORMULA | {"variables": [0]}, "names of inputs"),
        (BINS | {"inputs": ["x"]}, "edges for each"),
        ({"nodetype": "formularef", "index": 0, "parameters": []}, "fewer parameters"),
    ],
    ids=["deep", "unnamed", "edges", "parameters"],
)
def test_corrections_that_would_crash_correctionlib_are_refused(data, message):
    number = {"name": "x", "type": "real"}
    correction = {"name": "a", "version": 1, "inputs": [number], "output": number, "data": data}
    document = {"schema_version": 2, "corrections": [correction | {"generic_formulas": [FORMULA]}]}
    with pytest.raises(ValueError, match=message):
        parse_corrections(json.dumps(document))


def test_endless_nesting_is_refused(tmp_path):
    (path := tmp_path / "deep.json").write_text("[" * 1_000_000)
    for read in (lambda path: parse_corrections(path.read_text()), Cuts.load):
        with pytest.raises(ValueError, match=r"recursion|Stack overflow"):
            read(path)


def test_names_stay_text_in_reports_and_figures(tmp_path):
    name = '_<script>"$\\nothing{$'
    curve = js.stats.roc(np.array([0.9, 0.8, 0.3]), np.array([0.1, 0.2, 0.85]))
    report = Report(name)
    report.section(name)
    report.text(name)
    report.table(name, [name], [[name]])
    with report.figure(name, panel=(3, 2)) as ax:
        js.plots.roc({name: curve}, ax=ax)
        assert "<script>" in ax.get_legend().get_texts()[0].get_text()
    report.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert page.count("&lt;script&gt;&quot;") == 9
