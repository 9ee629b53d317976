"""Distances in the plane of η and φ, for NumPy and Awkward arrays alike."""

from typing import Any

import numpy as np


def delta_phi(phi: Any, other: Any) -> Any:
    """The difference of two angles, within [−π, π]."""
    difference = phi - other
    return difference - 2 * np.pi * np.rint(difference / (2 * np.pi))


def delta_r(first: Any, second: Any) -> Any:
    """Between objects that have "eta" and "phi". Clustering and substructure use the rapidity."""
    return np.hypot(first["eta"] - second["eta"], delta_phi(first["phi"], second["phi"]))
