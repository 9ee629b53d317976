import json

import awkward as ak
import hist
import numpy as np
import pytest
from numpy.polynomial import legendre
from numpy.testing import assert_allclose
from scipy import stats

from jetsmith import topics

TRUTH = np.array([0.8, 0.3])
WAYS = [
    {"method": "roc"},
    {"method": "likelihood"},
    {"method": "anchor"},
    {"method": "roc", "printed": True, "bins": 200},
    {"method": "likelihood", "printed": True, "bins": 200},
]
every_way = pytest.mark.parametrize("way", WAYS, ids=lambda way: "-".join(map(str, way.values())))


def exact(first, second, edges, jets, shares=TRUTH):
    """Histograms without noise, but with the errors of so many jets."""
    pure = np.diff([first.cdf(edges), second.cdf(edges)])
    counts = [jets * np.array([share, 1 - share]) @ pure for share in shares]
    return [topics.Histogram(edges, own, own**0.5) for own in counts]


def pulls(fit, truth=TRUTH):
    return abs(fit.fractions - truth) / fit.errors


@every_way
@pytest.mark.parametrize("name", ["score", "count"])
def test_the_fractions_are_found(jets, way, name):
    fit = topics.fit(*getattr(jets, name), weights=jets.weight, **way)
    assert (pulls(fit) < 3).all()
    assert (fit.errors < (0.1 if fit.printed else 0.03)).all()
    assert fit.rising
    assert json.loads(json.dumps(fit.as_json(), allow_nan=False))["fractions"] == [*fit.fractions]


@every_way
def test_without_noise_the_kappas_are_those_of_the_mixtures(way):
    samples = exact(stats.beta(1, 3), stats.beta(3, 1), np.linspace(0, 1, 2001), 1e8)
    fit = topics.fit(*samples, **way | {"bins": 400})
    assert_allclose(fit.kappas, [0.2 / 0.7, 0.3 / 0.8], rtol=3e-3)
    assert_allclose(fit.anchors, np.log([0.3 / 0.8, 0.7 / 0.2]), atol=3e-3)


def test_the_printed_roc_fit_is_equations_48_to_54(jets):
    fit = topics.fit(*jets.score, printed=True, bins=100)
    first, second = (np.array([(x < cut).mean() for cut in fit.binned.edges]) for x in jets.score)
    slopes = np.gradient(second)[1:-1] / np.gradient(first)[1:-1]
    r, y = first[1:-1], second[1:-1]
    one, other = ((np.minimum.outer(p, p) - np.outer(p, p)) / 40_000 for p in (r, y))
    weight = np.linalg.inv(other + np.outer(slopes, slopes) * one)
    design = (r * (1 - r))[:, None] * legendre.legvander(2 * r - 1, fit.degree)
    covariance = np.linalg.inv(design.T @ weight @ design)
    b, signs = covariance @ design.T @ weight @ (y - r), (-1) ** np.arange(fit.degree + 1)
    assert_allclose(
        fit.kappas, [1 / (1 - b.sum()), 1 + signs @ b], atol=0.1 * fit.kappa_errors.min()
    )
    statistical = (fit.kappa_covariance - fit.degree_covariance).diagonal() ** 0.5
    expected = covariance.sum() ** 0.5 * fit.kappas[0] ** 2, (signs @ covariance @ signs) ** 0.5
    assert_allclose(statistical, expected, rtol=0.03)


def test_the_anchors_are_equations_34_to_38(jets):
    fit = topics.fit(*jets.count, "anchor", weights=jets.weight)
    shares, relative = [], []
    for x, w in zip(jets.count, jets.weight, strict=True):
        sums, squares = (np.histogram(x, fit.binned.edges, weights=w**n)[0] for n in (1, 2))
        shares.append(sums / w.sum())
        relative.append(squares**0.5 / sums)
    assert np.min(shares) >= 0.01
    ratio, error = np.log(shares[1] / shares[0]), np.hypot(*relative)
    assert_allclose(fit.anchors, [(ratio + error).min(), (ratio - error).max()], atol=1e-3)


def test_the_errors_match_the_spread_of_toys():
    random, edges = np.random.default_rng(5), np.linspace(-5, 8, 261)
    means = exact(stats.norm(0), stats.norm(3), edges, 20_000)
    toys = ([topics.Histogram(edges, random.poisson(h.values)) for h in means] for _ in range(150))
    fits = [topics.fit(*toy) for toy in toys]
    misses = np.array([fit.fractions - TRUTH for fit in fits])
    distances = [
        m @ np.linalg.solve(fit.covariance, m) for m, fit in zip(misses, fits, strict=True)
    ]
    assert 0.58 < np.mean(abs(misses) < [fit.errors for fit in fits]) < 0.8
    assert np.mean(distances) == pytest.approx(2, abs=0.5)


