import json
import sys
from types import SimpleNamespace

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from command_line import invoke
from jetsmith.studies import stages
from jetsmith.studies.stages import EVENTS, Study


@pytest.fixture
def calls():
    return []


@pytest.fixture
def ramp(calls):
    def ramp(work, length, after=None):
        calls.append(length)
        return {"values": np.arange(length), "lists": ak.Array([[length], []]), "length": length}

    return ramp


def test_a_stage_runs_once_even_if_the_folder_moves(tmp_path, ramp, calls):
    first = Study(tmp_path / "a", "smoke")
    first.stage("second", ramp, length=2, after=first.stage("first", ramp, length=3))
    again = Study(first.folder.rename(tmp_path / "b"), "smoke")
    stage = again.stage("second", ramp, length=2, after=again.stage("first", ramp, length=3))
    assert calls == [3, 2]
    assert stage["values"].tolist() == [0, 1]
    assert stage["lists"].to_list() == [[2], []]
    assert stage["length"] == 2


def test_a_change_runs_the_stages_after_it_and_keeps_the_old_ones(tmp_path, ramp, calls):
    study = Study(tmp_path, "smoke")
    for length in (3, 4, 3):
        study.stage("second", ramp, length=1, after=[study.stage("first", ramp, length=length)])
    assert calls == [3, 1, 4, 1]


def test_a_changed_input_file_is_noticed(tmp_path, ramp, calls):
    path = tmp_path / "input"
    for text in ("one", "three"):
        path.write_text(text)
        for _ in range(2):
            Study(tmp_path, "smoke").stage("reads", ramp, length=len(text) % 2, after=path)
    assert len(calls) == 2


def test_an_interrupted_stage_finds_its_files_again(tmp_path):
    def count_attempts(work):
        marks = work.folder / "marks"
        with marks.open("a") as file:
            file.write("|")
        if marks.read_text() == "|":
            raise KeyboardInterrupt
        return {"attempts": len(marks.read_text())}

    with pytest.raises(KeyboardInterrupt):
        Study(tmp_path, "smoke").stage("count", count_attempts)
    assert Study(tmp_path, "smoke").stage("count", count_attempts)["attempts"] == 2


def test_the_files_of_a_sample_hold_its_events_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "EVENTS_PER_FILE", 7)
    quick = {"min_pt": 20, "variation": "no-mpi", "truth": False}
    parts = Study(tmp_path, "smoke", seed=3).generate("soft", "dijet", 10, **quick)
    stored = ak.concatenate([chunk for part in parts for chunk in js.read(part.folder / EVENTS)])
    whole = js.generate("dijet", 10, seed=3, workers=1, **quick)
    assert stored.id.to_list() == whole.id.to_list()
    assert stored.particles.px.to_list() == whole.particles.px.to_list()


@pytest.fixture
def toy_study(monkeypatch, ramp):
    def run(study, report):
        values = study.stage("ramp", ramp, length=2)["values"]
        report.section("<b>ramp</b>")
        report.table("<i>", ["<script>"], [[js.stats.Estimate(0.5, 0.012)], [np.nan], [12000]])
        with report.figure('" onload="') as ax:
            ax.plot(values)
        return {"values": values, "mean": js.stats.Estimate(np.float64(0.5), np.nan)}

    script = SimpleNamespace(TITLE="Ramps & <ropes>", run=run)
    monkeypatch.setitem(sys.modules, "jetsmith.studies.strange", script)


@pytest.mark.usefixtures("toy_study")
def test_a_study_ends_in_results_and_one_page(tmp_path):
    arguments = ["study", "strange", "--size", "smoke", "-o", str(tmp_path)]
    assert invoke(*arguments).exit_code == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["values"] == [0, 1]
    assert results["mean"] == {"value": 0.5, "error": None}
    page = (tmp_path / "report.html").read_text()
    for shown in ("0.500 ± 0.012", "<td>–</td>", "12,000", 'src="data:image/png;base64,iVBOR'):
        assert shown in page
    for markup in ("<ropes>", "<b>", "<i>", "<script>", '" onload="'):
        assert markup not in page


@pytest.mark.usefixtures("toy_study")
def test_other_results_are_not_replaced(tmp_path):
    results = js.studies.run("strange", tmp_path, size="standard")
    with pytest.raises(FileExistsError, match="size standard"):
        js.studies.run("strange", tmp_path, size="smoke")
    assert json.loads((tmp_path / "results.json").read_text()) == results
    (tmp_path / "results.json").write_text("[1, 2]")
    with pytest.raises(FileExistsError, match="not a study's"):
        js.studies.run("strange", tmp_path)


@pytest.mark.usefixtures("toy_study")
@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("strang", {}, "did you mean 'strange'"),
        ("strange", {"size": "smok"}, "did you mean 'smoke'"),
        ("strange", {"seed": -1}, "seed must be"),
        ("strange", {"data": ["a.h5"]}, "has no option data"),
    ],
)
def test_a_bad_request_writes_nothing(tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        js.studies.run(name, tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()
