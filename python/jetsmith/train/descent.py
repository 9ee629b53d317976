"""Trains, runs and exports networks.

On the CPU a batch is cut into pieces that fit the cache. Each is computed on one thread, and their
gradients are added in a fixed order, so the result does not depend on the number of threads.
"""

import copy
import logging
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from jetsmith.support.arrays import Indices
from jetsmith.support.extras import require
from jetsmith.tagging.preprocessing import split_by_cost
from jetsmith.train.checkpoints import Arrays
from jetsmith.train.learning import Learner, Predictor, Task, Trainee, one_torch_thread
from jetsmith.train.muon import Muon
from jetsmith.train.networks import Ensemble, Network
from jetsmith.train.settings import LoopSettings, TrainSettings
from jetsmith.train.store import Store

# A row is a jet, a particle or a vertex.
_PIECE_ROWS = {"cpu": 2048, "cuda": 1 << 17}
_USUAL_UNITS = 512
_PIXELS_PER_ROW = 4
_PREDICTED_AT_ONCE = 1 << 16
_OPTIMIZER = "optimizer "
_OPSET = 18
_AVERAGING_POWER = 4  # an epoch's n-th step counts in its mean about as n to this power


class Device:
    """Where networks run, and the pieces in which they get their work."""

    def __init__(self, device: str) -> None:
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self.device = torch.device(device)
        if self.device.type == "cuda" and (self.device.index or 0) >= torch.cuda.device_count():
            raise ValueError(f"device = {device!r}, but torch finds no such GPU")
        self._piece_rows = _PIECE_ROWS[self.device.type]

    def split(self, rows: Indices) -> list[Indices]:
        """Places within `rows`, which are the sizes of some items, in groups of like size."""
        order = np.argsort(rows, kind="stable")
        count = -(-rows.sum() // self._piece_rows)
        return split_by_cost(order, rows[order] * count / rows.sum())

    def tensors(self, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(values).to(self.device) for name, values in arrays.items()}

    @contextmanager
    def mapper(self, threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
        """Yield a `map` that keeps torch on one thread for each item."""
        pool = ThreadPoolExecutor(threads, initializer=partial(torch.set_num_threads, 1))

        def spread(work: Callable[[Any], Any], pieces: list[Any]) -> Iterator[Any]:
            alone = threads == 1 or len(pieces) == 1 or self.device.type != "cpu"
            return (map if alone else pool.map)(work, pieces)

        with one_torch_thread():
            try:
                yield spread
            finally:
                pool.shutdown(cancel_futures=True)


class Runner(Device):
    """Feeds a store's jets to networks."""

    def __init__(self, settings: TrainSettings, typical: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(settings.device)
        pixels = typical["image"][0, 0].size if "image" in typical else 0
        self._rows_per_jet = 1 + pixels // _PIXELS_PER_ROW
        if settings.model in ("efn", "pfn"):  # with narrow layers, more rows fit the cache
            self._piece_rows *= int(np.clip(_USUAL_UNITS // sum(settings.particle_layers), 1, 4))

    def pieces(self, store: Store, chosen: Indices) -> list[Indices]:
        """Places within `chosen`, in groups of jets of like size."""
        return self.split(store.sizes[chosen] + self._rows_per_jet)

    def predict(
        self, network: nn.Module, store: Store, chosen: Indices, threads: int
    ) -> NDArray[np.float64]:
        def run(jets: Indices) -> NDArray[np.float32]:
            with torch.no_grad():
                return np.asarray(network(self.tensors(store.tensors(jets))).cpu().numpy())

        parts = []
        with self.mapper(threads) as spread:
            for part in np.array_split(chosen, len(chosen) // _PREDICTED_AT_ONCE + 1):
                pieces = self.pieces(store, part)
                raw = np.concatenate(list(spread(run, [part[piece] for piece in pieces])))
                parts.append(raw[np.argsort(np.concatenate(pieces))])
        return np.concatenate(parts).astype(np.float64)


class Descent(Trainee):
    """Gradient descent on a network. A subclass says what it is, what it sees, and its loss."""

    def __init__(self, device: Device, threads: int) -> None:
        self._device, self._threads = device, threads

    @property
    @abstractmethod
    def _settings(self) -> LoopSettings: ...

    @abstractmethod
    def _build(self) -> nn.Module: ...

    @abstractmethod
    def _draw_epoch(self, rng: np.random.Generator) -> tuple[Indices, float]:
        """The items of one epoch in their order, and the sum of their weights."""

    @abstractmethod
    def _pieces(self, batch: Indices, rng: np.random.Generator) -> list[Any]: ...

    @abstractmethod
    def _summed_loss(self, piece: Any) -> Tensor:
        """Over the items of one of `_pieces`, each times its weight."""

    @abstractmethod
    def _validation_loss(self, network: nn.Module) -> float: ...

    def start(self, seed: int, state: Arrays) -> None:
        settings = self._settings
        self._network = self._new_network(seed, state)
        self._kept = copy.deepcopy(self._network) if settings.average else self._network
        self._parameters = [p for p in self._network.parameters() if p.requires_grad]
        optimizers: dict[str, Callable[..., torch.optim.Optimizer]] = {
            "adam": partial(torch.optim.AdamW, fused=True),
            "adadelta": partial(torch.optim.Adadelta, rho=0.95, foreach=True),
            "muon": Muon,
        }
        self._optimizer = optimizers[settings.optimizer](
            self._parameters, weight_decay=settings.weight_decay
        )
        moments: dict[int, dict[str, Tensor]] = {}
        for key in (key for key in state if key.startswith(_OPTIMIZER)):
            _, number, name = key.split()
            moments.setdefault(int(number), {})[name] = torch.tensor(state[key])
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})

    def run_epoch(
        self, rng: np.random.Generator, rate: float, report: Callable[[int, int], None]
    ) -> tuple[float, float]:
        size, total = self._settings.batch_size, 0.0
        self._optimizer.param_groups[0]["lr"] = rate
        order, weight = self._draw_epoch(rng)
        self._network.train()
        means, latest = _numbers(self._kept), _numbers(self._network)
        with self._device.mapper(self._threads) as spread:
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                total += self._step(spread(self._gradients, self._pieces(batch, rng))) * size
                if self._settings.average:
                    share = (_AVERAGING_POWER + 1) / (start // size + _AVERAGING_POWER + 1)
                    torch._foreach_lerp_(means, latest, share)
                report(start + len(batch), len(order))
        return total / weight, self._validation_loss(self._kept.eval())

    def parameters(self) -> Arrays:
        return _copied(self._kept.state_dict())

    def state(self) -> Arrays:
        state = _copied(self._network.state_dict())
        for number, moments in self._optimizer.state_dict()["state"].items():
            state |= {f"{_OPTIMIZER}{number} {name}": v for name, v in _copied(moments).items()}
        return state

    def _new_network(self, seed: int, state: Arrays) -> Any:
        return seeded_network(self._build, seed, state).to(self._device.device)

    def _gradients(self, piece: Any) -> tuple[float, Sequence[Tensor]]:
        with torch.enable_grad():
            # Dividing by the batch's own sum of weights would bias it, and could flip its sign.
            loss = self._summed_loss(piece) / self._settings.batch_size
        return loss.item(), torch.autograd.grad(loss, self._parameters, materialize_grads=True)

    def _step(self, pieces: Iterator[tuple[float, Sequence[Tensor]]]) -> float:
        total, sums = next(pieces)
        for loss, gradients in pieces:
            total += loss
            for summed, gradient in zip(sums, gradients, strict=True):
                summed.add_(gradient)
        for parameter, summed in zip(self._parameters, sums, strict=True):
            parameter.grad = summed.contiguous()
            if (l1 := self._settings.l1) and parameter.ndim > 1:  # weights, not biases
                parameter.grad.add_(parameter.detach().sign(), alpha=l1)
        self._update()
        return total

    def _update(self) -> None:
        self._optimizer.step()


class NetworkLearner(Descent, Learner):
    def __init__(self, task: Task) -> None:
        self._task, self._typical = task, task.typical()
        self._runner = Runner(task.settings, self._typical)
        super().__init__(self._runner, task.threads)

    def predictor(self, members: Sequence[Arrays]) -> Predictor:
        ensemble = Ensemble([self._new_network(0, parameters) for parameters in members])
        return NetworkPredictor(ensemble.eval(), self._runner, self._typical)

    def carried_over(self, seed: int, member: Arrays) -> Arrays:
        network = self._new_network(seed, member)
        for parameter in network.head[-1].parameters():
            nn.init.zeros_(parameter)
        return _copied(network.state_dict())

    def terms(self, member: Arrays, parts: Sequence[Indices]) -> Iterator[NDArray[np.float64]]:
        network = self._new_network(0, member).eval()
        network.head[-1].register_forward_hook(lambda _, hidden, raw: torch.cat([*hidden, raw], 1))
        for part in parts:
            yield self._runner.predict(network, self._task.store, part, self._task.threads)

    @property
    def _settings(self) -> TrainSettings:
        return self._task.settings

    def _build(self) -> Network:
        typical = {name: torch.from_numpy(values) for name, values in self._typical.items()}
        return Network(self._settings, typical, len(self._task.objective.outputs))

    def _draw_epoch(self, rng: np.random.Generator) -> tuple[Indices, float]:
        order = rng.permutation(self._task.training)
        if self._settings.batch_norm and len(order) % self._settings.batch_size == 1:
            order = order[:-1]  # one jet has no spread
        return order, float(self._task.weights[order].sum())

    def _pieces(self, batch: Indices, rng: np.random.Generator) -> list[Indices]:
        if self._settings.batch_norm:  # its statistics are those of the whole batch
            return [batch]
        return [batch[piece] for piece in self._runner.pieces(self._task.store, batch)]

    def _summed_loss(self, piece: Indices) -> Tensor:
        task, weights = self._task, self._task.weights[piece].astype(np.float32)
        wanted = self._runner.tensors({"targets": task.targets[piece], "weights": weights})
        raw = self._network(self._runner.tensors(task.store.tensors(piece)))
        return task.objective.loss(raw, wanted["targets"]) @ wanted["weights"]

    def _validation_loss(self, network: nn.Module) -> float:
        task = self._task
        raw = self._runner.predict(network, task.store, task.validation, task.threads)
        return task.mean_loss(raw, task.validation)


class NetworkPredictor(Predictor):
    def __init__(self, ensemble: Ensemble, runner: Runner, typical: Arrays) -> None:
        self.ensemble, self._runner = ensemble, runner
        self._shapes = {name: values.shape for name, values in typical.items()}

    def raw(self, store: Store, chosen: Indices, threads: int) -> NDArray[np.float64]:
        return self._runner.predict(self.ensemble, store, chosen, threads)

    def graph(self) -> Any:
        # An axis of length 1 in the example would be fixed at that.
        example, free = {}, {}
        for name, shape in self._shapes.items():
            sizes = (2,) if name in ("features", "image") else (2, 3)
            example[name] = torch.ones(*sizes, *shape[len(sizes) :], device=self._runner.device)
            free[name] = dict.fromkeys(range(len(sizes)), torch.export.Dim.DYNAMIC)
        return to_onnx(self.ensemble, example, free, "raw")


def seeded_network(build: Callable[[], nn.Module], seed: int, state: Arrays) -> nn.Module:
    """A new network, with the parameters in `state` unless that is empty."""
    with torch.random.fork_rng(devices=[]), one_torch_thread():
        torch.default_generator.manual_seed(seed)
        network = build()
    if state:
        network.load_state_dict({key: torch.tensor(state[key]) for key in network.state_dict()})
    return network


def to_onnx(
    network: nn.Module,
    example: Mapping[str, Tensor],
    free: Mapping[str, Any],
    output: str,
    *,
    fold_parameters: bool = True,
) -> Any:
    """The `onnx.ModelProto` of a network that takes a dict `inputs`, whose `free` axes may vary.

    Without `fold_parameters`, each parameter stays an initializer of its own name.
    """
    require("onnxscript", extra="train")
    with _quiet_exporter():
        program = torch.onnx.export(
            network,
            kwargs={"inputs": example},
            input_names=list(example),
            output_names=[output],
            dynamic_shapes={"inputs": free},
            opset_version=_OPSET,
            dynamo=True,
            optimize=fold_parameters,
            verbose=False,
        )
        assert program is not None
        if not fold_parameters:  # the optimiser leaves alone what is also an input
            inputs, stored = program.model.graph.inputs, program.model.graph.initializers
            inputs.extend(stored[name] for name, _ in network.named_parameters() if name in stored)
            program.optimize()
            del inputs[len(example) :]
    model = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, with the paths of the machine that it ran on.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    return model


def _numbers(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def _copied(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It warns of its own internals, such as a missing torchvision. We check its result."""
    levels = {log: log.level for log in map(logging.getLogger, ("torch.onnx", "onnx_ir"))}
    for log in levels:
        log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)