def test_a_step_keeps_the_errors_of_a_sharp_observable_small():
    samples = exact(stats.poisson(30), stats.poisson(50), np.arange(100) - 0.5, 1e5)
    fit = topics.fit(*samples)
    assert "and a step" in repr(fit)
    assert (pulls(fit) < 0.3).all()
    assert (fit.errors < 0.7 * topics.fit(*samples, printed=True).errors).all()


@every_way
def test_the_bootstrap_agrees_with_the_statistical_errors(jets, way):
    fit = topics.fit(*jets.score, bootstrap=80, **way | {"bins": 60})
    assert_allclose(fit.bootstrap_errors, (fit.errors**2 - fit.degree_errors**2) ** 0.5, rtol=0.3)


def test_jets_of_one_event_count_once(draw):
    jets = draw(1, 10_000)
    once = topics.fit(*jets.score, bins=30)
    ids = np.repeat(np.arange(10_000), 2)
    twice = [np.repeat(x, 2) for x in jets.score]
    fit = topics.fit(*twice, events=(ids, ids + 10_000), bins=30, bootstrap=80, seed=3)
    assert_allclose(fit.fractions, once.fractions, atol=0.2 * once.errors.min())
    assert_allclose(fit.errors, once.errors, rtol=0.1)
    assert_allclose(fit.bootstrap_errors, once.errors, rtol=0.35)


def test_what_should_not_matter_does_not(jets):
    first, second = jets.score
    weights, order = jets.weight, np.random.default_rng(0).permutation(40_000)
    fit = topics.fit(first, second, weights=weights)
    same = [
        topics.fit(np.exp(5 * first), np.exp(5 * second), weights=weights),
        topics.fit(first[order], second, weights=(1e-9 * weights[0][order], 1e6 * weights[1])),
        topics.fit(
            ak.unflatten(first, 2), second, weights=(ak.unflatten(weights[0], 2), weights[1])
        ),
    ]
    for other in same:
        assert_allclose([other.fractions, other.errors], [fit.fractions, fit.errors], rtol=1e-6)
    swapped = topics.fit(second, first, weights=weights[::-1])
    assert_allclose(swapped.fractions, 1 - fit.fractions[::-1], rtol=1e-6)
    mirrored = topics.fit(-first, -second, weights=weights)
    assert not mirrored.rising
    assert_allclose(mirrored.fractions, fit.fractions, atol=0.2 * fit.errors.min())


def test_weights_make_the_mixtures_and_may_be_negative(draw):
    jets = draw(2, 100_000, shares=(0.5, 0.5))
    signs = np.where(np.arange(100_000) % 10, 1, -1)
    weights = [signs * np.where(q, f, 1 - f) for q, f in zip(jets.quark, TRUTH, strict=True)]
    assert (pulls(topics.fit(*jets.score, weights=weights)) < 3).all()


def test_histograms_give_what_their_jets_give(jets):
    fit = topics.fit(*jets.count, weights=jets.weight)
    filled = [
        hist.Hist.new.Integer(0, 120).Weight().fill(x, weight=w)
        for x, w in zip(jets.count, jets.weight, strict=True)
    ]
    normalised = []
    for h in filled:
        p, spread = h.values() / h.sum().value, np.eye(120) - h.values()[:, None] / h.sum().value
        covariance = spread * h.variances() @ spread.T / h.sum().value ** 2
        normalised.append(topics.Histogram(h.axes[0].edges, p, covariance=covariance))
    for samples in (filled, normalised):
        other = topics.fit(*samples, bootstrap=80)
        assert_allclose(other.fractions, fit.fractions, atol=0.1 * fit.errors.min())
        assert_allclose(other.errors, fit.errors, rtol=0.05)
        assert_allclose(other.bootstrap_errors, fit.errors, rtol=0.35)
    counts = [np.histogram(x, np.arange(121)) for x in jets.count]
    assert_allclose(topics.fit(*counts).fractions, topics.fit(*jets.count).fractions, atol=1e-3)


def test_flow_bins_count(jets):
    samples = [hist.Hist.new.Reg(20, 25, 55).Double().fill(x) for x in jets.count]
    assert (pulls(topics.fit(*samples)) < 3).all()


@pytest.mark.parametrize("method", ["roc", "likelihood", "anchor"])
def test_two_values_are_not_extrapolated(method):
    samples = [topics.Histogram([0, 1, 2], [1e8 * f, 1e8 - 1e8 * f]) for f in (0.75, 0.25)]
    assert_allclose(topics.fit(*samples, method).fractions, [0.75, 0.25], atol=1e-3)


@pytest.mark.parametrize("width", [2, 3, 5, 7])
@pytest.mark.parametrize("jets", [3e3, 1e5, 1e7])
def test_coarse_histograms_are_not_biased(width, jets):
    edges = np.arange(-0.5, 120, width)
    assert (pulls(topics.fit(*exact(stats.poisson(30), stats.poisson(50), edges, jets))) < 1).all()


