import re
from pathlib import Path

import pytest

import jetsmith as js
from batch.kit import MAIN, PLAIN, with_jets
from jetsmith.batch.analysis import load_analysis

ROOT = Path(__file__).parents[2]
MASS = {"bins": 5, "range": [0, 100]}


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"jet": {}}, "did you mean 'jets'"),
        ({}, "jets: a value is required"),
        (with_jets(PLAIN, min_pT=3), "did you mean 'min_pt'"),
        (with_jets(PLAIN, radius=0), "jets.radius"),
        (with_jets(PLAIN, algorithm="antikit"), "did you mean 'antikt'"),
        (with_jets(PLAIN, observables=["multiplicty"]), "did you mean 'multiplicity'"),
        (with_jets(PLAIN, observables=["d2", "d2"]), "would be named 'd2'"),
        (with_jets(PLAIN, stored="FatJet", engine="native"), "take no engine"),
        (with_jets(PLAIN, branches=["tau1"]), "only stored jets"),
        (with_jets(MAIN, select="sd_mas > 3"), "did you mean 'sd_mass'"),
        (with_jets(MAIN, preselect="sd_mass > 3"), "computed later"),
        (with_jets(PLAIN, select="__import__('os')"), "no meaning"),
        (PLAIN | {"groom": {"a": {"method": "soft_drp"}}}, "did you mean 'soft_drop'"),
        (PLAIN | {"groom": {"a": {"method": "soft_drop", "zcut": 1}}}, "did you mean 'z_cut'"),
        (PLAIN | {"groom": {"a b": {"method": "soft_drop"}}}, "only letters"),
        (MAIN | {"taggers": {"t": {"model": "m.onnx", "jets": "trimed"}}}, "mean 'trimmed'"),
        (PLAIN | {"taggers": {"t": {"model": "absent.onnx"}}}, "taggers.t.*absent.onnx"),
        (PLAIN | {"histograms": {"mas": MASS}}, "did you mean 'mass'"),
        (PLAIN | {"histograms": {"mass": {"bins": 5}}}, "bins and range"),
        (PLAIN | {"histograms": {"mass": {"edges": [1, 1]}}}, "must rise"),
        (PLAIN | {"histograms": {"Jets": MASS | {"value": "pt"}}}, "named 'Jets'"),
        (PLAIN | {"luminosity": 5}, "no effect"),
        (PLAIN | {"output": {"jets": False}}, "nothing to write"),
        (PLAIN | {"events": {"lumi_mask": "absent.json"}}, "absent.json"),
        (PLAIN | {"events": {"select": "mett > 3"}}, "did you mean 'met'"),
        (PLAIN | {"events": {"branches": ["mett"]}}, "did you mean 'met'"),
        (PLAIN | {"events": {"select": "muons > 3"}}, r"\[objects.NAME\]"),
        (PLAIN | {"objects": {"mu": {"collection": "muon"}}}, "did you mean 'muons'"),
        (with_jets(PLAIN, constituents=["charg"]), "did you mean 'charge'"),
        (with_jets(PLAIN, select="parton == 21"), "partons"),
        ("tpo", "did you mean 'top'"),
    ],
)
def test_mistakes_are_named_before_any_work(analysis, message, files, tmp_path):
    stages = set()
    with pytest.raises(ValueError, match=message):
        js.run(analysis, files, tmp_path / "x.root", progress=lambda stage, *_: stages.add(stage))
    assert "events" not in stages
    assert list(tmp_path.iterdir()) == []


def test_all_mistakes_are_reported_at_once():
    analysis = with_jets(PLAIN, radius=-1, observables=["nope"]) | {"events": {"min_jet": 1}}
    with pytest.raises(ValueError, match=r"(?s)(?=.*radius)(?=.*nope)(?=.*min_jets)"):
        load_analysis(analysis)


def test_a_file_saved_on_windows_is_the_same_analysis(tmp_path):
    path = tmp_path / "a.toml"
    path.write_bytes(b"\xef\xbb\xbf[jets]\r\nradius = 1.0\r\n\r\nmin_pt = 200\r\n")
    assert load_analysis(path).recipe == load_analysis(PLAIN).recipe
    path.write_text("[jets]", encoding="utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        load_analysis(path)
    path.write_text("[jets]\nradius = 1,0")
    with pytest.raises(ValueError, match="line 2"):
        load_analysis(path)


def test_an_input_in_place_of_the_analysis_is_explained(files):
    with pytest.raises(ValueError, match="comes before the inputs"):
        load_analysis(files[0])


@pytest.mark.parametrize("name", ["quark-gluon", "top", "w", "learned"])
def test_shipped_analyses_run(name, run, files):
    assert len(run(name, files[0])) > 0


def test_the_manual_names_every_key():
    from jetsmith.batch import corrections, histograms, settings

    manual = (ROOT / "docs" / "analysis-file.md").read_text()
    tables = [
        *(settings.JetsTable, settings.EventsTable, settings.ObjectsTable),
        *(corrections.CorrectionSettings, histograms.HistogramSettings, settings.SampleTable),
    ]
    keys = {key for table in tables for key in table.model_fields}
    assert keys - set(re.findall(r"`(\w+)`", manual)) == set()
