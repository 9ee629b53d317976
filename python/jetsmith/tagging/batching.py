"""Fits a description to a graph's inputs, and runs a block's jets in batches of equal length."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.support.arrays import Indices
from jetsmith.support.names import check_name
from jetsmith.tagging.description import Description, Input
from jetsmith.tagging.preprocessing import Block
from jetsmith.tagging.runtime import Graph, Port

# Rows (members, or jets) in a batch, so that a network's activations stay in the cache.
_BATCH_ROWS = 2048
_PIXELS_PER_ROW = 16


def fit_to_graph(description: Description, graph: Graph) -> Description:
    """Check that the inputs are the graph's, and adopt the lengths that the graph fixes."""
    for name in description.inputs:
        check_name("model input", name, graph.inputs)
    if lacking := [name for name in graph.inputs if name not in description.inputs]:
        shapes = "; ".join(f"{name} {_shape_text(graph.inputs[name])}" for name in lacking)
        raise ValueError(
            f"nothing says what to feed these inputs: {shapes}. Describe them under `inputs`, "
            "or give a weaver model's preprocess.json as `preprocess`"
        )
    for name, given in description.inputs.items():
        _check_features(name, given, graph.inputs[name])
        length = _fixed_length(given, graph.inputs[name])
        if length is None:
            continue
        collection = description.collection(given.of)
        if collection.max_length not in (None, length):
            raise ValueError(
                f"the input {name!r} has the fixed length {length}, "
                f"but max_length = {collection.max_length}"
            )
        lengths = {"min_length": length, "max_length": length}
        description = description.updated({"collections": {given.of: lengths}})
    return description


class Batches:
    """A jet is padded to a length that depends on that jet alone, so its score does too."""

    def __init__(self, description: Description, graph: Graph, *, pixels: int) -> None:
        self._graph, self._inputs = graph, description.inputs
        self._rows_per_jet = 1 + pixels // _PIXELS_PER_ROW
        self._padded = sorted({given.of for given in self._inputs.values() if given.is_padded})
        fixed = [
            graph.inputs[name].shape[:1]
            for name, given in self._inputs.items()
            if given.kind not in ("flat", "jet_index")
        ]
        self._fixed_size = next((shape[0] for shape in fixed if shape and shape[0]), None)
        # With nothing but flat inputs, a model cannot be told of a jet that has no members.
        self._counts_jets = bool(fixed)

    def runnable(self, block: Block) -> NDArray[np.bool_]:
        if self._counts_jets:
            return block.defined
        return np.asarray(block.defined & np.all([m.counts for m in block.members.values()], 0))

    def split(self, block: Block) -> list[Indices]:
        """The batches, as places within the block."""
        chosen = np.flatnonzero(self.runnable(block))
        if not len(chosen):
            return []
        chosen, starts_group = self._by_length(block, chosen)
        if self._fixed_size:
            costs, most = np.ones_like(chosen), self._fixed_size
        else:
            rows = sum((m.lengths for m in block.members.values()), np.zeros_like(block.jets))
            costs, most = rows[chosen] + self._rows_per_jet, _BATCH_ROWS
        before = np.cumsum(costs) - costs
        runs = (before - np.maximum.accumulate(before * starts_group)) // most
        starts = np.flatnonzero(starts_group | (np.diff(runs, prepend=0) != 0)).tolist()
        return [chosen[start:stop] for start, stop in pairwise([*starts, len(chosen)])]

    def run(self, block: Block, batch: Indices, output: str, width: int) -> NDArray[Any]:
        """The model's output, of shape (jets, width)."""
        fed = np.resize(batch, self._fixed_size) if self._fixed_size else batch
        ports = self._graph.inputs
        tensors = {name: _fit(values, ports[name]) for name, values in block.tensors(fed).items()}
        result = self._graph.run(tensors, output)
        if result.size != len(fed) * width or (len(fed) > 1 and len(result) != len(fed)):
            raise ValueError(
                f"its output has shape {result.shape} for {len(fed)} jets and {width} classes"
            )
        return result.reshape(len(fed), width)[: len(batch)]

    def _by_length(self, block: Block, chosen: Indices) -> tuple[Indices, NDArray[np.bool_]]:
        """The jets in order of their padded lengths, and which are the first of their length."""
        if not self._padded:
            return chosen, np.arange(len(chosen)) == 0
        lengths = np.array([block.members[name].lengths[chosen] for name in self._padded])
        order = np.lexsort(lengths)
        return chosen[order], np.asarray(np.diff(lengths[:, order], prepend=-1).any(axis=0))


def _fit(values: NDArray[Any], port: Port) -> NDArray[Any]:
    """Convert to the graph's type, adding or dropping an axis of size 1 where it differs."""
    if len(port.shape) == values.ndim + 1:
        ones = [axis for axis, size in enumerate(port.shape) if axis > 0 and size == 1]
        values = values[(slice(None),) * (ones[0] if ones else values.ndim) + (None,)]
    elif len(port.shape) == values.ndim - 1 > 0 and 1 in values.shape[1:]:
        values = values.squeeze(values.shape.index(1, 1))
    return np.ascontiguousarray(values, dtype=port.dtype)


def _check_features(name: str, given: Input, port: Port) -> None:
    rank = 3 if given.kind == "padded" else 2
    if not given.features or len(port.shape) != rank:
        return
    expected = port.shape[1 if given.channels_lead else -1]
    if expected not in (None, len(given.features)):
        hint = "; channels_first says which axis holds them" if given.kind == "padded" else ""
        raise ValueError(
            f"the input {name!r} has shape {_shape_text(port)}, "
            f"which does not fit {len(given.features)} features{hint}"
        )


def _fixed_length(given: Input, port: Port) -> int | None:
    if not given.is_padded or len(port.shape) not in (2, 3):
        return None
    channels_first = given.channels_lead if given.kind == "padded" else port.shape[1] == 1
    return port.shape[-1 if channels_first else 1]


def _shape_text(port: Port) -> str:
    return f"({', '.join(str(size or 'any') for size in port.shape)})"
