"""NanoEvents go into the Python API as they are."""

import warnings

import awkward as ak
import pytest

import jetsmith as js


@pytest.fixture(scope="module", params=["virtual", "eager"])
def nano_events(public_data, request):
    with warnings.catch_warnings(action="ignore"):
        from coffea.nanoevents import NanoEventsFactory, PFNanoAODSchema

        factory = NanoEventsFactory.from_root(
            {str(public_data / "pfnano.root"): "Events"},
            schemaclass=PFNanoAODSchema,
            mode=request.param,
        )
        return factory.events()


@pytest.fixture(scope="module")
def events(public_data):
    fields = ["particles.pdg_id", "particles.charge", "jets.constituents", "Muon"]
    return next(js.read(public_data / "pfnano.root", fields=fields, puppi=False))


def test_candidates_cluster_and_groom_to_the_same_jets(nano_events, events):
    theirs, ours = (
        js.cluster(particles, radius=0.8, min_pt=200)
        for particles in (nano_events.PFCands, events.particles)
    )
    assert ak.count(ours.pt) > 20
    assert theirs.mass.to_list() == ours.mass.to_list()
    assert theirs.constituents.pdgId.to_list() == ours.constituents.pdg_id.to_list()
    assert js.soft_drop(theirs).mass.to_list() == js.soft_drop(ours).mass.to_list()
    assert (js.images(theirs, pixels=9) == js.images(ours, pixels=9)).all()


def test_linked_constituents_give_the_same_observables(nano_events, events):
    links = nano_events.FatJetPFCands
    theirs = js.observe(links[links.jetIdx == 0].pf, ["tau2", "d2"], radius=0.8)
    assert theirs.to_list() == js.observe(events.jets[:, 0], ["tau2", "d2"]).to_list()


def test_stored_jets_are_selected_and_cleaned(nano_events, events):
    theirs, ours = (
        js.remove_overlap(js.select(jets, min_pt=300), muons, min_delta_r=0.8)
        for jets, muons in [(nano_events.FatJet, nano_events.Muon), (events.jets, events.Muon)]
    )
    assert 0 < ak.count(ours.pt) < 24
    assert theirs.pt.to_list() == ours.pt.to_list()
