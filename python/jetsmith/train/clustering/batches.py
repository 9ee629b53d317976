"""Padded arrays of some events, with their ghosts, their truth, and a second view for IRC."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.irc import SOFT_COUNT, soft_particles, split_collinear
from jetsmith.support.arrays import Indices
from jetsmith.train.clustering.events import Events, truth_labels
from jetsmith.train.clustering.settings import ClusteringSettings

Rows = NDArray[np.float32]  # of E, px, py, pz and charge


def make_batch(
    events: Events, chosen: Indices, settings: ClusteringSettings, seed: int
) -> dict[str, NDArray[Any]]:
    rng = np.random.default_rng(seed)
    particles = [
        _with_soft(own, settings.ghosts, settings, rng) for own in events.particles[chosen]
    ]
    for own in particles:  # so that the model also copes with particles that have no charge field
        own[:, 4] *= rng.random() >= settings.uncharged_share
    labels = [
        truth_labels(own[:, :4], partons, settings.truth_radius)
        for own, partons in zip(particles, events.partons[chosen], strict=True)
    ]
    batch = _inputs("", particles) | {"labels": _padded(labels, -1)}
    if settings.irc != "none":
        # One choice for all, as events with and without soft particles would pad badly together.
        adds_soft = settings.irc == "split-and-soft" and rng.random() < 0.5
        views = [
            _softened(own, settings, rng) if adds_soft else _split(own, rng) for own in particles
        ]
        changed, parents = zip(*views, strict=True)
        batch |= _inputs("changed_", changed) | {"parents": _padded(parents, -1)}
    return batch | {"weights": events.weights[chosen].astype(np.float32)}


def _with_soft(
    particles: Rows, count: int, settings: ClusteringSettings, rng: np.random.Generator
) -> Rows:
    joined = np.zeros((len(particles) + count, 5), np.float32)
    joined[: len(particles)] = particles
    joined[len(particles) :, :4] = soft_particles(
        count, rng, max_abs_eta=settings.input_max_abs_eta
    )
    return joined


def _softened(
    particles: Rows, settings: ClusteringSettings, rng: np.random.Generator
) -> tuple[Rows, Indices]:
    parents = np.append(np.arange(len(particles)), np.full(SOFT_COUNT, -1))
    return _with_soft(particles, SOFT_COUNT, settings, rng), parents


def _split(particles: Rows, rng: np.random.Generator) -> tuple[Rows, Indices]:
    pt = np.hypot(particles[:, 1], particles[:, 2])
    _, parents, shares = split_collinear(np.array([0, len(pt)]), pt, rng)
    pieces = particles[parents]
    pieces[:, :4] *= shares[:, None]
    pieces[np.diff(parents, prepend=-1) == 0, 4] = 0  # the first piece keeps the charge
    return pieces, parents


def _inputs(prefix: str, particles: Sequence[Rows]) -> dict[str, NDArray[Any]]:
    table = _padded(particles, 0)
    return {f"{prefix}momenta": table[..., :4], f"{prefix}charge": table[..., 4]}


def _padded(items: Sequence[NDArray[Any]], fill: int) -> NDArray[Any]:
    padded = np.full((len(items), max(map(len, items)), *items[0].shape[1:]), fill, items[0].dtype)
    for row, item in zip(padded, items, strict=True):
        row[: len(item)] = item
    return padded