@pytest.mark.parametrize("shift", [3, 100])
def test_pure_samples(shift):
    random = np.random.default_rng(3)
    fit = topics.fit(random.normal(size=20_000), random.normal(shift, size=20_000))
    assert_allclose(fit.fractions, [1, 0], atol=0.01)
    assert 0 <= fit.fractions[1] < fit.fractions[0] <= 1


@every_way
def test_nan_and_infinite_values_stay_in_the_samples(jets, way):
    # Only gluons are undefined, so that leaving them out would change the fractions.
    hidden = [
        np.where(~q & (e < 0.5), np.nan, x)
        for x, q, e in zip(jets.score, jets.quark, jets.eta, strict=True)
    ]
    hidden[0][:5], hidden[1][:5] = -np.inf, np.inf
    fit = topics.fit(*hidden, **way)
    assert (pulls(fit) < 3).all()
    assert "are NaN" in repr(fit)


@every_way
@pytest.mark.parametrize("jets", [1, 7, 300, 50_000])
def test_samples_that_are_alike_get_no_number(way, jets):
    samples = np.random.default_rng(jets).normal(size=(2, jets))
    with pytest.warns(topics.TopicsWarning, match="too alike"):
        fit = topics.fit(*samples, **way)
    assert np.isnan([*fit.fractions, *fit.errors, *fit.kappas]).all()
    assert repr(fit).startswith("No fractions")
    assert np.isnan(fit.distributions().values).all()


def test_a_constant_gets_no_number():
    with pytest.warns(topics.TopicsWarning, match="one value"):
        topics.fit(np.ones(1000), np.ones(1000))


@every_way
def test_a_ratio_that_is_not_monotonic_gets_no_number(jets, way):
    folded = [
        np.where(e < 0.6, x, -x)
        for x, e in zip(jets.score, np.random.default_rng(1).random((2, 40_000)), strict=True)
    ]
    with pytest.warns(topics.TopicsWarning, match="not monotonic.*another observable"):
        assert np.isnan(topics.fit(*folded, **way).fractions).all()
    forced = topics.fit(*folded, force=True, **way)
    assert np.isfinite(forced.kappas).all()
    assert "Not to be trusted" in repr(forced)


def test_a_tail_that_turns_back_can_be_trimmed():
    samples = exact(stats.beta(1, 3), stats.beta(3, 1), np.linspace(0, 1, 1001), 1e7)
    samples[1].values[:3] *= 4
    with pytest.warns(topics.TopicsWarning, match="a trim of 0.01"):
        topics.fit(*samples)
    assert_allclose(topics.fit(*samples, trim=0.01).fractions, TRUTH, atol=0.005)


def test_a_slight_turn_widens_the_errors():
    samples = exact(stats.beta(1, 3), stats.beta(3, 1), np.linspace(0, 1, 1001), 1e8)
    samples[1].values[:20] *= 1.05
    fit = topics.fit(*samples)
    assert "not quite monotonic" in repr(fit)
    assert (pulls(fit) < 2).all()


def test_combining_adds_the_spread(jets):
    fits = [topics.fit(*jets.score), topics.fit(*jets.count)]
    both = topics.combine(fits)
    kappas = np.array([fit.kappas for fit in fits])
    variances = np.mean([fit.kappa_errors**2 for fit in fits], axis=0) + kappas.var(axis=0, ddof=1)
    assert_allclose([both.kappas, both.kappa_errors**2], [kappas.mean(axis=0), variances])
    assert np.isfinite(both.distributions(*jets.width).errors).all()


COUNTS = topics.Histogram([0, 1, 2], [5, 6])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: topics.fit([1], [2], "rock"), "did you mean 'roc'"),
        (lambda: topics.fit([1], [2], bootstraps=3), "did you mean 'bootstrap'"),
        (lambda: topics.fit([], [2]), "first sample has no jets"),
        (lambda: topics.fit([1], [np.nan]), "second sample's values are all NaN"),
        (lambda: topics.fit([1, 2], [2], weights=[1, 2, 3]), "is a pair"),
        (lambda: topics.fit([1, 2], [2], weights=([1, 2, 3], None)), "do not fit"),
        (lambda: topics.fit([1, 2], [2], weights=([1, -1], None)), "add up to 0"),
        (lambda: topics.fit([1], [2], weights=([np.inf], None)), "NaN or infinite"),
        (lambda: topics.fit(COUNTS, [2]), "both samples as histograms"),
        (lambda: topics.fit(COUNTS, topics.Histogram([0, 1, 3], [5, 6])), "same bins"),
        (lambda: topics.fit(COUNTS, COUNTS, weights=(1, 1)), "their own errors"),
        (
            lambda: topics.fit(hist.Hist.new.Reg(2, 0, 2).Double().fill([1], weight=2), COUNTS),
            "variances",
        ),
        (lambda: topics.Histogram([0, 1, 2], [0.5, 0.5]), "needs errors"),
        (lambda: topics.Histogram([0, 1, 2], [1, 1], covariance=[[1, 2], [2, 1]]), "semi-definite"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
