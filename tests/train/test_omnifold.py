"""OmniFold in memory: against known answers and iterative Bayesian unfolding, and its mistakes."""

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from toy_flavours import toy_jets

DENSE = {"model": "dense", "layers": [16, 16], "learning_rate": 0.01}
BDT = {"model": "bdt"}
QUICK = BDT | {"iterations": 2, "epochs": 1}


def gaussians(count, mean=0.5, width=0.8):
    """Truth, reco and data; and the data's truth."""
    rng = np.random.default_rng(0)
    truth, nature = rng.normal(0, 1, count), rng.normal(mean, width, count)
    return truth, rng.normal(truth, 0.5), rng.normal(nature, 0.5), nature


def mean_and_width(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights) ** 0.5


def bayesian(pairs, missed, observed, iterations):
    """D'Agostini's iterations, for the simulated weight in each (true, measured) cell."""
    estimate = pairs.sum(axis=1) + missed
    response = pairs / estimate[:, None]
    for _ in range(iterations):
        joint = estimate[:, None] * response
        estimate = joint / joint.sum(axis=0) @ observed / response.sum(axis=1)
        yield estimate


@pytest.mark.parametrize("options", [BDT, DENSE], ids=["bdt", "dense"])
def test_a_shifted_gaussian_is_recovered(options):
    truth, reco, data, nature = gaussians(10_000)
    result = js.omnifold(truth, reco, data, epochs=5, later_epochs=1, **options)
    assert mean_and_width(truth, result.weights) == pytest.approx((0.5, 0.8), abs=0.025)
    assert result.weights.sum() == pytest.approx(len(data))
    found = js.stats.compare(truth, nature, weights=(result.weights, None))
    assert found.chi2 < 2 * found.ndf
    before, after = result.closure["x0"].values()
    assert after.chi2 < 2 * after.ndf < before.chi2 / 20
    exact = np.exp(truth**2 / 2 - (truth - 0.5) ** 2 / 1.28) / 0.8
    assert np.std(result.weights - exact) < 0.1
    assert result.effective_size == pytest.approx(js.stats.effective_size(exact), rel=0.05)


@pytest.mark.parametrize("lossy", [False, True], ids=["plain", "weights, misses and fakes"])
@pytest.mark.parametrize("options", [BDT, DENSE], ids=["bdt", "dense"])
def test_each_iteration_agrees_with_bayesian_unfolding(options, lossy):
    rng, count, bins = np.random.default_rng(1), 10_000, 5

    def sample(shares):
        true = rng.choice(bins, count, p=shares)
        measured = np.clip(true + rng.choice([-1, 0, 1], count, p=[0.2, 0.5, 0.3]), 0, bins - 1)
        weights = rng.choice([-0.5, 1, 2], count, p=[0.1, 0.6, 0.3]) if lossy else np.ones(count)
        return true, measured, weights, rng.random(count) >= lossy * (0.5 - 0.1 * true)

    truth, reco, prior, seen = sample([0.2] * bins)
    _, data, data_weights, recorded = sample([0.35, 0.25, 0.1, 0.1, 0.2])
    genuine = rng.random(count) >= lossy * 0.2 * (reco < 2)
    masks = {"truth_mask": genuine, "reco_mask": seen, "data_mask": recorded}
    result = js.omnifold(
        truth,
        reco,
        data,
        weights=prior,
        data_weights=data_weights,
        epochs=4,
        later_epochs=1,
        **masks,
        **options,
    )

    cause = np.where(genuine, truth, bins)  # events without truth make one more bin
    pairs = np.bincount(cause * bins + reco, prior * seen, bins * (bins + lossy)).reshape(-1, bins)
    missed = np.bincount(cause, prior * ~seen)
    expected = bayesian(pairs, missed, np.bincount(data, data_weights * recorded), 4)
    for weights, estimate in zip(result.step2, expected, strict=True):
        # The statistical error of a bin is 2% or more.
        np.testing.assert_allclose(np.bincount(cause, weights)[:bins], estimate[:bins], rtol=0.01)


def test_the_prior_stays_where_nothing_is_ever_measured():
    truth, reco, data, nature = gaussians(8000, mean=-0.7, width=1)
    masks = {"reco_mask": truth < 0, "data_mask": nature < 0}
    result = js.omnifold(truth, reco, data, iterations=2, epochs=8, **masks, **BDT)
    factors = result.weights / result.prior
    assert factors[truth > 0.3].mean() == pytest.approx(1, abs=0.15)
    assert factors[(truth < 0) & (truth > -0.2)].mean() < 0.8


