"""Files that hold jets but no whole events."""

import awkward as ak
import numpy as np
import pytest
import uproot
import vector

import jetsmith as js
from io_files import padded_jets, vectors, write_mod, write_top_tagging
from jetsmith.io import BadFile, open_source
from jetsmith.jets.definition import JetInfo, read_info


def read_all(path, **options):
    return ak.concatenate(list(js.read(path, chunk_size=7, **options)))


def summed(lists):
    return vector.array(
        {name: ak.sum(getattr(lists, name), axis=-1) for name in ("px", "py", "pz", "E")}
    )


def test_physlite_is_converted_to_gev_with_the_right_powers(public_data):
    path = public_data / "PHYSLITE_example.root"
    with open_source(path) as source, uproot.open(path) as file:
        events, tree = source.read(0, 100), file["CollectionTree"]
        stored = ak.sort(tree["AnalysisLargeRJetsAuxDyn.pt"].array(), ascending=False)
        assert ak.almost_equal(events.jets.pt * 1000, stored, dtype_exact=False)
        assert (
            events.weight.to_list()
            == tree["EventInfoAuxDyn.mcEventWeights"].array()[:, 0].to_list()
        )
        assert events.event.to_list() == tree["EventInfoAuxDyn.eventNumber"].array().to_list()
        with pytest.raises(ValueError, match="no constituents"):
            source.check(["jets.constituents"])
    jets = ak.flatten(events.jets)
    assert read_info(jets).radius == 1.0
    defined = jets[jets.ECF2 > 0]
    np.testing.assert_allclose(
        defined.ECF3 * defined.ECF1**3 / defined.ECF2**3, defined.D2, rtol=1e-4
    )
    assert np.median(jets.ECF1 / jets.JetConstitScaleMomentum_pt) == pytest.approx(1, abs=0.1)
    assert ak.all(np.isnan(jets.D2[jets.ECF2 == 0]))


def test_physlite_small_jets_have_values_per_vertex(public_data):
    path = public_data / "PHYSLITE_example.root"
    with open_source(path, stored="AnalysisJets") as source, uproot.open(path) as file:
        jets, tree = source.read(0, 100, ["jets.*"]).jets, file["CollectionTree"]
        order = ak.argsort(tree["AnalysisJetsAuxDyn.pt"].array(), ascending=False)
        tracks = tree["AnalysisJetsAuxDyn.NumTrkPt500"].array()[order]
    assert jets.NumTrkPt500.to_list() == tracks.to_list()
    assert jets.NumTrkPt500_pv.to_list() == tracks[:, :, 0].to_list()


def test_every_physlite_collection_is_read_by_name(public_data):
    path = public_data / "PHYSLITE_example.root"
    with open_source(path) as source, uproot.open(path) as file:
        events = source.read(0, 20, source.holds)
        stored = file["CollectionTree"]["AnalysisMuonsAuxDyn.pt"].array(entry_stop=20)
    assert ak.almost_equal(events.AnalysisMuons.pt * 1000, stored, dtype_exact=False)
    assert ak.all(abs(events.AnalysisMuons.charge) == 1)
    assert read_info(events.AntiKt4TruthDressedWZJets) == JetInfo("antikt", 0.4, "generator")


def test_physlite_as_an_rntuple_has_colons_in_its_names(tmp_path):
    jets = {f"AnalysisJetsAuxDyn:{leaf}": ak.Array([[2000.0], []]) for leaf in ("pt", "m")}
    jets |= {f"AnalysisJetsAuxDyn:{leaf}": ak.Array([[0.5], []]) for leaf in ("eta", "phi")}
    with uproot.recreate(tmp_path / "a.root") as file:
        file["EventData"] = jets | {"EventInfoAuxDyn:mcEventWeights": ak.Array([[3.0, 9.0], [4.0]])}
    events = read_all(tmp_path / "a.root")
    assert (events.jets.mass.to_list(), events.weight.to_list()) == ([[2], []], [3, 4])


@pytest.mark.parametrize(("level", "prefix"), [("jets", "jet_"), ("gen_jets", "genjet_")])
def test_jetclass_constituents_sum_to_the_stored_jets(public_data, level, prefix):
    path = public_data / "JetClassII_example.parquet"
    jets, stored = ak.flatten(read_all(path, stored=level).jets), ak.from_parquet(path)
    assert jets.pt.to_list() == stored[prefix + "pt"].to_list()
    assert ak.num(jets.constituents).to_list() == jets.nparticles.to_list()
    np.testing.assert_allclose(summed(jets.constituents).pt, jets.pt, rtol=1e-5)
    assert ak.all(jets.mass > jets.sdmass - 0.1)
    assert ak.any(abs(jets.mass - jets.sdmass) < 0.01)  # where soft drop removed nothing
    assert read_info(jets).radius == 0.8


def test_jetclass_in_root_has_labels_of_one_type_and_particle_codes(public_data, tmp_path):
    stored = ak.from_parquet(public_data / "JetClassII_example.parquet")
    columns = {name: stored[name] for name in stored.fields if name.startswith(("part_", "jet_"))}
    columns |= {"label_QCD": np.ones(100, np.float32), "label_Hbb": np.zeros(100, bool)}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("tree", {n: ak.type(c).content for n, c in columns.items()}).extend(columns)
    jets = ak.flatten(read_all(tmp_path / "a.root").jets)
    assert jets.label_QCD.type == jets.label_Hbb.type
    particles = ak.flatten(jets.constituents)
    assert ak.all((particles.pdg_id == 22) == particles.isPhoton)
    assert ak.all((particles.pdg_id == 130) == particles.isNeutralHadron)
    assert ak.all(particles.charge[particles.pdg_id == 11] == -1)
    assert jets.constituents.d0val.to_list() == stored.part_d0val.to_list()


