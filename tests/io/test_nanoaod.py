import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from jetsmith.io import InputSettings, open_source
from jetsmith.jets.definition import JetInfo, read_info

EVERYTHING = ["particles.*", "jets.*", "jets.constituents.*", "jets.vertices", "partons", "MET_pt"]


@pytest.fixture(scope="module")
def stored(public_data):
    with uproot.open(public_data / "pfnano.root") as file:
        return file["Events"].arrays(
            filter_name=["PFCands_*", "FatJet*", "SV_*", "genWeight", "run", "event", "Muon_pt"]
        )


@pytest.fixture(scope="module")
def pfnano(public_data):
    with open_source(public_data / "pfnano.root") as source:
        yield source


def write_nanoaod(path, **collections):
    with uproot.recreate(path) as file:
        types = {name: array.type.content for name, array in collections.items()}
        file.mktree("Events", types).extend(collections)
    return path


def momenta(pt, eta=0.0, **others):
    pt = ak.Array(pt)
    return ak.zip({"pt": pt, "eta": eta, "phi": 0.0, "mass": 0.0, **others})


def test_particles_are_puppi_weighted_and_keep_their_raw_pt(pfnano, stored):
    events = pfnano.read(0, 10)
    weight = ak.values_astype(stored.PFCands_puppiWeight, np.float64)
    assert ak.array_equal(events.particles.pt, stored.PFCands_pt * weight)
    assert ak.array_equal(events.particles.mass, stored.PFCands_mass * weight)
    assert ak.array_equal(events.particles.raw_pt, stored.PFCands_pt)
    assert ak.array_equal(events.particles.pdg_id, stored.PFCands_pdgId)
    assert read_info(events.particles) == JetInfo(inputs="energy_flow")
    assert events.weight.to_list() == stored.genWeight.to_list()
    assert events.event.to_list() == stored.event.to_list()


def test_puppi_can_be_turned_off(public_data, stored):
    (events,) = js.read(public_data / "pfnano.root", puppi=False, fields="particles")
    assert ak.array_equal(events.particles.pt, stored.PFCands_pt)


@pytest.mark.parametrize(("name", "radius"), [("FatJet", 0.8), ("Jet", 0.4)])
def test_constituents_sum_to_the_raw_pt_with_or_without_puppi(public_data, name, radius):
    fields = ["jets.rawFactor", "jets.constituents"]
    (events,) = js.read(public_data / "pfnano.root", stored=name, fields=fields)
    jets = ak.flatten(events.jets)
    summed = np.hypot(ak.sum(jets.constituents.px, axis=1), ak.sum(jets.constituents.py, axis=1))
    np.testing.assert_allclose(summed, jets.pt * (1 - jets.rawFactor), rtol=3e-3)
    assert read_info(jets) == JetInfo("antikt", radius, "energy_flow")


def test_links_and_vertices_agree_with_a_plain_loop(pfnano, stored):
    events = pfnano.read(0, 10, EVERYTHING)
    assert ak.count(events.jets.pt) == 24
    for event, truth in zip(events, stored, strict=True):
        for number, jet in enumerate(event.jets):
            assert jet.tau1 == truth.FatJet_tau1[number]
            linked = truth.FatJetPFCands_jetIdx == number
            rows = truth.FatJetPFCands_pFCandsIdx[linked]
            assert ak.array_equal(jet.constituents.d0, truth.PFCands_d0[rows])
            assert ak.array_equal(
                jet.constituents.btagEtaRel, truth.FatJetPFCands_btagEtaRel[linked]
            )
            linked = truth.FatJetSVs_jetIdx == number
            assert ak.array_equal(jet.vertices.dxysig, truth.FatJetSVs_dxysig[linked])
            eta = [truth.SV_eta[i] if i >= 0 else np.nan for i in truth.FatJetSVs_sVIdx[linked]]
            np.testing.assert_array_equal(jet.vertices.eta, eta)


def test_vertex_positions_are_not_taken_for_momenta(pfnano, stored):
    vertex = pfnano.read(0, 1, ["jets.vertices"]).jets[0, 1].vertices[0]
    assert vertex.vx == stored.SV_x[0, 0]
    assert np.hypot(vertex.px, vertex.py) == pytest.approx(stored.SV_pt[0, 0], rel=1e-3)


def test_the_rntuple_copy_gives_the_same_events(public_data, pfnano):
    expected = pfnano.read(0, 10, EVERYTHING)
    chunks = js.read(public_data / "pfnano_rntuple.root", fields=EVERYTHING, chunk_size=7)
    events = ak.concatenate(list(chunks))
    for field in set(expected.fields) - {"id"}:
        assert ak.array_equal(events[field], expected[field], equal_nan=True), field


def test_only_the_named_fields_are_read(pfnano, stored):
    events = pfnano.read(2, 5, ["particles.charge", "Muon", "MET_pt"])
    assert events.fields[:6] == ["entry", "id", "weight", "run", "lumi", "event"]
    assert sorted(events.fields[6:]) == ["MET_pt", "Muon", "particles"]
    assert events.particles.fields == ["pt", "eta", "phi", "mass", "charge"]
    assert events.entry.to_list() == [2, 3, 4]
    assert ak.array_equal(events.Muon.pt, stored.Muon_pt[2:5])


