"""Joins the blocks of `jetsmith emd` into one histogram, matrix or table of neighbours."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jetsmith.emd.counts import PairCounts
from jetsmith.emd.histograms import GROUPS
from jetsmith.execute import Result


class Block(NamedTuple):
    """A rectangle in the matrix of pairs."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def rows(self) -> slice:
        return slice(self.top, self.bottom)

    @property
    def columns(self) -> slice:
        return slice(self.left, self.right)


Blocks = Iterable[tuple[Block, Result]]


def _histogram(description: Mapping[str, Any], blocks: Blocks) -> dict[str, Any]:
    edges = np.array(description["edges"])
    bins = len(edges) + 1
    sums, squares, by_group = np.zeros(bins), np.zeros(bins), np.zeros((GROUPS, bins))
    for _, result in blocks:
        sums += result["sums"]
        squares += result["squares"]
        by_group[result["groups"]] += result["by_group"]
    totals = tuple(description["total_weights"])
    return {"histogram": PairCounts(edges, sums, squares, by_group, totals, description["within"])}


def _matrix(description: Mapping[str, Any], blocks: Blocks) -> dict[str, Any]:
    matrix = np.empty(description["shape"])
    for block, result in blocks:
        matrix[block.rows, block.columns] = result["matrix"]
        if description["within"]:
            matrix[block.columns, block.rows] = result["matrix"].T
    return {"matrix": matrix}


def _neighbours(description: Mapping[str, Any], blocks: Blocks) -> dict[str, Any]:
    count = description["neighbours"]
    shape = description["shape"][0], count
    best: dict[str, Any] = {
        "index": np.full(shape, np.iinfo(np.int64).max),
        "distance": np.full(shape, np.inf),
    }
    for block, result in blocks:
        joined = {name: np.hstack([best[name][block.rows], result[name]]) for name in best}
        order = np.lexsort((joined["index"], joined["distance"]))[:, :count]
        for name, values in joined.items():
            best[name][block.rows] = np.take_along_axis(values, order, axis=1)
    return best


ASSEMBLERS: dict[str, Callable[[Mapping[str, Any], Blocks], dict[str, Any]]] = {
    "histogram": _histogram,
    "matrix": _matrix,
    "neighbours": _neighbours,
}


@dataclass(frozen=True)
class EmdSummary:
    """What `jetsmith emd` prints."""

    description: Mapping[str, Any]
    counts: PairCounts | None

    def __str__(self) -> str:
        rows, columns = self.description["shape"]
        if self.description["within"]:
            pairs = f"{rows * (rows - 1) // 2:,} pairs of {rows:,} jets"
        else:
            pairs = f"{rows * columns:,} pairs of {rows:,} and {columns:,} jets"
        text = f"Wrote the {self.description['result']} for {pairs}."
        if self.counts and self.counts.total:
            edges, shares = self.counts.edges, self.counts.shares
            text += (
                f" Of their weight, {shares[0]:.2%} lies below {edges[0]:g} "
                f"and {shares[-1]:.2%} at or above {edges[-1]:g}."
            )
        return text
