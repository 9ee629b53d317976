"""The one training loop: epochs, early stopping and ensembles, for networks and trees alike."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from jetsmith.execute import Progress
from jetsmith.io import fingerprint_of
from jetsmith.support.arrays import Indices
from jetsmith.train.checkpoints import Arrays, Checkpoint, State
from jetsmith.train.objectives import Objective, choose_objective
from jetsmith.train.settings import LoopSettings, TrainSettings
from jetsmith.train.store import Store
from jetsmith.train.weighting import training_weights

_TYPICAL_JETS = 2000
_TYPICAL_VALUES = 1 << 24


class Task:
    """The jets with their targets and final weights, and the three parts that they are split in."""

    def __init__(self, store: Store, settings: TrainSettings, threads: int) -> None:
        self.store, self.settings, self.threads = store, settings, threads
        self.weights = training_weights(store, settings)
        self.objective: Objective = choose_objective(settings.objective, store)
        self.targets = self.objective.targets(store).astype(np.float32)
        part = np.searchsorted([settings.test, settings.test + settings.validation], store.lot)
        counted = store.usable & (self.weights != 0)
        self.test = np.flatnonzero(part == 0)
        self.validation, self.training = (np.flatnonzero(counted & (part == n)) for n in (1, 2))
        for kind, chosen in (("training", self.training), ("validation", self.validation)):
            totals = np.bincount(store.sample[chosen], self.weights[chosen], len(store.names))
            if totals.min() <= 0:
                name = store.names[totals.argmin()]
                raise ValueError(f"the sample {name} has too few events to leave some for {kind}")

    def relabel(self, weights: NDArray[np.float64], targets: NDArray[Any]) -> None:
        """Pose another question about the same training and validation jets."""
        self.weights = training_weights(self.store.reweighted(weights), self.settings)
        self.targets = targets.astype(np.float32)

    def typical(self) -> Arrays:
        """The inputs of some training jets, chosen at random."""
        values = sum(tensor.size for tensor in self.store.tensors(self.training[:1]).values())
        return self.store.tensors(
            self.training[: min(_TYPICAL_JETS, _TYPICAL_VALUES // values + 1)]
        )

    def losses(self, raw: NDArray[np.float64], chosen: Indices) -> NDArray[np.float64]:
        targets = torch.from_numpy(self.targets[chosen]).double()
        return self.objective.loss(torch.from_numpy(raw), targets).numpy()

    def mean_loss(self, raw: NDArray[np.float64], chosen: Indices) -> float:
        return float(np.average(self.losses(raw, chosen), weights=self.weights[chosen]))

    def recipe(self) -> dict[str, Any]:
        """What a checkpoint depends on. The features are sampled, and the rest is taken whole."""
        store = self.store
        columns = (store.events, store.pt, store.sizes, self.weights, self.targets)
        parts = (fingerprint_of(part.tobytes()) for part in (*columns, *self.typical().values()))
        settings = json.loads(self.settings.model_dump_json(exclude={"device"}))
        if self.settings.activation == "relu":  # as in checkpoints from before there was a choice
            del settings["activation"]
        return {"samples": [store.names, fingerprint_of(*parts)], **settings}


class Predictor(ABC):
    """A trained ensemble. Its raw value is the mean of its members'."""

    @abstractmethod
    def raw(self, store: Store, chosen: Indices, threads: int) -> NDArray[np.float64]:
        """The values before the objective's activation: (jets, outputs)."""

    @abstractmethod
    def graph(self) -> Any:
        """An `onnx.ModelProto` that computes them."""


class Trainee(ABC):
    """One member of an ensemble, while it is being trained."""

    @abstractmethod
    def start(self, seed: int, state: Arrays) -> None:
        """Begin a member anew, or go on from its `state` if that is not empty."""

    @abstractmethod
    def run_epoch(
        self, rng: np.random.Generator, rate: float, report: Callable[[int, int], None]
    ) -> tuple[float, float]:
        """Return the mean losses of the training and validation parts."""

    @abstractmethod
    def parameters(self) -> Arrays: ...

    def state(self) -> Arrays:
        return self.parameters()


