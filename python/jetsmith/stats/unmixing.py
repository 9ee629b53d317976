"""Distances between pure quark and gluon jets, from those within and between two mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jetsmith.emd.counts import Noise, PairCounts, make_hist, sum_below
from jetsmith.support.arrays import Floats

if TYPE_CHECKING:
    import hist


@dataclass(frozen=True, eq=False)
class PairDistribution:
    """A linear combination of the normalised histograms of some pairs.

    Attributes
    ----------
    total
        The summed weight of the pairs that it describes.
    variations
        One row for each independent uncertainty of the coefficients: their change at one sigma.
    """

    counts: Sequence[PairCounts]
    coefficients: Floats
    variations: Floats
    total: float

    @classmethod
    def of(cls, histogram: Any) -> "PairDistribution":
        """The distribution of one result of `jetsmith.emd.histogram`."""
        counts = PairCounts.of(histogram)
        return cls([counts], np.ones(1), np.zeros((0, 1)), counts.total)

    @property
    def edges(self) -> Floats:
        """The edges of the bins of distance."""
        return self.counts[0].edges

    @property
    def shares(self) -> Floats:
        """Each bin's share of the pairs, with the underflow first and the overflow last."""
        return self._mix(self.coefficients)

    @property
    def errors(self) -> Floats:
        """The uncertainties of `shares`."""
        return np.sqrt(self.variance(0.0, 1.0))

    def variance(self, below: Floats | float, inside: Floats | float) -> Floats:
        """The variance of `below` × (the share of lower bins) + `inside` × (the bin's share)."""
        return joint_variance([(self, below, inside)])

    def to_hist(self) -> "hist.Hist[Any]":
        """The shares, scaled to `total`."""
        values, errors = self.total * self.shares, self.total * self.errors
        return make_hist(self.edges, values, errors**2, metadata=None)

    def _mix(self, coefficients: Floats) -> Floats:
        return np.asarray(coefficients @ [counts.shares for counts in self.counts])


def joint_variance(terms: Sequence[tuple[PairDistribution, Any, Any]]) -> Floats:
    """`PairDistribution.variance` for a sum over several combinations of the same histograms."""
    # Each group of jets is left out of all histograms at once, which keeps their correlations.
    noises = [
        counts.noise(
            sum(part.coefficients[number] * below for part, below, _ in terms),
            sum(part.coefficients[number] * inside for part, _, inside in terms),
        )
        for number, counts in enumerate(terms[0][0].counts)
    ]
    noise = Noise(*(np.sum(parts, axis=0) for parts in zip(*noises, strict=True)))
    changes = 0.0
    for part, below, inside in terms:
        varied = part._mix(part.variations)
        changes += below * sum_below(varied) + inside * varied
    return np.asarray(noise.variance + np.square(changes).sum(axis=0))


class Unmixed(NamedTuple):
    """The distances between two quark jets, a quark and a gluon jet, and two gluon jets."""

    qq: PairDistribution
    qg: PairDistribution
    gg: PairDistribution


def unmix_pairs(
    first: Any,
    between: Any,
    second: Any,
    *,
    fractions: Sequence[float],
    fraction_errors: Any = (0.0, 0.0),
) -> Unmixed:
    """Return the distributions of quark-quark, quark-gluon and gluon-gluon distances.

    Parameters
    ----------
    first, between, second
        Results of `jetsmith.emd.histogram` with the same edges and options: within the first
        mixture, between the two, and within the second.
    fractions
        The share of quark jets in the weight of each mixture.
    fraction_errors
        Their two independent uncertainties, or their 2 × 2 covariance matrix.

    Notes
    -----
    This inverts Eq. 68 of Komiske, Kryhin and Thaler, "Disentangling Quarks and Gluons with CMS
    Open Data". That equation counts ordered pairs and divides by σ²; here each unordered pair
    counts once, and each histogram is divided by its own total, (σ² − Σw²) / 2 within a sample.
    """
    counts = [PairCounts.of(histogram) for histogram in (first, between, second)]
    _check_counts(*counts)
    f = np.asarray(fractions, dtype=np.float64)
    if f.shape != (2,) or not ((f >= 0) & (f <= 1)).all() or abs(f[0] - f[1]) < 1e-6:
        raise ValueError(f"fractions must be two different numbers from 0 to 1, not {fractions!r}")
    # The coefficients are rational in f, so a tiny imaginary step gives their exact derivatives.
    steps = _independent_steps(fraction_errors)
    variations = np.array([_unmixing(*(f + 1e-30j * step)).imag * 1e30 for step in steps])
    weights = np.array([counts[0].total_weights[0], counts[2].total_weights[0]])
    quarks, gluons = float(f @ weights), float((1 - f) @ weights)
    totals = quarks**2 / 2, quarks * gluons, gluons**2 / 2
    coefficients = _unmixing(*f)
    return Unmixed(
        *(PairDistribution(counts, coefficients[k], variations[:, k], totals[k]) for k in range(3))
    )


def _unmixing(f1: Any, f2: Any) -> Any:
    """Rows qq, qg and gg; columns 11, 12 and 22. A pair is a product of two unmixed jets."""
    quark = np.array([1 - f2, f1 - 1]) / (f1 - f2)
    gluon = np.array([-f2, f1]) / (f1 - f2)
    return np.array(
        [np.convolve(a, b) for a, b in ((quark, quark), (quark, gluon), (gluon, gluon))]
    )


def _independent_steps(errors: Any) -> Floats:
    """Two changes of the fractions, one per row, whose outer products sum to the covariance."""
    given = np.asarray(errors, dtype=np.float64)
    covariance = np.diag(given**2) if given.shape == (2,) else given
    if covariance.shape == (2, 2) and np.isfinite(covariance).all():
        variances, directions = np.linalg.eigh(covariance)
        if variances[0] >= -1e-12 * variances[1]:
            return np.asarray((directions * np.sqrt(variances.clip(0))).T)
    raise ValueError(f"fraction_errors must be two numbers or a covariance matrix, not {errors!r}")


def _check_counts(first: PairCounts, between: PairCounts, second: PairCounts) -> None:
    if not first.within or between.within or not second.within:
        raise ValueError(
            "the histograms must come in this order: within the first mixture, between the two, "
            "within the second"
        )
    if not all(np.array_equal(first.edges, other.edges) for other in (between, second)):
        raise ValueError("the three histograms must have the same edges")
    own = sorted([first.total_weights[0], second.total_weights[0]])
    if not np.allclose(own, sorted(between.total_weights), rtol=1e-9, atol=0):
        raise ValueError(
            f"the three histograms must be of the same jets and weights, but the mixtures weigh "
            f"{own} alone and {sorted(between.total_weights)} together"
        )
