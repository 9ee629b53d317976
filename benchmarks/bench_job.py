"""The main job, examples/substructure.toml from file to file, beside a C++ loop without I/O."""

import tempfile
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from numpy.testing import assert_allclose

import jetsmith as js
from harness import CACHE, Row, best_time, generated_file
from jetsmith.support.threads import thread_count
from oracle import reference

EVENTS = 10_000
ANALYSIS = tomllib.loads((Path(__file__).parents[1] / "examples" / "substructure.toml").read_text())
COLUMNS = [
    *(
        f"{groomer}{name}"
        for groomer in ("", "trimmed_")
        for name in ("pt", "tau21", "tau32", "c2", "d2")
    ),
    "sd_pt",
]


def rows() -> Iterator[Row]:
    source = generated_file("dijet", EVENTS, min_pt=500)
    theirs = reference(ak.concatenate([events.particles for events in js.read(source)]))
    usual, expected = best_time(theirs.main_job, 1)
    shared, _ = best_time(theirs.main_job_sharing_parts, 1)

    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        output = Path(folder, "jets.root")

        def run(engine: str, threads: int) -> None:
            analysis = ANALYSIS | {"jets": ANALYSIS["jets"] | {"engine": engine}}
            js.run(analysis, [source], output, threads=threads, overwrite=True)

        def check() -> None:
            with uproot.open(output) as file:
                found = np.stack(file["Jets"].arrays(COLUMNS, library="np", how=tuple), axis=1)
            # Where a ratio is 0 / 0, ours is NaN and the contribs' is whatever rounding leaves.
            defined = ~np.isnan(found)
            assert defined.mean() > 0.999
            assert_allclose(found[defined], np.array(expected)[defined], 1e-9, 1e-12)

        for engine, target in (("fastjet", 5), ("native", 10)):
            ours, _ = best_time(partial(run, engine, 1), 3)
            check()
            work = f"main job, {engine} engine"
            yield Row(work, "C++ loop", "event", usual / EVENTS, ours / EVENTS, target)
            yield Row(
                work, "C++ loop sharing τ and ECF", "event", shared / EVENTS, ours / EVENTS, None
            )
            if thread_count() >= 2:
                two, _ = best_time(partial(run, engine, 2), 3)
                check()
                times = ours / EVENTS, two / EVENTS
                yield Row(f"{work}, two threads", "one thread", "event", *times, 1.8)
