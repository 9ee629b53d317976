import tracemalloc

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from batch.kit import (
    MAIN,
    MODEL,
    PLAIN,
    SHAPES,
    content,
    make_events,
    save_model,
    with_jets,
    write_events,
)
from jetsmith.batch.emd.selected import selected_jets
from jetsmith.io import EventWriter, read_provenance

IMAGES = {"pixels": 9}
BULKY = with_jets(MAIN, constituents=True, lund=True, images=IMAGES)


def cluster(events, **cuts):
    return js.cluster(events.particles, radius=1.0, min_pt=200, **cuts)


def delta_r(jet, other):
    return np.hypot(jet["eta"] - other["eta"], np.angle(np.exp(1j * (jet["phi"] - other["phi"]))))


@pytest.mark.parametrize("suffix", [".root", ".parquet"])
def test_rows_equal_the_python_functions(run, files, events, suffix):
    rows = run(MAIN, files, suffix)
    assert rows.fields[:12] == [
        *("file", "entry", "jet_index", "weight", "run", "lumi", "event"),
        *("pt", "eta", "rapidity", "phi", "mass"),
    ]
    for file, chunk in enumerate(events):
        jets = cluster(chunk, max_abs_eta=2.0)
        trimmed = js.trim(jets, radius=0.2, min_fraction=0.05)
        groomed = js.soft_drop(jets, z_cut=0.1, beta=0)
        expected = {
            "entry": np.arange(len(chunk)),
            "jet_index": ak.local_index(jets.pt),
            **{name: chunk[name] for name in ("weight", "run", "event")},
            **{name: jets[name] for name in ("pt", "eta", "rapidity", "phi", "mass")},
            **{name: js.observe(jets, SHAPES)[name] for name in SHAPES},
            **{f"trimmed_{name}": js.observe(trimmed, SHAPES)[name] for name in SHAPES},
            "trimmed_pt": trimmed.pt,
            **{f"sd_{name}": groomed[name] for name in ("mass", "zg", "rg")},
        }
        for name, values in expected.items():
            flat = ak.flatten(ak.broadcast_arrays(values, jets.pt)[0])
            assert_array_equal(rows[name][rows.file == file].to_numpy(), flat.to_numpy(), name)


def test_the_output_says_how_it_was_made(run, files, events, tmp_path):
    text = "# mine\n[jets]\nradius = 1.0\nmin_pt = 200\n"
    (tmp_path / "a.toml").write_text(text)
    run(tmp_path / "a.toml", files)
    made = read_provenance(run.output)
    assert made["analysis"] == text
    assert made["versions"]["jetsmith"] == js.__version__
    assert [i["path"] for i in made["inputs"]] == list(map(str, files))
    assert [i["events"] for i in made["inputs"]] == list(map(len, events))
    assert_allclose([i["sum_of_weights"] for i in made["inputs"]], [sum(e.weight) for e in events])


def test_constituents_lund_planes_and_images_belong_to_their_rows(run, files, events, monkeypatch):
    for module in ("table", "substructure"):
        monkeypatch.setattr(f"jetsmith.batch.{module}.IMAGE_BYTES_AT_ONCE", 3000)
    analysis = with_jets(BULKY, select="sd_mass > 40")
    analysis["groom"] = {"sd": MAIN["groom"]["sd"] | {"constituents": []}}
    rows = run(analysis, files[0])
    jets = ak.flatten(cluster(events[0], max_abs_eta=2.0))
    jets = jets[js.soft_drop(jets, z_cut=0.1, beta=0).mass > 40]
    assert rows.constituents_pt.to_list() == jets.constituents.pt.to_list()
    assert rows.constituents_charge.to_list() == jets.constituents.charge.to_list()
    groomed = js.soft_drop(jets, z_cut=0.1, beta=0)
    assert rows.sd_constituents_eta.to_list() == groomed.constituents.eta.to_list()
    assert rows.lund_kt.to_list() == js.lund_plane(jets).kt.to_list()
    assert_array_equal(rows.image.to_numpy(), js.images(jets, **IMAGES))


def test_an_output_with_constituents_is_an_input(run, files):
    first = run(BULKY, files)
    again = run({"jets": {"stored": True, "observables": SHAPES}}, run.output)
    assert_allclose(again.tau21.to_numpy(), first.tau21.to_numpy(), rtol=1e-12)