def test_missing_events_may_be_marked_in_any_way_and_their_values_do_not_count():
    truth, reco, data, _ = gaussians(1500)
    seen = truth > -1
    expected = js.omnifold(truth, reco, data, reco_mask=seen, **QUICK)
    assert (expected.has_reco == seen).all()
    assert expected.weights[seen].sum() == pytest.approx(len(data))
    for given, mask in [
        (np.where(seen, reco, -999), seen.astype(int).tolist()),
        (np.where(seen, reco, np.nan), None),
        (np.ma.masked_array(reco, ~seen), None),
        (ak.mask(reco, seen), None),
        (reco[:, None], ak.mask(seen, seen)),
    ]:
        found = js.omnifold(truth, given, data, reco_mask=mask, **QUICK)
        np.testing.assert_array_equal(found.weights, expected.weights)


def test_an_event_of_weight_two_counts_as_that_event_twice():
    _, reco, data, _ = gaussians(2000)
    data, reco = np.round(data).clip(-1, 1), np.round(reco).clip(-1, 1)
    counts, ids = np.where(data > 0, 2, 1), np.arange(2000)
    once = js.omnifold(reco, reco, data, data_weights=counts, **QUICK)
    twice = js.omnifold(reco, reco, data.repeat(counts), data_events=ids.repeat(counts), **QUICK)
    np.testing.assert_allclose(once.weights, twice.weights, rtol=0.01)


@pytest.mark.parametrize("options", [BDT, DENSE], ids=["bdt", "dense"])
@pytest.mark.parametrize("share", [0.5, 1])
def test_separate_samples_give_finite_weights_and_a_warning(options, share):
    truth, reco, data, _ = gaussians(1000)
    data[: int(share * 1000)] += 50
    with pytest.warns(UserWarning, match=r"separates about \d+% .* effective sample size is \d"):
        result = js.omnifold(truth, reco, data, iterations=2, epochs=3, **options)
    assert np.isfinite(result.step1).all()
    assert np.isfinite(result.weights).all()


def test_dummy_values_in_place_of_a_mask_give_a_warning():
    truth, reco, data, _ = gaussians(1000)
    reco[::5] = -999
    with pytest.warns(UserWarning, match=r"about 2\d% of the simulation .* no dummy values"):
        js.omnifold(truth, reco, data, **QUICK)


def test_levels_whose_rows_do_not_match_give_a_warning():
    truth, reco, data, _ = gaussians(3000)
    with pytest.warns(UserWarning, match="no closer to the data.* same events in the same order"):
        js.omnifold(np.sort(truth), reco, data, **QUICK)


def test_the_summary_accounts_for_every_event():
    truth, reco, data, _ = gaussians(1000)
    rows = np.arange(1000)
    masks = {"truth_mask": rows >= 100, "reco_mask": (rows >= 30) & (rows < 800)}
    summary = str(js.omnifold(truth, reco, data, **masks, **QUICK))
    assert "700 at both levels, 200 missed, 70 without truth, 30 at neither level" in summary


