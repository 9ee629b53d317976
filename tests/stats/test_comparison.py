import numpy as np
import pytest
from scipy.stats import chi2_contingency

from jetsmith.stats import compare


def test_unweighted_samples_give_the_usual_test_of_homogeneity():
    rng = np.random.default_rng(0)
    samples, edges = (
        [rng.normal(0, 1, 20_000), rng.normal(0.03, 1, 30_000)],
        np.arange(-2, 2.1, 0.5),
    )
    expected = chi2_contingency([np.histogram(s.clip(-2, 2), edges)[0] for s in samples])
    found = compare(*samples, bins=edges)
    assert (found.chi2, found.ndf) == (pytest.approx(expected.statistic, rel=0.02), expected.dof)


def test_weighted_samples_of_one_distribution_give_one_for_each_degree_of_freedom():
    rng, ratios = np.random.default_rng(1), []
    for _ in range(100):
        weights = rng.choice([-1, 1, 3], 3000, p=[0.1, 0.6, 0.3]), rng.exponential(5, 2000)
        found = compare(rng.poisson(30, 3000), rng.poisson(30, 2000), weights=weights)
        ratios.append(found.chi2 / found.ndf)
    assert np.mean(ratios) == pytest.approx(1, abs=0.12)
    assert set(found.edges % 1) == {0.5}


def test_undefined_values_are_left_out_and_bad_input_is_named():
    assert compare([1, 2, np.nan], np.ma.masked_equal([1, 2, 3], 3)).chi2 == 0
    with pytest.raises(ValueError, match="a weight for each value"):
        compare([1, 2], [1, 2], weights=([1], None))
    with pytest.raises(ValueError, match="add up to 0"):
        compare([np.nan], [1, 2])
    with pytest.raises(ValueError, match="rising numbers"):
        compare([1], [1], bins=[2, 1])
