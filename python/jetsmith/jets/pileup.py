"""Pile-up, as measured on a grid in rapidity and φ."""

from typing import Any

import awkward as ak

from jetsmith import _core
from jetsmith.jets.lists import flatten

DENSITY_CELL = 0.55
# A grid that reached past the particles would count empty cells; every tracker covers this much.
GRID_RAPIDITY = 2.5


def median_density(
    particles: Any,
    *,
    cell_size: float = DENSITY_CELL,
    max_abs_rapidity: float = GRID_RAPIDITY,
    threads: int | None = None,
) -> ak.Array:
    """Return each event's ρ: the median over the grid's cells of pT per unit area, in GeV.

    This is FastJet's `GridMedianBackgroundEstimator`; see arXiv:0707.1378.

    Examples
    --------
    >>> median_density(ak.zip({"pt": [[500.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})).to_list()
    [0.0]
    """
    events = flatten(particles)
    grid = _core.Grid(cell_size, max_abs_rapidity)
    return events.nesting.restore(events.compute(_core.median_densities, grid, threads=threads))


def soft_killer(
    particles: Any,
    *,
    cell_size: float = 0.4,
    max_abs_rapidity: float = GRID_RAPIDITY,
    threads: int | None = None,
) -> ak.Array:
    """Return the particles above the lowest pT cut that empties half of the grid's cells.

    The cut is found for each event, and applies at every rapidity; see arXiv:1407.0408.

    Examples
    --------
    >>> event = ak.zip({"pt": [1.0, 50.0], "eta": 0.0, "phi": [1.0, -1.0], "mass": 0.0})
    >>> soft_killer(event).pt.to_list()
    [1.0, 50.0]
    """
    events = flatten(particles)
    grid = _core.Grid(cell_size, max_abs_rapidity)
    kept = events.view(*events.compute(_core.soft_killer, grid, threads=threads))
    return events.nesting.restore(kept, behavior=events.behavior)
