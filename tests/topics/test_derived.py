import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import jetsmith as js
from jetsmith import topics

EDGES = np.linspace(-2, 3, 6)
SLICES = np.linspace(0, 1, 6)


@pytest.fixture(scope="module")
def fit(jets):
    return topics.fit(*jets.score, weights=jets.weight)


def true_fractions(edges):
    """Of quarks among both samples, whose η has the density 2η for quarks and 1 for gluons."""
    quarks, gluons = 1.1 * np.diff(edges**2), 0.9 * np.diff(edges)
    return quarks / (quarks + gluons)


def test_the_distributions_are_equations_5_and_6_and_find_the_pure_ones(fit, jets):
    found = fit.distributions(*jets.width, edges=EDGES)
    first, second = (
        np.histogram(x, EDGES, weights=w / w.sum())[0]
        for x, w in zip(jets.width, jets.weight, strict=True)
    )
    k12, k21 = fit.kappas
    assert_allclose(
        found.values, [(first - k12 * second) / (1 - k12), (second - k21 * first) / (1 - k21)]
    )
    pure = np.diff([stats.norm(0).cdf(EDGES), stats.norm(1).cdf(EDGES)])
    assert (abs(found.values - pure) < 3.5 * found.errors).all()
    assert_allclose(found.to_hists()[1].variances(), found.errors[1] ** 2)


def test_counts_get_whole_bins_and_their_means(fit, jets):
    found = fit.distributions(*jets.count, edges=100)
    assert (np.diff(found.edges) == 1).all()
    for mean, expected in zip(found.means, (30, 50), strict=True):
        assert abs(mean.value - expected) < 3 * mean.error < 2


@pytest.mark.parametrize("sign", [1, -1])
def test_the_roc_curve_is_that_of_the_pure_topics(fit, jets, sign):
    curve = fit.roc(*(sign * x for x in jets.width))
    assert curve.keeps_below == (sign > 0)
    pure = np.array([stats.norm(mean).cdf(sign * curve.thresholds) for mean in (0, 1)])
    assert (abs(curve.efficiencies - pure) < 4 * curve.errors + 1e-3).all()
    assert abs(curve.auc.value - stats.norm.cdf(0.5**0.5)) < 3 * curve.auc.error < 0.03


def test_slices_find_the_fractions_and_leave_empty_ones_undefined(fit, jets):
    found = fit.slices(*jets.count, by=jets.eta, edges=[*SLICES, 2])
    assert (abs(found.fractions[:-1] - true_fractions(SLICES)) < 3 * found.errors[:-1]).all()
    assert np.isnan(found.fractions[-1])
    totals = np.array([w.sum() for w in jets.weight])
    assert found.totals[:-1] @ found.fractions[:-1] == pytest.approx(totals @ fit.fractions)


def test_all_errors_and_tests_are_calibrated_in_toys(draw):
    values, errors, chi2 = [], [], []
    for seed in range(100):
        jets = draw(seed, 4000, shares=(0.9, 0.2))
        fit = topics.fit(*jets.score, weights=jets.weight, force=True)
        own, curve = fit.distributions(edges=[0, 0.05, 0.5, 0.95, 1]), fit.roc(*jets.width)
        slices = fit.slices(*jets.count, by=jets.eta, edges=SLICES)
        values.append([*own.values.ravel(), *slices.fractions, curve.auc.value])
        errors.append([*own.errors.ravel(), *slices.errors, curve.auc.error])
        labelled = topics.independence(*jets.width, labels=jets.quark, weights=jets.weight)
        chi2.append([test.chi2 / test.ndf for test in (slices.independence, labelled[False])])
    assert_allclose(np.sqrt(np.mean(np.square(errors), axis=0)), np.std(values, axis=0), rtol=0.3)
    assert_allclose(np.mean(chi2, axis=0), 1, atol=0.15)


def test_the_fitted_bins_are_tied_to_kappa():
    # Topic 1 is empty in the anchor bin of topic 2 whatever the noise, so it has no error there.
    samples = [topics.Histogram([0, 1, 2], counts) for counts in ([800, 200], [300, 700])]
    assert_allclose(topics.fit(*samples).distributions().errors, 0, atol=1e-3)
    jets = [np.repeat([0, 1], h.values.astype(int)) for h in samples]
    fit = topics.fit(*jets)
    assert_allclose(fit.distributions(*jets).errors, 0, atol=1e-3)
    assert (fit.distributions(*samples).errors > 0.02).all()  # taken as independent


def test_sample_dependence_is_found_with_labels_and_without(fit, jets):
    labels = [np.where(quark, "quark", "gluon") for quark in jets.quark]
    shifted = jets.width[0] + 0.2 * jets.quark[0], jets.width[1]
    tests = topics.independence(*shifted, labels=labels)
    assert tests["quark"].p_value < 1e-6 < 1e-3 < tests["gluon"].p_value
    assert tests["quark"].distance == pytest.approx(0.2**2 / 4, rel=0.35)
    drifting = [x + 3 * abs(eta - 0.5) for x, eta in zip(jets.count, jets.eta, strict=True)]
    assert fit.slices(*drifting, by=jets.eta, edges=SLICES).independence.p_value < 1e-6
    assert fit.slices(by=jets.eta, edges=[0, 0.5, 1]).independence.ndf == 0


def test_other_jets_need_their_own_weights(fit, jets):
    fewer = [x[:1000] for x in jets.width]
    with pytest.raises(ValueError, match="give their weights"):
        fit.distributions(*fewer)
    found = fit.distributions(*fewer, edges=[-9, 9], weights=(1, 1))
    assert_allclose(found.values, 1)


def test_every_plot_draws_its_numbers(fit, jets):
    def lines(plot, subject):
        ax = plot(subject, ax=Figure().add_subplot())
        return [line.get_xydata() for line in ax.lines], ax

    assert_allclose([line[0, 1] for line in lines(js.plots.topic_ratio, fit)[0][-2:]], fit.anchors)
    assert_allclose(
        [line[0, 1] for line in lines(js.plots.topic_degrees, fit)[0][-2:]], fit.anchors
    )
    run, rise = np.diff(lines(js.plots.topic_roc_fit, fit)[0][-2], axis=0)[0]
    assert rise / run == pytest.approx(fit.kappas[1])
    ellipse = lines(js.plots.topic_fractions, {"score": fit})[0][0]
    assert_allclose(np.ptp(ellipse, axis=0) / 2, fit.errors, rtol=1e-3)
    curve = fit.roc()
    assert_allclose(lines(js.plots.topic_rocs, {"score": curve})[0][-1].T, curve.efficiencies)
    own, slices = fit.distributions(edges=SLICES), fit.slices(by=jets.eta, edges=SLICES)
    drawn = lines(js.plots.topic_distributions, own)[1].patches[2].get_data().values
    assert_allclose(drawn, own.values[0] / 0.2)
    drawn = lines(js.plots.topic_slices, slices)[1].patches[0].get_data().values
    assert_allclose(drawn, slices.fractions)
