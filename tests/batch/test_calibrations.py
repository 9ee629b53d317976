import json

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from batch.kit import MAIN, make_events, with_jets, write_events
from command_line import invoke
from jetsmith import calibration as cal
from jetsmith.calibration.stored import formula_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Events with tracks, their jets, and one file of each kind."""
    folder = tmp_path_factory.mktemp("calibrations")
    events = make_events(1500, seed=7)
    events["weight"] = np.ones(len(events))
    events["tracks"] = events.particles[:, ::2]
    write_events(folder / "events.root", events[:200])
    js.run(MAIN, write_events(folder / "many.root", events), folder / "jets.root", threads=1)
    jets = cal.read_jets(folder / "jets.root", ["pt", "eta", "mass", "d2", "tau21"])
    cal.working_point(jets, "-d2", 0.5, require="mass > 40").save(folder / "cuts.json")
    cal.measure_rejection(
        jets | {"weight": 1 + jets["d2"]}, jets, {}, "d2 < 2", edges=[200, 400, 600]
    ).scale_factors().save(folder / "factors.json")
    reco = jets | {"track_pt": jets["pt"] / 2, "track_mass": jets["mass"] * jets["tau21"]}
    truth = {"pt": 1.1 * jets["pt"], "eta": jets["eta"], "mass": jets["mass"] + 10 * jets["d2"]}
    cal.derive_mass_calibration(reco, truth).save(folder / "masses.json")
    return folder


def tables(folder, **factors):
    weights = {"file": str(folder / "factors.json"), "tagged": "w", "applies_to": "eta > 0"}
    columns = {"d2": "trimmed_d2", "mass": "combined_mass"}
    return MAIN | {
        "masses": {"combined": {"file": str(folder / "masses.json"), "jets": "trimmed"}},
        "working_points": {"w": {"file": str(folder / "cuts.json"), "columns": columns}},
        "scale_factors": {"w_sf": weights | factors},
    }


def test_the_columns_are_what_python_gives(folder, run):
    rows = run(tables(folder), folder / "events.root", chunk_size=70)
    [events] = js.read(folder / "events.root", fields=["particles", "tracks"])
    jets = js.cluster(events.particles, radius=1.0, min_pt=200, max_abs_eta=2.0)
    trimmed = js.trim(jets, radius=0.2, min_fraction=0.05)
    sums = cal.sum_tracks(js.ghost_associate(trimmed, events.tracks, events.particles))
    given = {n: trimmed[n] for n in ("pt", "eta", "mass")} | {n: sums[n] for n in sums.fields}
    masses = ak.flatten(cal.MassCalibration.load(folder / "masses.json").apply(ak.zip(given)))
    for name in masses.fields:
        np.testing.assert_allclose(rows[f"combined_{name}"], masses[name], rtol=1e-6)

    inputs = {"pt": rows.pt, "d2": rows.trimmed_d2, "mass": rows.combined_mass}
    assert np.array_equal(rows.w, cal.Cuts.load(folder / "cuts.json").passes(inputs))
    assert np.array_equal(rows.w, rows.w_margin >= 0)
    assert 0 < ak.mean(rows.w) < 1
    factors = cal.ScaleFactors.load(folder / "factors.json")
    for column, systematic in (("w_sf", "nominal"), ("w_sf_down", "down")):
        expected = factors.weights(inputs, rows.w, systematic=systematic)
        np.testing.assert_allclose(rows[column], np.where(rows.eta > 0, expected, 1), rtol=1e-6)
    beyond = int(ak.sum((rows.pt > 600) & (rows.eta > 0)))
    assert f"{beyond} jets outside the range of w_sf" in str(run.summary)


@pytest.mark.parametrize(
    "removal", [{"soft_killer": 3, "grid_rapidity": 1.5}, {"subtract_rho": True}]
)
def test_tracks_are_associated_after_pile_up_removal(folder, run, tmp_path, removal):
    events = make_events(10, seed=1)
    events["tracks"] = events.particles[:, ::2]
    rows = run(with_jets(tables(folder), **removal), write_events(tmp_path / "few.root", events))
    assert len(rows)
    assert ak.all(rows.combined_ta_mass > 0)


def test_workers_and_chunks_without_jets_change_nothing(folder, run):
    analysis = with_jets(tables(folder), min_pt=650, select="w")
    whole = run(analysis, folder / "events.root")
    pieces = run(analysis, folder / "events.root", chunk_size=7, workers=1)
    assert len(whole)
    assert ak.array_equal(whole, pieces, equal_nan=True)


def test_cuts_follow_the_pt_of_each_variation(folder, run, tmp_path):
    shift = formula_of("pt", "[0]", [0.5]) | {"name": "shift", "version": 1}
    shift["output"] = {"name": "shift", "type": "real"}
    (tmp_path / "jes.json").write_text(json.dumps({"schema_version": 2, "corrections": [shift]}))
    analysis = with_jets(MAIN, select="w") | {
        "corrections": {"jes": {"file": str(tmp_path / "jes.json"), "uncertainty": "shift"}},
        "working_points": {"w": {"file": str(folder / "cuts.json")}},
    }
    rows = run(analysis, folder / "events.root")
    varied = {"pt": rows.pt_jes_down, "mass": rows.mass_jes_down, "d2": rows.d2}
    expected = cal.Cuts.load(folder / "cuts.json").passes(varied) & (rows.pt_jes_down >= 200)
    assert np.array_equal(rows.selected_jes_down, expected)


def test_other_samples_get_a_factor_of_one_and_need_no_labels(folder, run):
    analysis = tables(folder, applies_to="contained == 1", samples="tops")
    analysis["samples"] = {"tops": {"files": "tops.root"}, "data": {}}
    assert set(run(analysis, folder / "events.root").w_sf_up.to_list()) == {1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tagged": "v"}, "scale_factors.w_sf: .*unknown column 'v'"),
        ({"tagged": "w_sf > 1"}, "unknown column 'w_sf'"),
        ({"systematics": "stat_upp"}, "did you mean 'stat_up'"),
        ({"columns": {"ptt": "trimmed_pt"}}, "did you mean 'pt'"),
        ({"file": "nowhere.json"}, "nowhere.json"),
    ],
)
def test_mistakes_are_found_before_any_work(folder, run, changes, message):
    with pytest.raises(ValueError, match=message):
        run(tables(folder, **changes), "not read.root")


def derive(folder, output, *words):
    arguments = ["working-point", str(folder / "jets.root"), "-o", str(output), *words]
    return invoke(*arguments)


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (["--score", "-d2", "--signal", "eta > 0", "--edges", "200, 400,1200"], "eta > 0"),
        (["--score", "-d2", "--decorrelate", "mass"], "true"),
        (
            [
                "--cut",
                "mass:window",
                "--cut",
                "d2",
                "--signal",
                "tau21 < 0.6",
                "--background",
                "tau21 >= 0.6",
            ],
            "tau21 < 0.6",
        ),
    ],
)
def test_the_command_writes_cuts_that_an_analysis_takes(folder, run, tmp_path, words, kept):
    result = derive(folder, tmp_path / "w.json", "--efficiency", "0.4", *words)
    assert result.exit_code == 0, result.output
    assert "±" in result.output
    analysis = with_jets(MAIN, select=kept) | {
        "working_points": {"w": {"file": str(tmp_path / "w.json")}}
    }
    assert ak.mean(run(analysis, folder / "many.root").w) == pytest.approx(0.4, abs=0.02)


def test_the_command_draws_and_refuses(folder, tmp_path):
    pytest.importorskip("matplotlib")
    words = ["--efficiency", "0.5", "--score", "-d2"]
    derive(folder, tmp_path / "w.json", *words, "--plot", str(tmp_path / "w.svg"))
    assert "cut on -d2" in (tmp_path / "w.svg").read_text()
    assert "exists" in derive(folder, tmp_path / "w.json", *words).output
    faults = {"either one score": ["--cut", "mass"], "no jets with pt < 0": ["--signal", "pt < 0"]}
    for message, more in faults.items():
        assert message in derive(folder, tmp_path / "new.json", *words, *more).output
    assert not (tmp_path / "new.json").exists()


def test_a_column_is_a_formula_of_earlier_ones(files, run):
    columns = {"rho": "2 * log(sd_mass / pt)", "is_light": "rho < -4"}
    rows = run(with_jets(MAIN, select="not is_light") | {"columns": columns}, files[0])
    np.testing.assert_allclose(rows.rho, 2 * np.log(rows.sd_mass / rows.pt), rtol=1e-5)
    assert 0 < len(rows) < len(run(MAIN, files[0]))
    assert ak.min(rows.rho) >= -4
    with pytest.raises(ValueError, match=r"columns\.rho: .*'sd_mass'"):
        run(MAIN | {"columns": {"rho": "sd_mas"}}, files[0])
