"""A network's ONNX file, which also keeps its parameters by name for a later training."""

import copy
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from jetsmith.jets.spaces import Hdbscan, MovedAntiKt
from jetsmith.support.extras import require
from jetsmith.tagging.learned import Clusterer, ClusterModel, write_clusterer
from jetsmith.tagging.learned.model import CHARGE, COORDINATES, MOMENTA, read_clusterer
from jetsmith.train.checkpoints import Arrays
from jetsmith.train.clustering.batches import Rows
from jetsmith.train.clustering.networks import build_network
from jetsmith.train.clustering.settings import ClusteringSettings
from jetsmith.train.descent import seeded_network, to_onnx

_PREFIX = "network."
_TOLERANCE = 1e-3  # of the largest coordinate

# Tracing takes many seconds, and depends on the architecture alone.
_traced: dict[tuple[Any, ...], Any] = {}


class _Exported(nn.Module):
    def __init__(self, network: nn.Module, safe: bool) -> None:
        super().__init__()
        self.network, self._safe = network, safe

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        placed = self.network(inputs[MOMENTA], inputs[CHARGE])
        # Anti-kt takes directions.
        coordinates: Tensor = placed.vectors[..., 1:] if self._safe else placed.coordinates
        return coordinates


def write_network(
    settings: ClusteringSettings, parameters: Arrays, path: Path, record: dict[str, Any]
) -> None:
    """Write the network with these parameters, or as it starts if there are none."""
    onnx = require("onnx", extra="train")
    exported = _restored(settings, parameters)
    model = copy.deepcopy(_graph(settings, exported))
    own = {name: values.detach().numpy() for name, values in exported.named_parameters()}
    constants = [tensor for tensor in model.graph.initializer if tensor.name not in own]
    del model.graph.initializer[:]
    model.graph.initializer.extend(constants)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(own[name], name) for name in own)
    description = ClusterModel(
        step=MovedAntiKt(radius=settings.moved_radius)
        if settings.safe
        else Hdbscan(epsilon=settings.epsilon),
        ghosts=settings.ghosts,
        input_min_pt=settings.input_min_pt,
        input_max_abs_eta=settings.input_max_abs_eta,
        radius=settings.truth_radius,
        sample=record,
    )
    write_clusterer(model, description, path)


def check_file(settings: ClusteringSettings, parameters: Arrays, path: Path, event: Rows) -> None:
    """Refuse a file that does not place this event's particles as the network does."""
    inputs = {MOMENTA: event[None, :, :4].copy(), CHARGE: event[None, :, 4].copy()}
    with torch.no_grad():
        tensors = {name: torch.from_numpy(values) for name, values in inputs.items()}
        expected = _restored(settings, parameters)(tensors).numpy()
    graph, _ = read_clusterer(path)
    found = graph.run({name: inputs[name] for name in graph.inputs}, COORDINATES)
    if not np.allclose(found, expected, rtol=0, atol=_TOLERANCE * np.abs(expected).max()):
        raise ValueError(
            "the exported model's coordinates differ from the trained model's by up to "
            f"{np.abs(found - expected).max():.2g}, so it was not written"
        )


def read_parameters(model: str | PathLike[str], settings: ClusteringSettings) -> Arrays:
    """Those of a shipped model or of a file, which must hold the network of these settings."""
    onnx = require("onnx", extra="train")
    stored = {
        tensor.name.removeprefix(_PREFIX): onnx.numpy_helper.to_array(tensor)
        for tensor in onnx.load(Clusterer(model).files[0]).graph.initializer
        if tensor.name.startswith(_PREFIX)
    }
    network = _restored(settings, {}).network
    wanted = {name: tuple(values.shape) for name, values in network.named_parameters()}
    if {
        name: stored[name].shape for name in stored.keys() - dict(network.named_buffers())
    } != wanted:
        raise ValueError(
            f"cannot start from {model}, which holds another network; give the network, safe, "
            "shifts and sizes that it was trained with"
        )
    return {name: values.numpy() for name, values in network.state_dict().items()} | {
        name: stored[name] for name in wanted
    }


def _restored(settings: ClusteringSettings, parameters: Arrays) -> _Exported:
    network = seeded_network(lambda: build_network(settings), settings.seed, parameters)
    return _Exported(network, settings.safe).eval()


def _graph(settings: ClusteringSettings, exported: _Exported) -> Any:
    key = (settings.network, settings.shape, settings.safe, settings.shifts, settings.scale)
    if key not in _traced:
        example = {MOMENTA: torch.ones(1, 7, 4), CHARGE: torch.ones(1, 7)}
        with torch.no_grad():
            exported(example)  # lgatr fills its caches of tables, which tracing must not do
        free = {name: {1: torch.export.Dim.DYNAMIC} for name in example}
        _traced[key] = to_onnx(exported, example, free, COORDINATES, fold_parameters=False)
    return _traced[key]
