import awkward as ak
import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve

from jetsmith import stats


def gaussians(rng, count, gap=1.0):
    return rng.normal(gap, 1, count), rng.normal(0, 1, count)


def figures(curve):
    cut = curve.working_point(0.5)
    return [curve.auc, curve.best_accuracy, curve.rejection(0.5), cut.cut_significance]


def test_the_weighted_curve_with_ties_is_scikit_learns():
    rng = np.random.default_rng(1)
    scores, weights = np.round(gaussians(rng, 500), 1), rng.uniform(0.1, 3, (2, 500))
    curve = stats.roc(*scores, weights=tuple(weights))
    given = {"y_true": np.arange(1000) < 500, "y_score": scores.ravel()}
    given["sample_weight"] = weights.ravel()
    ours = (curve.background_efficiency, curve.signal_efficiency, curve.thresholds)
    np.testing.assert_allclose(ours, roc_curve(**given, drop_intermediate=False))
    assert curve.auc.value == pytest.approx(roc_auc_score(**given))


def test_gaussians_give_their_closed_forms():
    curve = stats.roc(*gaussians(np.random.default_rng(2), 50_000))
    expected = [norm.cdf(0.5**0.5), norm.cdf(0.5), 1 / norm.sf(1), 0.5 / norm.sf(1) ** 0.5]
    for found, value in zip(figures(curve), expected, strict=True):
        assert abs(found.value - value) < 3 * found.error < 0.05 * value


def test_errors_are_the_spread_of_toys_with_negative_weights_and_twin_jets():
    rng = np.random.default_rng(3)
    ids = np.arange(3000).reshape(2, -1).repeat(2, axis=1)
    found = []
    for _ in range(250):
        scores = np.repeat(gaussians(rng, 1500), 2, axis=1)
        weights = rng.choice([-0.5, 1, 2], (2, 1500), p=[0.1, 0.6, 0.3]).repeat(2, axis=1)
        curve = stats.roc(*scores, weights=tuple(weights), events=tuple(ids))
        found.append([curve.auc, curve.best_accuracy, curve.rejection(0.5)])
    values, errors = np.moveaxis(found, -1, 0)
    np.testing.assert_allclose(errors.mean(axis=0), values.std(axis=0), rtol=0.15)


def test_a_working_points_errors_are_the_spread_at_its_cut():
    rng = np.random.default_rng(4)
    cut = stats.roc(*gaussians(rng, 5000)).working_point(0.4)
    true = cut.signal_efficiency.value, cut.background_efficiency.value
    toys = [rng.binomial(5000, efficiency, 20_000) / 5000 for efficiency in true]
    spreads = np.std([*toys, stats.cut_significance(*toys), stats.binned_significance(*toys)], 1)
    errors = [estimate.error for estimate in list(vars(cut).values())[1:]]
    np.testing.assert_allclose(errors, spreads, rtol=0.03)


def test_a_weight_of_two_is_the_jet_twice_and_a_negative_weight_takes_it_away():
    rng = np.random.default_rng(5)
    signal, background = gaussians(rng, 200)
    times = rng.integers(1, 3, 200)
    twice = figures(stats.roc(signal.repeat(times), background))
    scores, weights = np.r_[signal, 0.7, 0.7], np.r_[times, 5, -5]
    weighted = figures(stats.roc(scores, background, weights=(weights, None)))
    assert [e.value for e in weighted] == pytest.approx([e.value for e in twice])


def test_a_nan_score_fails_the_cut_and_stays_in_the_denominator():
    curve = stats.roc([3, 2, np.nan, np.nan], [2.5, 0, 0, np.nan])
    assert (curve.signal_efficiency[-1], curve.background_efficiency[-1]) == (0.5, 0.75)
    assert curve.rejection(0.5).value == 4
    assert curve.rejection(0.25).value == np.inf
    assert np.isnan(curve.rejection(0.6).value)
    with pytest.raises(ValueError, match="NaN score"):
        curve.working_point(0.6)


def test_a_constant_score_separates_nothing():
    curve = stats.roc(np.ones(10), np.ones(20))
    assert (curve.auc.value, curve.best_accuracy.value, curve.rejection(0.25).value) == (
        0.5,
        0.5,
        4,
    )
    assert curve.working_point(0.25).binned_significance.value == 1


def test_an_events_weight_goes_to_each_of_its_jets():
    nested = stats.roc(ak.Array([[3, 1], [], None, [2]]), [1.5], weights=([2, 9, 9, 1], None))
    assert nested.auc.value == pytest.approx(3 / 5)
    square = stats.roc(np.array([[3, 3], [1, 1]]), [1.5], weights=(np.array([3, 1]), None))
    assert square.auc.value == pytest.approx(3 / 4)


def test_the_measured_fraction_is_unbiased_and_its_errors_are_the_spread():
    rng = np.random.default_rng(6)
    found = []
    for _ in range(250):
        data = rng.normal(1.0 * (rng.random(2000) < 0.7), 1)
        (value, error), calibration = stats.roc(*gaussians(rng, 2000)).measure(data, 0.6)
        found.append((value - 0.7) / np.hypot(error, calibration))
    assert abs(np.mean(found)) < 0.2
    assert np.std(found) == pytest.approx(1, abs=0.12)


def test_the_forms_of_the_fractions_error_agree():
    curve = stats.roc([1, 1, 1, 0, 0], [1, 0, 0, 0, 0])
    counted = stats.measure_fraction(400, 600, 0.6, 0.2)
    assert counted.error == pytest.approx((400 * 600 / 1000**3) ** 0.5 / 0.4)
    assert counted.error == pytest.approx(stats.fraction_precision(0.5, 0.6, 0.2) / 1000**0.5)
    assert curve.measure(np.arange(1000) < 400, 0.6)[0] == pytest.approx(counted)
    assert stats.measure_fraction(800, 1200, 0.6, 0.2, variances=(1600, 2400)) == counted


def test_two_bins_add_in_quadrature():
    bins = stats.cut_significance([0.6, 0.4], [0.2, 0.8])
    assert stats.binned_significance(0.6, 0.2) == pytest.approx(np.hypot(*bins))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.roc([], [1]), "signal has no jets"),
        (lambda: stats.roc([1], [1, 2], weights=(None, [1, -1])), "add up to 0"),
        (lambda: stats.roc([1], [1], weights=([np.nan], None)), "NaN or infinite"),
        (lambda: stats.roc([1, 2], [1], weights=([1, 2, 3], None)), "do not fit"),
        (lambda: stats.roc(ak.zip({"b": [1], "c": [2]}), [1]), "choose one"),
        (lambda: stats.roc([1], [0]).rejection(50), "not at 50"),
        (lambda: stats.measure_fraction(1, 1, 0.5, 0.5), "equal efficiencies"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