def test_replicas_scatter_as_the_statistical_error_of_the_data():
    _, reco, data, _ = gaussians(1000)
    options = {"model": "dense", "layers": [], "epochs": 1, "iterations": 2, "later_epochs": 0}
    result = js.omnifold(reco, reco, data * 1.06, replicas=30, resample="data", **options)
    means = result.replicas @ reco / result.replicas.sum(axis=1)
    assert means.std() == pytest.approx(1000**-0.5, rel=0.35)
    assert result.replicas.sum(axis=1).std() == pytest.approx(1000**0.5, rel=0.35)
    assert result.replicas.all()
    pairs = js.omnifold(reco, reco, data, replicas=1, events=np.arange(1000) // 2, **options)
    dropped = pairs.replicas[0] == 0
    assert (dropped[::2] == dropped[1::2]).all()
    assert dropped.mean() == pytest.approx(np.exp(-1), abs=0.07)


@pytest.mark.parametrize("options", [BDT, DENSE, DENSE | {"later_epochs": 0}], ids=str)
def test_an_interrupted_unfolding_resumes_to_the_same_weights(options, tmp_path):
    samples, output = gaussians(600)[:3], tmp_path / "weights.root"
    options = options | {"iterations": 2, "epochs": 2, "replicas": 1}
    stages = []

    def stop_once_in_each_epoch(stage, done, total):
        if stage not in stages:
            stages.append(stage)
            raise KeyboardInterrupt

    result = None
    while result is None:
        try:
            result = js.omnifold(
                *samples, output=output, progress=stop_once_in_each_epoch, threads=1, **options
            )
        except KeyboardInterrupt:
            if len(stages) == 3:
                with pytest.raises(ValueError, match="other values for seed"):
                    js.omnifold(*samples, output=output, seed=1, **options)
    assert "replica 1, iteration 1, step 2, epoch 2" in stages
    straight = js.omnifold(*samples, threads=2, **options)
    for name in ("step1", "step2", "replicas"):
        np.testing.assert_array_equal(getattr(result, name), getattr(straight, name))
    assert list(tmp_path.iterdir()) == [output]
    with uproot.open(output) as file:
        stored = file["Jets"].arrays(library="np")
    np.testing.assert_array_equal(stored["weight"], straight.weights)
    np.testing.assert_array_equal(stored["step1_2"], straight.step1[1])
    np.testing.assert_array_equal(stored["replica_1"], straight.replicas[0])


def test_an_ensemble_is_the_mean_of_its_members():
    samples = gaussians(1000)[:3]
    result = js.omnifold(*samples, ensemble=2, **QUICK)
    np.testing.assert_array_equal(result.members[0], js.omnifold(*samples, **QUICK).weights)
    assert not np.allclose(*result.members)
    np.testing.assert_allclose(result.weights, result.members.mean(axis=0))


def test_particle_flow_networks_recover_the_share_of_quarks():
    def measured(jets):
        particles = jets.constituents
        return particles[particles.pt > 0.04 * jets.pt]

    truth, nature = toy_jets(1, 3000, quarks=0.5), toy_jets(2, 3000, quarks=0.9)
    widths = {"particle_layers": [16, 16], "layers": [16], "learning_rate": 0.01, "batch_size": 64}
    reco = ak.mask(measured(truth), np.arange(3000) % 10 > 0)
    result = js.omnifold(truth, reco, measured(nature), epochs=3, later_epochs=0, **widths)
    counts = ak.num(truth.constituents), ak.num(nature.constituents)
    before, after = (
        js.stats.compare(*counts, weights=(w, None)).chi2 for w in (None, result.weights)
    )
    assert after < before / 5
    assert np.average(truth.parton == 1, weights=result.weights) > 0.6
    assert result.has_reco.sum() == 2700
    assert list(result.closure) == ["log(pt)", "eta", "phi", "mass", "particles"]


def test_lists_of_jets_give_the_weights_of_their_flat_form():
    truth, data = toy_jets(1, 600, quarks=0.5), toy_jets(2, 600, quarks=0.9)
    reco, weights = ak.mask(truth, truth.pt > 120), np.linspace(1, 2, 300)
    options = QUICK | {"features": ["multiplicity"]}
    lists = (ak.unflatten(jets, 2) for jets in (truth, reco, data))
    found = js.omnifold(*lists, weights=weights, **options)
    ids = np.arange(600) // 2
    flat = js.omnifold(
        truth, reco, data, weights=weights.repeat(2), events=ids, data_events=ids, **options
    )
    np.testing.assert_array_equal(found.weights, flat.weights)
    with pytest.raises(ValueError, match=r"line them up with js\.match"):
        js.omnifold(ak.unflatten(truth, 2), ak.unflatten(reco, 3), data, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"iteration": 3}, "did you mean 'iterations'"),
        ({"step2": {"leafs": 3}}, "did you mean 'leaves'"),
        ({"step1": {"leaves": 3}}, "step 1: the model dense takes no leaves"),
        ({"iterations": 0}, "iterations: should be greater"),
        ({"reco": np.zeros(99)}, "truth has 200 rows and reco 99"),
        ({"data": np.zeros((200, 2))}, "width 1 and an array of width 2"),
        ({"data": np.zeros(0)}, "data has no events"),
        ({"data": np.zeros((4, 4, 4))}, r"must have the shape \(events, features\)"),
        ({"truth": np.zeros((2, 200))}, "is it transposed"),
        ({"data": np.zeros(1)}, "too few events"),
        ({"weights": np.ones(3)}, "weights needs one value"),
        ({"weights": np.full(200, np.nan)}, "weight that is NaN"),
        ({"data_weights": -np.ones(200)}, "data add up to -200"),
        ({"reco_mask": np.arange(200)}, "reco_mask must be true or false"),
        ({"reco_mask": np.arange(200) < 99, "truth_mask": np.arange(200) > 99}, "at both levels"),
        ({"output": "weights.csv"}, r"must end in \.root or \.parquet"),
    ],
)
def test_mistakes_are_named(change, message):
    samples = dict(zip(("truth", "reco", "data"), gaussians(200), strict=False))
    with pytest.raises(ValueError, match=message):
        js.omnifold(**samples | change)
