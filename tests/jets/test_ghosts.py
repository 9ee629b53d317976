"""Ghost association, against FastJet with explicit ghosts and against what must hold anyway."""

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from oracle import cartesian, reference
from toys import particles_of, scattered

FIRST_GHOST = 10_000


@pytest.fixture(scope="module")
def few(events):
    return events[:12]


@pytest.fixture(scope="module")
def tracks(few):
    return cartesian(scattered(np.random.default_rng(3), [300] * len(few), eta_range=2.5))


def taken(lists, found):
    """The particles of `lists` that make each jet that FastJet `found`."""
    places = ak.unflatten(np.array(found.places), found.counts)
    return lists[np.array(found.lists)][places]


@pytest.mark.parametrize("algorithm", ["antikt", "kt", "cambridge"])
def test_against_fastjet(few, tracks, algorithm):
    ghosts = {name: tracks[name] * 1e-40 for name in ("px", "py", "pz", "E")}
    both = ak.concatenate([few, ak.zip(ghosts | {"place": tracks.place + FIRST_GHOST})], axis=1)
    plain = taken(both, reference(both).cluster(algorithm, 1.0, min_pt=30))
    trimmed = taken(plain, reference(plain).trim(0.2, 0.05))
    dropped = taken(plain, reference(plain).soft_drop(0.1, 0, 1.0))
    jets = js.cluster(few, algorithm=algorithm, radius=1.0, min_pt=30)
    for ours, theirs in [(jets, plain), (js.trim(jets), trimmed), (js.soft_drop(jets), dropped)]:
        expected = theirs.place[theirs.place >= FIRST_GHOST] - FIRST_GHOST
        assert ak.count(expected) > 0
        assert (
            ak.flatten(js.ghost_associate(ours, tracks, few)).place.to_list() == expected.to_list()
        )


def test_a_jet_gets_the_ghosts_of_its_own_constituents(few):
    jets = js.trim(js.cluster(few, radius=1.0, min_pt=100))
    assert js.ghost_associate(jets, few, few).place.to_list() == jets.constituents.place.to_list()


def test_selected_corrected_and_missing_jets(few, tracks):
    jets = js.trim(js.cluster(few, radius=1.0, min_pt=30))
    expected = js.ghost_associate(jets, tracks, few).place
    present = np.arange(len(few)) % 3 > 0
    for change in (
        lambda x: x[:, ::-1],
        lambda x: x[:, :0],
        lambda x: ak.pad_none(x, 9),
        lambda x: ak.mask(x, present),
    ):
        found = js.ghost_associate(change(jets), tracks, few)
        assert found.place.to_list() == change(expected).to_list()
    moved = ak.with_field(jets, jets.eta + 0.02, "eta")
    assert js.ghost_associate(moved, tracks, few).place.to_list() == expected.to_list()
    padded = js.ghost_associate(jets, ak.mask(ak.pad_none(tracks, 305), present), few)
    assert padded[present].place.to_list() == expected[present].to_list()
    assert ak.count(padded[~present].place) == 0
    assert len(js.ghost_associate(jets[:0], tracks[:0], few[:0])) == 0


def test_bare_directions_and_jets_that_trimming_emptied():
    event = particles_of([[10.0, 10.0, 50.0]], [[0.0, 0.5, 3.0]])
    marks = ak.zip({"pt": [[1.0, 1.0, 0.0]], "eta": [[0.0, 3.1, 3.0]], "phi": 0.0})
    jets = js.trim(js.cluster(event, radius=1.0), min_fraction=0.9)
    assert js.ghost_associate(jets, marks, event).eta.to_list() == [[[3.1], []]]


def test_mistakes_are_named(few, tracks):
    jets = js.cluster(few, radius=1.0, min_pt=100)
    with pytest.raises(ValueError, match="not clustered from these particles"):
        js.ghost_associate(jets, tracks, few[::-1])
    with pytest.raises(ValueError, match="different numbers of events"):
        js.ghost_associate(jets, tracks[1:], few)
    with pytest.raises(ValueError, match="one of the others has no valid momentum"):
        js.ghost_associate(jets, ak.with_field(tracks, np.nan, "pz"), few)
    with pytest.raises(ValueError, match="know their algorithm"):
        js.ghost_associate(few, tracks, few)
