"""`jetsmith emd`: the same results as the functions, however the work is divided."""

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from batch.kit import make_events, write_events
from command_line import invoke
from execute.loopback import dask_client
from jetsmith.batch.emd import job as emd_job

ANALYSIS = "[jets]\nradius = 1.0\nmin_pt = 200\n{}\n[groom.sd]\nmethod = 'soft_drop'\n"
EDGES = np.geomspace(10, 250, 13)
BINS = ["--total-pt", "500", "--bins", "12", "--range", "10", "250"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(emd_job, "_CELLS_PER_BLOCK", 2e5)  # about 20 jets to a side
    for seed, name in enumerate(("a.root", "b.root")):
        write_events(tmp_path / name, make_events(20, seed))
    cuts = {"all": "", "central": "max_abs_eta = 1", "forward": "min_abs_eta = 1"}
    for name, cut in cuts.items():
        (tmp_path / f"{name}.toml").write_text(ANALYSIS.format(cut))
    return tmp_path


def emd(*options, files=("a.root", "b.root"), analysis="all.toml", output="out.npz"):
    ended = invoke("emd", *files, "--analysis", analysis, "-o", output, "--overwrite", *options)
    assert ended.exit_code == 0, ended.output
    return None if "--shard" in options else js.emd.load(output)


def jets_and_weights(*seeds):
    events = ak.concatenate([make_events(20, seed) for seed in seeds])
    return js.cluster(events.particles, radius=1.0, min_pt=200), events.weight


def assert_same_histogram(found, expected):
    np.testing.assert_array_equal(found["histogram"].view(True), expected["histogram"].view(True))


def test_the_histogram_is_that_of_the_function():
    jets, weights = jets_and_weights(0, 1)
    expected = js.emd.histogram(jets, edges=EDGES, weights=weights, total_pt=500)
    found = emd(*BINS)
    np.testing.assert_allclose(found["histogram"].values(True), expected.values(True), rtol=1e-12)
    assert found["provenance"]["distance"]["radius"] == 1
    assert np.nanmax(js.stats.correlation_dimension(found["histogram"]).errors) > 0


def test_the_matrix_and_its_labels():
    jets, weights = jets_and_weights(0, 1)
    found = emd("--matrix", "--jets", "sd", "--beta", "2", "--rotate")
    expected = js.emd.matrix(js.soft_drop(jets), beta=2, rotate=True)
    np.testing.assert_array_equal(found["matrix"], expected)
    event = found["file_index"] * 20 + found["entry"]
    np.testing.assert_array_equal(event, np.repeat(np.arange(40), ak.num(jets)))
    np.testing.assert_array_equal(found["jet_index"], ak.flatten(ak.local_index(jets, axis=1)))
    np.testing.assert_array_equal(found["weight"], np.asarray(weights)[event])


@pytest.mark.parametrize("cells", [2e5, 500])  # the second leaves one jet to a block
def test_neighbours_within_and_between(cells, monkeypatch):
    monkeypatch.setattr(emd_job, "_CELLS_PER_BLOCK", cells)
    a, b = (ak.flatten(jets_and_weights(seed)[0]) for seed in (0, 1))
    for others, options in ((None, []), (b, ["vs", "b.root"]))[: 1 + (cells > 500)]:
        found = emd("--neighbours", "25", *options, files=["a.root"])
        expected = js.emd.nearest(a, others, k=25)
        np.testing.assert_array_equal(found["index"], expected.index)
        np.testing.assert_array_equal(found["distance"], expected.distance)


def test_three_runs_unmix():
    central, forward = (emd(*BINS, analysis=f"{name}.toml") for name in ("central", "forward"))
    between = emd(*BINS, "--other-analysis", "forward.toml", analysis="central.toml")
    total = central["weight"].sum() * forward["weight"].sum()
    assert between["histogram"].sum(flow=True).value == pytest.approx(total)
    histograms = (found["histogram"] for found in (central, between, forward))
    assert js.stats.unmix_pairs(*histograms, fractions=(0.3, 0.7)).qq.shares.sum() == pytest.approx(
        1
    )


def test_threads_workers_shards_and_file_order_change_nothing():
    expected = emd(*BINS, "--threads", "1")
    assert_same_histogram(emd(*BINS, "--threads", "3", files=["b.root", "a.root"]), expected)
    assert_same_histogram(emd(*BINS, "--workers", "2"), expected)
    for shard in ("2/3", "0/3", "1/3"):
        emd(*BINS, "--shard", shard, output="parts.npz")
    assert invoke("merge", "parts.npz", "-o", "merged.npz").exit_code == 0
    assert_same_histogram(js.emd.load("merged.npz"), expected)


def test_a_dask_cluster_changes_nothing():
    with dask_client() as client:
        assert_same_histogram(emd(*BINS, "--scheduler", client.scheduler.address), emd(*BINS))


def test_a_random_choice_of_jets_does_not_depend_on_file_order():
    found = emd(*BINS, "--max-jets", "30")
    assert len(found["entry"]) == 30
    assert_same_histogram(emd(*BINS, "--max-jets", "30", files=["b.root", "a.root"]), found)


def test_an_interrupted_run_does_only_the_missing_blocks(monkeypatch):
    compute, tasks = emd_job.EmdJob.compute, []

    def fail_once(job, task, threads):
        tasks.append(task)
        if len(tasks) == 4:
            raise OSError("the disk went away")
        return compute(job, task, threads)

    expected = emd(*BINS, output="whole.npz")
    monkeypatch.setattr(emd_job.EmdJob, "compute", fail_once)
    words = ("emd", "a.root", "b.root", "--analysis", "all.toml", "-o", "out.npz", "--threads", "1")
    assert invoke(*words, *BINS).exit_code == 1
    assert_same_histogram(emd(*BINS), expected)
    assert [tasks.count(task) for task in tasks[:4]] == [1, 1, 1, 2]


def test_stored_jets_of_a_real_file(public_data):
    path = str(public_data / "JetClassII_example.parquet")
    assert invoke("emd", path, "-o", "out.npz", "--matrix", "--radius", "0.8").exit_code == 0
    jets = ak.concatenate([events.jets for events in js.read(path)])
    np.testing.assert_array_equal(js.emd.load("out.npz")["matrix"], js.emd.matrix(jets, radius=0.8))


@pytest.mark.parametrize("edges", ["10,20,50", "10, 20, 50", "[10, 20, 50]", "10 20 5e1"])
def test_edges_as_people_type_them(edges):
    assert emd("--edges", edges)["histogram"].axes[0].edges.tolist() == [10, 20, 50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out.csv"], "must end in .npz, .root or .parquet"),
        (["--matrix", "--bins", "5"], "exclude each other"),
        (["--range", "0", "10"], "0 < low < high"),
        (["--edges", "3,2"], "rising numbers"),
        (["--edges", "1,two"], "'two'"),
        (["--neighbours", "500"], "cannot find 500 neighbours"),
        (["--jets", "sdd"], "did you mean 'sd'"),
        (["--radius", "0"], "radius"),
        (["vs"], "FILE... vs FILE..."),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(options, message, folder):
    ended = invoke("emd", "a.root", "--analysis", "all.toml", "-o", "out.npz", *options)
    assert ended.exit_code == 1
    assert message in ended.output
    assert not list(folder.glob("*out.*"))


def test_an_existing_output_is_kept_and_foreign_files_are_refused(folder):
    (folder / "out.npz").write_text("mine")
    assert (
        "--overwrite" in invoke("emd", "a.root", "--analysis", "all.toml", "-o", "out.npz").output
    )
    assert (folder / "out.npz").read_text() == "mine"
    np.savez("other.npz", x=1)
    np.savez("newer.npz", jetsmith_emd_format=2)
    for name, message in (("out", "not a complete"), ("other", "not a complete"), ("newer", "2")):
        with pytest.raises(ValueError, match=message):
            js.emd.load(f"{name}.npz")


def test_the_output_lists_skipped_files():
    found = emd("--skip-bad-files", files=("a.root", "absent.root"))
    assert found["provenance"]["skipped"] == [{"absent.root": "absent.root: no such file"}]


def test_inputs_may_differ_in_their_coordinates(public_data):
    files = [public_data / name for name in ("pfnano.root", "JetClassII_example.parquet")]
    assert invoke("emd", *map(str, files), "--matrix", "-o", "out.npz").exit_code == 0
    (events,) = js.read(files[1])
    found = js.emd.load("out.npz")["matrix"][24:, 24:]
    np.testing.assert_allclose(found, js.emd.matrix(events.jets), rtol=1e-6)


def test_events_without_an_analysis_are_explained():
    assert "Without --analysis" in invoke("emd", "a.root", "-o", "out.npz").output


@pytest.mark.parametrize("files", [["a.root"], ["a.root", "vs", "b.root"]])
def test_root_and_parquet_files_hold_what_the_archive_does(files):
    def write(output, *options):
        ended = invoke("emd", *files, "--analysis", "all.toml", "-o", output, *options)
        assert ended.exit_code == 0, ended.output

    stored, within = emd("--matrix", files=files), len(files) == 1
    matrix, entries = stored["matrix"], stored["entry" if within else "other_entry"]
    rows, columns = np.triu_indices(len(matrix), 1) if within else np.nonzero(matrix + 1)
    write("all.parquet", "--matrix")
    pairs = ak.from_parquet("all.parquet")
    np.testing.assert_array_equal(pairs.distance, matrix[rows, columns])
    np.testing.assert_array_equal(pairs.weight, stored["weight"][rows])
    np.testing.assert_array_equal(pairs.other_entry, entries[columns])

    write("near.root", "--neighbours", "2")
    write("binned.root", *BINS)
    nearest = np.argsort(matrix, axis=1)[:, within : within + 2].ravel()
    with uproot.open("near.root") as near, uproot.open("binned.root") as binned:
        np.testing.assert_array_equal(near["Pairs/other_entry"].array(), entries[nearest])
        expected = emd(*BINS, files=files)["histogram"]
        np.testing.assert_allclose(binned["emd"].values(flow=True), expected.values(flow=True))
        np.testing.assert_allclose(binned["emd"].variances(), expected.variances())
