"""Inputs that differ from each other, or from what the analysis says of them."""

import awkward as ak
import numpy as np
import pytest
import vector
from numpy.testing import assert_allclose

from batch.kit import PLAIN, with_jets, write_events
from jetsmith.batch.substructure import threads_that_fit
from jetsmith.jets.clustering import jets_from_constituents

STORED = {"jets": {"stored": True}}


def test_columns_that_only_some_inputs_have_are_kept(run, files, events, tmp_path):
    plain = ak.with_field(events[1], events[1].particles[["pt", "eta", "phi", "mass"]], "particles")
    other = write_events(tmp_path / "other.root", ak.without_field(plain, "lumi"))
    analysis = with_jets(PLAIN, constituents=True)
    alone = run(analysis, files[0])
    rows = run(analysis, [other, files[0]])
    assert run.summary.incomplete == ["constituents_charge", "constituents_pdg_id", "lumi"]
    lacking, having = rows[rows.file == 0], rows[rows.file == 1]
    for name in ("lumi", "constituents_charge", "constituents_pdg_id"):
        assert having[name].to_list() == alone[name].to_list()
    assert set(lacking.lumi.to_list()) == set(ak.flatten(lacking.constituents_pdg_id)) == {0}
    assert ak.all(np.isnan(lacking.constituents_charge))


def test_constituents_of_any_coordinates_are_written_as_polar(run, public_data):
    jetclass = public_data / "JetClassII_example.parquet"
    rows = run(with_jets(STORED, constituents=True), [public_data / "pfnano.root", jetclass])
    polar = ("pt", "eta", "phi", "mass")
    written = vector.zip({name: rows[f"constituents_{name}"][rows.file == 1] for name in polar})
    stored = ak.from_parquet(jetclass)
    for name in ("px", "py", "pz", "energy"):
        found, expected = getattr(written, name), stored[f"part_{name}"]
        assert_allclose(ak.flatten(found).to_numpy(), ak.flatten(expected).to_numpy(), rtol=1e-6)


def test_jets_of_different_radii_do_not_share_an_output(run, public_data):
    files = [public_data / "JetClassII_example.parquet", public_data / "PHYSLITE_example.root"]
    with pytest.raises(ValueError, match=r"JetClassII.* radius 0\.8, but .*PHYSLITE.* 1\.0"):
        run(STORED, files)


def test_stored_jets_take_a_radius_unless_the_file_says_otherwise(run, public_data):
    delphes = public_data / "uproot-issue513.root"
    analysis = with_jets(STORED, observables="tau2")
    expected = run(analysis | {"input": {"radius": 0.5}}, delphes).tau2
    assert ak.array_equal(run(with_jets(analysis, radius=0.5), delphes).tau2, expected)
    jetclass = public_data / "JetClassII_example.parquet"
    assert len(run(with_jets(analysis, algorithm="anti-kt", radius=0.8), jetclass)) == 100
    with pytest.raises(ValueError, match=r"radius 0\.8, but \[jets\] says 1\.0"):
        run(with_jets(analysis, radius=1.0), jetclass)


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (STORED | {"samples": {"mc": {"cross_section": 1}}}, "cannot be normalised"),
        (with_jets(STORED, leading=1), r"stored\.jet_index"),
        (STORED | {"events": {"min_jets": 2}}, "each entry is one jet"),
    ],
)
def test_a_table_of_jets_is_not_taken_for_events(analysis, message, run, files):
    run(PLAIN, files[0])
    with pytest.raises(ValueError, match=f"jets0.root: .*{message}"):
        run(analysis, run.output)


def test_a_branch_named_n_jets_can_be_used(run, events, tmp_path):
    path = write_events(tmp_path / "a.root", ak.with_field(events[0], events[0].lumi, "n_jets"))
    rows = run(PLAIN | {"events": {"select": "n_jets > 7", "branches": "n_jets"}}, path)
    assert set(rows.n_jets.to_list()) == {8, 9, 10}


def test_one_field_of_a_collection_can_be_copied(run, files, events):
    rows = run(PLAIN | {"events": {"branches": "muons.pt"}}, files[0])
    assert rows.muons_pt.to_list() == events[0].muons.pt[rows.entry].to_list()


def test_a_copied_counter_is_refused_before_any_work(run, files):
    with pytest.raises(ValueError, match="nmuons comes with"):
        run(PLAIN | {"events": {"branches": ["muons", "nmuons"]}}, files)
    assert list(run.output.parent.iterdir()) == []


def test_short_forms_for_images_and_constituents(run, files):
    rows = run(with_jets(PLAIN, images=True, constituents="charge"), files[0])
    assert {"image", "constituents_charge"} <= set(rows.fields)


def test_very_large_jets_get_fewer_threads():
    def threads(size):
        event = ak.zip({"pt": [np.ones(size)], "eta": 0.0, "phi": 0.0, "mass": 0.0})
        return threads_that_fit(jets_from_constituents(event), 8)

    assert [threads(300), threads(1500), threads(5000)] == [8, 2, 1]


def test_a_luminosity_mask_spares_simulated_nanoaod(run, public_data, tmp_path):
    (mask := tmp_path / "golden.json").write_text('{"273158": [[1, 1279]]}')
    path = public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    assert len(run({"jets": {"stored": "Jet"}, "events": {"lumi_mask": str(mask)}}, path)) == 537


def test_labels_outlive_a_second_run(run, public_data):
    first = run({"jets": {"radius": 0.4, "min_pt": 20}}, public_data / "sk_example_HS.hepmc.zst")
    second = run(with_jets(STORED, select="parton == 21"), run.output)
    assert second.pt.to_list() == first.pt[first.parton == 21].to_list() != []
    assert set(second.parton.to_list()) == {21}
