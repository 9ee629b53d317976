"""Choosing jets, and pairing them with other objects of the same event."""

import math
from dataclasses import replace
from typing import Any, Self

import awkward as ak
import numpy as np
from awkward.contents import IndexedOptionArray, NumpyArray
from awkward.index import Index64
from numpy.typing import NDArray
from pydantic import Field, model_validator

from jetsmith import _core
from jetsmith.jets.lists import ParticleLists, flatten_objects
from jetsmith.jets.nesting import Nesting, Offsets, make_lists, offsets_of, ranges
from jetsmith.support.settings import Settings

Directions = tuple[Offsets, NDArray[Any], NDArray[Any], NDArray[Any]]


class Selection(Settings):
    """The options of `select`."""

    min_pt: float = Field(0.0, ge=0)
    max_pt: float | None = None
    min_abs_eta: float = Field(0.0, ge=0)
    max_abs_eta: float | None = None
    leading: int | None = Field(None, ge=1, le=10**6)

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        for quantity in ("pt", "abs_eta"):
            low, high = getattr(self, f"min_{quantity}"), getattr(self, f"max_{quantity}")
            if high is not None and high <= low:
                raise ValueError(f"max_{quantity} = {high} must be above min_{quantity} = {low}")
        return self

    def apply(self, jets: Any, *, threads: int | None = None) -> ak.Array:
        objects = flatten_objects(jets)
        offsets, chosen = _core.select(
            directions_of(objects),
            self.min_pt,
            self.max_pt or math.inf,
            self.min_abs_eta,
            self.max_abs_eta or math.inf,
            self.leading,
        )
        return _subset(objects, offsets, objects.rows[chosen])


def select(
    jets: Any,
    *,
    min_pt: float = 0.0,
    max_pt: float | None = None,
    min_abs_eta: float = 0.0,
    max_abs_eta: float | None = None,
    leading: int | None = None,
) -> ak.Array:
    """Keep the jets with min ≤ value < max, then the `leading` hardest of each event, in order.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[90.0, 80.0, 70.0]], "eta": [[3.0, 0.0, 1.0]], "phi": 0.0})
    >>> select(jets, max_abs_eta=2.5, leading=1).pt.to_list()
    [[80.0]]
    """
    ranges = {"min_pt": min_pt, "max_pt": max_pt, "min_abs_eta": min_abs_eta}
    return Selection.parse(ranges | {"max_abs_eta": max_abs_eta, "leading": leading}).apply(jets)


def match(jets: Any, others: Any, *, max_delta_r: float, unique: bool = False) -> ak.Array:
    """Return for each jet the index in its event of the nearest of `others`, or None.

    ΔR is in η and φ, and must be below `max_delta_r`. With `unique`, the closest pairs are served
    first and no partner is used twice. ``others[match(...)]`` lines the partners up with the jets.

    Examples
    --------
    >>> jets = ak.zip({"pt": 50.0, "eta": [[0.0, 2.0]], "phi": 3.1})
    >>> partons = ak.zip({"pt": 50.0, "eta": [[-1.0, 0.1]], "phi": -3.1})
    >>> match(jets, partons, max_delta_r=0.4).to_list()
    [[1, None]]
    """
    objects, partners = _partners(jets, others, max_delta_r, unique=unique)
    found = Index64(np.where(partners >= 0, np.arange(len(partners)), -1))
    indices = IndexedOptionArray(found, NumpyArray(partners))
    return objects.nesting.restore(make_lists(objects.offsets, indices))


def remove_overlap(jets: Any, others: Any, *, min_delta_r: float) -> ak.Array:
    """Keep the jets that have none of `others` closer than `min_delta_r` in η and φ.

    Examples
    --------
    >>> jets = ak.zip({"pt": 50.0, "eta": [[0.0, 2.0]], "phi": 0.0})
    >>> muons = ak.zip({"pt": 30.0, "eta": [[0.1]], "phi": 0.0})
    >>> remove_overlap(jets, muons, min_delta_r=0.4).eta.to_list()
    [[2.0]]
    """
    objects, partners = _partners(jets, others, min_delta_r, unique=False)
    apart = objects.keep((partners < 0) & (objects.rows >= 0))
    return _subset(objects, apart.offsets, apart.rows)


def _partners(
    jets: Any, others: Any, delta_r: float, *, unique: bool
) -> tuple[ParticleLists, NDArray[np.int64]]:
    objects, rivals = flatten_objects(jets), flatten_objects(others)
    directions = directions_of(aligned(rivals, objects))
    return objects, _core.match(directions_of(objects), directions, delta_r, unique)


def aligned(source: ParticleLists, like: ParticleLists) -> ParticleLists:
    """The lists of `source` for the events that `like` has; those missing in `source` are empty."""
    if not source.nesting.layers and not like.nesting.layers:
        return source
    ours, theirs = (lists.nesting.restore(np.arange(len(lists))) for lists in (like, source))
    if len(ours) != len(theirs) or ours.ndim != theirs.ndim:
        raise ValueError("the two collections have different numbers of events")
    lined_up = ak.broadcast_arrays(ours, ak.fill_none(theirs, len(source)))[1]
    events = ak.to_numpy(ak.flatten(lined_up, axis=None))
    counts = np.append(np.diff(source.offsets), 0)[events]
    offsets, places = offsets_of(counts), ranges(source.offsets[events], counts)
    return replace(source, offsets=offsets, index=source.rows[places], nesting=like.nesting)


def directions_of(objects: ParticleLists) -> Directions:
    """Offsets, pT, η and φ. Stored values are used as they are, so that cuts on them are exact."""
    rows = objects.rows
    present = rows >= 0
    if {"pt", "eta", "phi"} <= set(objects.records.fields):
        columns = [objects.column(name)[rows[present]] for name in ("pt", "eta", "phi")]
    else:
        alone = np.arange(np.count_nonzero(present) + 1)
        singles = replace(objects, offsets=alone, index=rows[present], nesting=Nesting())
        found = singles.compute(_core.sum_lists, threads=1)[2]
        columns = [found[name] for name in ("pt", "eta", "phi")]
    if not present.all():  # a missing object holds its place, and passes nothing
        values = np.full((3, len(rows)), np.nan)
        values[:, present] = columns
        columns = list(values)
    return objects.offsets, columns[0], columns[1], columns[2]


def _subset(objects: ParticleLists, offsets: Offsets, rows: NDArray[np.int64]) -> ak.Array:
    return objects.nesting.restore(objects.view(offsets, rows), behavior=objects.behavior)
