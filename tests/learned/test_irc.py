from functools import partial

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from jetsmith.jets import irc
from jetsmith.jets.spaces import accepted
from jetsmith.stats import irc_safety
from jetsmith.tagging.learned import Clusterer, MovedAntiKt
from learned.kit import toy_events, toy_model

EVENTS = accepted(toy_events(60))
antikt = partial(js.cluster, radius=0.8, min_pt=50, engine="native")


def shares(result):
    return [movement.changed.value for movement in (result.collinear, result.soft, result.both)]


def test_splits_are_the_papers():
    pt = np.tile(np.arange(1.0, 9), 300)
    offsets, parents, parts = irc.split_collinear(np.arange(301) * 8, pt, np.random.default_rng(0))
    pieces = np.bincount(parents).reshape(300, 8)
    assert set(pieces.ravel()) == set((pieces > 1).sum(1)) == {1, 2, 3, 4, 5}
    assert (pieces > 1).mean(0) == pytest.approx([0] * 3 + [0.6] * 5, abs=0.1)
    assert np.array_equal(np.diff(offsets), pieces.sum(1))
    assert_allclose(np.bincount(parents, parts), 1)


def test_splits_keep_momentum_charge_and_fields():
    events = ak.mask(
        EVENTS[:4][ak.local_index(EVENTS[:4]) < np.array([99, 0, 1, 9])], np.ones(4) == [1, 1, 1, 0]
    )
    pieces = irc.split(events, seed=1)
    assert ak.num(pieces[1:]).to_list()[::2] == [0, None]
    assert ak.sum(pieces.charge, axis=1).to_list() == ak.sum(events.charge, axis=1).to_list()
    assert set(pieces.number[2].to_list()) == {events.number[2, 0]}
    before, after = (js.cluster(p[:3], radius=0.4) for p in (events, pieces))
    for name in ("pt", "eta", "mass"):
        assert_allclose(ak.ravel(after[name]).to_numpy(), ak.ravel(before[name]).to_numpy(), 1e-6)


def test_soft_particles_follow_the_others_and_fill_the_acceptance():
    events = irc.add_soft(EVENTS[:3], seed=1)
    assert events[:, :-500].to_list() == EVENTS[:3].to_list()
    soft = ak.flatten(events[:, -500:])
    assert ak.all((soft.pt == 0.01) & (soft.charge == 0) & (soft.mass == 0))
    assert [ak.std(soft.eta), ak.std(soft.phi)] == pytest.approx(
        [2.4 / 3**0.5, np.pi / 3**0.5], 0.05
    )


def test_anti_kt_passes_and_a_cone_around_the_hardest_particle_fails():
    def cone(particles):
        seed = ak.firsts(particles[ak.argmax(particles.pt, axis=1, keepdims=True)])
        return js.cluster(particles[particles.deltaR(seed) < 0.2], radius=3.0)

    safe = irc_safety(antikt, EVENTS)
    assert shares(safe) == [0, 0, 0]
    assert safe.collinear.shifts.max() < 1e-12
    # The soft pT in a jet's area, on the 300 GeV of the softer jet and less.
    assert np.median(safe.soft.shifts) == pytest.approx(5 * 0.8**2 / 9.6 / 260, 0.3)
    unsafe = irc_safety(cone, EVENTS, min_pt=0)
    assert unsafe.collinear.changed.value > 0.3
    assert unsafe.soft.changed.value == 0


def test_the_safe_step_is_safe_and_hdbscan_is_not(tmp_path):
    path = toy_model(tmp_path / "toy.onnx", input_min_pt=0)
    assert shares(irc_safety(Clusterer(path, step=MovedAntiKt()), EVENTS[:20])) == [0, 0, 0]
    assert irc_safety(Clusterer(path), EVENTS[:20]).soft.changed.value > 0.2


def test_scores_of_jets_move_by_their_absolute_change():
    def observed(names):
        return irc_safety(lambda p: js.observe(antikt(p), names), EVENTS)

    assert observed(["tau1"]).collinear.shifts.max() < 1e-6
    counted = observed(["tau1", "multiplicity"])
    assert shares(counted) == [1, 1, 1]
    assert counted.collinear.shifts.max() <= 20


def test_lost_jets_and_nans_count_and_events_are_weighted():
    first = np.arange(60) == 0
    weights = 1 + 58 * first

    def loses(particles):
        return antikt(particles)[
            ak.ones_like(antikt(particles).pt) > (first & (ak.num(particles) > 500))
        ]

    def turns_nan(particles):
        return np.where(first & (ak.num(particles) > 500), np.nan, 1.0)

    for function in (loses, turns_nan):
        assert shares(irc_safety(function, EVENTS, weights=weights)) == [0, 0.5, 0.5]
    assert shares(irc_safety(lambda p: np.full(len(p), np.nan), EVENTS)) == [0, 0, 0]


def test_misuse_is_refused():
    with pytest.raises(TypeError, match="these are jets"):
        irc_safety(antikt, antikt(EVENTS))
    with pytest.raises(ValueError, match="items for 60 events"):
        irc_safety(lambda p: ak.flatten(antikt(p)), EVENTS)
    with pytest.raises(TypeError, match="must return an array"):
        irc_safety(len, EVENTS)


def test_one_jet_for_each_event_is_compared_within_its_event():
    alone = irc_safety(lambda p: ak.firsts(antikt(p)), EVENTS)
    listed = irc_safety(lambda p: antikt(p)[:, :1], EVENTS)
    assert listed.soft.shifts.any()
    assert_allclose(alone.soft.shifts, listed.soft.shifts)
