"""Ghost association: which tracks, or other objects, lie in a jet's catchment area."""

from dataclasses import replace
from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import IndexedOptionArray
from awkward.index import Index64
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.jets.clustering import LEARNED, cluster, jets_from_constituents
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.grooming import SoftDrop, Trimming
from jetsmith.jets.lists import ParticleLists, flatten, flatten_objects
from jetsmith.jets.nesting import Nesting, make_lists, make_records
from jetsmith.jets.selection import aligned, directions_of

# Too soft to move a jet by one bit, yet far from the end of the floating-point range.
GHOST_SCALE = 2.0**-70
_SAME_AXIS = 1e-6


def ghost_associate(
    jets: Any, others: Any, particles: Any, *, threads: int | None = None
) -> ak.Array:
    """Return for each jet those of `others` that lie in its catchment area (arXiv:0802.1188).

    The event is clustered again with the four-momenta of `others` made infinitely soft, so each
    goes to one jet at most, and a hard jet takes what it shares with a soft one. A groomed jet
    gets the ghosts that survive its grooming.

    Parameters
    ----------
    jets
        Jets that `cluster` made from `particles`; they may be groomed, selected or calibrated.
    others
        Tracks, track jets, hadrons or anything else with a direction. They keep their order and
        all their fields.

    Examples
    --------
    >>> clusters = ak.zip({"pt": [[90.0, 40.0]], "eta": [[0.0, 0.6]], "phi": 0.0, "mass": 0.0})
    >>> tracks = ak.zip({"pt": 1.0, "eta": [[0.35, 0.5, 2.0]], "phi": 0.0, "mass": 0.0})
    >>> ghost_associate(cluster(clusters, radius=0.4), tracks, clusters).eta.to_list()
    [[[0.35], [0.5]]]
    """
    wanted, candidates = flatten_objects(jets), flatten_objects(others)
    if wanted.info.algorithm is None and len(wanted.rows):
        raise ValueError("ghost association needs jets that know their algorithm, from cluster")
    if wanted.info.algorithm == LEARNED:
        raise ValueError("learned jets have no catchment area; pair them by angle, with match")
    ghosts = _as_particles(candidates)
    invalid = ghosts.compute(_core.find_invalid, threads=threads)
    if len(invalid):
        raise ValueError(f"one of the others has no valid momentum ({ghosts.describe(invalid[0])})")
    events = aligned(flatten(particles), wanted)
    offsets, columns = events.compute(
        _core.add_ghosts, aligned(ghosts, wanted).core, GHOST_SCALE, threads=threads
    )
    ghosted = ak.Array(make_lists(offsets, make_records(columns, offsets[-1])))
    rebuilt = _rebuild(ghosted, wanted.info, threads)
    members = flatten(rebuilt)
    members = members.keep(columns["ghost_row"][members.rows] >= 0)
    # One more list, an empty one, serves the jets of which grooming left nothing.
    offsets = np.append(members.offsets, members.offsets[-1])
    lists = candidates.view(offsets, columns["ghost_row"][members.rows])
    found = IndexedOptionArray(Index64(_find(wanted, flatten_objects(rebuilt), threads)), lists)
    per_jet = found.project() if (wanted.rows >= 0).all() else found
    return wanted.nesting.restore(make_lists(wanted.offsets, per_jet), behavior=candidates.behavior)


def _as_particles(objects: ParticleLists) -> ParticleLists:
    """The same rows with a four-momentum each: massless, if they have a direction only."""
    present = objects.keep(objects.rows >= 0)
    try:
        _ = present.coordinates
    except TypeError:
        columns = {name: present.column(name) for name in ("pt", "eta", "phi")}
        columns["mass"] = np.zeros_like(columns["pt"])
        return replace(present, records=make_records(columns, len(present.records)))
    return present


def _rebuild(ghosted: ak.Array, info: JetInfo, threads: int | None) -> ak.Array:
    """Cluster and groom as `info` says. The cut on pT leaves out the jets of ghosts alone."""
    algorithm, radius = (info.algorithm, info.radius) if info.algorithm else ("antikt", 1.0)
    jets = cluster(
        ghosted, algorithm=algorithm, radius=radius, min_pt=1e-9, engine="native", threads=threads
    )
    for step in info.grooming:
        groomer = Trimming if step["method"] == "trim" else SoftDrop
        jets = groomer.parse(step).apply(jets, threads=threads)
    return jets


def _find(wanted: ParticleLists, rebuilt: ParticleLists, threads: int | None) -> NDArray[np.int64]:
    """Each wanted jet's number among the rebuilt: one past the last if empty, −1 if missing."""
    present = wanted.rows >= 0
    if "constituents" in wanted.records.fields:  # their sum is the jet before any correction
        used = ak.Array(wanted.records.content("constituents"))[wanted.rows[present]]
        sums = jets_from_constituents(used, threads=threads).layout
        index = np.where(present, np.cumsum(present) - 1, -1)
        wanted = ParticleLists(wanted.offsets, index, sums, Nesting())
    directions = directions_of(wanted)
    places = _core.match(directions, directions_of(rebuilt), _SAME_AXIS, False)
    empty = directions[1] == 0
    if (present & ~empty & (places < 0)).any():
        raise ValueError("some of these jets were not clustered from these particles")
    numbers = np.repeat(rebuilt.offsets[:-1], np.diff(wanted.offsets)) + places
    return np.where(present, np.where(empty, rebuilt.offsets[-1], numbers), -1)
