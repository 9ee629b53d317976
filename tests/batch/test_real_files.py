"""Whole analyses on public files, checked against what the experiments stored."""

import runpy
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from numpy.testing import assert_allclose

from batch.kit import PLAIN

EXAMPLES = Path(__file__).parents[2] / "examples"


def stored(path, tree, branch):
    with uproot.open(path) as file:
        return file[tree][branch].array()


@pytest.fixture
def cms_analysis(public_data, tmp_path):
    (tmp_path / "particlenet").symlink_to(public_data / "particlenet")
    path = tmp_path / "cms.toml"
    path.write_text((EXAMPLES / "cms_particlenet.toml").read_text())
    return path


def test_pfnano_gives_the_stored_nsubjettiness_and_particlenet_score(
    run, public_data, cms_analysis
):
    rows = run(cms_analysis, public_data / "pfnano.root")
    assert len(rows) == 24
    for name in ("tau1", "tau2", "tau3"):
        expected = ak.flatten(stored(public_data / "pfnano.root", "Events", f"FatJet_{name}"))
        assert rows[f"stored_{name}"].to_list() == expected.to_list()
        assert np.median(abs(rows[name] / expected - 1).to_numpy()) < 0.005
    assert np.median(abs(rows.particlenet_qcd - rows.stored_particleNet_QCD).to_numpy()) < 0.002

    copy = run(cms_analysis, public_data / "pfnano_rntuple.root", chunk_size=3)
    assert copy.type == rows.type
    for name in rows.fields:
        tolerance = 1e-6 if name.startswith("particlenet") else 0
        assert_allclose(copy[name].to_numpy(), rows[name].to_numpy(), 0, tolerance)


def test_delphes_runs_both_ways(run, public_data):
    path = public_data / "uproot-issue513.root"
    own = run({"jets": {"stored": "Jet", "branches": ["BTag"]}}, path)
    assert_allclose(
        np.sort(own.pt.to_numpy()),
        np.sort(ak.flatten(stored(path, "Delphes", "Jet.PT")).to_numpy()),
    )
    rows = run({"jets": {"radius": 0.4, "min_pt": 20, "observables": ["d2"]}}, path)
    ours, theirs = rows[rows.jet_index == 0], own[own.jet_index == 0]
    assert 0.85 < np.median((ours.pt / theirs.pt).to_numpy()) < 1.15


def test_nanoaod_is_selected_at_jet_level(run, public_data):
    path = public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    analysis = {
        "events": {"select": "MET_pt > 30 and Flag_goodVertices"},
        "jets": {"stored": "Jet", "min_pt": 30.01, "preselect": "bit(stored.jetId, 1)"},
    }
    pt, met, good, jet_id = (
        stored(path, "Events", name)
        for name in ("Jet_pt", "MET_pt", "Flag_goodVertices", "Jet_jetId")
    )
    expected = pt[(pt > 30.01) & (jet_id & 2 > 0)][(met > 30) & good]
    assert (
        run(analysis, path).pt.to_list() == ak.flatten(ak.sort(expected, ascending=False)).to_list()
    )
    with pytest.raises(ValueError, match="no constituents"):
        run({"jets": {"stored": "Jet", "observables": ["d2"]}}, path)


def test_an_empty_file_gives_no_rows_and_no_error(run, public_data, files):
    assert len(run(PLAIN, public_data / "nano_dy_empty.root")) == 0
    both = run(PLAIN, [public_data / "nano_dy_empty.root", files[0]])
    assert both.pt.to_list() == run(PLAIN, files[0]).pt.to_list()


def test_the_other_examples_run(run, public_data, files, monkeypatch):
    assert len(run(EXAMPLES / "substructure.toml", files[0])) > 0
    run(EXAMPLES / "nanoaod_histograms.toml", public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root")
    selected = run.summary.cut_flow["ttbar"]["events"][-1]["weighted"]
    assert run.summary.histograms["ttbar/n_jets"].sum(flow=True).value == pytest.approx(selected)
    assert selected > 0
    monkeypatch.setattr("sys.argv", ["", str(public_data / "pfnano.root")])
    masses = runpy.run_path(str(EXAMPLES / "uproot_loop.py"))["masses"]
    assert masses.sum(flow=True).variance > 0
