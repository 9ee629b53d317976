"""Track jets with a parametrised b-tag, and ghost association."""

from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import Content
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.io.kinematics import polar_from_cartesian
from jetsmith.io.truth import DECAYED
from jetsmith.jets.clustering import cluster
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import momentum_records
from jetsmith.jets.selection import match
from jetsmith.sim.card import BTag, Card
from jetsmith.sim.table import Table, pairs, smallest_of_each
from jetsmith.sim.truth_columns import Columns

_CHARM, _BOTTOM = 4, 5
# Too soft to move a jet by one bit, yet far from the end of the floating-point range.
GHOST_SCALE = 2.0**-70


def make_track_jets(
    tracks: Content,
    truth: Columns,
    ids: NDArray[np.uint64],
    card: Card,
    seed: int,
    *,
    threads: int | None,
) -> Content:
    """Anti-kt jets of tracks: `n_tracks`, `b_tag`, and the `truth_index` of a b or c hadron."""
    options = card.track_jets
    lists = flatten(tracks)
    hard = lists.keep(lists.column("pt") > options.min_track_pt)
    clustered = cluster(
        ak.Array(hard.view(hard.offsets, hard.rows)),
        radius=options.radius,
        min_pt=options.min_pt,
        engine="native",
        threads=threads,
    )
    counts = ak.num(clustered["constituents"], axis=2)
    enough = counts >= options.min_tracks
    jets = Table(clustered[["pt", "eta", "phi", "mass"]][enough])
    flavor, truth_index = _flavors(jets, truth, card.b_tag)
    chance = _tag_efficiency(jets["pt"], flavor, card.b_tag)
    number = np.arange(jets.size) - jets.offsets[jets.event]
    drawn = _core.detector.tagging_numbers(np.uint64(seed), ids[jets.event], number)
    fields = {name: jets[name] for name in ("pt", "eta", "phi", "mass")}
    fields["n_tracks"] = ak.to_numpy(ak.flatten(counts[enough])).astype(np.int32)
    fields |= {"b_tag": drawn < chance, "truth_index": truth_index}
    info = JetInfo(algorithm="antikt", radius=options.radius)
    return make_lists(jets.offsets, momentum_records(fields, info))


def _tag_efficiency(pt: NDArray[Any], flavor: NDArray[Any], b_tag: BTag) -> Any:
    b, c, light = (np.interp(pt, b_tag.pt, values) for values in (b_tag.b, b_tag.c, b_tag.light))
    return np.where(flavor == _BOTTOM, b, np.where(flavor == _CHARM, c, light))


def _flavors(jets: Table, truth: Columns, b_tag: BTag) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Each heavy hadron goes to its nearest jet, which takes the heaviest and then the hardest."""
    hadrons = _heavy_hadrons(truth, b_tag.min_hadron_pt)
    hadron, jet = pairs(hadrons, jets)
    distance = hadrons.delta_r(hadron, jets, jet)
    nearest = smallest_of_each(hadron, distance)
    nearest = nearest[distance[nearest] < b_tag.max_delta_r]
    hadron, jet = hadron[nearest], jet[nearest]
    best = smallest_of_each(jet, 1 / (1 + hadrons["pt"][hadron]) - hadrons["flavor"][hadron])
    flavor, truth_index = np.zeros(jets.size, np.int32), np.full(jets.size, -1, np.int32)
    flavor[jet[best]] = hadrons["flavor"][hadron[best]]
    truth_index[jet[best]] = hadrons["truth_index"][hadron[best]]
    return flavor, truth_index


def _heavy_hadrons(truth: Columns, min_pt: float) -> Table:
    size = np.abs(truth["pdg_id"])
    rows = np.flatnonzero((size > 400) & (size < 6000) & (truth["status"] == DECAYED))
    size = size[rows]
    flavor = np.where(size > 1000, size // 1000, size // 100)
    is_onium = (size < 1000) & (size // 10 % 10 == flavor)
    heavy = (flavor >= _CHARM) & ~is_onium & (size // 10 % 10 > 0)
    heavy &= np.hypot(truth["px"][rows], truth["py"][rows]) > min_pt
    rows = rows[heavy]
    offsets = np.searchsorted(rows, truth["offsets"])
    fields = polar_from_cartesian(*(truth[name][rows] for name in ("px", "py", "pz")))
    fields["flavor"] = flavor[heavy]
    fields["truth_index"] = rows - np.repeat(truth["offsets"][:-1], np.diff(offsets))
    return Table(ak.Array(make_lists(offsets, make_records(fields, len(rows)))))


def ghost_associate(
    jets: ak.Array, others: ak.Array, particles: ak.Array, *, threads: int | None = None
) -> ak.Array:
    """Return for each jet those of `others` that lie in its catchment area.

    The event is clustered again with `others` made infinitely soft, so each goes to one jet at
    most, and a hard jet takes what it shares with a soft one.

    Parameters
    ----------
    jets
        Ungroomed jets that `cluster` made from `particles`; they may be selected or calibrated.
    others
        Tracks, track jets, V0s or anything else with a direction.

    Examples
    --------
    >>> clusters = ak.zip({"pt": [[90.0, 40.0]], "eta": [[0.0, 0.6]], "phi": 0.0, "mass": 0.0})
    >>> tracks = ak.zip({"pt": 1.0, "eta": [[0.35, 0.5, 2.0]], "phi": 0.0, "mass": 0.0})
    >>> ghost_associate(cluster(clusters, radius=0.4), tracks, clusters).eta.to_list()
    [[[0.35], [0.5]]]
    """
    info = read_info(jets)
    if info.algorithm is None or info.grooming:
        raise ValueError("ghost association needs ungroomed jets from jetsmith.cluster")
    real, ghosts = Table(particles), Table(others)
    both = [_as_inputs(real, 1.0, np.full(real.size, -1))]
    both.append(_as_inputs(ghosts, GHOST_SCALE, np.arange(ghosts.size)))
    haunted = cluster(
        ak.concatenate(both, axis=1),
        algorithm=info.algorithm,
        radius=info.radius,
        min_pt=1e-9,
        engine="native",
        threads=threads,
    )
    partners = Table(ak.zip({"place": ak.fill_none(match(jets, haunted, max_delta_r=1e-6), -1)}))
    if (partners["place"] < 0).any():
        raise ValueError("some of these jets were not clustered from these particles")
    found = Table(haunted).offsets[partners.event] + partners["place"]
    rows = ak.flatten(haunted["constituents", "row"], axis=1)[found]
    rows = ak.to_packed(rows[rows >= 0])
    return partners.like(
        ghosts.lists(np.asarray(rows.layout.offsets), ak.to_numpy(ak.flatten(rows))),
        behavior=others.behavior,
    )


def _as_inputs(table: Table, scale: float, rows: NDArray[Any]) -> ak.Array:
    fields = {"pt": table["pt"] * np.float64(scale), "eta": table["eta"], "phi": table["phi"]}
    fields["mass"] = table["mass"] if scale == 1 else np.zeros(table.size)
    doubles = {name: np.asarray(values, np.float64) for name, values in fields.items()}
    return ak.Array(make_lists(table.offsets, make_records(doubles | {"row": rows}, table.size)))
