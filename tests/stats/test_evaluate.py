import json
from importlib.resources import files

import pytest
import uproot
from sklearn.metrics import roc_auc_score

import jetsmith as js
from command_line import invoke
from jetsmith.stats.jet_rows import read_jet_rows

DEMO = str(files("jetsmith") / "data" / "demo.root")
TOPS = "contained == 1"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / "jets.root"
    jets = {"radius": 1.0, "min_pt": 50, "observables": ["tau32"]}
    js.run({"jets": jets, "events": {"weight": "1 + entry % 3"}}, DEMO, path)
    return str(path)


def jetsmith(*words):
    return invoke("evaluate", *words)


def test_the_command_gives_scikit_learns_auc_and_recovers_the_fraction(table, tmp_path):
    outputs = ["-o", tmp_path / "out.json", "--plot", tmp_path / "roc.PNG"]
    scores = ["--score", "mass", "--score", "-tau32", "--fraction", 0.5, "--data", table]
    result = jetsmith(table, "--signal", TOPS, *scores, *outputs)
    assert result.exit_code == 0, result.output
    stored = json.loads((tmp_path / "out.json").read_text())
    with uproot.open(table) as file:
        rows = file["Jets"].arrays(library="np")
    expected = roc_auc_score(rows["contained"], rows["mass"], sample_weight=rows["weight"])
    assert stored["scores"]["mass"]["auc"]["value"] == pytest.approx(expected)
    assert f"mass: AUC {expected:.3f}" in result.output
    share = rows["weight"] @ rows["contained"] / rows["weight"].sum()
    for point in stored["scores"]["-tau32"]["working_points"]:
        assert point["fraction"]["value"] == pytest.approx(share)
    assert (tmp_path / "roc.PNG").read_bytes().startswith(b"\x89PNG")
    assert "--overwrite" in jetsmith(table, "--signal", TOPS, *scores, *outputs).output


def test_two_sets_of_files_are_as_one_with_two_conditions(table):
    conditions = {"signal": TOPS, "background": "parton == 0", "select": "pt > 60"}
    one = js.stats.evaluate(table, "mass", **conditions)
    assert js.stats.evaluate(table, "mass", versus=table, **conditions).as_json() == one.as_json()


def test_the_rows_of_one_event_share_its_id(table):
    [rows] = read_jet_rows(table, ["entry"])
    pairs = set(zip(rows.events.tolist(), rows("entry").tolist(), strict=True))
    assert len(pairs) == len(set(rows.events.tolist())) == 150 < len(rows)


def test_a_score_the_wrong_way_round_is_pointed_out(table):
    assert "turns it round" in jetsmith(table, "--signal", TOPS, "--score", "-mass").output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--score", "tau23", "--signal", TOPS], "did you mean 'tau32'"),
        (["--score", "mass"], "condition for the signal"),
        (["--score", "mass", "--signal", "pt < 0"], "no signal jet"),
        (["--score", "mass", "--signal", TOPS, "--background", "pt > 0"], "both signal and"),
        (["--score", "mass", "--signal", TOPS, "--efficiency", "50"], "equal to 1, not 50"),
        (["vs", DEMO, "--score", "mass"], "`jetsmith run` makes them"),
    ],
)
def test_mistakes_are_named(table, words, message):
    result = jetsmith(table, *words)
    assert (result.exit_code, message in result.output) == (1, True), result.output


def test_a_picture_of_no_known_format_is_refused_before_any_file_is_read(tmp_path):
    result = jetsmith("absent.root", "--score", "mass", "--plot", tmp_path / "roc.pgn")
    assert "unknown extension of a picture 'pgn'" in result.output
