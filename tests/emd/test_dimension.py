"""The correlation dimension, unmixing, and whether their errors are honest."""

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from emd.clouds import as_jets, points
from jetsmith.stats import casimir_ratios, correlation_dimension, unmix_pairs

PLAIN = {"radius": 1, "center": False}


def count(first, second=None, **options):
    return js.emd.histogram(first, second, **PLAIN, **options)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_uniform_points_give_their_dimension(dimension):
    """Each coordinate moves one of three distant particles, so the EMD is the taxicab distance."""
    x = np.random.default_rng(dimension).random((1500, dimension))
    tables = np.stack(np.broadcast_arrays(1.0, x + 2 * np.arange(dimension) - 2, 0.0), axis=-1)
    edges = np.array([0.02, 0.04, 0.08])
    found = correlation_dimension(count(as_jets(list(tables)), edges=edges))
    # Near the faces of the cube, a point lacks neighbours: N(Q) ∝ Q^d (1 − d Q / (d + 1) + …).
    pairs = edges**dimension * (1 - dimension * edges / (dimension + 1))
    expected = np.diff(np.log(pairs)) / np.log(2)
    assert (np.abs(found.values - expected) < 3 * found.errors).all()
    assert found.values[-1] == pytest.approx(dimension, rel=0.05)
    np.testing.assert_allclose(found.scales, [0.02 * 2**0.5, 0.04 * 2**0.5])


def test_bins_without_a_slope_are_nan():
    found = correlation_dimension(count(points(np.c_[[0, 1, 1.5]]), edges=[0, 0.1, 0.6, 1.2, 2]))
    np.testing.assert_allclose(found.values, [np.nan, np.nan, 1, np.log(1.5) / np.log(2 / 1.2)])
    assert np.isnan(found.errors[:2]).all()
    assert np.isnan(correlation_dimension(count(points(np.c_[[0]]), edges=[1, 2])).values).all()


def assert_errors_match_the_spread(results):
    """The spread itself is known to 5%, and the floor under the variance adds up to 10%."""
    values, errors = np.array(results).transpose(1, 0, 2)
    ratios = np.sqrt(np.mean(errors**2, axis=0)) / values.std(axis=0, ddof=1)
    np.testing.assert_array_less(0.85, ratios)
    np.testing.assert_array_less(ratios, 1.25)


def blob(rng):
    return {"first": points(rng.normal(0, 0.3, (150, 2)))}


def ring(rng):
    """All points are alike, so the noise is that of independent pairs: a bootstrap triples it."""
    return {"first": points(np.c_[np.zeros(150), rng.uniform(-np.pi, np.pi, 150)])}


def weighted_samples(rng):
    weights = {name: rng.normal(1, 0.7, 100) for name in ("weights", "other_weights")}
    return {name: points(rng.normal(0, 0.3, (100, 2))) for name in ("first", "second")} | weights


def correlated_jets(rng):
    """The three jets of an event are all narrow or all wide."""
    widths = np.repeat(rng.choice([0.15, 0.5], (80, 1)), 3, axis=0)
    return {"first": ak.unflatten(points(widths * rng.normal(0, 1, (240, 2))), 3)}


@pytest.mark.parametrize("draw", [blob, ring, weighted_samples, correlated_jets])
def test_errors_match_the_spread_over_independent_samples(draw):
    rng = np.random.default_rng(0)
    dimensions, shares, poisson = [], [], []
    for _ in range(300):
        counts = count(**draw(rng), edges=[0.08, 0.15, 0.3, 0.6, 1.0])
        found, total = correlation_dimension(counts), counts.sum(flow=True).value
        dimensions.append((found.values, found.errors))
        shares.append((counts.values() / total, np.sqrt(counts.variances()) / total))
        poisson.append(np.sqrt(counts.metadata.squares[1:-1]) / total)
    assert_errors_match_the_spread(dimensions)
    assert_errors_match_the_spread(shares)
    if draw is blob:
        assert np.std(shares, axis=0)[0, -1] > 3 * np.mean(poisson, axis=0)[-1]


EDGES = np.array([0.1, 0.2, 0.4, 0.8])
FRACTIONS = (0.8, 0.25)
QUARK_WIDTH, GLUON_WIDTH = 0.15, 0.4


def mixed_histograms(rng, size):
    first, second = (
        points(
            rng.normal(0, 1, (size, 2))
            * np.where(rng.random((size, 1)) < fraction, QUARK_WIDTH, GLUON_WIDTH)
        )
        for fraction in FRACTIONS
    )
    return count(first, edges=EDGES), count(first, second, edges=EDGES), count(second, edges=EDGES)


def test_mixtures_unmix_to_their_parts_with_honest_errors():
    rng = np.random.default_rng(1)
    unmixed = [unmix_pairs(*mixed_histograms(rng, 150), fractions=FRACTIONS) for _ in range(200)]
    widths = [(QUARK_WIDTH,) * 2, (QUARK_WIDTH, GLUON_WIDTH), (GLUON_WIDTH,) * 2]
    for parts, (a, b) in zip(zip(*unmixed, strict=True), widths, strict=True):
        # The distance of two Gaussian points follows Rayleigh's distribution.
        truth = np.diff(1 - np.exp(-(EDGES**2) / (2 * (a**2 + b**2))), prepend=0, append=1)
        shares = np.array([part.shares for part in parts])
        assert (np.abs(shares.mean(0) - truth) < 3.5 * shares.std(0) / np.sqrt(len(shares))).all()
        assert_errors_match_the_spread([(part.shares, part.errors) for part in parts])
    quarks = [correlation_dimension(result.qq) for result in unmixed]
    assert_errors_match_the_spread([(found.values, found.errors) for found in quarks])


