"""Every executor, and every way to fail, must end in the output of one undisturbed process."""

import errno
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jetsmith as js
from batch.kit import PLAIN, content, run_on_small_disk, run_until_killed, with_jets
from execute.loopback import dask_client
from jetsmith.batch.job import AnalysisJob
from jetsmith.execute import merge

ANALYSIS = with_jets(PLAIN, observables=["tau21"], constituents=True) | {
    "samples": {"mc": {"cross_section": 3.0}},
    "histograms": {"mass": {"bins": 4, "range": [30, 120]}},
}


@pytest.fixture(scope="module")
def expected(files, tmp_path_factory):
    output = tmp_path_factory.mktemp("undisturbed") / "jets.root"
    js.run(ANALYSIS, files, output, threads=1)
    return content(output)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "jets.root"


def exit_code_of(function, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["jetsmith.batch", "hist"])
    process = context.Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def test_local_workers(files, output, expected):
    js.run(ANALYSIS, files, output, workers=2, chunk_size=7)
    assert content(output) == expected


def test_dask_also_when_a_worker_is_killed(files, output, expected):
    with dask_client() as client:
        js.run(ANALYSIS, files, output, scheduler=client.scheduler.address, chunk_size=7)
        assert content(output) == expected
        victims = [next(iter(client.run(os.getpid).values()))]

        def kill_one(stage, done, total):
            if stage == "events" and done > 10 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        js.run(
            ANALYSIS,
            files,
            output,
            scheduler=client,
            chunk_size=2,
            overwrite=True,
            progress=kill_one,
        )
        assert not victims
    assert content(output) == expected


@pytest.mark.parametrize("count", [2, 4, 11])
def test_shards_split_files_and_merge(files, output, expected, count):
    for index in range(count):
        js.run(ANALYSIS, files, output, shard=f"{index}/{count}", chunk_size=9)
    merge([output], output, find_job=lambda _: AnalysisJob)
    assert content(output) == expected


def test_shards_of_other_inputs_are_refused(files, output, tmp_path):
    changing = tmp_path / "changing.root"
    for index in range(2):
        changing.write_bytes(files[index].read_bytes())
        js.run(ANALYSIS, changing, output, shard=f"{index}/2", chunk_size=9)
    with pytest.raises(ValueError, match=r"different versions of .*changing\.root"):
        merge([output], output, find_job=lambda _: AnalysisJob)
    js.run(ANALYSIS, files[0], output, shard="1/2", chunk_size=9, overwrite=True)
    with pytest.raises(ValueError, match="differ in inputs"):
        merge([output], output, find_job=lambda _: AnalysisJob)


@pytest.mark.parametrize("seed", range(20))
def test_sigkill_at_a_random_moment(files, output, expected, seed):
    options, rng = {"chunk_size": 20}, np.random.default_rng(seed)
    # Of the 20 reports, 5 come while opening, 8 while computing and 7 while writing.
    moment = (seed, rng.uniform(0, 0.03))
    assert exit_code_of(run_until_killed, (ANALYSIS, files, output), options, *moment) == -9
    if not output.exists():
        js.run(ANALYSIS, files, output, **options)
        assert list(output.parent.iterdir()) == [output]
    assert content(output) == expected


@pytest.mark.parametrize("fills", ["while computing", "while writing"])
def test_a_full_disk(files, output, expected, fills):
    arguments, options = (ANALYSIS, files, output), {"chunk_size": 20}
    size = js.run(*arguments, shard="0/1", **options).path.stat().st_size
    if fills == "while writing":  # all units are there, and only the output finds no room
        output.with_name("jets.root.unfinished").mkdir()
        output.with_name("jets.root.shard-0-of-1").rename(
            output.parent / "jets.root.unfinished/units"
        )
    assert exit_code_of(run_on_small_disk, arguments, options, size // 2) == errno.EFBIG
    assert not output.exists()
    totals = {}
    js.run(*arguments, **options, progress=lambda stage, _, total: totals.update({stage: total}))
    assert content(output) == expected
    assert totals["events"] < 98 if fills == "while computing" else totals["events"] == 0


def test_two_runs_at_one_output(files, output, expected):
    def attempt(_):
        try:
            js.run(ANALYSIS, files, output, chunk_size=10)
        except (BlockingIOError, FileExistsError):
            return "refused"
        return "wrote"

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(attempt, range(3))) == ["refused", "refused", "wrote"]
    assert content(output) == expected
    assert list(output.parent.iterdir()) == [output]
