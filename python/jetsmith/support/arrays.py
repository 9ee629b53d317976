"""Flat NumPy arrays, and tables of them with a row for each jet or event."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Columns = dict[str, NDArray[Any]]


def unmasked(values: NDArray[Any]) -> NDArray[Any]:
    """NaN takes the place of what is masked. An array without a mask keeps its type."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    return np.asarray(values)


def as_floats(values: Any) -> Floats:
    """NumPy or Awkward numbers in float64, with NaN for those that are masked or None.

    >>> as_floats(np.ma.masked_equal([1, 2], 2)).tolist()
    [1.0, nan]
    """
    numbers = values.to_numpy() if hasattr(values, "to_numpy") else values
    return np.asarray(np.ma.filled(np.ma.asarray(numbers, dtype=np.float64), np.nan))


def take_rows(table: Mapping[str, NDArray[Any]], wanted: Any) -> Columns:
    """The rows that a mask, a slice or some indices select."""
    return {name: column[wanted] for name, column in table.items()}


def join_rows(tables: Iterable[Mapping[str, NDArray[Any]]]) -> Columns:
    """The rows of all tables, in the columns of the first."""
    parts = list(tables)
    return {name: np.concatenate([part[name] for part in parts]) for name in next(iter(parts), ())}


def check_edges(
    edges: Any,
    name: str = "edges",
    *,
    most: int = 1000,
    finite: bool = True,
    above: float = -np.inf,
) -> Floats:
    """Return the edges of up to `most` bins, from numbers or from a `hist` axis."""
    values = np.array(getattr(edges, "edges", edges), dtype=np.float64)
    if values.ndim != 1 or len(values) < 2 or not (values[1:] > values[:-1]).all():
        raise ValueError(f"{name} must be two or more rising numbers, not {edges!r:.80}")
    if len(values) > most + 1:
        raise ValueError(f"{name} may make {most:,} bins, not {len(values) - 1:,}")
    if finite and not (values[0] > above and values[-1] < np.inf):
        least = f" and above {above:g}" * (above > -np.inf)
        raise ValueError(f"{name} must be finite{least}, not {edges!r:.80}")
    return values
