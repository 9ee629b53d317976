import awkward as ak
import correctionlib
import hist
import numpy as np
import pytest
from correctionlib.schemav2 import CorrectionSet
from scipy.optimize import minimize
from scipy.stats import norm

import jetsmith as js
from jetsmith import calibration as cal

MASS_EDGES = np.linspace(50, 250, 21)
TOYS = 500


def shapes(rate, passing, failing):
    """The shares of jets in each bin, pass and fail, for Gaussian masses."""
    both = np.diff([norm.cdf(MASS_EDGES, *peak) for peak in (passing, failing)])
    return both / both.sum(axis=1, keepdims=True) * [[rate], [1 - rate]]


def signal_shapes(efficiency):
    return shapes(efficiency, (175, 15), (165, 25))


OTHERS = {"w": shapes(0.1, (140, 40), (80, 12)), "other": shapes(0.15, (160, 50), (70, 60))}


class Weighted:
    """Poisson jets with the weights 1, 3 and −1, as a histogram."""

    def __init__(self, rng, expected):
        weights, shares = np.array([1, 3, -1]), np.array([0.7, 0.2, 0.1])
        counts = rng.poisson(expected[:, None] * shares)
        self.values, self.variances = lambda: counts @ weights, lambda: counts @ weights**2


def pulls(data_size, simulation_size, *, weighted=False, toys=TOYS):
    """Of the efficiency and the scale factor, with 0.7 injected where simulation has 0.8."""
    rng, found = np.random.default_rng(data_size + simulation_size), []

    def draw(expected):
        return [Weighted(rng, half) for half in expected] if weighted else rng.poisson(expected)

    expected = data_size * (0.5 * signal_shapes(0.7) + 0.15 * OTHERS["w"] + 0.35 * OTHERS["other"])
    for _ in range(toys):
        others = {name: draw(simulation_size / 4 * shape) for name, shape in OTHERS.items()}
        fit = cal.fit_efficiency(
            draw(expected), draw(simulation_size / 2 * signal_shapes(0.8)), others
        )
        pairs = ((fit.efficiency, 0.7), (fit.scale_factor, 0.7 / 0.8))
        chi2 = fit.chi2 / fit.degrees_of_freedom
        found.append([*((value - truth) / error for (value, error), truth in pairs), chi2])
    return np.array(found)


@pytest.mark.parametrize(
    ("data", "simulation", "weighted"),
    [(1000, 100_000, False), (4000, 4000, False), (5000, 10_000, True)],
)
def test_an_injected_efficiency_comes_back_with_unit_pulls(data, simulation, weighted):
    found = pulls(data, simulation, weighted=weighted)
    assert found[:, :2].mean(axis=0) == pytest.approx(0, abs=3 / np.sqrt(TOYS))
    assert found[:, :2].std(axis=0) == pytest.approx(1, abs=3 / np.sqrt(2 * TOYS))
    assert found[:, 2].mean() == pytest.approx(1, abs=0.2)


def test_with_exact_templates_it_is_the_poisson_likelihood_fit():
    signal, other = signal_shapes(0.8), OTHERS["other"]
    data = np.random.default_rng(0).poisson(900 * signal_shapes(0.6) + 2000 * other)

    def cost(sizes):
        expected = signal * sizes[:2, None] + sizes[2] * other
        return (expected - data * np.log(expected)).sum()

    sizes = minimize(cost, [900.0, 900, 2000], method="Nelder-Mead").x
    fit = cal.fit_efficiency(data, 1e12 * signal, {"other": 1e12 * other})
    assert fit.efficiency.value == pytest.approx(1 / (1 + sizes[1] / sizes[0] / 4), abs=1e-4)
    assert fit.normalizations["other"].value * 1e12 == pytest.approx(sizes[2], rel=1e-4)
    assert sum(fit.fitted.values()).sum() == pytest.approx(data.sum(), rel=1e-4)


