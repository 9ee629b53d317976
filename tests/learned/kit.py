"""Toy events, and a hand-made clustering model whose output is known."""

import awkward as ak
import numpy as np
from onnx import parser

from jetsmith.tagging.learned import ClusterModel, write_clusterer

# Each particle moves a tenth of the way to the mean direction around it, weighted by energy, and
# lands on a sphere of radius 2. `shift` pushes charged particles off it.
GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
toy (float[1, n, 4] momenta, float[1, n] charge) => (float[1, n, 3] coordinates)
<int64[2] parts = {{1, 3}}, int64[1] last = {{2}}, float sharp = {{20}}, float step = {{0.1}},
 float size = {{2}}, float shift = {{{shift}}}>
{{
    energy, spatial = Split <axis = 2> (momenta, parts)
    unit = LpNormalization <axis = 2> (spatial)
    across = Transpose <perm = [0, 2, 1]> (unit)
    cosines = MatMul(unit, across)
    logits = Mul(cosines, sharp)
    kernel = Exp(logits)
    flow = Mul(unit, energy)
    pull = MatMul(kernel, flow)
    mean = LpNormalization <axis = 2> (pull)
    moved = Mul(mean, step)
    sum = Add(unit, moved)
    sphere = Mul(sum, size)
    column = Unsqueeze(charge, last)
    pushed = Mul(column, shift)
    coordinates = Add(sphere, pushed)
}}
"""


def toy_model(path, shift=0.0, **description):
    graph = parser.parse_model(GRAPH.format(shift=float(shift)))
    write_clusterer(graph, ClusterModel(**description), path, overwrite=True)
    return path


def toy_places(momenta):
    """The same in NumPy, for rows of E, px, py and pz."""
    unit = momenta[:, 1:] / np.linalg.norm(momenta[:, 1:], axis=1, keepdims=True)
    pull = np.exp(20 * unit @ unit.T) @ (unit * momenta[:, :1])
    return 2 * (unit + 0.1 * pull / np.linalg.norm(pull, axis=1, keepdims=True))


def toy_events(count, seed=0):
    """Two sprays of about 300 GeV on a soft background, some of it outside the input cuts."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(60, 120, count)
    event = np.repeat(np.arange(count), sizes)
    spray = rng.integers(0, 4, len(event))
    eta, phi = (
        rng.uniform(-1.5, 1.5, (count, 4)),
        rng.uniform(-3, 3, (count, 1)) + np.pi * np.r_[:4],
    )
    hard, size = spray < 2, len(event)
    phi = np.where(hard, rng.normal(phi[event, spray], 0.15), rng.uniform(-4, 4, size))
    columns = {
        "pt": rng.exponential(np.where(hard, 14.0, 1.0)),
        "eta": np.where(hard, rng.normal(eta[event, spray], 0.15), rng.uniform(-3, 3, size)),
        "phi": (phi + np.pi) % (2 * np.pi) - np.pi,
        "mass": np.full(size, 0.14),
        "charge": rng.integers(-1, 2, size),
        "number": np.arange(size),
    }
    return ak.unflatten(ak.zip(columns), sizes)
