import math

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.stats import jet_finding


def sample(count, seed, smear=0.4):
    """Two partons, near each other at times, and up to four jets around them."""
    rng = np.random.default_rng(seed)
    eta, phi = rng.uniform(-1, 1, (count, 2)), rng.uniform(2, 4.3, (count, 2))
    partons = {"pt": rng.uniform(100, 300, (count, 2)), "eta": eta, "phi": phi}
    twice = {name: np.tile(values, 2) for name, values in partons.items()}
    noise = rng.normal(0, 1, (3, count, 4))
    jets = {
        "pt": twice["pt"] * np.abs(0.8 + 0.2 * noise[0]),
        "eta": twice["eta"] + smear * noise[1],
        "phi": (twice["phi"] + smear * noise[2] + np.pi) % (2 * np.pi) - np.pi,
    }
    exists = ak.from_regular(rng.random((count, 4)) < 0.5)
    return ak.from_regular(ak.zip(jets))[exists], ak.zip(partons)


def literal_matches(jets, partons, min_pt):
    taken = {}
    for jet in sorted((jet for jet in jets if jet["pt"] >= min_pt), key=lambda jet: -jet["pt"]):
        distances = [
            math.hypot(jet["eta"] - p["eta"], math.remainder(jet["phi"] - p["phi"], 2 * math.pi))
            for p in partons
        ]
        nearest = int(np.argmin(distances))
        if distances[nearest] < 0.8:
            taken.setdefault(nearest, jet["pt"] / partons[nearest]["pt"])
    return list(taken.values())


@pytest.mark.parametrize("min_pt", [0, 100, 200])
def test_scores_agree_with_a_literal_loop(min_pt):
    jets, partons = sample(200, 0)
    weights = np.random.default_rng(1).normal(1, 1, 200)
    ratios = [
        literal_matches(*event, min_pt)
        for event in zip(jets.to_list(), partons.to_list(), strict=True)
    ]
    matched = weights @ [len(event) for event in ratios]
    precision = matched / (weights @ ak.sum(jets.pt >= min_pt, axis=1).to_numpy())
    recall = matched / (2 * weights.sum())
    curve = jet_finding(jets, partons, weights=weights).curve([min_pt])
    expected = precision, recall, 2 / (1 / precision + 1 / recall)
    assert [curve[name][0] for name in ("precision", "recall", "f1")] == pytest.approx(expected)

    found = jet_finding(jets, partons)
    low, median, high = np.quantile(
        np.concatenate(ratios), [0.158655, 0.5, 0.841345], method="inverted_cdf"
    )
    assert found.response(min_pt).value == pytest.approx(median)
    assert found.resolution(min_pt).value == pytest.approx((high - low) / 2 / median)
    assert found.response(min_pt, reference=partons.pt / 2).value == pytest.approx(2 * median)


def test_an_event_of_weight_two_counts_as_that_event_twice():
    jets, partons = sample(101, 2)
    weights = np.arange(101) % 3
    rows = np.repeat(np.arange(101), weights)
    once, repeated = (
        jet_finding(jets, partons, weights=weights),
        jet_finding(jets[rows], partons[rows]),
    )
    for score in ("f1", "response", "resolution"):
        assert getattr(once, score)().value == pytest.approx(getattr(repeated, score)().value)


def test_errors_are_the_spread_over_samples():
    (jets, partons), (worse, _) = sample(30_000, 3), sample(30_000, 3, smear=0.6)
    results = []
    for start in range(0, 30_000, 500):
        part = slice(start, start + 500)
        one, other = (jet_finding(found[part], partons[part]) for found in (jets, worse))
        results.append([one.f1(), one.f1_gain(over=other), one.response()])
    values, errors = np.transpose(results, (2, 1, 0))
    assert errors.mean(1) == pytest.approx(values.std(1, ddof=1), rel=0.25)
    assert one.f1_gain(over=one) == (0, 0)


def test_missing_events_have_no_jets_and_what_is_undefined_is_nan():
    jets, partons = sample(6, 4)
    present = np.arange(6) % 2 == 1
    found = jet_finding(ak.mask(jets, present), partons)
    assert np.array_equal(found.counts(0)[0], jet_finding(jets, partons).counts(0)[0] * present)
    assert found.recall(1e4).value == 0
    assert np.isnan([*found.precision(1e4), *found.response(1e4)]).all()
    assert np.isnan(jet_finding(jets[:0], partons[:0]).f1()).all()


def test_samples_that_do_not_fit_are_refused():
    jets, partons = sample(6, 5)
    with pytest.raises(ValueError, match="jets for 5 events, but partons for 6"):
        jet_finding(jets[:5], partons)
    with pytest.raises(ValueError, match="6 events need as many weights"):
        jet_finding(jets, partons, weights=[1.0])
    with pytest.raises(TypeError, match="one list for each event"):
        jet_finding(ak.flatten(jets), partons)
    with pytest.raises(ValueError, match="needs the same events"):
        jet_finding(jets, partons).f1_gain(over=jet_finding(jets[::-1], partons[::-1]))


def test_the_three_levels_see_the_same_visible_momentum():
    generated = js.generate("svj", 8, seed=1, mass=900, r_inv=0.5)
    events = js.simulate(generated, card="cms")
    levels = [js.sim.particles_at(events, level) for level in ("detector", "particle", "parton")]
    detector, particle, parton = (ak.sum(js.cluster(p, radius=0.8, min_pt=50).pt) for p in levels)
    assert [detector, parton] == pytest.approx([particle, particle], rel=0.15)
    assert js.sim.particles_at(generated, "particle").pt.to_list() == levels[1].pt.to_list()
    with pytest.raises(ValueError, match="not been through a detector"):
        js.sim.particles_at(generated, "detector")
    with pytest.raises(ValueError, match="the parton level needs final_partons"):
        js.sim.particles_at(events[["particles"]], "parton")


def test_masked_events_and_padded_partons_come_with_their_weights_and_references():
    jets, partons = sample(60, 6)
    present, weights = np.arange(60) % 3 > 0, ak.Array(np.linspace(1, 2, 60))
    expected = jet_finding(jets[present], partons[present], weights=weights[present])
    masked = ak.mask(ak.pad_none(partons, 3), present)
    for given in (ak.mask(weights, present), np.ma.masked_array(weights, ~present)):
        found = jet_finding(ak.mask(jets, present), masked, weights=given)
        assert found.f1(0) == pytest.approx(expected.f1(0))
        assert found.response(0, masked.pt).value == expected.response(0).value
