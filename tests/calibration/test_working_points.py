import gzip
import json

import awkward as ak
import correctionlib
import numpy as np
import pytest
from correctionlib.schemav2 import CorrectionSet
from scipy.special import expit
from scipy.stats import norm

from calibration.jet_toys import PT_BINS, background_jets, signal_jets
from jetsmith import calibration as cal


@pytest.fixture(scope="module")
def signal():
    return signal_jets(60_000, seed=1)


@pytest.fixture(scope="module")
def unseen():
    return signal_jets(200_000, seed=2)


@pytest.fixture(scope="module")
def cuts(signal):
    return cal.working_point(signal, "score", 0.5, require="mass > 65")


def worst_miss(jets, cuts):
    return np.abs(cal.efficiency(jets, cuts, edges=PT_BINS).values / cuts.efficiency - 1).max()


@pytest.mark.parametrize(("score", "efficiency"), [("score", 0.5), ("score", 0.8), ("-d2", 0.5)])
def test_the_efficiency_holds_within_five_percent_on_other_jets(signal, unseen, score, efficiency):
    assert worst_miss(unseen, cal.working_point(signal, score, efficiency)) < 0.05


def test_the_cut_is_the_true_quantile(signal):
    pt = np.array([250.0, 500, 1000, 1800])
    expected = 6 - 4 * (np.log(pt / 200) - 1) ** 2 + 1.5 * norm.isf(0.8)
    found = cal.working_point(signal, "score", 0.8).limits(pt=pt)["score_min"]
    assert np.all((expit(expected - 0.15) < found) & (found < expit(expected + 0.15)))


def test_fixed_conditions_and_nan_count_against_the_efficiency(signal, unseen, cuts):
    assert worst_miss(unseen, cuts) < 0.05
    assert unseen["mass"][cuts.passes(unseen)].min() > 65

    def holed(jets):
        return jets | {"score": np.where(np.arange(len(jets["pt"])) % 4, jets["score"], np.nan)}

    assert worst_miss(holed(unseen), cal.working_point(holed(signal), "score", 0.5)) < 0.05
    with pytest.raises(ValueError, match=r"no cut keeps 0.8 from .* have a NaN or fail"):
        cal.working_point(holed(signal), "score", 0.8)
    loosest = cal.working_point(holed(signal), "score", 0.8, strict=False)
    assert loosest.passes(holed(unseen)).mean() == pytest.approx(0.75, abs=0.005)


def test_steep_and_negative_weights_count(signal, unseen):
    """Jets with a shifted score are added, and taken away again by negative weights."""
    extra = [signal_jets(15_000, seed) for seed in (3, 4)]
    for jets in extra:
        jets["score"] = jets["score"] ** 30
    joined = {name: np.concatenate([j[name] for j in (signal, *extra)]) for name in signal}
    signs = np.repeat([1, 1, -1], [60_000, 15_000, 15_000])
    weighted = joined | {"weight": signs * joined["pt"] ** -5.0}
    assert worst_miss(unseen, cal.working_point(weighted, "score", 0.8)) < 0.05
    assert worst_miss(unseen, cal.working_point(joined, "score", 0.8)) > 0.05


def test_a_falling_unweighted_spectrum_is_followed_into_its_tail(unseen):
    jets = signal_jets(400_000, seed=5)
    kept = np.random.default_rng(0).random(400_000) < (jets["pt"] / 200) ** -2
    cuts = cal.working_point({name: v[kept] for name, v in jets.items()}, "score", 0.8)
    assert worst_miss(unseen, cuts) < 0.05


def test_the_file_is_plain_correctionlib_and_comes_back_the_same(cuts, unseen, tmp_path):
    for name in ("cuts.json", "cuts.json.gz"):
        cuts.save(tmp_path / name)
        assert np.array_equal(cal.Cuts.load(tmp_path / name).passes(unseen), cuts.passes(unseen))
    CorrectionSet.model_validate_json(gzip.decompress((tmp_path / name).read_bytes()))
    threshold = correctionlib.CorrectionSet.from_file(str(tmp_path / name))["score_min"]
    by_hand = (unseen["score"] >= threshold.evaluate(unseen["pt"])) & (unseen["mass"] > 65)
    assert np.array_equal(by_hand, cuts.passes(unseen))
    with pytest.raises(FileExistsError):
        cuts.save(tmp_path / name)


