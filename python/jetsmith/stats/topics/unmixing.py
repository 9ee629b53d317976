"""The algebra between the samples' ratio, the reducibility factors and the topics."""

from dataclasses import dataclass

import numpy as np

from jetsmith.stats.topics.jets import Pair
from jetsmith.stats.topics.tally import Tally, propagate
from jetsmith.support.arrays import Floats


def kappas_of(ends: Floats, rising: bool) -> tuple[Floats, Floats]:
    """(κ12, κ21) from the portions p2 / (p1 + p2) at the two ends, and their Jacobian."""
    rich, poor = (0, 1) if rising else (1, 0)
    # Noise can take the portion of a pure sample beyond its range.
    low, high = np.clip(ends[rich], 0, 1 - 1e-9), np.clip(ends[poor], 1e-9, 1)
    jacobian = np.zeros((2, 2))
    jacobian[0, poor], jacobian[1, rich] = -(high**-2), (1 - low) ** -2
    return np.array([(1 - high) / high, low / (1 - low)]), jacobian


def fractions_of(kappas: Floats) -> tuple[Floats, Floats]:
    """(f1, f2) by Eq. 9, and their Jacobian."""
    k12, k21 = kappas
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 1 / (1 - k12 * k21)
        jacobian = np.array([[k21 - 1, k12 * (1 - k12)], [k21 * (k21 - 1), 1 - k12]]) * scale**2
        return np.array([1, k21]) * (1 - k12) * scale, jacobian


@dataclass(frozen=True, eq=False)
class Unmixing:
    """The reducibility factors, and an observable to apply them to.

    `influences` tie the two together, if the factors were found from the same data.
    """

    kappas: Floats
    kappa_covariance: Floats
    pair: Pair
    influences: list[Floats] | None

    def joint_covariance(self, tally: Tally, with_sums: Floats | None) -> Floats:
        """That of (κ12, κ21, the flattened shares), given that of the κ `with_sums`."""
        size = tally.sums.size
        cross = np.zeros((2, size))
        if with_sums is not None:
            cross = tally.change_of_shares(with_sums).reshape(2, size)
        shares = tally.share_covariance.reshape(size, size)
        return np.block([[self.kappa_covariance, cross], [cross.T, shares]])

    def topics(self, edges: Floats) -> tuple[Floats, Floats, Floats]:
        """The mixtures' shares, the topics' (Eqs. 5 and 6), and the covariance of the topics'."""
        tally = self.pair.tally(edges)
        cross = self.pair.covariance_with(self.influences, edges) if self.influences else None
        first, second = tally.shares
        k12, k21 = self.kappas
        with np.errstate(divide="ignore", invalid="ignore"):
            unmix = np.array([[1, -k12], [-k21, 1]]) / (1 - self.kappas[:, None])
            in_kappas = np.kron(
                np.diag([1, -1] / (1 - self.kappas) ** 2), (first - second)[:, None]
            )
            gradient = np.c_[in_kappas, np.kron(unmix, np.eye(len(first)))]
            covariance = propagate(gradient, self.joint_covariance(tally, cross))
            return tally.shares, unmix @ tally.shares, covariance.reshape(tally.sums.shape * 2)
