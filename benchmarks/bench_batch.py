"""`jetsmith run` over 5 GB in 200 files: workers, bookkeeping and memory.

The files are made once and kept. JETSMITH_BENCH_SCALE=0.05 gives a quick look.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

import jetsmith as js
from harness import CACHE, Row, dijet_particles
from jetsmith.batch.job import AnalysisJob
from jetsmith.io import EventWriter, event_ids, fingerprint_of

SCALE = float(os.environ.get("JETSMITH_BENCH_SCALE", "1"))
FILES = round(200 * SCALE)
EVENTS_PER_FILE = 2200
EXAMPLE = Path(__file__).parents[1] / "examples" / "substructure.toml"
ANALYSIS = tomllib.loads(EXAMPLE.read_text())
ANALYSIS["jets"]["engine"] = "native"


def event_file(name: str, events: int, sample: ak.Array) -> str:
    """Events drawn from `sample`, each turned by an angle of its own."""
    path = CACHE / "batch" / f"{name}-{events}.root"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        source = fingerprint_of(path.name)
        rng = np.random.default_rng(int(source, 16))
        with EventWriter(path.with_suffix(".partial"), file_format="root") as writer:
            for entries in np.array_split(np.arange(events), -(-events // 1000)):
                drawn = sample[rng.integers(len(sample), size=len(entries))]
                phi = (drawn.phi + rng.uniform(0, 2 * np.pi, len(drawn))) % (2 * np.pi) - np.pi
                particles = ak.with_field(drawn, phi, "phi")
                writer.write({"id": event_ids(source, entries), "particles": particles})
            writer.finish({})
        path.with_suffix(".partial").rename(path)
    return str(path)


@dataclass(frozen=True)
class Measured:
    seconds: float  # from the start of the interpreter to its end
    computing: float  # of those, inside units; known only without workers
    megabytes: float  # the peak of the largest process
    rows: bytes


def measure(files: list[str], **options: int) -> Measured:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        output = f"{folder}/jets.root"
        request = json.dumps([files, output, options])
        start = time.perf_counter()
        printed = subprocess.check_output([sys.executable, __file__], input=request, text=True)
        seconds = time.perf_counter() - start
        with uproot.open(output) as file:
            rows = file["Jets"].arrays(["entry", "trimmed_d2"], library="np", how=tuple)
    return Measured(seconds, *json.loads(printed), b"".join(column.tobytes() for column in rows))


def run_as_asked() -> None:
    """The measured process."""
    files, output, options = json.load(sys.stdin)
    compute, spent = AnalysisJob.compute, []

    def timed(*arguments):
        start = time.perf_counter()
        result = compute(*arguments)
        spent.append(time.perf_counter() - start)
        return result

    AnalysisJob.compute = timed
    js.run(ANALYSIS, files, output, **options)
    # Unlike getrusage's, this peak does not start from that of the parent process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([sum(spent), int(status["VmHWM"].split()[0]) / 1024]))


def two_against_one(work: str, files: list[str], events: int) -> tuple[Row, Measured]:
    """The better of two runs each, taken in turn, as the disk's cache and speed vary."""
    runs = [(measure(files, threads=1), measure(files, workers=2, threads=1)) for _ in range(2)]
    one, two = (min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True))
    assert one.rows == two.rows
    return Row(work, "one process", "event", one.seconds / events, two.seconds / events, 1.8), one


def rows():
    sample = dijet_particles(10_000 if SCALE >= 1 else 1000)
    files = [event_file(f"part{i:03}", EVENTS_PER_FILE, sample) for i in range(FILES)]
    gigabytes = sum(Path(file).stat().st_size for file in files) / 1e9
    assert gigabytes >= 5 * SCALE
    events = FILES * EVENTS_PER_FILE
    row, many = two_against_one(f"two workers, {gigabytes:.1f} GB in {FILES} files", files, events)
    yield row
    # All but the units themselves: start-up, planning, keeping results and writing the output.
    overhead = many.seconds - many.computing
    work = f"bookkeeping, {overhead / many.seconds:.1%} of that run"
    yield Row(work, "the whole run", "event", many.seconds / events, overhead / events, 20)

    events = round(200_000 * SCALE)
    large = event_file("large", events, sample)
    yield two_against_one(f"two workers, one file of {events:,} events", [large], events)[0]

    small = event_file("small", events // 10, sample)
    peaks = {
        f"{FILES // 10} and {FILES} files": (measure(files[: FILES // 10], threads=1), many),
        f"{events // 10:,} and {events:,} events, two threads": (
            measure([small], threads=2),
            measure([large], threads=2),
        ),
    }
    for sizes, (less, more) in peaks.items():
        assert more.megabytes < 1000
        values = less.megabytes, more.megabytes
        work = f"peak memory, {sizes}"
        yield Row(work, "a tenth of the input", "run", *values, 0.9, in_megabytes=True)


if __name__ == "__main__":
    run_as_asked()