def test_without_background_it_counts_and_takes_any_histogram():
    def filled(count):
        return hist.Hist.new.Reg(1, 0, 1).Weight().fill(np.zeros(count), weight=2)

    fit = cal.fit_efficiency([filled(30), filled(70)], ([5000], [5000]), {"empty": ([0], [0])})
    assert fit.efficiency == pytest.approx((0.3, np.sqrt(0.3 * 0.7 / 100)), rel=1e-3)


@pytest.mark.parametrize(
    ("signal", "others", "message"),
    [
        (([0, 0], [50, 50]), {}, "'signal pass' is empty"),
        (([50, 50], [50, 50]), {"twin": ([50, 50], [50, 50])}, "cannot be told apart"),
        (([50], [50]), {}, "has 1 bins, and the data have 2"),
        (([50, 50], [50]), {}, "two histograms"),
        (([50, np.nan], [50, 50]), {}, "not finite"),
    ],
)
def test_mistakes(signal, others, message):
    with pytest.raises(ValueError, match=message):
        cal.fit_efficiency(([10, 20], [30, 40]), signal, others)


def jets(seed, count, rate, peak):
    """`rate` is the tagging efficiency below 600 GeV, and above it."""
    rng = np.random.default_rng(seed)
    pt = rng.uniform(400, 800, count)
    tagged = rng.random(count) < np.where(pt < 600, *rate)
    return {
        "pt": pt,
        "mu": rng.uniform(10, 40, count),
        "mass": rng.normal(*peak, count),
        "top": tagged,
    }


def joined(*samples):
    return {name: np.concatenate([sample[name] for sample in samples]) for name in samples[0]}


SIGNAL, OTHER = jets(1, 40_000, (0.8, 0.8), (175, 15)), jets(2, 40_000, (0.2, 0.2), (120, 50))
DATA = joined(jets(3, 20_000, (0.7, 0.85), (175, 15)), jets(4, 30_000, (0.2, 0.2), (120, 50)))


def measure(**options):
    options = {"edges": [400, 600, 800], "mass_edges": MASS_EDGES} | options
    return cal.measure_efficiency(DATA, SIGNAL, {"other": OTHER}, "top", **options)


@pytest.fixture(scope="module")
def measured():
    shifted = {
        f"jms_{side}": {"signal": SIGNAL | {"mass": SIGNAL["mass"] * factor}}
        for side, factor in (("up", 1.03), ("down", 0.97))
    }
    return measure(
        variations=shifted | {"rate": {"other": jets(2, 40_000, (0.25, 0.25), (120, 50))}}
    )


def test_efficiencies_against_pt_and_pile_up(measured):
    assert np.all(abs(measured.efficiency.values - [0.7, 0.85]) < 3 * measured.efficiency.errors)
    by_mu = measure(by="mu", edges=[10, 25, 40]).efficiency
    assert np.all(abs(by_mu.values - 0.775) < 3 * by_mu.errors)
    assert "400 to 600" in str(measured)


def test_a_variation_is_the_fit_with_its_templates(measured):
    other = jets(2, 40_000, (0.25, 0.25), (120, 50))
    options = {"edges": [400, 600, 800], "mass_edges": MASS_EDGES}
    again = cal.measure_efficiency(DATA, SIGNAL, {"other": other}, "top", **options)
    rate = again.efficiency.values - measured.efficiency.values
    assert np.array(measured.shifts["rate"]) == pytest.approx(np.array([rate, -rate]))
    scale = np.abs(measured.shifts["jms"]).max(axis=0)
    assert measured.systematic == pytest.approx(np.hypot(rate, scale))
    with pytest.raises(ValueError, match="did you mean 'other'"):
        measure(variations={"x": {"others": OTHER}})


