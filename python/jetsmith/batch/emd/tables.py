"""The results of `jetsmith emd` as ROOT or Parquet, for programs other than jetsmith."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith.io import TableWriter, format_of
from jetsmith.support.arrays import Floats, Indices

_LABELS = ("file_index", "entry", "jet_index", "weight")
_PAIRS_AT_ONCE = 1 << 18


class _PairWriter(TableWriter):
    _kind = "pairs"


def write_table(path: Path, results: Mapping[str, Any], description: Mapping[str, Any]) -> None:
    """A row for each pair of the matrix or of neighbours; or no rows, and the histogram."""
    within = description["within"]
    others = {name: results[name if within else f"other_{name}"] for name in _LABELS}
    with _PairWriter(path) as writer:
        for first, second, distances in _pairs(results, within=within):
            columns = {name: results[name][first] for name in _LABELS}
            columns |= {f"other_{name}": values[second] for name, values in others.items()}
            writer.write(columns | {"distance": distances})
        counts = results.get("histogram")
        writer.finish(description, {"emd": counts.to_hist()} if counts else None)


def _pairs(
    results: Mapping[str, Any], *, within: bool
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """The places of both jets, and their distance. The first part is empty, to fix the types."""
    yield np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    distances = results.get("matrix", results.get("distance", np.empty((0, 1))))
    for start in range(0, distances.size, _PAIRS_AT_ONCE):
        places = np.arange(start, min(start + _PAIRS_AT_ONCE, distances.size))
        rows, columns = np.divmod(places, distances.shape[1])
        if within and "matrix" in results:  # each unordered pair once
            rows, columns = rows[rows < columns], columns[rows < columns]
        partners = results["index"][rows, columns] if "index" in results else columns
        yield rows, partners, distances[rows, columns]


def is_table(output: str | os.PathLike[str]) -> bool:
    """Whether the output's name asks for a table, and not for NumPy's archive."""
    if Path(output).suffix.lower() == ".npz":
        return False
    try:
        return bool(format_of(output))
    except ValueError:
        raise ValueError(
            f"the output's name must end in .npz, .root or .parquet, unlike {Path(output).name}"
        ) from None