def test_selection_overlap_and_leading_jets_follow_a_plain_loop(run, files, events):
    objects = {"mu": {"collection": "muons", "select": "pt > 20 and tight", "overlap": 0.3}}
    analysis = with_jets(
        PLAIN,
        max_pt=600,
        min_abs_eta=0.2,
        preselect="mass > 45",
        leading=2,
        select="pt > event.met * 3",
    ) | {"objects": objects, "events": {"select": ["met > 5", "mu.count < 2"]}}
    expected, passing = [], 0
    jets = cluster(events[0])[["pt", "eta", "phi", "mass"]].to_list()
    for entry, event in enumerate(events[0][["met", "muons"]].to_list()):
        muons = [mu for mu in event["muons"] if mu["pt"] > 20 and mu["tight"]]
        if event["met"] > 5 and len(muons) < 2:
            passing += 1
            kept = [j for j in jets[entry] if j["pt"] < 600 and abs(j["eta"]) > 0.2]
            kept = [j for j in kept if all(delta_r(j, mu) >= 0.3 for mu in muons)]
            kept = [j for j in kept if j["mass"] > 45][:2]
            expected += [(entry, j["pt"]) for j in kept if j["pt"] > event["met"] * 3]
    rows = run(analysis, files[0], chunk_size=9)
    assert list(zip(rows.entry.to_list(), rows.pt.to_list(), strict=True)) == expected
    flow = run.summary.cut_flow[""]
    assert flow["events"][2]["events"] == passing
    assert flow["jets"][-1]["jets"] == len(expected) > 10
    assert "mu.count < 2" in str(run.summary)


def test_matched_partners_and_event_branches_are_copied(run, files, events):
    objects = {"mu": {"collection": "muons", "match": 0.3, "fields": ["tight"]}}
    table = {"branches": ["met", "muons", "mu.count"], "min_jets": 2}
    rows = run(PLAIN | {"objects": objects, "events": table}, files[0])
    assert set(rows.entry.to_list()) == set(np.flatnonzero(ak.num(cluster(events[0])) >= 2))
    assert 0 < ak.sum(rows.mu_matched) < len(rows)
    for row in rows.to_list():
        event = events[0][row["entry"]].to_list()
        assert (row["met"], row["mu_count"]) == (event["met"], len(event["muons"]))
        assert row["muons_pt"] == [mu["pt"] for mu in event["muons"]]
        near = [
            (delta_r(row, m), m["pt"], m["tight"]) for m in event["muons"] if delta_r(row, m) < 0.3
        ]
        found = (row["mu_delta_r"], row["mu_pt"], row["mu_tight"])
        assert_allclose(found, near[0] if near else [np.nan] * 3)


def test_areas_and_the_pileup_density_are_written(run, files, events):
    options = {"ghost_area": 0.1, "subtract_rho": True}
    rows, jets = (
        run(with_jets(PLAIN, **options), files[0]),
        ak.flatten(cluster(events[0], **options)),
    )
    for name in ("pt", "area", "pileup_density"):
        assert rows[name].to_list() == jets[name].to_list()


def test_chunks_and_threads_do_not_change_a_bit(run, files):
    analysis = BULKY | {"histograms": {"mass": {"bins": 3, "range": [30, 120]}}}
    run(analysis, files[1:], threads=1)
    expected = content(run.output)
    for options in ({"chunk_size": 1, "threads": 2}, {"chunk_size": 7, "threads": 9}):
        run(analysis, files[1:], **options)
        assert content(run.output) == expected


def test_no_events_or_no_jets_give_every_column(run, files):
    full = run(BULKY, files[0]).type.content
    assert run(BULKY, files[2]).type == ak.types.ArrayType(full, 0)
    assert run(with_jets(BULKY, min_pt=1e5), files[0]).type == ak.types.ArrayType(full, 0)
    assert len(run(BULKY | {"events": {"select": "met < 0"}}, files[0])) == 0


def test_an_invalid_particle_is_located_or_dropped_and_counted(run, tmp_path):
    events = make_events(20, 5)
    wrong = (np.arange(20) == 13) & (ak.local_index(events.particles.pt) == 4)
    events["particles", "pt"] = ak.where(wrong, np.nan, events.particles.pt)
    path = write_events(tmp_path / "nan.root", events)
    with pytest.raises(
        ValueError, match=r"(?s)nan.root(?=.*entry 13)(?=.*particle 4).*drop_invalid"
    ):
        run(PLAIN, path, chunk_size=5, skip_bad_files=True)
    run(PLAIN | {"input": {"drop_invalid": True}}, path)
    assert "1 invalid particles dropped" in str(run.summary)