def test_rows_of_jets_are_reclustered_only_on_request(public_data):
    path = public_data / "JetClassII_example.parquet"
    with pytest.raises(ValueError, match="only the constituents"):
        read_all(path, fields=["particles"])
    particles = read_all(path, fields=["particles"], recluster=True).particles
    assert particles.px.to_list() == ak.from_parquet(path).part_px.to_list()


@pytest.fixture
def padded():
    return padded_jets()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_energyflow_jets_are_summed_without_their_padding(tmp_path, padded, save):
    save(tmp_path / "qg.npz", X=padded, y=np.arange(20.0) % 2)
    jets = ak.flatten(read_all(tmp_path / "qg.npz").jets)
    expected = vectors(padded).sum(axis=1)
    for name in ("pt", "rapidity", "phi"):
        np.testing.assert_allclose(jets[name], getattr(expected, name), rtol=1e-9)
    particles, real = ak.flatten(jets.constituents), padded[padded[..., 0] > 0]
    assert particles.pdg_id.to_list() == real[:, 3].tolist()
    assert particles.charge.to_list() == [{22: 0, -211: -1, 321: 1}[code] for code in real[:, 3]]
    assert ak.all(abs(particles.phi) <= np.pi)
    assert jets.is_quark.to_list() == [0, 1] * 10
    assert read_info(jets) == JetInfo("antikt", 0.4, "generator")


def test_an_archive_of_python_objects_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.array([[1], [1, 2]], dtype=object), y=np.zeros(2))
    with pytest.raises(ValueError, match="Python objects"):
        read_all(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "options", [{"format": "fixed"}, {"format": "table", "complib": "blosc", "complevel": 5}]
)
def test_the_top_tagging_set_in_both_pandas_formats(tmp_path, padded, options):
    write_top_tagging(tmp_path / "test.h5", padded, **options)
    jets = ak.flatten(read_all(tmp_path / "test.h5").jets)
    np.testing.assert_allclose(jets.pt, vectors(padded).sum(axis=1).pt, rtol=1e-6)
    assert ak.num(jets.constituents).to_list() == (padded[..., 0] > 0).sum(axis=1).tolist()
    assert jets.is_signal_new.to_list() == [0, 1] * 10


def test_mod_jets_are_corrected_and_cut_on_quality(tmp_path, padded):
    raw = write_mod(tmp_path / "cms.h5", padded, "cms")
    events, good = read_all(tmp_path / "cms.h5"), np.arange(20) % 4 > 0
    jets = ak.flatten(events.jets)
    assert ak.num(events.jets).to_list() == good.tolist()
    np.testing.assert_allclose(jets.pt, 1.1 * raw.pt[good])
    np.testing.assert_allclose(jets["rapidity"], raw.rapidity[good])
    np.testing.assert_allclose(jets.phi, raw.phi[good])
    np.testing.assert_allclose(summed(jets.constituents).pt, jets.raw_pt)
    np.testing.assert_allclose(summed(jets.constituents).pz, raw.pz[good])
    assert (events.weight[5], events.event[5]) == (0.5, 2**33 + 5)
    options = {"correct_jets": False, "min_quality": 0, "drop_pileup": True}
    jets = ak.flatten(read_all(tmp_path / "cms.h5", **options).jets)
    np.testing.assert_allclose(jets.pt, raw.pt)
    assert set(ak.ravel(jets.constituents.vertex).to_list()) == {-1, 0}


def test_mod_simulation_pairs_its_two_levels_row_by_row(tmp_path, padded):
    raw = write_mod(tmp_path / "sim.h5", padded, "sim")
    events = read_all(tmp_path / "sim.h5", fields=["jets.gen_jet_phi", "gen_jets.constituents"])
    rows = np.arange(20)
    assert ak.num(events.gen_jets).to_list() == (rows % 5 > 0).tolist()
    assert (
        np.isnan(ak.flatten(events.jets.gen_jet_phi)).to_list()
        == (rows % 5 == 0)[rows % 4 > 0].tolist()
    )
    generated = ak.flatten(events.gen_jets)
    np.testing.assert_allclose(summed(generated.constituents).pt, 2 * raw.pt[rows % 5 > 0])
    assert (
        read_all(tmp_path / "sim.h5", stored="gen_jets").jets.pt.to_list()
        == events.gen_jets.pt.to_list()
    )


def test_mod_generator_files_have_no_correction(tmp_path, padded):
    raw = write_mod(tmp_path / "gen.h5", padded, "gen")
    jets = ak.flatten(read_all(tmp_path / "gen.h5").jets)
    np.testing.assert_allclose(jets.pt, raw.pt)
    assert read_info(jets) == JetInfo("antikt", 0.5, "generator")


@pytest.mark.parametrize("name", ["cms.h5", "qg.npz"])
def test_truncated_arrays_are_bad_files(tmp_path, padded, name):
    write_mod(tmp_path / "cms.h5", padded, "cms")
    np.savez(tmp_path / "qg.npz", X=padded, y=np.zeros(20))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-500])
    with pytest.raises(BadFile, match=f"{name}: the file is corrupt or truncated"):
        open_source(tmp_path / name)
