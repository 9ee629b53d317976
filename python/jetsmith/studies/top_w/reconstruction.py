"""From particles to the jets of section 4.1, in the compact form in which the study keeps them."""

from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.io.kinematics import POLAR
from jetsmith.jets.definition import read_info
from jetsmith.jets.records import momentum_records

MATCH = 0.75  # the largest ΔR between two versions of one jet

_LEAST_PT = 150


def large_jets(particles: ak.Array, threads: int, radius: float = 1.0) -> ak.Array:
    return js.cluster(particles, radius=radius, min_pt=_LEAST_PT, engine="native", threads=threads)


def trimmed(jets: ak.Array, threads: int) -> ak.Array:
    return js.trim(jets, radius=0.2, min_fraction=0.05, threads=threads)


def track_sums(
    jets: ak.Array, tracks: ak.Array, clusters: ak.Array, threads: int
) -> dict[str, ak.Array]:
    """What the track-assisted mass needs."""
    associated = js.ghost_associate(jets, tracks, clusters, threads=threads)
    summed = js.calibration.sum_tracks(associated, threads=threads)
    return {name: summed[name] for name in summed.fields}


def wide_constituents(jets: ak.Array, clusters: ak.Array, threads: int) -> ak.Array:
    """For each jet in a row, HEPTopTagger's input: the C/A jet of R = 1.5 at its place."""
    wide = js.cluster(
        clusters, algorithm="cambridge", radius=1.5, min_pt=200, engine="native", threads=threads
    )
    members = ak.flatten(wide["constituents"][js.match(jets, wide, max_delta_r=MATCH)])
    return _compact(ak.fill_none(members[list(POLAR)], [], axis=0))


def flat_jets(jets: ak.Array, columns: dict[str, Any], **lists: ak.Array) -> ak.Array:
    """The jets in a row, with columns that are given per event or per jet, and further lists."""
    named = {name: jets[name] for name in POLAR} | columns
    fields: dict[str, Any] = {
        name: ak.to_numpy(ak.flatten(ak.broadcast_arrays(values, jets["pt"])[0]))
        for name, values in named.items()
    }
    lists["constituents"] = _compact(ak.flatten(jets["constituents"]))
    fields |= {name: members.layout for name, members in lists.items()}
    return ak.Array(momentum_records(fields, read_info(jets)))


def without_em_fraction(jets: ak.Array) -> ak.Array:
    """With NaN for it, which a tagger takes as it does a missing field."""
    members = jets["constituents"]
    members = ak.with_field(members, ak.full_like(members["pt"], np.nan), "em_fraction")
    return ak.with_field(jets, members, "constituents")


def _compact(members: ak.Array) -> ak.Array:
    names = [name for name in (*POLAR, "em_fraction") if name in members.fields]
    columns = {name: ak.values_astype(members[name], np.float32) for name in names}
    return ak.to_packed(ak.zip(columns))
