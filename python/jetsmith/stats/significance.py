"""What a tagger gains in a search or a measurement: Eqs. 6.1 to 6.4 of Nakai, Shih and Thomas."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jetsmith.stats.estimates import Estimate


def cut_significance(signal_efficiency: ArrayLike, background_efficiency: ArrayLike) -> Any:
    """Return the factor on S / √B from keeping only the tagged jets: ε_S / √ε_B.

    >>> float(cut_significance(0.5, 0.04))
    2.5
    """
    with np.errstate(all="ignore"):
        return np.divide(signal_efficiency, np.sqrt(background_efficiency))


def binned_significance(signal_efficiency: ArrayLike, background_efficiency: ArrayLike) -> Any:
    """Return the factor on S / √B from using tagged and untagged jets as two bins.

    >>> float(binned_significance(0.5, 0.1).round(3))
    1.667
    """
    gap = np.subtract(signal_efficiency, background_efficiency)
    variance = np.multiply(background_efficiency, np.subtract(1, background_efficiency))
    with np.errstate(all="ignore"):
        return np.sqrt(1 + np.where(gap == 0, 0, gap**2 / variance))


def measure_fraction(
    tagged: float,
    untagged: float,
    signal_efficiency: float,
    background_efficiency: float,
    *,
    variances: tuple[float, float] | None = None,
) -> Estimate:
    """Return the share of signal in a sample, with the error from the sample's own size.

    Parameters
    ----------
    tagged, untagged
        The numbers of jets that pass and fail the cut, or their sums of weights.
    signal_efficiency, background_efficiency
        Those of the cut.
    variances
        For weighted jets, the two sums of squared weights.

    Examples
    --------
    >>> print(measure_fraction(400, 600, 0.6, 0.2))
    0.500 ± 0.039
    """
    total, gap = tagged + untagged, signal_efficiency - background_efficiency
    if not total > 0:
        raise ValueError(f"the tagged and untagged jets add up to {total}, so there is no fraction")
    if gap == 0:
        raise ValueError("a cut with equal efficiencies cannot tell signal from background")
    of_tagged, of_untagged = (tagged, untagged) if variances is None else variances
    share_error = np.sqrt(untagged**2 * of_tagged + tagged**2 * of_untagged) / total**2
    return Estimate((tagged / total - background_efficiency) / gap, float(share_error / abs(gap)))


def fraction_precision(
    fraction: ArrayLike, signal_efficiency: ArrayLike, background_efficiency: ArrayLike
) -> Any:
    """Return √N times the error that `measure_fraction` will have on N jets with this `fraction`.

    >>> float(fraction_precision(0.5, 1.0, 0.0))
    0.5
    """
    gap = np.subtract(signal_efficiency, background_efficiency)
    tagged = np.add(background_efficiency, np.multiply(fraction, gap))
    with np.errstate(all="ignore"):
        return np.sqrt(tagged * (1 - tagged)) / np.abs(gap)
