"""Distances pair by pair, all at once, and to the nearest neighbours."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Unpack

import awkward as ak
import numpy as np
from awkward.contents import RegularArray
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.emd.samples import Comparison, Sample
from jetsmith.emd.settings import EmdSettings, Options
from jetsmith.jets.nesting import Nesting, make_records, unnest
from jetsmith.support.threads import execution

MAX_DISTANCES = 2_500_000_000  # 20 GB


def distance(
    jets_a: Any, jets_b: Any, *, threads: int | None = None, **options: Unpack[Options]
) -> Any:
    """Return the EMD of each jet of `jets_a` to the jet in the same place of `jets_b`.

    The two broadcast as Awkward arrays do, so one may be a single jet, or one jet per event.

    Parameters
    ----------
    jets_a, jets_b
        Jets, or bare lists of particles.
    **options
        See `EmdSettings`.

    Returns
    -------
    float, np.ndarray or ak.Array
        In GeV unless normalised: a float for two single jets, a NumPy array for flat arrays, and
        else an Awkward array with their nesting and missing values.

    Examples
    --------
    >>> a = ak.zip({"pt": [[100.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> b = ak.zip({"pt": [[60.0, 60.0]], "eta": [[-0.1, 0.1]], "phi": 0.0, "mass": 0.0})
    >>> distance(a, b, radius=0.4).round(9)  # 100 × 0.1 / 0.4 + 20
    array([45.])
    """
    both = Comparison(jets_a, jets_b, EmdSettings.parse(options), threads)
    try:
        first, second, nesting = _lined_up(both.first, both.second)
    except ValueError:
        raise ValueError(
            f"jets_a and jets_b ({len(both.first):,} and {len(both.second):,} jets) do not match "
            "place by place; jetsmith.emd.matrix compares every jet with every other"
        ) from None
    values = _core.emd.distances(both.pairs(first, second), execution(threads))
    if both.first.lists.nesting.single and both.second.lists.nesting.single:
        return float(values[0])
    return nesting.restore(values) if nesting.layers else values


def _lined_up(a: Sample, b: Sample) -> tuple[NDArray[np.int64], NDArray[np.int64], Nesting]:
    """The numbers of the jets that meet when both are broadcast, and how those pairs are nested."""
    if not a.lists.nesting.layers and not b.lists.nesting.layers:
        first, second = np.broadcast_arrays(np.arange(len(a)), np.arange(len(b)))
        return first.copy(), second.copy(), Nesting()
    numbers = ak.broadcast_arrays(a.numbers, b.numbers)
    (first, nesting), (second, _) = (unnest(n, lambda layout: layout.is_numpy) for n in numbers)
    return ak.to_numpy(first), ak.to_numpy(second), nesting


def matrix(
    jets: Any, others: Any = None, *, threads: int | None = None, **options: Unpack[Options]
) -> NDArray[np.float64]:
    """Return the EMD of every pair of `jets`, or of every jet to each of `others`.

    Parameters
    ----------
    jets, others
        Jets, or bare lists of particles. Nested jets are flattened.
    **options
        See `EmdSettings`.

    Returns
    -------
    np.ndarray
        n × n or n × m. A jet that is None keeps its row or column, filled with NaN.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[10.0], [30.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> matrix(jets, radius=0.4)
    array([[ 0., 20.],
           [20.,  0.]])
    """
    both = Comparison(jets, others, EmdSettings.parse(options), threads)
    rows, columns = both.first.present, both.second.present
    check_result_size(len(rows), len(columns))
    values = _core.emd.distances(both.all_pairs(), execution(threads))
    if rows.all() and columns.all():
        return values
    with_missing = np.full((len(rows), len(columns)), np.nan)
    with_missing[np.ix_(rows, columns)] = values
    return with_missing


def check_result_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_DISTANCES:
        raise ValueError(
            f"{rows:,} × {columns:,} distances are more than the limit of {MAX_DISTANCES:,}; "
            "a histogram or a few nearest neighbours need far less memory"
        )


def nearest(
    jets: Any,
    others: Any = None,
    *,
    k: int = 1,
    threads: int | None = None,
    **options: Unpack[Options],
) -> ak.Array:
    """Return the `k` jets nearest to each jet: among `others`, or else among the rest of `jets`.

    Parameters
    ----------
    jets, others
        Jets, or bare lists of particles.
    **options
        See `EmdSettings`.

    Returns
    -------
    ak.Array
        Shaped like `jets`, with `k` records for each: the neighbour's `index` in its flattened
        array, and its `distance`. The nearest comes first, and of equals the earliest.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[10.0], [30.0], [35.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> nearest(jets, radius=0.4).index.to_list()
    [[1], [2], [1]]
    """
    both = Comparison(jets, others, EmdSettings.parse(options), threads)
    check_neighbour_count(k, len(both.first), both.partners)
    index, values = _core.emd.nearest(both.all_pairs(), k, execution(threads))
    fields = {"index": np.flatnonzero(both.second.present)[index], "distance": values}
    return both.first.lists.nesting.restore(RegularArray(make_records(fields, len(index)), k))


def check_neighbour_count(k: int, jets: int, candidates: int) -> None:
    if not isinstance(k, Integral) or not 1 <= k < 2**31:
        raise ValueError(f"the number of neighbours must be a positive integer, not {k!r}")
    if jets and k > candidates:
        raise ValueError(f"cannot find {k:,} neighbours among {candidates:,} other jets")
    check_result_size(jets, 2 * k)


class Points(NamedTuple):
    """One jet's particles as they were compared. Those of zero pT have no position."""

    pt: NDArray[np.float64]
    rapidity: NDArray[np.float64]
    phi: NDArray[np.float64]


@dataclass(frozen=True)
class Flow:
    """An optimal way to turn one jet into another.

    `matrix[i, j]` is the pT that moves from particle i of `first` to particle j of `second`.
    """

    distance: float
    matrix: NDArray[np.float64]
    first: Points
    second: Points


def flow(jet_a: Any, jet_b: Any, **options: Unpack[Options]) -> Flow:
    """Return the EMD of two single jets, and the flow that achieves it.

    Examples
    --------
    >>> a = ak.zip({"pt": [100.0], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> b = ak.zip({"pt": [70.0, 30.0], "eta": [0.0, 0.2], "phi": 0.0, "mass": 0.0})
    >>> flow(a, b, radius=0.4).matrix.round(9)
    array([[70., 30.]])
    """
    both = Comparison(jet_a, jet_b, EmdSettings.parse(options), threads=1)
    if len(both.first) != 1 or len(both.second) != 1:
        raise ValueError(
            f"a flow is between two single jets, not {len(both.first):,} and {len(both.second):,}"
        )
    only = np.zeros(1, dtype=np.int64)
    value, rows, columns, pt = _core.emd.plan(both.pairs(only, only), execution(1))
    (row_places, first), (column_places, second) = _points(both.first), _points(both.second)
    moved = np.zeros((len(first.pt), len(second.pt)))
    moved[row_places[rows], column_places[columns]] = pt
    return Flow(value, moved, first, second)


def _points(sample: Sample) -> tuple[NDArray[np.int32], Points]:
    """The place of each prepared particle in the input, and the particles in input order."""
    places, *columns = sample.core.particles(0)
    table = np.full((3, sample.lists.offsets[-1]), np.nan)
    table[0] = 0
    table[:, places] = columns
    return places, Points(*table)
