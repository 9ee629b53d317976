"""The primary Lund plane."""

from typing import Any

import awkward as ak

from jetsmith import _core
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists, make_records


def lund_plane(jets: Any, *, threads: int | None = None) -> ak.Array:
    """Return the C/A splittings along each jet's harder branch, first splitting first.

    Each has `delta_r` between the two branches, `kt` (the softer pT times `delta_r`), `z` (the
    softer share of the pT), the pair's `mass`, and `psi` = atan2(Δy, Δφ) from the harder branch
    to the softer. See arXiv:1807.04758.

    Examples
    --------
    >>> jet = ak.zip({"pt": [[75.0, 25.0]], "eta": [[0.0, 0.1]], "phi": 0.0, "mass": 0.0})
    >>> lund_plane(jet).z.to_list()
    [[0.25]]
    """
    lists = flatten(jets)
    offsets, columns = lists.compute(_core.primary_lund_planes, threads=threads)
    return lists.nesting.restore(make_lists(offsets, make_records(columns, offsets[-1])))
