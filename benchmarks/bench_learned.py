"""Learned clustering on one core: the shipped models beside the paper's, and HDBSCAN alone."""

from collections.abc import Callable, Iterator
from functools import partial

import awkward as ak
import numpy as np
import torch
from hdbscan import HDBSCAN

import jetsmith as js
from harness import Row, best_time, race
from jetsmith.jets.irc import soft_particles
from jetsmith.jets.spaces import accepted
from jetsmith.tagging.learned import Clusterer, Hdbscan
from jetsmith.train.clustering import ClusteringSettings
from jetsmith.train.clustering.networks import build_network

EVENTS = 100
PAPER_EVENTS = 6  # it takes over a second for each
GHOSTS = 500


def package(step: Hdbscan) -> HDBSCAN:
    return HDBSCAN(
        step.min_cluster_size,
        min_samples=1,
        cluster_selection_epsilon=step.epsilon,
        approx_min_span_tree=False,
        core_dist_n_jobs=1,
    )


def paper_model(particles: ak.Array) -> Callable[[], object]:
    """As its authors run it: in torch, with the package's HDBSCAN. It gets ready tensors, sums no
    jets, and has random parameters."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = build_network(ClusteringSettings.parse({"network": "paper"})).eval()
    ghosts = np.pad(soft_particles(GHOSTS, np.random.default_rng(0)), [(0, 0), (0, 1)])
    events = [
        np.column_stack([np.asarray(column) for column in (p.E, p.px, p.py, p.pz, p.charge)])
        for p in accepted(particles)
    ]
    tensors = [torch.tensor(np.vstack([event, ghosts])[None]).float() for event in events]

    @torch.inference_mode()
    def run() -> object:
        places = (network(t[..., :4], t[..., 4]).coordinates[0] for t in tensors)
        return [package(Hdbscan()).fit(event.numpy()).labels_ for event in places]

    return run


def models(particles: ak.Array) -> Iterator[Row]:
    paper = best_time(paper_model(particles), 2)[0] / len(particles)
    for name, target in (("default", 20), ("safe", None)):
        find = partial(js.cluster, particles, algorithm="learned", model=name, threads=1)
        ours = best_time(find, 10)[0] / len(particles)
        work = f"learned clustering, model `{name}`"
        yield Row(work, f"the paper's model, {GHOSTS} ghosts", "event", paper, ours, target)


def clustering_step(particles: ak.Array) -> Row:
    """On the places that the shipped model gives."""
    clusterer = Clusterer()
    step, places = clusterer.description.step, clusterer.coordinates(particles, threads=1)
    offsets = np.cumsum([0, *ak.num(places)])
    points = ak.to_numpy(ak.flatten(places)).astype(np.float64)
    timed = race(
        lambda: [package(step).fit(event).labels_ for event in np.split(points, offsets[1:-1])],
        partial(step.labels, offsets, points, threads=1),
        rounds=2,
    )
    for theirs, ours in zip(timed.expected, np.split(timed.result, offsets[1:-1]), strict=True):
        assert np.array_equal(theirs < 0, ours < 0)
        assert np.array_equal(theirs[:, None] == theirs, ours[:, None] == ours)
    work = f"HDBSCAN, {len(points) / len(places):.0f} points"
    return timed.row(work, "the `hdbscan` package", len(places), "event", None)


def rows() -> Iterator[Row]:
    events = js.generate("svj", EVENTS, seed=2024, mass=700, r_inv=0.7)
    particles = js.simulate(events, card="cms", pileup=37).particles
    yield from models(particles[:PAPER_EVENTS])
    yield clustering_step(particles)
