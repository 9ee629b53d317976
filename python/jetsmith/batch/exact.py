"""Sums of weights that come out the same, to the last bit, in any order and any chunks.

Each weight is cut into digits of 24 bits at fixed places, and the digits are added as integers.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BITS = 24  # leaves room for 5·10¹¹ weights in one bin

Terms = NDArray[np.int64]
"""Rows of (place, bin, digit sum). Each stands for digit sum × 2^(24 place) in that bin."""


def digits(weights: NDArray[Any]) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Yield (place, each weight's digit there) for the places in use. Weights must be finite."""
    rest = np.asarray(weights, dtype=np.float64)
    while largest := np.abs(rest).max(initial=0):
        place = (int(np.frexp(largest)[1]) - 1) // _BITS
        digit = np.trunc(np.ldexp(rest, -_BITS * place))
        rest = rest - np.ldexp(digit, _BITS * place)
        yield place, digit


def sum_by_bin(bins: NDArray[np.int64], weights: NDArray[Any]) -> Terms:
    """One chunk's exact sums.

    >>> sums = ExactSums(2)
    >>> sums.add(sum_by_bin(np.array([0, 0, 0, 1]), np.array([1e30, 1.0, -1e30, 0.5])))
    >>> sums.values().tolist()
    [1.0, 0.5]
    """
    terms = [np.empty((0, 3), dtype=np.int64)]
    for place, digit in digits(weights):
        sums = np.bincount(bins, digit)
        filled = np.flatnonzero(sums)
        terms.append(np.column_stack([np.full(len(filled), place), filled, sums[filled]]))
    return np.concatenate(terms).astype(np.int64)


class ExactSums:
    """The running totals of `size` bins."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._places: dict[int, NDArray[np.int64]] = {}

    def add(self, terms: Terms) -> None:
        for place in set(terms[:, 0].tolist()):
            if place not in self._places:
                self._places[place] = np.zeros(self._size, dtype=np.int64)
            _, bins, sums = terms[terms[:, 0] == place].T
            self._places[place][bins] += sums

    def values(self) -> NDArray[np.float64]:
        total = np.zeros(self._size)
        for place in sorted(self._places, reverse=True):
            total += np.ldexp(self._places[place].astype(np.float64), _BITS * place)
        return total


def exact_sum(weights: NDArray[Any]) -> Fraction:
    """The sum without rounding.

    >>> exact_sum(np.array([0.25, 1e20, -1e20]))
    Fraction(1, 4)
    """
    terms = (int(digit.sum()) * Fraction(2) ** (_BITS * place) for place, digit in digits(weights))
    return sum(terms, Fraction(0))
