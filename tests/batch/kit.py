"""Small inputs with known content, and ways to look at outputs."""

import os
import resource
import signal
import threading
from itertools import count

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from jetsmith.io import EventWriter, event_ids, read_provenance

SHAPES = ["tau21", "tau32", "c2", "d2"]
MAIN = {
    "jets": {
        "algorithm": "antikt",
        "radius": 1.0,
        "min_pt": 200,
        "max_abs_eta": 2.0,
        "observables": SHAPES,
    },
    "groom": {
        "trimmed": {"method": "trim", "radius": 0.2, "min_fraction": 0.05, "observables": SHAPES},
        "sd": {"method": "soft_drop", "z_cut": 0.1, "beta": 0},
    },
}
PLAIN = {"jets": {"radius": 1.0, "min_pt": 200}}


def with_jets(analysis, **keys):
    return analysis | {"jets": analysis["jets"] | keys}


def make_events(count, seed):
    """Three sprays of 15 particles an event, with weights of both signs and many sizes."""
    rng = np.random.default_rng(seed)
    shape = (count, 3, 15)
    eta = rng.uniform(-2.4, 2.4, (count, 3, 1))
    phi = rng.uniform(-np.pi, np.pi, (count, 1, 1)) + np.array([0, 2.1, 4.2])[:, None]

    def wrapped(angle):
        return (angle + np.pi) % (2 * np.pi) - np.pi

    def lists(values):
        return ak.from_regular(values.reshape(count, np.prod(values.shape[1:])))

    particles = {
        "pt": rng.exponential(rng.uniform(5, 40, (count, 3, 1)), shape),
        "eta": eta + rng.normal(0, 0.15, shape),
        "phi": wrapped(phi + rng.normal(0, 0.15, shape)),
        "mass": np.zeros(shape),
        "pdg_id": np.full(shape, 211, np.int32),
        "charge": np.ones(shape, np.int32),
    }
    muons = {
        "pt": rng.uniform(5, 60, (count, 3, 1)),
        "eta": eta + rng.normal(0, 0.3, (count, 3, 1)),
        "phi": wrapped(phi),
        "mass": np.full((count, 3, 1), 0.1),
        "tight": rng.random((count, 3, 1)) < 0.7,
    }
    muons = ak.zip({name: lists(values) for name, values in muons.items()})
    fields = {
        "id": event_ids(f"{seed:016x}", np.arange(count)),
        "weight": rng.lognormal(0, 2, count) * np.where(rng.random(count) < 0.1, -0.1, 1),
        "run": rng.integers(1, 4, count),
        "lumi": rng.integers(1, 11, count),
        "event": np.arange(count, dtype=np.uint64) + np.uint64(2**63),
        "met": rng.exponential(50, count),
        "particles": ak.zip({name: lists(values) for name, values in particles.items()}),
        "muons": muons[lists(rng.random((count, 3)) < 0.5)],
    }
    return ak.zip(fields, depth_limit=1)


def write_events(path, events):
    with EventWriter(path) as writer:
        writer.write(events)
        writer.finish({})
    return path


MODEL = {"inputs": {"x": {"kind": "jet", "features": ["pt"]}}}


def save_model(path, slope):
    """score = slope × the one feature."""
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> line (float[N, 1] x) => (float[N, 1] y)'
        f"<float slope = {{{slope}}}> {{ y = Mul(x, slope) }}"
    )
    onnx.save(model, path)
    return path


def read_rows(path):
    if path.suffix == ".parquet":
        return ak.from_parquet(path)
    with uproot.open(path) as file:
        return file["Jets"].arrays()


def content(path):
    """All of a ROOT output that must not depend on how it was made, bit for bit."""
    rows = read_rows(path)
    found = {name: ak.to_numpy(ak.ravel(rows[name])).tobytes() for name in rows.fields}
    with uproot.open(path) as file:
        for name, histogram in file.items(filter_classname="TH*", cycle=False):
            found[name] = (histogram.values(True).tobytes(), histogram.variances(True).tobytes())
    provenance = read_provenance(path)
    return found | {key: provenance[key] for key in ("inputs", "cut_flow", "samples")}


def run_until_killed(arguments, options, report, delay):
    """Take a SIGKILL `delay` seconds after the progress report of that number."""
    reports = count()
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
    js.run(*arguments, **options, progress=lambda *_: next(reports) == report and timer.start())
    timer.join()


def run_on_small_disk(arguments, options, size):
    """Exit with the errno of a run in which no file can grow beyond `size` bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        js.run(*arguments, **options)
    except OSError as error:
        os._exit(error.errno)