def test_a_file_that_an_editor_saved_again_is_the_same(cuts, tmp_path):
    text = json.dumps(cuts.as_json(), indent=4, sort_keys=True, ensure_ascii=False)
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "cuts.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert cal.Cuts.load(tmp_path / "cuts.json").as_json() == cuts.as_json()


def test_other_files_are_refused_by_name(cuts, tmp_path):
    good = json.dumps(cuts.as_json())
    faults = {
        good[:200]: "cannot be read as JSON",
        "[1]": "holds no cuts written by jetsmith",
        good.replace('format_version\\": 1', 'format_version\\": 2'): "version 2.*upgrade",
        good.replace('"name": "score_min"', '"name": "other"'): "is damaged",
    }
    for text, message in faults.items():
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(ValueError, match=f"bad.json.*{message}"):
            cal.Cuts.load(tmp_path / "bad.json")
    cuts.save(tmp_path / "cuts.json")
    with pytest.raises(ValueError, match="holds cuts, not scale factors"):
        cal.ScaleFactors.load(tmp_path / "cuts.json")


def test_jets_may_be_nested_missing_empty_or_out_of_range(cuts):
    def jet(pt):
        return {"pt": pt, "mass": 80.0, "score": 0.9999}

    jets = ak.Array([[jet(500.0), None, jet(np.nan)], None, [], [jet(9000.0), jet(0.0)]])
    assert cuts.passes(jets).to_list() == [[True, None, False], None, [], [True, True]]
    assert cuts.passes(jets[2:3]).to_list() == [[]]
    low, high = cuts.limits(pt=cuts.edges[[0, -1]])["score_min"]
    assert cuts.limits(pt=[1, 1e5, np.inf])["score_min"] == pytest.approx([low, high, high])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"efficiency": 80}, "between 0 and 1"),
        ({"score": "scroe"}, "did you mean 'score'"),
        ({"score": "mass > 60"}, "many jets share one value"),
        ({"edges": [500, 300]}, "rising numbers"),
        ({"edges": [3000, 4000]}, "no jets between 3000 and 4000"),
        ({"require": "mass > 1000"}, "no jet has a finite score"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=message):
        cal.working_point(signal_jets(3000, 0), **{"score": "score", "efficiency": 0.5} | options)


@pytest.mark.parametrize("count", [1, 2, 30])
def test_tiny_samples_give_cuts(count):
    jets, others = signal_jets(count, 0), background_jets(3000, 0)
    assert cal.working_point(jets, "score", 0.5).passes(jets).any()
    assert cal.decorrelate(jets, "score", 0.5).passes(jets).shape == (count,)
    if count > 2:
        assert (
            cal.optimize_cuts(jets, others, {"mass": "window", "d2": "auto"}, 0.5)
            .passes(jets)
            .any()
        )


def test_decorrelation_leaves_the_mass_spectrum_alone():
    training, other = background_jets(100_000, seed=1), background_jets(200_000, seed=2)
    plain = cal.working_point(training, "score", 0.1)
    flat = cal.decorrelate(training, "score", 0.1)
    assert cal.sculpting(other, plain).value > 0.1
    assert cal.sculpting(other, flat).value < 0.002
    by_mass = cal.efficiency(other, flat, by="mass", edges=[30, 50, 70, 90, 120, 160, 250])
    assert by_mass.values == pytest.approx(0.1, rel=0.1)
    assert worst_miss(other, flat) < 0.1
    assert np.array_equal(flat.margin(other) >= 0, flat.passes(other))


@pytest.mark.parametrize("slope", [0, 0.6])
def test_sculpting_is_unbiased_and_its_error_is_its_spread(slope):
    from scipy.spatial.distance import jensenshannon

    rng, edges = np.random.default_rng(0), np.linspace(0, 1, 11)
    rate = 0.2 * (1 + slope * np.linspace(-0.9, 0.9, 10))
    found = []
    for _ in range(200):
        mass = rng.random(3000)
        passed = rng.random(3000) < rate[(mass * 10).astype(int)]
        jets = {"mass": mass, "weight": rng.uniform(0.2, 2, 3000)}
        found.append(cal.sculpting(jets, passed, edges=edges))
    values, errors = np.array(found).T
    truth = jensenshannon(rate, 1 - rate, base=2) ** 2
    assert values.mean() == pytest.approx(truth, abs=3 * values.std() / np.sqrt(200))
    assert errors.mean() == pytest.approx(values.std(), rel=0.3)
