"""Bin edges, and the weighted quantiles of what falls between them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.support.arrays import Floats


def check_share(share: float, name: str = "efficiency") -> float:
    if not 0 < share < 1:
        raise ValueError(f"the {name} is a share between 0 and 1, such as 0.5, not {share!r}")
    return float(share)


def bin_numbers(values: Floats, edges: Floats) -> NDArray[np.intp]:
    """Bins hold their lower edge. NaN and values outside get the number after the last bin's."""
    numbers = np.searchsorted(edges, values, side="right") - 1
    return np.where(numbers < 0, len(edges) - 1, numbers)


def bin_sums(numbers: NDArray[np.intp], weights: Floats, bins: int) -> Floats:
    return np.bincount(numbers, weights, bins + 1)[:bins].astype(np.float64)


def each_bin(values: Floats, edges: Floats) -> Iterator[NDArray[np.intp]]:
    """The places of the values in each bin."""
    yield from groups(bin_numbers(values, edges), len(edges) - 1)


def groups(numbers: NDArray[np.intp], count: int) -> list[NDArray[np.intp]]:
    order = np.argsort(numbers.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(numbers, minlength=count)))[:count]


def merged(fine: Floats, is_enough: Any) -> Floats:
    """Drop edges, from the top down, until `is_enough(low, high)` holds for each pair of places."""
    kept = [len(fine) - 1]
    for place in range(len(fine) - 2, -1, -1):
        if is_enough(place, kept[-1]):
            kept.append(place)
    return fine[[0, *kept[-2::-1]]] if len(kept) > 1 else fine[[0, -1]]


def pt_edges(samples: Sequence[tuple[Floats, Floats, float]], most: int) -> Floats:
    """Up to `most` logarithmic bins, in which each (pT, weights, count) has that many jets.

    They span the first sample.
    """
    low, high = samples[0][0].min(), np.nextafter(samples[0][0].max(), np.inf)
    fine = np.geomspace(low, max(high, 1.001 * low), most + 1)
    sums = [
        [bin_sums(bin_numbers(pt, fine), weights**power, most) for power in (1, 2)]
        for pt, weights, _ in samples
    ]

    def is_enough(start: int, stop: int) -> bool:
        return all(
            max(plain[start:stop].sum(), 0) ** 2 > count * squared[start:stop].sum()
            for (plain, squared), (_, _, count) in zip(sums, samples, strict=True)
        )

    return merged(fine, is_enough)


def thresholds(values: Floats, weights: Floats, shares: Any) -> Any:
    """The tightest cuts ``value >= threshold`` that keep these shares; NaN where none does.

    A NaN fails. A cut lies midway between two values, so that rounding cannot move it past one.
    """
    defined = np.flatnonzero(~np.isnan(values))
    order = defined[np.argsort(-values[defined])]
    falling, total = values[order], weights.sum()
    if not (len(order) and total > 0):
        return np.full(np.shape(shares), np.nan)[()]
    # Negative weights let the share fall again; a cut is where it is first reached.
    ends = np.flatnonzero(np.r_[falling[1:] != falling[:-1], True])
    reached = np.maximum.accumulate(np.cumsum(weights[order])[ends])
    place = np.searchsorted(reached, np.asarray(shares) * total * (1 - 1e-12))
    last, after = (falling[ends[np.minimum(place + step, len(ends) - 1)]] for step in (0, 1))
    with np.errstate(invalid="ignore"):
        middle = np.where(np.isfinite(last - after), last / 2 + after / 2, last)
    return np.where(place < len(ends), middle, np.nan)[()]
