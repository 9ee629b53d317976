"""The jet quantities of strange tagging: H_N, E_N, T and K_S, their images, and their truth."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import Content
from numpy.typing import NDArray

from jetsmith.io.kinematics import POLAR, polar_from_cartesian
from jetsmith.io.truth import DECAYED, STABLE
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.images import K_SHORT, ImageSettings
from jetsmith.jets.kinds import KINDS, particle_kind
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import momentum_records
from jetsmith.sim.card import Card
from jetsmith.sim.detector import DetectorSettings
from jetsmith.sim.table import Rows, Table, pairs, smallest_of_each
from jetsmith.sim.truth_columns import VERTEX, truth_columns
from jetsmith.support.arrays import Columns

__all__ = ["annotate", "fractions", "images", "truth_fractions"]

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

COLUMNS = (*(f"{channel}_fraction" for channel in CHANNELS), "cut1", "cut1_plus")
"""The numbers that `annotate` adds to a jet."""

IMAGE: dict[str, Any] = {
    "pixels": 13,
    "width": 1.3,
    "channels": ["neutral_hadron", "photon", "charged", "k_short"],
    "rotate": True,
    "flip": True,
    "normalize": "jet_pt",
}
"""The options of `jetsmith.images` that draw `CHANNELS` for annotated jets."""

_PION, _NEUTRAL_PION = 211, 111
_V0_FIELDS = dict.fromkeys([*POLAR, *VERTEX, "xy_error", "z_error"], "float64")
_V0_FIELDS |= dict.fromkeys(["pdg_id", "truth_index"], "int32")


def annotate(jets: ak.Array, v0s: ak.Array | None, *, radius: float | None = None) -> ak.Array:
    """Return the jets with what strange taggers take: `COLUMNS`, and each jet's own `v0s`.

    `cut1` is H_N − E_N, and `cut1_plus` adds K_S. The arguments are those of `fractions`.

    Examples
    --------
    >>> import jetsmith as js
    >>> events = js.simulate(js.generate("z-ss", 2), card="cms", seed=1)
    >>> jets = annotate(js.cluster(events.particles, radius=0.4, min_pt=20), events.v0s)
    >>> bool(ak.all(jets.cut1_plus >= jets.cut1))
    True
    """
    table = Table(jets)
    own, shares = _measure(table, v0s, radius)
    cut1 = shares["hn"] - shares["en"]
    numbers = dict(zip(COLUMNS, [*shares.values(), cut1, cut1 + shares["ks"]], strict=True))
    fields = {name: table.records.content(name) for name in table.records.fields}
    records = make_records(fields | numbers | {"v0s": own}, table.size, **table.records.parameters)
    return table.like(records, behavior=jets.behavior)


def fractions(jets: ak.Array, v0s: ak.Array | None, *, radius: float | None = None) -> ak.Array:
    """Return each jet's `hn`, `en`, `t` and `ks`: scalar pT sums, divided by the jet's pT.

    Parameters
    ----------
    jets
        Clustered from energy flow.
    v0s
        The events' `v0s`. Each counts for the nearest jet within `radius`; a K_S's pions are in
        `t` too. None stands for a detector that finds no V0s, and makes `ks` NaN.
    radius
        By default the jets' own.
    """
    table = Table(jets)
    return table.like(_measure(table, v0s, radius)[1])


def images(
    jets: ak.Array, v0s: ak.Array, *, radius: float | None = None, threads: int | None = None
) -> NDArray[np.float32]:
    """Return `fractions` on 13 × 13 pixels of 0.1, as (jets, 4, 13, 13) in the order of `CHANNELS`.

    One centring, rotation and flip, found from the first three channels, serves all four.
    """
    settings = ImageSettings.parse(IMAGE | {"normalize": "none"})
    drawn = settings.apply(annotate(jets, v0s, radius=radius), threads=threads)
    drawn /= Table(jets)["pt"][:, None, None, None]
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
    particle, jet = _nearest_jet(Table(ak.Array(lists)), table, radius)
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
    kinds["k_short_pipi"] = inside & (code == K_SHORT) & (pions == 2) & in_window
    return kinds


def _measure(jets: Table, v0s: ak.Array | None, radius: float | None) -> tuple[Content, Columns]:
    """The V0s of each jet, and its `CHANNELS`."""
    info = read_info(jets.records)
    if info.inputs not in (None, "energy_flow"):
        raise ValueError(f"H_N, E_N and T need jets of energy flow, not of {info.inputs} particles")
    constituents = Table(ak.Array(jets.records.content("constituents")))
    kind = particle_kind(constituents["pdg_id"])
    hadron, photon = (kind == KINDS.index(name) for name in ("neutral_hadron", "photon"))
    owner, pt = constituents.event, constituents["pt"]
    sums = [np.bincount(owner, pt * its, jets.size) for its in (hadron, photon, ~(hadron | photon))]
    if v0s is None:
        fields = {name: np.empty(0, kind) for name, kind in _V0_FIELDS.items()}
        own = make_lists(np.zeros(jets.size + 1, np.int64), momentum_records(fields, JetInfo()))
        sums.append(np.full(jets.size, np.nan))
    else:
        found = Table(v0s)
        rows, jet = _nearest_jet(found, jets, info.radius_or(radius, needed_for="V0s in jets"))
        order = np.argsort(jet, kind="stable")
        own = found.lists(np.searchsorted(jet[order], np.arange(jets.size + 1)), rows[order])
        sums.append(np.bincount(jet, (found["pt"] * (found["pdg_id"] == K_SHORT))[rows], jets.size))
    return own, {name: total / jets["pt"] for name, total in zip(CHANNELS, sums, strict=True)}


def _nearest_jet(objects: Table, jets: Table, radius: float) -> tuple[Rows, Rows]:
    row, jet = pairs(objects, jets)
    distance = objects.delta_r(row, jets, jet)
    near = np.flatnonzero(distance < radius)
    nearest = near[smallest_of_each(row[near], distance[near])]
    return row[nearest], jet[nearest]
