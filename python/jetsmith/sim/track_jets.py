"""Track jets with a parametrised b-tag."""

from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import Content
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.io.kinematics import polar_from_cartesian
from jetsmith.io.truth import DECAYED
from jetsmith.jets.clustering import cluster
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import momentum_records
from jetsmith.sim.card import BTag, Card
from jetsmith.sim.table import Table, pairs, smallest_of_each
from jetsmith.support.arrays import Columns

_CHARM, _BOTTOM = 4, 5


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
