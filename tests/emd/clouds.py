"""Jets as tables of (pT, rapidity, φ), and their distances according to POT."""

from functools import cache

import awkward as ak
import numpy as np
import ot

import jetsmith as js


def as_jets(tables):
    """Bare lists of massless particles."""
    pt, eta, phi = np.concatenate([np.empty((0, 3)), *tables]).T.copy()
    particles = ak.zip({"pt": pt, "eta": eta, "phi": phi, "mass": np.zeros_like(pt)})
    return ak.unflatten(particles, np.array([len(table) for table in tables], dtype=np.int64))


def as_tables(jets):
    """From the textbook formula for the rapidity."""
    tables = []
    for jet in jets.constituents[["pt", "eta", "phi", "mass"]].to_list():
        pt, eta, phi, mass = np.array([list(particle.values()) for particle in jet]).T
        tables.append(np.c_[pt, np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass)), phi])
    return tables


def wrapped(angle):
    return np.where(np.abs(angle) > np.pi, (angle + np.pi) % (2 * np.pi) - np.pi, angle)


def centered(table):
    offsets = table[:, 1:] - table[table[:, 0].argmax(), 1:]
    offsets[:, 1] = wrapped(offsets[:, 1])
    return np.c_[table[:, 0], offsets - np.average(offsets, axis=0, weights=table[:, 0])]


def rescaled(table, total=500.0):
    return np.c_[table[:, 0] * total / table[:, 0].sum(), table[:, 1:]]


def costs(a, b, radius, beta=1.0):
    gaps = a[:, None, 1] - b[:, 1], wrapped(a[:, None, 2] - b[:, 2])
    return (np.hypot(*gaps) / radius) ** beta


def pot_distance(a, b, radius, beta=1.0):
    """Each side gets one more particle, which takes the other's excess at no cost."""
    total_a, total_b = a[:, 0].sum(), b[:, 0].sum()
    total = max(total_a, total_b)
    supply = np.append(a[:, 0], total - total_a) / total
    demand = np.append(b[:, 0], total - total_b) / total
    padded = np.zeros((len(supply), len(demand)))
    padded[:-1, :-1] = costs(a, b, radius, beta)
    plan = ot.emd(supply, demand, padded, 10**8, center_dual=False, check_marginals=False)
    return total * np.vdot(plan, padded) + abs(total_a - total_b)


def pot_matrix(tables, radius, beta=1.0):
    matrix = np.zeros((len(tables), len(tables)))
    for i, j in zip(*np.triu_indices(len(tables), 1), strict=True):
        matrix[i, j] = matrix[j, i] = pot_distance(tables[i], tables[j], radius, beta)
    return matrix


def random_jets(count, seed, sizes=(1, 30), width=0.15):
    """Each a hard core in a soft halo, with a sum of pT from 400 to 600 GeV."""
    rng = np.random.default_rng(seed)
    tables = []
    for size in rng.integers(sizes[0], sizes[1] + 1, count):
        pt = rng.lognormal(0, 1.5, size)
        positions = rng.normal(0, width, (size, 2)) / (1 + np.sqrt(pt))[:, None]
        tables.append(rescaled(np.c_[pt, positions], rng.uniform(400, 600)))
    return tables


def points(positions):
    """Single particles of pT 1. With R = 1 and no centring, their EMD is their distance."""
    eta, phi = np.pad(positions, ((0, 0), (0, 2 - positions.shape[1]))).T[:, :, None] * 1.0
    return ak.from_regular(ak.zip({"pt": 1.0, "eta": eta, "phi": phi, "mass": 0.0}))


@cache
def _dijet_particles():
    return js.generate("dijet", 90, seed=7, min_pt=500, truth=False).particles


@cache
def generated_jets(radius):
    """Nested by event."""
    return js.cluster(_dijet_particles(), algorithm="antikt", radius=radius, min_pt=300)
