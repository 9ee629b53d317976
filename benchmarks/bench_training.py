"""An epoch of a particle flow network, preprocessing included, against torch on padded arrays."""

from collections.abc import Iterator
from functools import partial

import awkward as ak
import numpy as np
import torch
from torch import nn

import jetsmith as js
from bench_tagging import PER_JET, PER_PARTICLE, PFN_INPUTS, padded_pfn_inputs
from harness import Row, best_time, dijet_particles
from jetsmith.train.descent import NetworkLearner
from jetsmith.train.learning import Task, epoch_rng, member_seed
from jetsmith.train.networks import dense_layers
from jetsmith.train.samples import Reader
from jetsmith.train.store import Store

OPTIONS = {
    "objective": "cwola",
    "particle_features": PFN_INPUTS["particles"]["features"],
    "epochs": 1,
    "validation": 0.02,
    "test": 0,
}


class PaddedPfn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.per_particle = dense_layers(PER_PARTICLE)
        self.per_jet = dense_layers(PER_JET[:-1]).append(nn.Linear(PER_JET[-2], 1))

    def forward(self, particles: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.per_jet((mask @ self.per_particle(particles)).squeeze(1)).squeeze(1)


def padded_epoch(start: list[torch.Tensor], columns: list[torch.Tensor], size: int) -> float:
    """The usual loop, over arrays that are ready in memory. Returns the mean loss."""
    network, total = PaddedPfn(), 0.0
    network.load_state_dict(dict(zip(network.state_dict(), start, strict=True)))
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    for particles, mask, targets, weights in zip(*(c.split(size) for c in columns), strict=True):
        raw = network(particles, mask)
        loss = nn.functional.binary_cross_entropy_with_logits(
            raw, targets, weights, reduction="sum"
        )
        optimizer.zero_grad()
        (loss / size).backward()
        optimizer.step()
        total += loss.item()
    return total / columns[-1].sum().item()


def same_start(samples: dict[str, ak.Array]) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Our first parameters, and the peer's arrays in the order in which we take the jets."""
    settings = js.train.TrainSettings.parse(OPTIONS)
    named = {name: js.train.Sample(jets) for name, jets in samples.items()}
    store = Store(Reader(settings, settings.describe(), 1), named, None)
    task = Task(store, settings, 1)
    learner = NetworkLearner(task)
    learner.start(member_seed(settings, 0), {})
    center, scale, *start = map(torch.from_numpy, _constants_first(learner.parameters()))

    order = epoch_rng(settings, 0, 1).permutation(task.training)
    rows = store.position[order] + store.sample[order] * len(samples["forward"])
    padded = padded_pfn_inputs(ak.concatenate(list(samples.values())))
    particles, mask = (torch.from_numpy(values[rows]) for values in padded.values())
    mask = mask / task.typical()["particles_mask"].sum(axis=1).mean()
    labels = (
        torch.tensor(v[order], dtype=torch.float32) for v in (task.targets[:, 0], task.weights)
    )
    return start, [(particles - center) * scale, mask, *labels]


def _constants_first(parameters: dict[str, np.ndarray]) -> list[np.ndarray]:
    return [parameters[name] for name in sorted(parameters, key=lambda n: "standardise" not in n)]


def rows() -> Iterator[Row]:
    torch.set_num_threads(1)
    jets = ak.flatten(js.cluster(dijet_particles(5000), radius=1.0, min_pt=200))
    is_forward = abs(jets.eta) > 0.7
    samples = {"forward": jets[is_forward], "central": jets[~is_forward]}
    start, columns = same_start(samples)
    count, longest = columns[0].shape[:2]
    peer, expected = best_time(partial(padded_epoch, start, columns, 256), 1)
    ours, model = best_time(lambda: js.train.fit(samples, threads=1, **OPTIONS), 3)
    np.testing.assert_allclose(model.history[0][0]["training_loss"], expected, rtol=1e-4)
    name = f"torch, padded to {longest}, batches of 256"
    yield Row("PFN training", name, "jet", peer / count, ours / count, 2.5)
