"""Small made-up events and jets."""

import awkward as ak
import numpy as np

from oracle import cartesian


def particles_of(pt, eta=0.0, phi=0.0, mass=0.0, **more):
    return ak.zip({"pt": pt, "eta": eta, "phi": phi, "mass": mass} | more)


def scattered(rng, counts, eta_range=4.0, phi_range=np.pi):
    """Lists of particles spread evenly, with a steep spectrum."""
    total = int(np.sum(counts))
    flat = particles_of(
        0.1 / rng.uniform(1e-4, 1, total) ** 0.8,
        rng.uniform(-eta_range, eta_range, total),
        rng.uniform(-phi_range, phi_range, total),
        rng.choice([0.0, 0.13957, 0.938], total),
    )
    return ak.unflatten(flat, counts)


def towers(particles, cells=64, equal_pt=False):
    """The pT summed into massless towers on a square lattice, where distances tie exactly."""
    size = 2 * np.pi / cells
    event = np.repeat(np.arange(len(particles)), ak.num(particles))
    eta, phi, pt = (ak.to_numpy(ak.flatten(particles[name])) for name in ("eta", "phi", "pt"))
    keys = np.stack([event, np.floor(eta / size), np.floor(phi / size)])
    (owner, row, column), tower = np.unique(keys, axis=1, return_inverse=True)
    summed = np.ones(len(owner)) if equal_pt else np.bincount(tower, pt)
    flat = particles_of(summed, (row + 0.5) * size, (column + 0.5) * size)
    return ak.unflatten(flat, np.bincount(owner.astype(int), minlength=len(particles)))


def rotated(particles, angle):
    return ak.with_field(particles, (particles.phi + angle + np.pi) % (2 * np.pi) - np.pi, "phi")


def vectors_of(lists):
    """Each list of particles as a NumPy array with rows of (px, py, pz, E)."""
    lists = lists if "px" in lists.fields else cartesian(lists)
    columns = [ak.to_numpy(ak.flatten(lists[name])) for name in ("px", "py", "pz", "E")]
    return np.split(np.stack(columns, axis=1), np.cumsum(ak.to_numpy(ak.num(lists)))[:-1])


def from_vectors(lists):
    columns = dict(zip(("px", "py", "pz", "E"), np.concatenate(lists).T.copy(), strict=True))
    return ak.unflatten(ak.zip(columns), [len(vectors) for vectors in lists])


def mass_of(p):
    return np.sqrt(max(p[3] ** 2 - p[:3] @ p[:3], 0))


def boosted(vectors, velocity):
    velocity = np.asarray(velocity, float)
    gamma = (1 - velocity @ velocity) ** -0.5
    along, energy = vectors[:, :3] @ velocity, vectors[:, 3]
    kick = gamma**2 / (gamma + 1) * along + gamma * energy
    return np.c_[vectors[:, :3] + kick[:, None] * velocity, gamma * (energy + along)]


def top_decay(rng, pt, mass=172.3, w_mass=80.4):
    """The four-momenta of the b quark and the W's two quarks, in an isotropic decay."""

    def two_bodies(parent, first):
        direction = rng.normal(size=3)
        size = (parent**2 - first**2) / (2 * parent)
        p = size * direction / np.linalg.norm(direction)
        return np.array([[*p, np.hypot(size, first)], [*-p, size]])

    w, b = two_bodies(mass, w_mass)
    quarks = boosted(two_bodies(w_mass, 0), w[:3] / w[3])
    phi = rng.uniform(-np.pi, np.pi)
    momentum = pt * np.array([np.cos(phi), np.sin(phi), rng.uniform(-1, 1)])
    return boosted(np.array([b, *quarks]), momentum / np.sqrt(momentum @ momentum + mass**2))
