"""Samples, luminosity masks and histograms."""

import json
import math

import awkward as ak
import numpy as np
import pytest
import uproot
from numpy.testing import assert_allclose, assert_array_equal

from batch.kit import PLAIN, make_events, write_events
from jetsmith.batch.exact import ExactSums, exact_sum, sum_by_bin

HISTOGRAMS = {
    "mass": {"bins": 6, "range": [40, 100]},
    "leading": {
        "value": "pt",
        "bins": 4,
        "range": [200, 800],
        "log": True,
        "select": "jet_index == 0",
    },
    "map": {"value": "abs(eta)", "edges": [0, 1, 3], "y": {"value": "phi", "edges": [-4, 0, 1, 4]}},
    "root": {"value": "sqrt(eta)", "edges": [0, 9], "weight": "2"},
    "n_jets": {"per": "event", "bins": 4, "range": [0, 4]},
}


def test_samples_are_normalised_by_the_weights_of_all_events_read(run, files, events):
    samples = {
        "signal": {"files": [str(files[0]), str(files[1])], "cross_section": 2.5},
        "data": {"files": str(files[3])},
    }
    analysis = PLAIN | {"samples": samples, "luminosity": 100, "events": {"select": "met > 40"}}
    rows = run(analysis, None, chunk_size=11)
    scale = 250 / (sum(events[0].weight) + sum(events[1].weight))
    for file, (chunk, factor) in enumerate(
        [(events[0], scale), (events[1], scale), (events[3], 1)]
    ):
        own = rows[rows.file == file]
        assert_allclose(own.weight.to_numpy(), chunk.weight[own.entry].to_numpy() * factor)
        assert set(own["sample"].to_list()) == {file // 2}
    assert run.summary.cut_flow["signal"]["events"][0]["weighted"] == pytest.approx(250)
    with pytest.raises(ValueError, match="in none of the samples"):
        run(analysis, files[2])


def test_a_samples_files_are_found_beside_the_analysis(run, tmp_path):
    (tmp_path / "odd[1]").mkdir()
    write_events(tmp_path / "odd[1]" / "a.root", make_events(5, 1))
    path = tmp_path / "odd[1]" / "a.toml"
    path.write_text('[jets]\nradius = 1.0\n[samples.mc]\nfiles = "*.root"\ncross_section = 1')
    run(path, None)
    assert run.summary.events == 5


def test_weights_that_cancel_cannot_be_normalised(run, tmp_path):
    path = write_events(
        tmp_path / "a.root", ak.with_field(make_events(2, 1), [1.0, -1.0], "weight")
    )
    with pytest.raises(ValueError, match="add up to 0"):
        run(PLAIN | {"samples": {"mc": {"cross_section": 1}}}, path)


def test_a_luminosity_mask_keeps_certified_blocks_of_data_only(run, files, events, tmp_path):
    mask = tmp_path / "golden.json"
    mask.write_text(json.dumps({"1": [[1, 3], [2, 5], [9, 9]], "3": [[4, 10]]}), "utf-8-sig")
    analysis = {"jets": {"radius": 1.0}, "events": {"lumi_mask": str(mask)}}
    certified = {1: {1, 2, 3, 4, 5, 9}, 2: set(), 3: set(range(4, 11))}
    expected = {i for i, e in enumerate(events[0]) if e.lumi in certified[e.run]}
    assert set(run(analysis, files[0]).entry.to_list()) == expected
    simulated = run(analysis | {"samples": {"mc": {"cross_section": 1}}}, files[0])
    assert len(set(simulated.entry.to_list())) == len(events[0])
    mask.write_text('{"1": [3, 5]}')
    with pytest.raises(ValueError, match="not a luminosity mask"):
        run(analysis, files[0])


def test_root_histograms_equal_numpy_on_the_rows(run, files):
    samples = {"mc": {"cross_section": 7.0}}
    analysis = PLAIN | {"histograms": HISTOGRAMS, "samples": samples}
    rows = run(analysis, files, chunk_size=13)
    pt, mass, eta, phi, w = (rows[n].to_numpy() for n in ("pt", "mass", "eta", "phi", "weight"))
    with uproot.open(run.output) as file:
        edges = [-np.inf, *np.linspace(40, 100, 7), np.inf]
        assert_allclose(file["mc/mass"].values(True), np.histogram(mass, edges, weights=w)[0])
        assert_allclose(file["mc/mass"].variances(True), np.histogram(mass, edges, weights=w**2)[0])
        first = w * (rows.jet_index == 0).to_numpy()
        expected = np.histogram(pt, np.geomspace(200, 800, 5), weights=first)[0]
        assert_allclose(file["mc/leading"].values(), expected, atol=1e-12)
        expected = np.histogram2d(abs(eta), phi, [[0, 1, 3], [-4, 0, 1, 4]], weights=w)[0]
        assert_allclose(file["mc/map"].values(), expected)
        assert_allclose(file["mc/root"].values(True), [0, 2 * w[eta > 0].sum(), 0])
        assert file["mc/n_jets"].values(True).sum() == pytest.approx(7.0)
        assert file["mc/n_jets"].values() @ np.arange(4) == pytest.approx(w.sum())
    assert run.summary.counts == {"NaN entries left out of the histogram root": sum(eta < 0)}

    with_rows = run.summary.histograms
    assert len(run(analysis | {"output": {"jets": False}}, files[::-1])) == 0
    assert run.summary.histograms == with_rows


def test_an_event_of_weight_two_counts_as_that_event_twice(run, tmp_path):
    events = ak.with_field(make_events(10, 1), 1.0, "weight")
    doubled = ak.with_field(events, [2.0] + [1.0] * 9, "weight")
    values = []
    for name, chunk in {"a.root": doubled, "b.root": events[[0, *range(10)]]}.items():
        run(PLAIN | {"histograms": HISTOGRAMS}, write_events(tmp_path / name, chunk))
        values.append([h.values(flow=True).tolist() for h in run.summary.histograms.values()])
    assert values[0] == values[1]


def test_a_further_weight_is_not_normalised_away(run, files):
    analysis = PLAIN | {"samples": {"mc": {"cross_section": 1}}, "events": {"branches": "met"}}
    plain = run(analysis, files[0])
    weighted = run(analysis | {"events": {"weight": "met / 10"}}, files[0])
    assert_allclose(weighted.weight.to_numpy(), (plain.weight * plain.met / 10).to_numpy())
    with pytest.raises(ValueError, match="not finite at entry"):
        run(analysis | {"events": {"weight": "sqrt(met - 50)"}}, files[0])


@pytest.mark.parametrize("seed", range(5))
def test_sums_are_exact_in_any_order(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=500) * 10.0 ** rng.uniform(-40, 40, 500)
    bins = rng.integers(0, 4, 500)
    assert float(exact_sum(weights)) == math.fsum(weights)
    totals = []
    for pieces in (1, 17):
        sums = ExactSums(4)
        for chosen in np.array_split(rng.permutation(500), pieces):
            sums.add(sum_by_bin(bins[chosen], weights[chosen]))
        totals.append(sums.values())
    assert_array_equal(*totals)
    assert_allclose(totals[0], [math.fsum(weights[bins == b]) for b in range(4)], rtol=1e-15)


def test_a_mask_that_names_a_run_twice_keeps_both_parts(run, files, tmp_path):
    (mask := tmp_path / "joined.json").write_text('{"1": [[1, 2]], "1": [[6, 10]]}')
    rows = run({"jets": {"radius": 1.0}, "events": {"lumi_mask": str(mask)}}, files)
    assert set(rows.lumi.to_list()) == {1, 2, 6, 7, 8, 9, 10}