class Learner(Trainee):
    """A trainee that scores jets."""

    @abstractmethod
    def __init__(self, task: Task) -> None: ...

    @abstractmethod
    def predictor(self, members: Sequence[Arrays]) -> Predictor: ...

    @abstractmethod
    def carried_over(self, seed: int, member: Arrays) -> Arrays:
        """A state whose raw values are 0, and which keeps what else of `member` can serve again."""

    @abstractmethod
    def terms(self, member: Arrays, parts: Sequence[Indices]) -> Iterator[NDArray[np.float64]]:
        """For each part's jets, the values that the raw one is linear in, and last that itself."""


@dataclass(frozen=True)
class _Schedule:
    """All that steers a training follows from the validation losses, so it resumes exactly."""

    losses: Sequence[float]

    @property
    def stale(self) -> int:
        """The epochs since the best one."""
        return len(self.losses) - 1 - int(np.argmin(self.losses)) if self.losses else 0

    @property
    def slowdown(self) -> float:
        """The rate is halved after each epoch that, like the one before, brought no gain."""
        best_before = np.minimum.accumulate([np.inf, *self.losses])[:-1]
        in_vain = np.array(self.losses) >= best_before
        return 0.5 ** int((in_vain[1:] & in_vain[:-1]).sum())


def epoch_rng(settings: LoopSettings, member: int, epoch: int) -> np.random.Generator:
    """Epochs count from 1."""
    return np.random.default_rng([settings.seed, member, epoch])


def member_seed(settings: LoopSettings, member: int) -> int:
    return int(epoch_rng(settings, member, 0).integers(1 << 31))


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Its own threads would split sums differently for each number of them."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@one_torch_thread()
def learn(
    settings: LoopSettings,
    learner: Trainee,
    checkpoint: Checkpoint,
    progress: Progress | None,
    start: Arrays | None = None,
) -> State:
    """Train every member, anew or from the state `start`, until it stops or runs out of epochs."""
    state = checkpoint.load()
    if state.history:
        logging.getLogger("jetsmith").info(f"Resuming after {sum(map(len, state.history))} epochs.")
    for member in range(max(len(state.history) - 1, 0), settings.ensemble):
        if member == len(state.history):
            state.history.append([])
            state.best.append({})
            state.current = start or {}
        learner.start(member_seed(settings, member), state.current)
        history = state.history[member]
        while len(history) < settings.epochs:
            schedule = _Schedule([epoch["validation_loss"] for epoch in history])
            if schedule.stale >= settings.patience:
                break
            history.append(_epoch(settings, learner, member, schedule, progress))
            if history[-1]["validation_loss"] < min(schedule.losses, default=np.inf):
                state.best[member] = learner.parameters()
            state.current = learner.state()
            checkpoint.save(state)
    return state


def _share_of_first_rate(settings: LoopSettings, schedule: _Schedule) -> float:
    if settings.schedule == "cosine":
        return float(1 + np.cos(np.pi * len(schedule.losses) / settings.epochs)) / 2
    return schedule.slowdown if settings.schedule == "plateau" else 1.0


def _epoch(
    settings: LoopSettings,
    learner: Trainee,
    member: int,
    schedule: _Schedule,
    progress: Progress | None,
) -> dict[str, float]:
    number = len(schedule.losses) + 1
    stage = f"epoch {number}" + f" of model {member + 1}" * (settings.ensemble > 1)
    report = partial(progress or (lambda *_: None), stage)
    rate = settings.first_rate * _share_of_first_rate(settings, schedule)
    training, validation = learner.run_epoch(epoch_rng(settings, member, number), rate, report)
    if not np.isfinite([training, validation]).all():
        raise ValueError(
            f"the loss is not finite in {stage}; lower learning_rate, or give features with "
            "outliers a min and max"
        )
    logging.getLogger("jetsmith").info(f"{stage}: loss {training:.5f}, validation {validation:.5f}")
    return {"training_loss": training, "validation_loss": validation, "learning_rate": rate}
