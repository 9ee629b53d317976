import awkward as ak
import fastjet
import numpy as np
import pytest
import uproot

import jetsmith as js
from jetsmith.io import InputSettings, open_source
from jetsmith.jets.definition import read_info

BRANCHES = {"EFlowTrack": "PT", "EFlowPhoton": "ET", "EFlowNeutralHadron": "ET"}


@pytest.fixture(scope="module")
def path(public_data):
    return public_data / "uproot-issue513.root"


@pytest.fixture(scope="module")
def tree(path):
    with uproot.open(path) as file:
        yield file["Delphes"]


def side_by_side(tree, leaf=None):
    return ak.concatenate([tree[f"{b}.{leaf or pt}"].array() for b, pt in BRANCHES.items()], axis=1)


def test_particles_are_the_three_energy_flow_collections(path, tree):
    (events,) = js.read(path)
    assert ak.array_equal(events.particles.pt, side_by_side(tree))
    assert ak.array_equal(events.particles.phi, side_by_side(tree, "Phi"))
    assert read_info(events.particles).inputs == "energy_flow"
    assert events.weight.to_list() == [1] * 10


def test_tracks_are_pions_unless_leptons_or_asked_otherwise(path, tree):
    true_code = ak.flatten(tree["EFlowTrack.PID"].array())
    assert ak.any(abs(true_code) == 321)
    particles = ak.flatten(next(js.read(path)).particles)
    tracks = particles[particles.charge != 0]
    is_lepton = (abs(true_code) == 11) | (abs(true_code) == 13)
    assert ak.all(tracks.pdg_id == ak.where(is_lepton, true_code, 211 * tracks.charge))
    assert ak.all(tracks.mass[~is_lepton] == 0.13957039)
    assert set(particles.pdg_id[particles.charge == 0].to_list()) == {22, 130}
    particles = ak.flatten(next(js.read(path, keep_species=True)).particles)
    assert ak.all(particles.pdg_id[particles.charge != 0] == true_code)


def test_references_agree_with_uproot_and_a_dictionary(path, tree):
    events = ak.concatenate(list(js.read(path, stored="Jet", chunk_size=3)))
    assert ak.count(events.jets.pt) == 60
    references = tree["Jet.Constituents"].array().refs.to_list()
    ids, pts = side_by_side(tree, "fUniqueID").to_list(), side_by_side(tree).to_list()
    for entry, jets in enumerate(events.jets.constituents.pt.to_list()):
        pt_of = dict(zip(ids[entry], pts[entry], strict=True))
        assert jets == [[pt_of[id_] for id_ in jet] for jet in references[entry]]
    assert ak.array_equal(events.jets.BTag, tree["Jet.BTag"].array())


def test_clustering_the_particles_finds_the_stored_jets(path):
    fields = ["particles", "jets.constituents"]
    (events,) = js.read(path, fields=fields, keep_species=True)
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.5)
    found = 0
    for event in events:
        columns = (event.particles[name].to_list() for name in ("pt", "eta", "phi"))
        particles = [fastjet.PtYPhiM(*momentum) for momentum in zip(*columns, strict=True)]
        sequence = fastjet.ClusterSequence(particles, definition)
        clustered = np.array([(jet.eta(), jet.phi_std()) for jet in sequence.inclusive_jets(10)])
        found += sum(np.hypot(*(clustered - (j.eta, j.phi)).T).min() < 1e-4 for j in event.jets)
    assert found == 60


def test_generator_jets_point_into_the_first_of_two_particle_branches(path):
    (events,) = js.read(path, stored="GenJet")
    jets = ak.flatten(events.jets)
    summed = np.hypot(ak.sum(jets.constituents.px, axis=1), ak.sum(jets.constituents.py, axis=1))
    np.testing.assert_allclose(summed, jets.pt, rtol=1e-5)
    assert read_info(jets).inputs == "generator"