def test_no_entries_have_the_type_of_many(pfnano):
    assert pfnano.read(4, 4, EVERYTHING).type.content == pfnano.read(0, 9, EVERYTHING).type.content


def test_generator_jets_sum_to_their_pt_and_particles_have_no_neutrinos(public_data):
    settings = InputSettings(particles="GenCands", recluster=True)
    with open_source(public_data / "pfnano.root", settings, "GenJet") as source:
        events = source.read(0, 10, ["particles.pdg_id", "jets.constituents", "partons"])
    jets = ak.flatten(events.jets)
    summed = np.hypot(ak.sum(jets.constituents.px, axis=1), ak.sum(jets.constituents.py, axis=1))
    assert np.median(np.abs(summed / jets.pt - 1)) < 1e-3
    assert not ak.any(abs(events.particles.pdg_id) == 12)
    assert read_info(events.particles).inputs == "generator"
    assert events.partons.pdg_id[0].to_list() == [21, 1]


def test_plain_nanoaod_gives_jets_without_constituents(public_data):
    path = public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    with open_source(path, stored="Jet") as source, uproot.open(path) as file:
        assert source.only_jets
        jets = source.read(0, 200).jets
        assert (
            jets.pt.to_list() == ak.sort(file["Events/Jet_pt"].array(), ascending=False).to_list()
        )
        flat = ak.flatten(jets)
        rapidity = np.log((flat.energy + flat.pz) / (flat.energy - flat.pz)) / 2
        np.testing.assert_allclose(flat["rapidity"], rapidity, rtol=1e-9)
        with pytest.raises(ValueError, match="no constituents"):
            source.check(["jets.constituents"])
        with pytest.raises(ValueError, match="no particles"):
            source.check(["particles"])


def test_a_file_without_entries_gives_no_chunks(public_data):
    assert list(js.read(public_data / "nano_dy_empty.root")) == []
    with open_source(public_data / "nano_dy_empty.root") as source:
        assert source.read(0, 0, ["jets.tau1"]).jets.fields[-1] == "tau1"


@pytest.fixture
def version_15(tmp_path):
    return write_nanoaod(
        tmp_path / "v15.root",
        FatJet=momenta([[], [300.0, 200.0], [250.0]]),
        PFCand=momenta([[], [100.0, 120.0, 180.0], []], pdgId=211),
        FatJetPFCand=ak.zip(
            {
                "jetIdx": [[], [1, 0, 0, -1, 2, 0, 0], []],
                "pfCandIdx": [[], [0, 2, 1, 0, 0, 3, -1], []],
            }
        ),
    )


def test_version_15_skips_links_that_match_nothing(version_15):
    (events,) = js.read(version_15)
    assert events.jets.constituents.pt.to_list() == [[], [[180, 120], [100]], [[]]]
    assert events.weight.to_list() == [1, 1, 1]


def test_reclustering_only_constituents_must_be_asked_for(version_15):
    with pytest.raises(ValueError, match=r"v15\.root.*only the constituents.*recluster = true"):
        next(js.read(version_15, fields=["particles"]))
    (events,) = js.read(version_15, recluster=True)
    assert events.particles.pt.to_list() == [[], [100, 120, 180], []]


@pytest.mark.parametrize(
    ("eta", "only_jets"), [([0.1, -0.3, 0.5], True), ([0.1, 2.0, -3.0], False)]
)
def test_pfnano_without_links_is_judged_by_where_its_candidates_lie(tmp_path, eta, only_jets):
    path = write_nanoaod(
        tmp_path / "pfnano.root",
        FatJet=momenta([[300.0]]),
        PFCands=momenta([[100.0, 100.0, 100.0]], eta=ak.Array([eta])),
    )
    with open_source(path) as source:
        assert source.only_jets == only_jets


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0])
def test_an_invalid_particle_is_named_or_dropped_and_counted(tmp_path, bad):
    pt = np.ones((4, 500))
    pt[2, 317] = bad
    path = write_nanoaod(
        tmp_path / "bad.root",
        PFCands=momenta(ak.from_regular(pt), eta=3.0),
        FatJet=momenta([[2.0]] * 4),
        FatJetPFCands=ak.zip({"jetIdx": [[0, 0]] * 4, "pFCandsIdx": [[5, 317]] * 4}),
    )
    with pytest.raises(ValueError, match=r"bad\.root: in entry 2, particle 317 .*drop_invalid"):
        list(js.read(path, chunk_size=2))
    with pytest.raises(ValueError, match="in entry 2, particle 1 of jet 0 "):
        list(js.read(path, stored="FatJet"))
    (events,) = js.read(path, drop_invalid=True, fields=["particles", "jets.constituents"])
    assert ak.num(events.particles).to_list() == [500, 500, 499, 500]
    assert ak.num(events.jets.constituents, axis=2).to_list() == [[2], [2], [1], [2]]
    assert events.dropped.to_list() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("field", "nearest"),
    [
        ("MET_ptt", "MET_pt"),
        ("particles.puppiweight", "puppiWeight"),
        ("jets.constituent", "constituents"),
    ],
)
def test_a_mistyped_field_names_the_nearest(pfnano, field, nearest):
    with pytest.raises(ValueError, match=f"did you mean '{nearest}'"):
        pfnano.check([field])
