"""What `jetsmith inspect` prints runs as it is."""

import tomllib

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from command_line import invoke
from io_files import ntuple_columns, padded_jets, write_mod, write_ntuple, write_top_tagging
from jetsmith.io import EventWriter


def jetsmith(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output or result.exception
    return result.stdout


def inspect_and_run(path, folder, *options):
    """Return the printed analysis, and the table that it makes."""
    text = jetsmith("inspect", path, *options)
    (folder / "analysis.toml").write_text(text, encoding="utf-8")
    jetsmith("run", folder / "analysis.toml", path, "-o", folder / "out.root", "--threads", 1)
    with uproot.open(folder / "out.root") as file:
        return tomllib.loads(text), file["Jets"].arrays()


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("pfnano.root", ["--stored", "FatJet"], 24),
        ("pfnano_rntuple.root", [], None),
        ("nano_dy_empty.root", [], 0),
        ("nanoAOD_2015_CMS_Open_Data_ttbar.root", ["--stored", "Jet"], 537),
        ("uproot-issue513.root", [], None),
        ("uproot-issue513.root", ["--stored", "Jet"], 60),
        ("PHYSLITE_example.root", [], None),
        ("JetClassII_example.parquet", [], 100),
        ("last_event_issue.hepmc", [], None),
        ("pythia6.dat", [], 0),
    ],
)
def test_public_files(public_data, tmp_path, name, options, rows):
    _, table = inspect_and_run(public_data / name, tmp_path, *options)
    assert len(table) > 0 if rows is None else len(table) == rows


def test_sets_of_one_row_per_jet_keep_their_labels(tmp_path):
    padded = padded_jets()
    np.savez(tmp_path / "qg.npz", X=padded, y=np.ones(20))
    write_top_tagging(tmp_path / "top.h5", padded)
    write_mod(tmp_path / "sim.h5", padded, "sim")
    expected = {"qg.npz": (20, "is_quark"), "top.h5": (20, "is_signal_new"), "sim.h5": (15, "fn")}
    for name, (rows, label) in expected.items():
        (tmp_path / name[:2]).mkdir()
        _, table = inspect_and_run(tmp_path / name, tmp_path / name[:2])
        assert len(table[f"stored_{label}"]) == rows


@pytest.mark.parametrize("suffix", [".root", ".parquet"])
def test_own_events_and_jets_give_the_same_observables_again(public_data, tmp_path, suffix):
    events, jets = tmp_path / f"events{suffix}", tmp_path / f"jets{suffix}"
    with EventWriter(events) as writer:
        writer.write(next(js.read(public_data / "uproot-issue513.root")))
        writer.finish({})
    analysis, first = inspect_and_run(events, tmp_path)
    analysis["jets"]["constituents"] = True
    js.run(analysis, [events], jets)
    (tmp_path / "again").mkdir()
    _, again = inspect_and_run(jets, tmp_path / "again")
    assert len(first) > 50
    np.testing.assert_allclose(again.tau21, first.tau21, rtol=1e-6)


def test_a_mapping_is_proposed_for_an_unknown_tree(tmp_path):
    columns = ntuple_columns()
    columns = {name.replace("cl_", 'my "cl" é'): column for name, column in columns.items()}
    columns["mcWeight"] = columns.pop("w")
    path = write_ntuple(tmp_path / "a\n[b].parquet", "Parquet", columns)
    analysis, table = inspect_and_run(path, tmp_path)
    assert analysis["input"]["units"] == "MeV"
    assert analysis["input"]["particles"]["mass"] == 'my "cl" ém'
    assert set(table.weight.to_list()) <= set(columns["mcWeight"])


def test_flat_jets_are_mapped_as_stored_jets(tmp_path):
    columns = {f"Jet{name}": np.full(3, 1.5) for name in ("Eta", "Phi", "M")}
    path = write_ntuple(tmp_path / "a.root", columns=columns | {"JetPt": np.full(3, 500.0)})
    assert inspect_and_run(path, tmp_path)[1].pt.to_list() == [500] * 3


def test_a_tree_without_momenta_has_its_branches_listed(tmp_path):
    text = jetsmith(
        "inspect", write_ntuple(tmp_path / "a.root", columns={"adc": ak.Array([[1], []])})
    )
    assert "adc[]" in text
    assert "No branches look like momenta" in text


def test_nanoaod_15_runs_on_its_stored_jets(tmp_path):
    def momenta(pt):
        return ak.zip({"pt": pt, "eta": 0.0, "phi": 0.0, "mass": 0.0})

    branches = {
        "FatJet": momenta([[], [300.0, 200.0]]),
        "PFCand": momenta([[], [200.0, 120.0, 180.0]]),
        "FatJetPFCand": ak.zip({"jetIdx": [[], [1, 0, 0]], "pfCandIdx": [[], [0, 1, 2]]}),
    }
    with uproot.recreate(tmp_path / "v15.root") as file:
        file.mktree("Events", {n: b.type.content for n, b in branches.items()}).extend(branches)
    analysis, rows = inspect_and_run(tmp_path / "v1*.root", tmp_path)
    assert analysis["jets"]["stored"] == "FatJet"
    assert rows.multiplicity.to_list() == [2, 1]
