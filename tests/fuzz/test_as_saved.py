"""Files as editors, Windows and spreadsheets save them mean the same, or say what is wrong."""

import shutil
from pathlib import Path

import pytest

import jetsmith as js
from jetsmith.batch.analysis import load_analysis
from jetsmith.batch.samples import assign_inputs
from jetsmith.stats.topics.tables import pairing
from jetsmith.stats.topics.tables.files import read_histograms

SAMPLES = Path(__file__).with_name("samples")
COUNTS = "sample,n_low,n_high,jets\ncafé,0,1,300\ncafé,1,2,200\nb,0,1,200\nb,1,2,300\n"


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_an_analysis_and_all_that_it_names_from_windows(tmp_path, newline):
    folder = shutil.copytree(SAMPLES, tmp_path / "fuzz" / "samples")
    stored = shutil.copytree(SAMPLES.parents[1] / "stored" / "0.1", tmp_path / "stored" / "0.1")
    analysis = folder / "with_files.toml"
    analysis.write_text(analysis.read_text().replace('"', "'").replace("/", "\\"))
    texts = [analysis, folder / "golden.json", folder / "files.txt", stored / "card.toml"]
    for path in [*texts, *stored.glob("*.json")]:
        path.write_text(path.read_text(), encoding="utf-8-sig", newline=newline)
    saved, clean = load_analysis(analysis), load_analysis(SAMPLES / analysis.name)
    assert saved.recipe["detector"] == clean.recipe["detector"]
    assert saved.recipe["model"] == clean.recipe["model"]
    assert saved.variations == clean.variations == ["", "scale_up", "scale_down"]
    assert len(assign_inputs(None, saved.settings.samples, folder)) == 2


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("radius = 0,4", "decimal point"),
        ("radius = .4", "starts with a digit"),
        ("radius =\xa00.4", "typographic space"),
        ("min_pt = −5", "typographic space or dash"),
        ("algorithm = “kt”", "straight quotes"),
        ("algorithm = kt", "goes in quotes"),
        ("lund = True", "lower case"),
        ('stored = "C:\\Users\\me"', "path with /"),
    ],
)
def test_a_slip_in_toml_is_shown_and_explained(tmp_path, line, advice):
    (path := tmp_path / "a.toml").write_text(f"[jets]\n{line}\n")
    with pytest.raises(ValueError, match=f"line 2.*\n  '{line[:5]}.*{advice}"):
        load_analysis(path)


def test_a_path_of_no_user_is_a_missing_file():
    with pytest.raises(ValueError, match=r"~\$mask\.json"):
        load_analysis({"jets": {"radius": 1.0}, "events": {"lumi_mask": "~$mask.json"}})


def test_hepmc_with_bare_carriage_returns_is_not_taken_for_empty(tmp_path):
    (path := tmp_path / "a").write_text((SAMPLES / "events.hepmc3").read_text(), newline="\r")
    with pytest.raises(OSError, match="CR alone"):
        list(js.read(path))


def first_counts(path, text):
    path.write_text(text)
    sides, _ = pairing.split(read_histograms(str(path), None).entries, ("café", "b"))
    return pairing.histograms(sides, pairing.Reading((), None, ()))[0].values.tolist()


def test_a_label_is_the_same_however_its_letters_are_composed(tmp_path):
    assert first_counts(tmp_path / "a.csv", COUNTS.replace("é", "e\u0301", 1)) == [300, 200]


@pytest.mark.parametrize("slip", [("café,0", "café.,0"), ("0,1,300", "0,1,")])
def test_a_full_bin_is_not_lost_to_a_slip(tmp_path, slip):
    with pytest.raises(ValueError, match="only one sample has the bin 0 to 1"):
        first_counts(tmp_path / "a.csv", COUNTS.replace(*slip))
