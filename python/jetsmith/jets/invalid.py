"""Particles without a valid four-momentum."""

from typing import Any

import awkward as ak
import numpy as np

from jetsmith import _core
from jetsmith.jets.lists import flatten


def drop_invalid(particles: Any, *, threads: int | None = None) -> tuple[ak.Array, int]:
    """Return the particles that every function accepts, and how many were dropped.

    A particle is invalid if a component is NaN or infinite, or its pT or energy is negative.

    Examples
    --------
    >>> particles = ak.zip({"pt": [[5.0, -1.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> valid, dropped = drop_invalid(particles)
    >>> valid.pt.to_list(), dropped
    ([[5.0]], 1)
    """
    lists = flatten(particles)
    invalid = lists.compute(_core.find_invalid, threads=threads)
    wanted = np.ones(lists.offsets[-1], dtype=bool)
    wanted[invalid] = False
    valid = lists.keep(wanted)
    layout = lists.view(valid.offsets, valid.rows)
    return lists.nesting.restore(layout, behavior=lists.behavior), len(invalid)