@pytest.mark.parametrize("unsaved", [["EFlowPhoton"], [*BRANCHES, "Track"]])
def test_constituents_in_an_unsaved_collection_are_an_error(path, unsaved):
    with open_source(path) as source:
        for name in [name for name in source.table.names if name.partition(".")[0] in unsaved]:
            del source.table.names[name]
        source = type(source)(source.table, InputSettings(), "Jet")
        assert ak.count(source.read(0, 10, ["jets"]).jets.pt) == 60
        with pytest.raises(ValueError, match=r"in entry 0, Jet has constituents .* not saved"):
            source.read(0, 10, ["jets.constituents"])


def test_truth_has_vertices_in_mm_and_the_hard_process(path, tree):
    (events,) = js.read(path, particles="Particle", fields=["truth", "partons", "particles.*"])
    truth = ak.flatten(events.truth)
    displaced = truth[truth.vt > 1]
    flight = np.sqrt(displaced.vx**2 + displaced.vy**2 + displaced.vz**2)
    assert ak.all(flight <= displaced.vt * 1.001)
    assert np.median(flight / displaced.vt) > 0.9
    assert ak.sort(events.partons.pdg_id).to_list() == [[-6, 6]] * 10
    neutrinos = events.truth[
        (events.truth.status == 1)
        & ak.Array(abs(events.truth.pdg_id) % 2 == 0)
        & (abs(events.truth.pdg_id) < 17)
    ]
    total = ak.sum(events.particles.energy, axis=1) + ak.sum(neutrinos.energy, axis=1)
    np.testing.assert_allclose(total, tree["Particle.E"].array()[:, 0] * 2, rtol=1e-5)


def test_other_fields_are_nan_where_a_collection_lacks_them(path, tree):
    (events,) = js.read(path, fields=["particles.D0", "particles.charge", "Event.X1"])
    particles = events.particles
    assert ak.array_equal(particles.D0[particles.charge != 0], tree["EFlowTrack.D0"].array())
    assert ak.all(np.isnan(particles.D0[particles.charge == 0]))
    assert ak.array_equal(events["Event.X1"], tree["Event.X1"].array()[:, 0])


def test_further_collections_are_read_by_name(path, tree):
    (events,) = js.read(path, fields=["GenJet.charge"])
    assert ak.array_equal(events.GenJet.mass, tree["GenJet.Mass"].array())
    assert ak.array_equal(events.GenJet.charge, tree["GenJet.Charge"].array())


def test_no_entries_have_the_type_of_many(path):
    fields = ["particles.*", "jets.*", "jets.constituents.*", "truth", "partons"]
    with open_source(path) as source:
        assert source.read(0, 0, fields).type.content == source.read(0, 9, fields).type.content


def test_candidates_come_before_towers_and_may_have_zero_pt(tmp_path):
    def collection(**leaves):
        return ak.zip(
            {name: [values] for name, values in leaves.items()} | {"Eta": 0.5, "Phi": 1.0}
        )

    collections = {
        "ParticleFlowCandidate": collection(
            PT=[0.0, 5.0, 6.0, 7.0],
            Mass=[0, 0.494, 0, 0.106],
            PID=[22, -321, 0, 13],
            Charge=[0, -1, 0, -1],
        ),
        "Tower": collection(ET=[9.0]),
    }
    with uproot.recreate(tmp_path / "a.root") as file:
        types = {name: array.type.content for name, array in collections.items()}
        file.mktree("Delphes", types, field_name="{}.{}".format).extend(collections)
    (events,) = js.read(tmp_path / "a.root")
    assert events.particles.pdg_id.to_list() == [[22, -211, 130, 13]]
    assert next(js.read(tmp_path / "a.root", keep_species=True)).particles.mass[0, 1] == 0.494
    towers = next(js.read(tmp_path / "a.root", particles="Tower")).particles
    assert towers.to_list() == [[{"pt": 9, "eta": 0.5, "phi": 1, "mass": 0}]]
    assert read_info(towers).inputs == "clusters"