def test_scale_factors_give_simulation_the_efficiency_of_the_data(measured, tmp_path):
    path = tmp_path / "sf.json"
    measured.scale_factors().save(path)
    CorrectionSet.model_validate_json(path.read_text())
    factors = cal.ScaleFactors.load(path)
    total = np.hypot(
        measured.scale_factor.errors * measured.simulated_efficiency.values, measured.systematic
    )
    expected = {"nominal": 0, "down": -total, "jms_up": measured.shifts["jms"][0]}
    for systematic, shift in expected.items():
        weights = factors.weights(SIGNAL, "top", systematic=systematic)
        corrected = cal.efficiency(SIGNAL | {"weight": weights}, "top", edges=[400, 600, 800])
        assert corrected.values == pytest.approx(measured.efficiency.values + shift)
        assert weights.mean() == pytest.approx(1)
    plain = correctionlib.CorrectionSet.from_file(str(path))["tagged"]
    assert plain.evaluate("nominal", 5000.0) == pytest.approx(measured.scale_factor.values[1])


def test_a_bin_without_jets_is_nan_and_gives_no_scale_factor(caplog):
    result = measure(edges=[400, 800, 1000])
    assert np.isnan(result.efficiency.values).tolist() == [False, True]
    assert "No efficiency for pt from 800" in caplog.text
    with pytest.raises(ValueError, match="no scale factor for pt from 800 to 1000"):
        result.scale_factors()


def test_subtracting_the_signal_recovers_the_rejection_with_unit_pulls():
    found = []
    for seed in range(0, 600, 3):
        counts = np.random.default_rng(seed).poisson([4000, 200, 400])
        data = joined(
            jets(seed, counts[0], (0.05, 0.1), (0, 1)),
            jets(seed + 1, counts[1], (0.8, 0.8), (0, 1)),
        )
        tops = jets(seed + 2, counts[2], (0.8, 0.8), (0, 1)) | {"weight": np.full(counts[2], 0.5)}
        result = cal.measure_rejection(data, data, {"tops": tops}, "top", edges=[400, 600, 800])
        found.append((result.efficiency.values - [0.05, 0.1]) / result.efficiency.errors)
    assert np.mean(found) == pytest.approx(0, abs=0.15)
    assert np.std(found) == pytest.approx(1, abs=0.11)
    none = {"tops": {"tops": tops | {"weight": 0 * tops["weight"]}}}
    result = cal.measure_rejection(
        data, data, {"tops": tops}, "top", edges=[400, 800], variations=none
    )
    assert 1 / result.varied["tops"] == pytest.approx(result.simulated_rejection.values)


def test_figures_show_what_was_measured(measured):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    first, second, third, fourth = figure.subplots(4)
    js.plots.measurement(measured, ax=first)
    js.plots.measurement(measured, ratio=True, ax=second)
    for ax, shown in ((first, measured.efficiency), (second, measured.scale_factor)):
        assert ax.containers[-1][0].get_ydata().tolist() == shown.values.tolist()
    js.plots.template_fit(measured.fits[0], MASS_EDGES, passed=False, ax=third)
    assert third.containers[0][0].get_ydata().sum() == np.sum(~DATA["top"] & (DATA["pt"] < 600))
    js.plots.sculpting(OTHER, {"window": "150 <= mass < 200"}, ax=fourth)
    assert np.count_nonzero(fourth.containers[0][0].get_ydata()) == 5


def test_copies_of_a_jet_in_one_event_add_no_precision():
    rng = np.random.default_rng(5)
    once = {"pt": rng.uniform(100, 900, 400), "x": rng.random(400), "weight": rng.normal(1, 1, 400)}
    twice = {name: np.repeat(column, 2) for name, column in once.items()}
    lists = ak.unflatten(ak.zip(twice), 2)
    twice["event_id"] = np.repeat(rng.integers(2**64, size=400, dtype=np.uint64), 2)
    options = {"passed": "x > 0.3", "edges": [200, 500, 800]}
    expected = cal.efficiency(once, **options)
    for jets in (twice, lists, ak.mask(lists, np.ones(400, bool))):
        measured = cal.measure_rejection(jets, once, {}, **options).efficiency
        for found in (cal.efficiency(jets, **options), measured):
            np.testing.assert_allclose(list(found), list(expected))
