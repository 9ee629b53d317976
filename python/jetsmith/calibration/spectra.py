"""How much a tagger changes the shape of the background's mass spectrum."""

from typing import Any

import numpy as np

from jetsmith.calibration.binned import Binned
from jetsmith.calibration.binning import bin_numbers, bin_sums
from jetsmith.stats import Estimate
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import check_edges
from jetsmith.support.expressions import Formula

MASS_EDGES = np.linspace(50, 300, 26)


def mass_shapes(
    background: Any, passed: Any, *, mass: Formula = "mass", edges: Any = MASS_EDGES
) -> tuple[Binned, Binned]:
    """Return the share in each bin of mass of the jets that pass, and of those that fail."""
    sample, edges = JetTable.of(background), check_edges(edges)
    numbers, flags = bin_numbers(sample.values(mass), edges), sample.passing(passed)
    shapes = []
    for among in (flags, ~flags):
        sums, squares = (
            bin_sums(numbers[among], sample.weights[among] ** power, len(edges) - 1)
            for power in (1, 2)
        )
        total = sums.sum() if sums.sum() > 0 else np.nan
        shapes.append(Binned(edges, sums / total, np.sqrt(squares) / total))
    return shapes[0], shapes[1]


def sculpting(
    background: Any, passed: Any, *, mass: Formula = "mass", edges: Any = MASS_EDGES
) -> Estimate:
    """Return the Jensen-Shannon divergence, in bits, of the masses that pass and that fail.

    It is 0 if the tagger leaves the shape alone, and 1 if the two spectra do not overlap. What a
    finite sample adds to it is subtracted, so it may come out slightly negative. It is NaN if no
    jet within the edges passes, or none fails.

    Parameters
    ----------
    passed
        `Cuts`, a condition, or true or false for each jet.
    edges
        The bins of mass; by default 25 from 50 to 300 GeV.

    Examples
    --------
    >>> jets = {"mass": np.linspace(50, 299, 1000)}
    >>> round(sculpting(jets, "70 <= mass < 90").value, 6)
    1.0
    """
    shapes = mass_shapes(background, passed, mass=mass, edges=edges)
    shares = np.maximum([shape.values for shape in shapes], 0)
    if np.isnan(shares).any():
        return Estimate(np.nan, np.nan)
    shares /= shares.sum(axis=1, keepdims=True)
    variances, mean = np.array([shape.errors for shape in shapes]) ** 2, shares.mean(axis=0)
    with np.errstate(all="ignore"):
        slopes = np.where(shares > 0, np.log2(shares / mean) / 2, 0)
        curvatures = np.where(shares > 0, shares[::-1] / (shares * mean) / np.log(16), 0)
    halves = (shares * slopes).sum(axis=1, keepdims=True)
    biases = (curvatures * variances * (1 - shares)).sum(axis=0) / 2
    variance = ((slopes - halves) ** 2 * variances).sum()
    # Near 0 the slopes are noise, and count the second-order term twice.
    second_order = 2 * (biases**2).sum()
    error = np.sqrt(max(variance - second_order, second_order))
    return Estimate(float(halves.sum() - biases.sum()), float(error))
