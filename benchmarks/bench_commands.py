"""Each command from start to exit, in processor time on one core, beside a floor.

The floor is a program that only reads the same input with uproot.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import jetsmith as js
from harness import CACHE, Grid, generated_file, processor_time
from inputs import dijets, repeated, write_events, z_decays
from jetsmith.io import TableWriter

PROGRAM = str(Path(sys.executable).with_name("jetsmith"))
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "substructure.toml"
READ_ALL = """
import sys, awkward, uproot
for path in sys.argv[1:]:
    for tree in uproot.open(path).values(filter_classname="TTree"):
        for _ in tree.iterate(step_size="30 MB"): pass
"""
SETTINGS = {
    "ee.toml": EXAMPLE.read_text().replace("min_pt = 200", "min_pt = 10"),
    "train.toml": """
        model = "dense"
        features = ["pt", "mass", "score"]
        epochs = 1
        samples.signal = {files = "{size}-jets.root", select = "signal == 1"}
        samples.background = {files = "{size}-jets.root", select = "signal == 0"}
    """,
    "unfold.toml": """
        model = "dense"
        features = ["mass", "score"]
        epochs = 1
        later_epochs = 1
        truth.files = "{size}-jets.root"
        reco.files = "{size}-jets.root"
        data.files = "{size}-jets.root"
    """,
}
# A name, its arguments, and the input that the floor reads.
COMMANDS = [
    ("inspect", "inspect {size}-dijets.root", None),
    ("run, e⁺e⁻ events", "run ee.toml {size}-ee.root -o out.root", "ee"),
    ("run, dijets", f"run {EXAMPLE} {{size}}-dijets.root -o out.root", "dijets"),
    ("run quark-gluon", "run quark-gluon {size}-dijets.root -o out.root", "dijets"),
    ("run top", "run top {size}-dijets.root -o out.root", "dijets"),
    ("run learned", "run learned {size}-dijets.root -o out.root", "dijets"),
    ("run strange", "run strange {size}-strange.root -o out.root", "strange"),
    ("merge", "merge {size}-sharded.root -o out.root", None),
    ("emd", f"emd {{size}}-dijets.root --analysis {EXAMPLE} --max-jets 300 -o out.npz", "dijets"),
    ("evaluate", "evaluate {size}-jets.root --signal signal==1 --score score", "jets"),
    ("working-point", "working-point {size}-jets.root --score score --efficiency 0.5 -o out.json",
     "jets"),
    ("topics", "topics {size}-jets.root --observable score --first abs(eta)>1", "jets"),
    ("train, one epoch", "train {size}-train.toml -o out.onnx", "jets"),
    ("unfold, one epoch", "unfold {size}-unfold.toml --iterations 1 -o out.root", "jets"),
]  # fmt: skip


def write_jets(path: Path, count: int) -> None:
    random = np.random.default_rng(2024)
    eta = random.uniform(-2, 2, count)
    signal = random.random(count) < np.where(abs(eta) > 1, 0.7, 0.3)
    columns = {"entry": np.arange(count), "pt": random.uniform(400, 1600, count), "eta": eta}
    columns |= {"mass": random.gamma(4, 25, count), "score": random.normal(3 * signal)}
    with TableWriter(path) as writer:
        writer.write(columns | {"phi": np.zeros(count), "signal": signal.astype(np.int32)})
        writer.finish({})


def write_inputs(folder: Path) -> None:
    """Small is one event or 2,000 jets."""
    sizes = {"small": (1, 1, 2000), "large": (10**5, 2000, 10**5)}
    for size, (z_bosons, dijet_events, jets) in sizes.items():
        strange = generated_file("z-ss", min(dijet_events, 500))
        (folder / f"{size}-strange.root").symlink_to(strange)
        ee = z_decays()[:z_bosons]
        write_events(repeated(ee, z_bosons // len(ee)), folder / f"{size}-ee.root")
        source = write_events(dijets(dijet_events), folder / f"{size}-dijets.root")
        for shard in ("0/2", "1/2"):
            js.run(EXAMPLE, source, folder / f"{size}-sharded.root", shard=shard)
        write_jets(folder / f"{size}-jets.root", jets)
        for name in ("train.toml", "unfold.toml"):
            (folder / f"{size}-{name}").write_text(SETTINGS[name].replace("{size}", size))
    (folder / "ee.toml").write_text(SETTINGS["ee.toml"])


@cache
def seconds(folder: Path, *command: str) -> float:
    def run() -> None:
        for output in folder.glob("out.*"):
            output.unlink()
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr

    return processor_time(run, spend=0.5)[0]


def lines() -> Iterator[tuple[str, str, list[Any]]]:
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        write_inputs(Path(name))
        ours = partial(seconds, Path(name), PROGRAM)
        python = partial(seconds, Path(name), sys.executable, "-c")
        yield "`--help`", "`import typer`", [(ours("--help"), python("import typer")), None]
        assert ours("--help") < 0.3
        yield "`demo`", "imports", [(ours("demo"), python(READ_ALL)), None]
        generate = ours("generate", "dijet", "-n", "1", "--min-pt", "500", "-o", "out.root")
        yield "`generate`", "imports", [(generate, python(READ_ALL)), None]
        for work, arguments, kind in COMMANDS:
            cells = [
                (
                    ours(*arguments.format(size=size).split()),
                    python(READ_ALL, *[f"{size}-{kind}.root"] * bool(kind)),
                )
                for size in ("small", "large")
            ]
            command, comma, rest = work.partition(",")
            yield f"`{command}`{comma}{rest}", "uproot reads it" if kind else "imports", cells


def grid() -> Grid:
    return Grid(["small", "large"], lines())
