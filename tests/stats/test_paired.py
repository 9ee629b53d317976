"""Errors of quantities that several scores, or several jets of an event, have in common."""

import numpy as np
import pytest
from scipy.stats import norm

from jetsmith import stats


def good_and_poor(seed, count=1000):
    """Two correlated scores of the same jets, with gaps of 2 and 1 standard deviations."""
    first, second = np.random.default_rng(seed).normal(size=(2, 2, count))
    shift = np.array([[1], [0]])
    return first + 2 * shift, (first + second) / 2**0.5 + shift


def assert_covers(estimates, exact):
    values, errors = np.array(estimates).T
    assert values.mean() == pytest.approx(exact, abs=3 * values.std() / len(values) ** 0.5)
    assert errors.mean() == pytest.approx(values.std(ddof=1), rel=0.3)


def test_a_gain_in_auc_and_a_ratio_of_rejections_have_the_spread_of_toys():
    curves = [[stats.roc(*scores) for scores in good_and_poor(seed)] for seed in range(50)]
    gain = norm.cdf(2 / 2**0.5) - norm.cdf(1 / 2**0.5)
    assert_covers([good.auc_gain(poor) for good, poor in curves], gain)
    ratio = norm.sf(1 - norm.ppf(0.8)) / norm.sf(2 - norm.ppf(0.8))
    assert_covers([good.rejection_ratio(poor, 0.8) for good, poor in curves], ratio)


def test_a_ratio_is_that_of_the_rejections_even_at_the_one_point_of_a_tag():
    good, poor = good_and_poor(0)
    weights = tuple(np.random.default_rng(1).uniform(0.5, 2, good.shape))
    tag, other = (stats.roc(*scores, weights=weights) for scores in (good > 1, poor))
    kept, left = np.average(good > 1, axis=1, weights=weights)
    found = tag.rejection_ratio(other, good[0] > 1)
    assert found.value == pytest.approx(1 / left / other.rejection(kept).value)
    assert 0 < found.error < 0.2 * found.value
    assert tag.auc_gain(tag) == (0, 0)


def test_a_ratio_of_an_infinite_rejection_is_nan_and_other_jets_are_refused():
    perfect, poor = stats.roc([3, 2], [1, 0]), stats.roc([3, 0], [4, 1])
    assert np.isnan(perfect.rejection_ratio(poor, 0.5)).all()
    with pytest.raises(ValueError, match="same jets"):
        perfect.auc_gain(stats.roc([3], [2, 1, 0]))


def test_copies_of_a_jet_in_one_event_add_no_precision():
    rng = np.random.default_rng(2)
    values, weights = rng.normal(size=500), rng.uniform(-0.2, 2, 500)
    alone = stats.mean(values, weights=weights)
    values, weights, events = (np.tile(column, 3) for column in (values, weights, np.arange(500)))
    assert stats.mean(values, weights=weights, events=events) == pytest.approx(alone)
    drawn = stats.bootstrap(lambda n: np.average(values, weights=n * weights), events, 400)
    assert drawn.value == pytest.approx(alone.value)
    assert drawn.error == pytest.approx(alone.error, rel=0.15)
