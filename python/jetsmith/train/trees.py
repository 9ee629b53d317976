"""Trains boosted trees with LightGBM, and writes them as an ONNX tree ensemble."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import lightgbm
import numpy as np
import torch
from numpy.typing import NDArray

from jetsmith.support.arrays import Indices
from jetsmith.support.extras import require
from jetsmith.train.checkpoints import Arrays
from jetsmith.train.learning import Learner, Predictor, Task
from jetsmith.train.store import Store

ROUNDS_PER_EPOCH = 10
_ROWS_AT_ONCE = 1 << 18
_VALUES_PER_THREAD = 1 << 22


class _Rows(lightgbm.Sequence):
    """Lets LightGBM bin the features a part at a time. It then keeps a byte for each."""

    batch_size = _ROWS_AT_ONCE

    def __init__(self, store: Store, chosen: Indices) -> None:
        self._store, self._chosen = store, chosen

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, index: Any) -> NDArray[np.float64]:
        return self._store.tensors(self._chosen[index])["features"].astype(np.float64)


class TreeLearner(Learner):
    """Each epoch is a booster of its own, which starts from the raw values of those before it.

    LightGBM's own objectives refuse negative weights, so the gradients come from ours.
    """

    def __init__(self, task: Task) -> None:
        self._task, self._width = task, len(task.objective.outputs)
        rows, labels = _Rows(task.store, task.training), np.zeros(len(task.training))
        settings = task.settings
        self._options = {
            "objective": "none",
            "num_class": self._width,
            "num_leaves": settings.leaves,
            "max_depth": settings.max_depth or -1,
            "max_bin": settings.bins,
            "min_data_in_leaf": max(
                settings.min_leaf_jets,
                round(settings.min_leaf_share * settings.bagging * len(rows)),
            ),
            "lambda_l2": 1.0,
            "bagging_fraction": settings.bagging,
            "bagging_freq": 1,
            "feature_pre_filter": False,
            "num_threads": _useful(task.threads, len(rows) * len(rows[0])),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        # LightGBM samples a sequence row by row, which can take longer than the training.
        source: Any = rows[:] if len(rows) <= _ROWS_AT_ONCE else [rows]
        self._data = lightgbm.Dataset(source, labels, params=self._options).construct()
        if not any(map(self._data.feature_num_bin, range(self._data.num_feature()))):
            raise ValueError("every feature is constant, so there is nothing to split on")

    def start(self, seed: int, state: Arrays) -> None:
        self._texts: Arrays = {}
        self._raw = np.zeros((len(self._task.store), self._width))
        for booster in _boosters(state):
            self._add(booster)

    def run_epoch(
        self, rng: np.random.Generator, rate: float, report: Callable[[int, int], None]
    ) -> tuple[float, float]:
        task = self._task
        given = [v[task.training] for v in (self._raw, task.targets, task.weights[:, None])]
        own = {
            # Not a bound method, whose object LightGBM would copy with its options.
            "objective": lambda added, _: self._derivatives(added, *given),
            "learning_rate": rate,
            "bagging_seed": int(rng.integers(1 << 30)),
        }
        self._add(lightgbm.train(self._options | own, self._data, ROUNDS_PER_EPOCH))
        report(len(task.training), len(task.training))
        training, validation = (
            task.mean_loss(self._raw[chosen], chosen) for chosen in (task.training, task.validation)
        )
        return training, validation

    def parameters(self) -> Arrays:
        return dict(self._texts)

    def predictor(self, members: Sequence[Arrays]) -> Predictor:
        boosters = [booster for texts in members for booster in _boosters(texts)]
        return TreePredictor(boosters, len(members), self._width)

    def carried_over(self, seed: int, member: Arrays) -> Arrays:
        return {}

    def terms(self, member: Arrays, parts: Sequence[Indices]) -> Iterator[NDArray[np.float64]]:
        """Trees offer none: each has memorised a little, which a fit of them would swell."""
        predictor, task = self.predictor([member]), self._task
        return (predictor.raw(task.store, part, task.threads) for part in parts)

    def _add(self, booster: lightgbm.Booster) -> None:
        task = self._task
        trees = booster.model_to_string().partition("\nparameters:")[0]
        self._texts[str(len(self._texts))] = np.frombuffer(trees.encode(), dtype=np.uint8)
        for chosen in (task.training, task.validation):
            self._raw[chosen] += _summed([booster], task.store, chosen, task.threads)

    def _derivatives(self, added: Any, earlier: Any, targets: Any, weights: Any) -> tuple[Any, Any]:
        objective = self._task.objective
        activated = objective.activate(torch.from_numpy(earlier + added.reshape(earlier.shape)))
        gradient = weights * (activated.numpy() - targets)
        # A negative weight must not turn a step round. The minimum stays where it is.
        curvature = np.abs(weights) * objective.curvature(activated).numpy()
        return gradient.reshape(added.shape), curvature.reshape(added.shape)


class TreePredictor(Predictor):
    def __init__(self, boosters: list[lightgbm.Booster], members: int, width: int) -> None:
        self._boosters, self._members, self._width = boosters, members, width

    def raw(self, store: Store, chosen: Indices, threads: int) -> NDArray[np.float64]:
        return _summed(self._boosters, store, chosen, threads) / self._members

    def graph(self) -> Any:
        onnx = require("onnx", extra="train")
        helper, number = onnx.helper, onnx.TensorProto.FLOAT
        trees = [tree for booster in self._boosters for tree in booster.dump_model()["tree_info"]]
        table: dict[str, list[Any]] = {}
        for place, tree in enumerate(trees):
            for row in self._rows(tree, place):
                for key, value in row.items():
                    table.setdefault(key, []).append(value)
        node = helper.make_node(
            "TreeEnsembleRegressor", ["features"], ["raw"], domain="ai.onnx.ml", **table
        )
        node.attribute.append(helper.make_attribute("n_targets", self._width))
        features, raw = (
            helper.make_tensor_value_info(name, number, ["jets", width])
            for name, width in (("features", self._boosters[0].num_feature()), ("raw", self._width))
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
        graph = helper.make_graph([node], "trees", [features], [raw])
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _rows(self, tree: dict[str, Any], place: int) -> Iterator[dict[str, Any]]:
        """The ONNX attributes of each node, breadth first."""
        nodes = [tree["tree_structure"]]
        for number, node in enumerate(nodes):
            row = {"nodes_treeids": place, "nodes_nodeids": number}
            if "leaf_value" in node:
                yield row | _LEAF
                yield {
                    "target_treeids": place,
                    "target_nodeids": number,
                    "target_ids": tree["tree_index"] % self._width,
                    "target_weights": node["leaf_value"] / self._members,
                }
            else:
                yield row | _branch(node, len(nodes))
                nodes += [node["left_child"], node["right_child"]]


_LEAF = {
    "nodes_modes": "LEAF",
    "nodes_featureids": 0,
    "nodes_values": 0.0,
    "nodes_truenodeids": 0,
    "nodes_falsenodeids": 0,
    "nodes_missing_value_tracks_true": 0,
}


def _branch(node: dict[str, Any], left: int) -> dict[str, Any]:
    # Rounded down, a float64 threshold sends every float32 the same way as before.
    exact = min(float(node["threshold"]), float(np.finfo(np.float32).max))
    rounded = np.float32(exact)
    if float(rounded) > exact:
        rounded = np.nextafter(rounded, np.float32(-np.inf))
    # LightGBM takes NaN for 0 in a feature that had none in training.
    nan_goes_left = node["default_left"] if node["missing_type"] == "NaN" else exact >= 0
    return {
        "nodes_modes": "BRANCH_LEQ",
        "nodes_featureids": node["split_feature"],
        "nodes_values": float(rounded),
        "nodes_truenodeids": left,
        "nodes_falsenodeids": left + 1,
        "nodes_missing_value_tracks_true": int(nan_goes_left),
    }


def _useful(threads: int, values: int) -> int:
    """On a busy machine, LightGBM's threads can wait for each other longer than a tree takes."""
    return min(threads, 1 + values // _VALUES_PER_THREAD)


def _boosters(texts: Arrays) -> Iterator[lightgbm.Booster]:
    for number in range(len(texts)):
        yield lightgbm.Booster(model_str=texts[str(number)].tobytes().decode())


def _summed(
    boosters: Sequence[lightgbm.Booster], store: Store, chosen: Indices, threads: int
) -> NDArray[np.float64]:
    parts = []
    for part in np.array_split(chosen, len(chosen) // _ROWS_AT_ONCE + 1):
        rows = store.tensors(part)["features"]
        options: dict[str, Any] = {"raw_score": True, "num_threads": _useful(threads, rows.size)}
        each = (np.asarray(booster.predict(rows, **options)) for booster in boosters)
        parts.append(np.reshape(sum(each), (len(part), -1)))
    return np.concatenate(parts)
