"""Writes a small file of each kind, and the values that this release reads from them.

Run it once for a release that changes a format; docs/versions.md has the command.
"""

import json
import os
import shlex
import sys
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith import calibration
from jetsmith.cli import build_app
from learned.kit import toy_model
from stored.readers import READERS

CARD = """\
version = 1
base = "cms"

[solenoid]
field = 3.0
"""
ANALYSIS = """\
[jets]
radius = 0.8
min_pt = 15
observables = ["multiplicity", "d2", {name = "tau2", axes = "kt"}]
constituents = true
images = {pixels = 3}

[groom.sd]
method = "soft_drop"
z_cut = 0.1

[taggers.network]
model = "network.onnx"

[working_points.tight]
file = "cuts.json"
columns = {score = "network"}

[histograms.pt]
bins = 4
range = [0, 100]
"""
GENERATE = (
    "generate dijet -n 4 --seed 1 --min-pt 25 --collision-energy 200 --variation no-mpi "
    "--detector card.toml"
)
COMMANDS = [
    *(f"{GENERATE} -o events.{kind}" for kind in ("root", "parquet")),
    f"{GENERATE} -o events.root --shard 0/1 --overwrite",
    *(f"run analysis.toml events.root -o jets.{kind}" for kind in ("root", "parquet")),
    *(f"run analysis.toml events.root -o jets.root --chunk-size 2 --shard {i}/2" for i in (0, 1)),
    "emd jets.root -o histogram.npz --edges 5,15,30",
    "emd jets.root -o matrix.npz --matrix",
    "emd jets.root -o matrix.npz --matrix --shard 0/1",
    "emd jets.root -o neighbours.npz --neighbours 2",
]


def write_models(rng):
    def sprays(width):
        shape = (300, 6)
        columns = {"pt": rng.exponential(rng.uniform(1, 20, (300, 1)), shape), "mass": 0.0}
        angles = {name: rng.normal(0, width, shape) for name in ("eta", "phi")}
        angles["eta"] += rng.uniform(-3, 3, (300, 1))
        return js.cluster(ak.zip(columns | angles), radius=0.8)[:, 0]

    samples = {"narrow": sprays(0.1), "wide": sprays(0.2)}
    js.train.fit(samples, "network.onnx", particle_layers=[4], layers=[4], epochs=2)
    js.train.fit(samples, "trees.onnx", model="bdt", features=["mass", "tau1"], epochs=4)
    toy_model("clusterer.onnx", ghosts=5)


def write_calibrations(rng, count=3000):
    true = {"pt": rng.uniform(15, 100, count), "eta": rng.uniform(-2, 2, count)}
    true["mass"] = true["pt"] * rng.uniform(0.1, 0.3, count)
    jets = {name: values * rng.normal(0.9, 0.05, count) for name, values in true.items()}
    jets |= {f"track_{name}": true[name] * rng.normal(0.6, 0.05, count) for name in ("pt", "mass")}
    jets["score"] = rng.beta(2, 2, count)
    calibration.working_point(jets, "score", 0.5, require="mass > 2").save("cuts.json")
    calibration.decorrelate(jets, "score", 0.1).save("decorrelated.json.gz")
    calibration.derive_mass_calibration(jets, true, min_mass=1).save("masses.json")
    data = jets | {"score": rng.beta(2, 2.2, count)}
    measured = calibration.measure_rejection(data, jets, {}, "score > 0.5", edges=[10, 50, 100])
    measured.scale_factors().save("scale_factors.json")


def write_unfolding(rng):
    truth = rng.normal(0, 1, 400)
    reco, data = rng.normal(truth, 0.5), rng.normal(0.3, 1.1, 400)
    js.omnifold(truth, reco, data, model="bdt", iterations=2, output="unfolded.root")


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    Path("card.toml").write_text(CARD)
    Path("analysis.toml").write_text(ANALYSIS)
    for write in (write_calibrations, write_unfolding, write_models):
        write(np.random.default_rng(1))
    for command in COMMANDS:
        if build_app()(shlex.split(command), standalone_mode=False):
            sys.exit(f"jetsmith {command} failed")
    lines = [f'"{name}": {json.dumps(read(Path(name)))}' for name, read in READERS.items()]
    Path("values.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
