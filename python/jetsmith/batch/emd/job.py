"""The pairs of `jetsmith emd`, cut into square blocks that can be spread, resumed and merged."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from jetsmith import _core
from jetsmith.batch.emd.results import ASSEMBLERS, Block, EmdSummary
from jetsmith.batch.emd.settings import EmdTask
from jetsmith.batch.emd.tables import is_table, write_table
from jetsmith.emd.distances import check_neighbour_count, check_result_size
from jetsmith.emd.histograms import GROUPS, count_pairs
from jetsmith.emd.samples import Comparison, Sample
from jetsmith.emd.settings import EmdSettings
from jetsmith.emd.storage import save
from jetsmith.execute import Job, Pool, Result, Results, Shard, Unit
from jetsmith.support.threads import execution

_LABELS = {"file_index": "file", "entry": "entry", "jet_index": "jet_index", "weight": "weight"}
_LABELS_TASK = "labels"
# A block of this many pairs of particles takes about a second.
_CELLS_PER_BLOCK = 3e8
_MOST_BLOCKS_PER_SIDE = 1000


class _Side:
    """The jets along one side of the matrix of pairs."""

    def __init__(self, jets: ak.Array, *, by_group: bool) -> None:
        self.labels = {name: ak.to_numpy(jets[field]) for name, field in _LABELS.items()}
        ids = ak.to_numpy(jets["id"])
        groups = (ids % GROUPS).astype(np.int32)
        # Sorted jets are summed in one order whatever the order of the files, and a block of them
        # touches few groups, so its result is small.
        keys = (self.labels["jet_index"], ids, groups)
        order = np.lexsort(keys) if by_group else np.arange(len(jets))
        self.jets = ak.Array(ak.to_packed(jets[["constituents"]][order]).layout)
        self.weights = self.labels["weight"][order].astype(np.float64)
        self.groups = groups[order]
        if not np.isfinite(self.weights).all():
            raise ValueError("some events have a weight that is not finite")

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def mean_size(self) -> float:
        return float(ak.sum(ak.num(self.jets.constituents))) / max(len(self), 1)

    def digest(self) -> str:
        state = hashlib.blake2b(digest_size=16)
        for array in (*ak.to_buffers(self.jets)[2].values(), self.groups, *self.labels.values()):
            state.update(np.ascontiguousarray(array).data)
        return state.hexdigest()


class EmdJob(Job):
    """Takes jets as `selected_jets` gives them. Without `others`, pairs are within `jets`."""

    kind = "emd"
    counts = "pairs"

    def __init__(
        self,
        jets: ak.Array,
        others: ak.Array | None,
        settings: EmdSettings,
        task: EmdTask,
        provenance: Mapping[str, Any],
    ) -> None:
        samples = [jets] if others is None else [jets, others]
        infos = [Sample(sample, settings, None).lists.info for sample in samples]  # checks all jets
        self._settings = settings.model_copy(update={"radius": settings.radius_for(*infos)})
        self._sides = [_Side(sample, by_group=task.result == "histogram") for sample in samples]
        self._within, self._task = others is None, task
        self._edges = task.bin_edges(settings)
        rows, columns = self._sides[0], self._sides[-1]
        if task.matrix:
            check_result_size(len(rows), len(columns))
        if task.neighbours:
            check_neighbour_count(task.neighbours, len(rows), len(columns) - self._within)
        self._block = max(
            math.isqrt(int(_CELLS_PER_BLOCK / (rows.mean_size * columns.mean_size + 200))),
            math.ceil(max(len(rows), len(columns)) / _MOST_BLOCKS_PER_SIDE),
        )
        self.recipe = {
            "selection of jets": [side.digest() for side in self._sides],
            "distance": self._settings.model_dump(),
            "result": task.result,
            "edges": self._edges.tolist() if task.result == "histogram" else None,
            "neighbours": task.neighbours,
        }
        self._provenance = {**provenance, "jet_info": [asdict(info) for info in infos]}

    @property
    def description(self) -> Mapping[str, Any]:
        ends = (self._sides[0], self._sides[-1])
        return {
            **self.recipe,
            **self._provenance,
            "within": self._within,
            "shape": [len(side) for side in ends],
            "total_weights": [float(side.weights.sum()) for side in ends],
        }

    def plan(self, shard: Shard, pool: Pool) -> list[Unit]:
        blocks = (Unit(list(block), self._pairs_in(block)) for block in self._blocks())
        return shard.take([Unit(_LABELS_TASK, 0), *blocks])

    def _blocks(self) -> Iterator[Block]:
        rows, columns, step = len(self._sides[0]), len(self._sides[-1]), self._block
        # A jet's neighbours lie on both sides of the diagonal; the other results are symmetric.
        triangle = self._within and not self._task.neighbours
        for top in range(0, rows, step):
            for left in range(0, top + 1 if triangle else columns, step):
                yield Block(top, min(top + step, rows), left, min(left + step, columns))

    def _is_diagonal(self, block: Block) -> bool:
        return self._within and block.top == block.left

    def _pairs_in(self, block: Block) -> int:
        rows, columns = block.bottom - block.top, block.right - block.left
        if not self._is_diagonal(block):
            return rows * columns
        return rows * (rows - 1) // (1 if self._task.neighbours else 2)

    def compute(self, task: Any, threads: int) -> Result:
        if task == _LABELS_TASK:
            sides = zip(("", "other_"), self._sides, strict=False)
            return {p + name: v for p, side in sides for name, v in side.labels.items()}
        block, rows, columns = Block(*task), self._sides[0], self._sides[-1]
        others = None if self._is_diagonal(block) else columns.jets[block.columns]
        both = Comparison(rows.jets[block.rows], others, self._settings, threads)
        if self._task.matrix:
            return {"matrix": _core.emd.distances(both.all_pairs(), execution(threads))}
        if self._task.neighbours:
            return self._neighbours(both, block, min(self._task.neighbours, both.partners), threads)
        first = rows.weights[block.rows], rows.groups[block.rows]
        second = columns.weights[block.columns], columns.groups[block.columns]
        counts = count_pairs(both, self._edges, first, second, threads)
        groups = np.union1d(first[1], second[1])
        return {
            "sums": counts.sums,
            "squares": counts.squares,
            "groups": groups,
            "by_group": counts.by_group[groups],
        }

    @staticmethod
    def _neighbours(both: Comparison, block: Block, count: int, threads: int) -> Result:
        if count == 0:  # a last block of one jet, on the diagonal
            return {"index": np.empty((1, 0), dtype=np.int64), "distance": np.empty((1, 0))}
        index, distance = _core.emd.nearest(both.all_pairs(), count, execution(threads))
        return {
            "index": index.reshape(-1, count) + block.left,
            "distance": distance.reshape(-1, count),
        }

    @staticmethod
    def assemble(description: Mapping[str, Any], results: Results, path: Path) -> EmdSummary:
        stored = iter(results)
        _, labels = next(stored)
        blocks = ((Block(*unit.task), result) for unit, result in stored)
        arrays = ASSEMBLERS[description["result"]](description, blocks)
        (write_table if is_table(path) else save)(path, {**labels, **arrays}, description)
        return EmdSummary(description, arrays.get("histogram"))
