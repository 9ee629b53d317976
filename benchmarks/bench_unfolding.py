"""A whole unfolding of six features, against the package omnifold with the same networks."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import jetsmith as js
from harness import Row, best_time, peer_python

EVENTS, FEATURES, SHIFT = 20_000, 6, 0.2
OPTIONS = {
    "layers": [64, 128, 64],
    "iterations": 4,
    "batch_size": 256,
    "learning_rate": 1e-3,
    "epochs": 30,
    "patience": 2,
}


def run_peer(samples: dict[str, np.ndarray]) -> tuple[float, np.ndarray]:
    python = peer_python("omnifold", "omnifold==0.1.36", "tensorflow==2.22.1", "keras==3.16.0")
    script = Path(__file__).resolve().with_name("omnifold_peer.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "in.npz", **samples)
        command = [python, script, "in.npz", "out.npz", json.dumps(OPTIONS)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with np.load(Path(folder) / "out.npz") as found:
            return float(found["seconds"]), found["weights"]


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    truth, nature = (rng.normal(mean, 1, (EVENTS, FEATURES)) for mean in (0, SHIFT))
    samples = {"truth": truth, "reco": rng.normal(truth, 0.5), "data": rng.normal(nature, 0.5)}
    samples = {name: values.astype(np.float32) for name, values in samples.items()}
    peer, peer_weights = run_peer(samples)
    ours, result = best_time(lambda: js.omnifold(**samples, threads=1, **OPTIONS), 2)

    exact = np.exp(SHIFT * truth.sum(axis=1) - FEATURES * SHIFT**2 / 2)
    errors = [np.std(w / w.mean() - exact) for w in (peer_weights, result.weights)]
    print("Rms error of the weights: omnifold {:.3f}, ours {:.3f}".format(*errors), file=sys.stderr)
    assert errors[1] <= errors[0] < exact.std()
    work = "OmniFold, six features, four iterations"
    yield Row(work, "omnifold 0.1.36", "simulated event", peer / EVENTS, ours / EVENTS, None)