def test_generated_jets_are_labelled_and_pass_through_a_detector(run, tmp_path):
    pytest.importorskip("pythia8mc")
    path = write_events(tmp_path / "top.root", js.generate("top", 20, seed=1, min_pt=600))
    rows = run(with_jets(PLAIN, min_pt=500), path)
    assert ak.mean(abs(rows.parton) == 6) > 0.8
    assert 160 < np.median(rows.mass[rows.contained == 1].to_numpy()) < 210

    objects = {"gen": {"collection": "generator_jets", "match": 0.3}}
    objects["tracks"] = {"collection": "tracks", "select": "pt > 1"}
    table = {"select": "tracks.count > 0", "branches": "met_pt"}
    detector = {"card": "cms", "calibrate_jets": True}
    analysis = with_jets(PLAIN, min_pt=500) | {
        "detector": detector,
        "objects": objects,
        "events": table,
    }
    rows = run(analysis, path)
    simulated = js.simulate(next(js.read(path, fields=["truth"])), card="cms")
    assert rows.met_pt.to_list() == simulated.met_pt[rows.entry].to_list()
    assert ak.min(rows.pt) >= 500
    response = (rows.pt / rows.gen_pt).to_numpy()
    assert 0.85 < np.median(response) < 1.1
    assert np.std(response) > 0.01
    expected = content(run.output)
    run(analysis, path, chunk_size=7)
    assert content(run.output) == expected


def test_scores_are_written_and_jets_out_of_range_counted(run, files, tmp_path):
    tagger = MODEL | {"model": str(save_model(tmp_path / "m.onnx", 0.001)), "jets": "trimmed"}
    analysis = MAIN | {"taggers": {"mine": tagger | {"trained_on": {"min_pt": 300}}}}
    rows = run(analysis, files, workers=1)
    expected = np.where(rows.trimmed_pt >= 300, rows.trimmed_pt / 1000, np.nan).to_numpy()
    np.testing.assert_allclose(rows.mine.to_numpy(), expected, rtol=1e-6)
    assert f"{np.isnan(expected).sum()} jets outside the range of mine" in str(run.summary)
    with pytest.raises(ValueError, match="radius"):
        run(MAIN | {"taggers": {"mine": tagger | {"trained_on": {"radius": 0.4}}}}, files)


def test_selected_jets_are_the_rows(run, files):
    analysis = with_jets(MAIN, select="tau21 < 0.7") | {"samples": {"mc": {"cross_section": 3.0}}}
    rows = run(analysis, files)
    reports = []
    jets = selected_jets(
        analysis, files, jets="trimmed", progress=lambda *r: reports.append(r)
    ).jets
    assert reports[-1] == ("events", 98, 98)
    for name in ("file", "entry", "jet_index", "weight"):
        assert jets[name].to_list() == rows[name].to_list()
    assert jets.pt.to_list() == rows.trimmed_pt.to_list()
    assert_array_equal(js.observe(jets, ["tau21"]).tau21.to_numpy(), rows.trimmed_tau21.to_numpy())


def test_ten_times_the_events_take_the_same_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("jetsmith.io.writers._BLOCK_BYTES", 1 << 20)
    events, peaks = make_events(1000, 1), []
    for copies in (2, 2, 20):  # the first run also fills caches
        with EventWriter(path := tmp_path / "events.root") as writer:
            for _ in range(copies):
                writer.write(events)
            writer.finish({})
        analysis = with_jets(PLAIN, constituents=True, engine="native")
        tracemalloc.start()
        js.run(analysis, path, tmp_path / "jets.root", threads=1, overwrite=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_the_pileup_density_is_a_column(run, tmp_path):
    rng = np.random.default_rng(1)
    ranges = {"pt": (0.5, 1.5), "eta": (-4, 4), "phi": (-np.pi, np.pi), "mass": (0, 0)}
    particles = {name: rng.uniform(*span, (2, 2000)) for name, span in ranges.items()}
    particles["pt"][:, 0], particles["eta"][:, 0] = 300, 0
    events = ak.Array({"particles": ak.from_regular(ak.zip(particles))})
    jets = {"radius": 0.4, "min_pt": 200, "subtract_rho": True, "select": "pileup_density > 1"}
    rows = run({"jets": jets}, write_events(tmp_path / "a.root", events))
    assert rows.pileup_density.to_list() == pytest.approx([2000 / (16 * np.pi)] * 2, rel=0.1)
    assert rows.pt.to_list() == pytest.approx([300, 300], abs=12)
