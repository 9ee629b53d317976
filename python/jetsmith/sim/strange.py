"""The jet quantities of strange tagging: H_N, E_N, T and K_S, their images, and their truth."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.kinematics import polar_from_cartesian
from jetsmith.io.truth import DECAYED, STABLE
from jetsmith.jets.definition import read_info
from jetsmith.jets.ghosts import GHOST_SCALE
from jetsmith.jets.images import ImageSettings
from jetsmith.jets.kinds import KINDS, particle_kind
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.sim.card import Card
from jetsmith.sim.detector import DetectorSettings
from jetsmith.sim.table import Rows, Table, pairs, smallest_of_each
from jetsmith.sim.truth_columns import VERTEX, Columns, truth_columns

CHANNELS = ("hn", "en", "t", "ks")
"""Neutral hadrons, photons, tracks, and reconstructed K_S → π⁺π⁻."""

SPECIES = {
    "photon": (22,),
    "charged_pion": (211,),
    "charged_kaon": (321,),
    "k_long": (130,),
    "k_short": (310,),
    "proton": (2212,),
    "neutron": (2112,),
    "neutral_strange_baryon": (3122, 3322),
    "charged_strange_baryon": (3222, 3112, 3312, 3334),
    "lepton": (11, 13),
}
"""The particles that reach the calorimeters, by absolute PDG code."""

_K_SHORT, _PION, _NEUTRAL_PION, _PHOTON, _NEUTRAL_HADRON = 310, 211, 111, 22, 130
_CHANNEL_CODES = (_NEUTRAL_HADRON, _PHOTON, _PION, _K_SHORT)


def fractions(jets: ak.Array, v0s: ak.Array, *, radius: float | None = None) -> ak.Array:
    """Return each jet's `hn`, `en`, `t` and `ks`: scalar pT sums, divided by the jet's pT.

    Parameters
    ----------
    jets
        Clustered from energy flow.
    v0s
        The events' `v0s`. A K_S counts for the nearest jet within `radius`; its pions are in `t`.
    radius
        By default the jets' own.
    """
    table = Table(jets)
    jet, channel, members = _members(table, v0s, radius)
    sums = np.bincount(jet * len(CHANNELS) + channel, members["pt"], table.size * len(CHANNELS))
    shares = sums.reshape(-1, len(CHANNELS)).T / table["pt"]
    return table.like(dict(zip(CHANNELS, np.ascontiguousarray(shares), strict=True)))


def images(
    jets: ak.Array, v0s: ak.Array, *, radius: float | None = None, threads: int | None = None
) -> NDArray[np.float32]:
    """Return `fractions` on 13 × 13 pixels of 0.1, as (jets, 4, 13, 13) in the order of `CHANNELS`.

    One centring, rotation and flip, found from the first three channels, serves all four.
    """
    table = Table(jets)
    jet, channel, members = _members(table, v0s, radius)
    # As ghosts, the K_S follow the transformation and do not count their pions a second time.
    scales = np.array([1, 1, 1, GHOST_SCALE])
    members["pt"] = members["pt"] * scales[channel]
    members |= {"mass": np.zeros(len(jet)), "pdg_id": np.array(_CHANNEL_CODES)[channel]}
    order = np.argsort(jet, kind="stable")
    records = make_records({name: values[order] for name, values in members.items()}, len(jet))
    lists = make_lists(np.searchsorted(jet[order], np.arange(table.size + 1)), records)
    options = {"pixels": 13, "width": 1.3, "rotate": True, "flip": True, "normalize": "none"}
    settings = ImageSettings.parse(options | {"channels": [[code] for code in _CHANNEL_CODES]})
    drawn = settings.apply(ak.Array(lists), threads=threads)
    drawn /= (table["pt"][:, None] * scales)[:, :, None, None]
    return drawn


def truth_fractions(
    jets: ak.Array,
    events: ak.Array,
    *,
    card: str | Mapping[str, Any] | Card = "cms",
    radius: float | None = None,
) -> ak.Array:
    """Return the scalar pT of generator particles within `radius`, divided by each jet's pT.

    Each of `SPECIES` sums the particles that are still there at the HCAL's radius, or that the ECAL
    stops. Two more fields overlap with those: `neutral_pion`, and `k_short_pipi` for K_S that decay
    to π⁺π⁻ inside the V0 window, whether or not they are reconstructed. `cut1` is
    ``k_long + k_short + k_short_pipi - neutral_pion``.
    """
    radius = read_info(jets).radius_or(radius, needed_for="truth_fractions")
    card = DetectorSettings.parse({"card": card}).load_card()
    table = Table(jets)
    truth = truth_columns(events, needs_vertices=True, invisible=())
    kinds = _truth_kinds(truth, card)
    rows = np.flatnonzero(np.logical_or.reduce(list(kinds.values())))
    fields = polar_from_cartesian(*(truth[name][rows] for name in ("px", "py", "pz")))
    lists = make_lists(np.searchsorted(rows, truth["offsets"]), make_records(fields, len(rows)))
    particle, jet = _nearest_jet(Table(ak.Array(lists)), None, table, radius)
    shares = fields["pt"][particle] / table["pt"][jet]
    sums = {
        name: np.bincount(jet, shares * flags[rows[particle]], table.size).astype(np.float64)
        for name, flags in kinds.items()
    }
    sums["cut1"] = sums["k_long"] + sums["k_short"] + sums["k_short_pipi"] - sums["neutral_pion"]
    return table.like(sums)


def _truth_kinds(truth: Columns, card: Card) -> dict[str, NDArray[np.bool_]]:
    code, status = np.abs(truth["pdg_id"]), truth["status"]
    made_at = np.hypot(*(truth[name] for name in VERTEX[:2]))
    children = np.flatnonzero(truth["mother"] >= 0)
    firsts = np.repeat(truth["offsets"][:-1], np.diff(truth["offsets"]))
    mothers = firsts[children] + truth["mother"][children]
    ends_at = np.where(status == STABLE, np.inf, 0.0)
    ends_at[mothers] = made_at[children]
    pions = np.bincount(mothers, code[children] == _PION, len(code))

    has_pt = (truth["px"] != 0) | (truth["py"] != 0)
    inside = has_pt & (made_at <= card.in_flight.hcal_radius) & np.isin(status, (STABLE, DECAYED))
    arrives = inside & (ends_at > card.in_flight.hcal_radius)
    kinds = {name: arrives & np.isin(code, codes) for name, codes in SPECIES.items()}
    kinds["neutral_pion"] = inside & (code == _NEUTRAL_PION)
    in_window = (ends_at >= card.v0.min_radius) & (ends_at <= card.v0.max_radius)
    kinds["k_short_pipi"] = inside & (code == _K_SHORT) & (pions == 2) & in_window
    return kinds


def _members(jets: Table, v0s: ak.Array, radius: float | None) -> tuple[Rows, Rows, Columns]:
    """The jet, the channel and the pT, η and φ of each constituent, and then of each K_S."""
    info = read_info(jets.records)
    if info.inputs not in (None, "energy_flow"):
        raise ValueError(f"H_N, E_N and T need jets of energy flow, not of {info.inputs} particles")
    constituents = Table(ak.Array(jets.records.content("constituents")))
    kind = particle_kind(constituents["pdg_id"])
    channel = np.select(
        [kind == KINDS.index("neutral_hadron"), kind == KINDS.index("photon")], [0, 1], 2
    )
    kaons = Table(v0s)
    rows = np.flatnonzero(kaons["pdg_id"] == _K_SHORT)
    kaon, jet = _nearest_jet(kaons, rows, jets, info.radius_or(radius, needed_for="K_S in jets"))
    members = {n: np.r_[constituents[n], kaons[n][kaon]] for n in ("pt", "eta", "phi")}
    return np.r_[constituents.event, jet], np.r_[channel, np.full(len(jet), 3)], members


def _nearest_jet(
    objects: Table, rows: Rows | None, jets: Table, radius: float
) -> tuple[Rows, Rows]:
    row, jet = pairs(objects, jets, rows)
    distance = objects.delta_r(row, jets, jet)
    near = np.flatnonzero(distance < radius)
    nearest = near[smallest_of_each(row[near], distance[near])]
    return row[nearest], jet[nearest]