def test_ratios_of_dimensions_are_right_with_honest_errors():
    rng = np.random.default_rng(5)
    qq, qg, gg = (
        np.diff(np.log(1 - np.exp(-(EDGES**2) / (2 * (a**2 + b**2)))))
        for a, b in [(QUARK_WIDTH,) * 2, (QUARK_WIDTH, GLUON_WIDTH), (GLUON_WIDTH,) * 2]
    )
    histograms = (mixed_histograms(rng, 400) for _ in range(80))
    found = [casimir_ratios(unmix_pairs(*three, fractions=FRACTIONS)) for three in histograms]
    for ratios, truth in zip(
        zip(*found, strict=True), (gg / qq, (gg + qq) / (2 * qg)), strict=True
    ):
        values = np.array([ratio.values[1:] for ratio in ratios])
        errors = np.median([ratio.errors[1:] for ratio in ratios], axis=0)
        low, middle, high = np.nanpercentile(values, [16, 50, 84], axis=0)
        assert (np.abs(middle - truth[1:]) < 0.5 * errors).all()
        np.testing.assert_allclose(errors, (high - low) / 2, rtol=0.35)


def test_pooled_blocks_unmix_with_honest_and_smaller_errors():
    rng = np.random.default_rng(6)

    def dimension(blocks, size):
        pooled = map(
            js.emd.pool, zip(*(mixed_histograms(rng, size) for _ in range(blocks)), strict=True)
        )
        return correlation_dimension(unmix_pairs(*pooled, fractions=FRACTIONS).qq)

    found = [dimension(4, 100) for _ in range(60)]
    spread = np.std([each.values for each in found], axis=0)
    np.testing.assert_allclose(np.mean([each.errors for each in found], axis=0), spread, rtol=0.3)
    assert spread[-1] < dimension(1, 200).errors[-1]
    with pytest.raises(ValueError, match="all within one sample"):
        js.emd.pool(mixed_histograms(rng, 30))


def test_unmixing_solves_the_printed_equation():
    histograms = mixed_histograms(np.random.default_rng(2), 100)
    f1, f2 = FRACTIONS
    mixing = [
        [f1**2, 2 * f1 * (1 - f1), (1 - f1) ** 2],
        [f1 * f2, f1 * (1 - f2) + f2 * (1 - f1), (1 - f1) * (1 - f2)],
        [f2**2, 2 * f2 * (1 - f2), (1 - f2) ** 2],
    ]
    mixed = np.array([h.values(flow=True) for h in histograms]) / [[4950], [10_000], [4950]]
    unmixed = unmix_pairs(*histograms, fractions=FRACTIONS)
    np.testing.assert_allclose([part.shares for part in unmixed], np.linalg.solve(mixing, mixed))
    assert unmixed.qg.to_hist().sum(flow=True).value == pytest.approx(105 * 95)


def test_errors_of_the_fractions_propagate():
    histograms = mixed_histograms(np.random.default_rng(3), 200)

    def dimension(fractions, **errors):
        return correlation_dimension(unmix_pairs(*histograms, fractions=fractions, **errors).qg)

    nominal, step = dimension(FRACTIONS), np.array([1.0, -2.0])
    slope = (dimension(FRACTIONS + 1e-7 * step).values - nominal.values) / 1e-7
    varied = dimension(FRACTIONS, fraction_errors=0.02**2 * np.outer(step, step))
    np.testing.assert_allclose(varied.errors, np.hypot(nominal.errors, 0.02 * slope), rtol=1e-5)
    np.testing.assert_allclose(
        dimension(FRACTIONS, fraction_errors=(0.01, 0.03)).errors,
        dimension(FRACTIONS, fraction_errors=np.diag([1e-4, 9e-4])).errors,
    )


def test_mistakes_are_named():
    rng = np.random.default_rng(4)
    first, between, second = mixed_histograms(rng, 30)
    with pytest.raises(ValueError, match="two different numbers"):
        unmix_pairs(first, between, second, fractions=(0.5, 0.5))
    with pytest.raises(ValueError, match="in this order"):
        unmix_pairs(first, second, between, fractions=FRACTIONS)
    with pytest.raises(ValueError, match="same jets and weights"):
        unmix_pairs(first, between, mixed_histograms(rng, 20)[2], fractions=FRACTIONS)
    with pytest.raises(ValueError, match="covariance matrix"):
        unmix_pairs(first, between, second, fractions=FRACTIONS, fraction_errors=[[1, 2], [2, 1]])
    with pytest.raises(ValueError, match="scaled, sliced or added"):
        correlation_dimension(first + second)
    with pytest.raises(TypeError, match=r"from jetsmith\.emd\.histogram"):
        correlation_dimension(np.histogram([1.0]))
