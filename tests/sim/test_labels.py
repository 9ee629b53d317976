import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.sim.labels import contains, label_jets
from sim.guns import events_of, particle


def distance(first, second):
    return np.hypot(first.eta - second.eta, np.angle(np.exp(1j * (first.phi - second.phi))))


def test_labels_follow_their_definition(tops):
    events = tops[:40]
    jets = js.cluster(events.particles, radius=0.8, min_pt=60)
    labels = label_jets(jets, events)
    for event, event_jets, event_labels in zip(events, jets, labels, strict=True):
        groups = [event.decays[event.decays.group == k] for k in set(event.decays.group)]
        quarks = [group for group in groups if abs(group.pdg_id[0]) == 6]
        assert [len(group) for group in quarks] == [4, 4]
        for jet, label in zip(event_jets, event_labels, strict=True):
            inside = [g.pdg_id[0] for g in quarks if ak.all(distance(g, jet) < 0.75 * 0.8)]
            near = event.partons.pdg_id[distance(event.partons, jet) < 0.8].to_list()
            assert (label.parton, label.contained) == ([*inside, *near, 0][0], len(inside))
    assert 0.3 < ak.mean(labels.contained[:, :2]) < 0.9


def test_decay_products_add_up_to_their_parent(tops):
    first = tops.decays[tops.decays.group == 0]
    # The W radiates no gluons, but the b quark's shower makes it recoil.
    assert np.median(abs(ak.sum(first.px[:, 1:], axis=1) - first.px[:, 0])) < 0.03 * 600


def test_a_w_from_a_top_quark_is_contained_only_when_asked_for(tops):
    jets = js.cluster(tops.particles, radius=0.5, min_pt=200)
    has_w, has_top = contains(jets, tops.decays, 24), label_jets(jets, tops).contained == 1
    assert ak.sum(has_w & ~has_top) > 30
    assert ak.all(has_w[has_top])


def test_a_leptonic_decay_is_never_contained():
    events = js.generate("w-jets", 10, min_pt=600, variation="no-mpi")
    labels = label_jets(js.cluster(events.particles, radius=1.0, min_pt=100), events)
    assert ak.any(abs(labels.parton) == 24)
    assert not ak.any(labels.contained)


def test_labels_across_the_seam_with_missing_jets_and_without_decays():
    jets = ak.Array([[{"eta": 0.0, "phi": 3.1}, None, {"eta": 2.0, "phi": 0.0}], None, []])
    partons = ak.zip(
        {"eta": [[0.3, 0.1], [0.0], [0.0]], "phi": -3.1, "pdg_id": [[21, 3], [1], [1]]}
    )
    labels = label_jets(jets, ak.zip({"partons": partons}, depth_limit=1), radius=0.4)
    assert labels.to_list() == [[{"parton": 3}, None, {"parton": 0}], None, []]


def test_the_truth_record_gives_the_same_labels_as_the_decays(tops):
    mixed = js.generate("ttbar", 40, min_pt=600, variation="no-mpi")
    for events in (tops, mixed, tops[:0]):
        jets = js.cluster(events.particles, radius=1.0, min_pt=200)
        assert ak.array_equal(
            label_jets(jets, events[["partons", "truth"]]), label_jets(jets, events)
        )


def test_a_record_with_a_loop_or_with_pieces_missing():
    jets = ak.zip({"eta": [[0.0]], "phi": 0.0, "pdg_id": 6})
    rows = [particle(6, 9, status=22, mother=1), particle(24, 9, status=22, mother=0)]
    rows += [particle(21, 9, status=51, mother=2), particle(1, 9, status=23, mother=2)]
    events = ak.with_field(events_of(rows), jets, "partons")
    assert label_jets(jets, events, radius=1).to_list() == [[{"parton": 6, "contained": 0}]]
    with pytest.raises(ValueError, match="must come whole"):
        label_jets(jets, ak.with_field(events, events.truth[:, :1], "truth"), radius=1)


def test_labelling_needs_a_radius_and_matching_events(tops):
    jets = js.cluster(tops.particles[:2], radius=1.0, min_pt=200)
    with pytest.raises(ValueError, match="differ in length"):
        label_jets(jets, tops[:3])
    with pytest.raises(ValueError, match="needs radius"):
        label_jets(tops.partons, tops)
