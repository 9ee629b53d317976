import numpy as np
import pytest

from calibration.jet_toys import background_jets, mass_width, signal_jets, true_efficiency
from jetsmith import calibration as cal

W = {"mass": "window", "d2": "below"}


@pytest.fixture(scope="module")
def samples():
    return signal_jets(100_000, seed=0), background_jets(100_000, seed=1)


@pytest.mark.parametrize(
    ("variables", "efficiency"), [(W, 0.5), ({"mass": "above", "d2": "below"}, 0.8)]
)
def test_smoothed_cuts_hold_within_five_percent(samples, variables, efficiency):
    cuts = cal.optimize_cuts(*samples, variables, efficiency)
    assert true_efficiency(cuts) == pytest.approx(efficiency, rel=0.05)


def test_the_window_has_the_papers_form_and_follows_the_resolution(samples):
    cuts = cal.optimize_cuts(*samples, W, 0.5)
    pt = np.array([300.0, 700, 1500])
    limits = cuts.limits(pt=pt)
    for correction in cuts.as_json()["corrections"][:2]:
        p0, p1, p2, p3 = correction["data"]["parameters"][2:]
        assert limits[correction["name"]] == pytest.approx(np.hypot(p0 / pt + p1, p2 * pt + p3))
    assert np.all((limits["mass_min"] < 80) & (limits["mass_max"] > 80))
    widths = (limits["mass_max"] - limits["mass_min"]) / mass_width(pt)
    assert np.all((widths > 1.35) & (widths < 3))  # 1.35 σ keep half without any cut on d2


def test_one_bin_rejects_as_much_as_a_search_of_all_cuts():
    signal, background = signal_jets(1500, seed=3), background_jets(20_000, seed=3)
    least = 1.0
    for mass in np.sort(signal["mass"])[:300]:
        d2 = np.sort(signal["d2"][signal["mass"] >= mass])[1199]
        least = min(least, np.mean((background["mass"] >= mass) & (background["d2"] <= d2)))
    sides = {"mass": "above", "d2": "below"}
    cuts = cal.optimize_cuts(signal, background, sides, 0.8, edges=[200, 2000])
    assert cuts.passes(signal).mean() == pytest.approx(0.8, abs=1e-3)
    assert cuts.passes(background).mean() == pytest.approx(least, rel=0.015)
    assert np.ptp(cuts.limits(pt=[300, 1500])["d2_max"]) == 0


def test_a_weight_of_two_is_the_jet_twice():
    signal, background = signal_jets(4000, seed=4), background_jets(20_000, seed=4)
    times = np.where(signal["d2"] > 1.5, 2, 1)
    twice = {name: np.repeat(values, times) for name, values in signal.items()}
    for jets in (signal | {"weight": times}, twice):
        cuts = cal.optimize_cuts(jets, background, W, 0.5, edges=[200, 700, 2000])
        assert cuts.passes(twice).mean() == pytest.approx(0.5, abs=0.005)


def test_sides_are_found_and_pairs_are_ranked(samples):
    rng = np.random.default_rng(0)
    signal, background = (
        {name: v[:10_000] for name, v in jets.items()} | {"noise": rng.normal(size=10_000)}
        for jets in samples
    )
    ranked = cal.rank_pairs(signal, background, W | {"d2": "auto", "noise": "auto"}, 0.5)
    assert (len(ranked), next(iter(ranked))) == (3, ("mass", "d2"))
    assert list(ranked["mass", "d2"].bounds) == ["mass_min", "mass_max", "d2_max"]


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ({"mass": "window"}, {}, "two variables"),
        (W | {"d2": "window"}, {}, "only one"),
        (W | {"d2": "belwo"}, {}, "did you mean 'below'"),
        (W, {"edges": [200, 2000, 3000]}, "no jets from 2000 to 3000"),
        (W, {"require": "mass > 85"}, "fail a fixed condition"),
    ],
)
def test_mistakes(variables, options, message):
    with pytest.raises(ValueError, match=message):
        cal.optimize_cuts(signal_jets(3000, 0), background_jets(3000, 0), variables, 0.5, **options)
