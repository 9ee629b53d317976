"""Weights summed in bins, and the shares that follow from them, with their covariance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.support.arrays import Floats, Indices

# Some edges make these bins: below the first, between each two, from the last on, and for NaN.
INNER = slice(1, -2)


def bin_numbers(values: Floats, edges: Floats) -> Indices:
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, side="right"))


@dataclass(frozen=True, eq=False)
class Tally:
    """`sums` is (samples, bins), and its `covariance` (samples, bins, samples, bins)."""

    sums: Floats
    covariance: Floats

    @classmethod
    def of_independent(cls, sums: Any, noises: Any) -> "Tally":
        """Each sample's noise is its bins' variances, or their covariance matrix."""
        sums = np.asarray(sums, dtype=np.float64)
        covariance = np.zeros(sums.shape * 2)
        for sample, noise in enumerate(noises):
            covariance[sample, :, sample] = np.diag(noise) if noise.ndim == 1 else noise
        return cls(sums, covariance)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.sums / self.sums.sum(axis=1, keepdims=True))

    @cached_property
    def share_covariance(self) -> Floats:
        """For independent jets this is Σ w² (1_i − p_i)(1_j − p_j) / (Σ w)²."""
        return self.change_of_shares(self.change_of_shares(self.covariance).transpose(2, 3, 0, 1))

    def change_of_shares(self, changes: Floats) -> Floats:
        """What small changes of the sums, in the last two axes, do to the shares."""
        relative = changes / self.sums.sum(axis=1, keepdims=True)
        relative -= self.shares * relative.sum(axis=-1, keepdims=True)
        return np.asarray(relative)

    def gradient_in_sums(self, gradient: Floats) -> Floats:
        """Turn a gradient in the shares, in the last two axes, into one in the sums."""
        centred = gradient - (gradient * self.shares).sum(axis=-1, keepdims=True)
        return np.asarray(centred / self.sums.sum(axis=1, keepdims=True))


def propagate(gradient: NDArray[Any], covariance: Floats) -> Floats:
    """The covariance of the quantities whose gradients are the rows, whatever their shape."""
    rows = gradient.reshape(len(gradient), -1)
    return np.asarray(rows @ covariance.reshape(rows.shape[1], -1) @ rows.T)


def deviations(covariance: Floats) -> Floats:
    """The roots of the diagonal, which rounding may have taken below zero."""
    return np.asarray(np.sqrt(covariance.diagonal().clip(0)))
