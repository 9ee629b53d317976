"""Turns Pythia's event records into jetsmith's collections."""

from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.truth import DECAYED, GENERATOR, STABLE, is_hard
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import momentum_records
from jetsmith.sim.decays import group_decays, nearest_ancestor
from jetsmith.sim.table import Rows
from jetsmith.support.arrays import Columns, Flags

Parton = tuple[float, float, float, float, int]  # pT, η, φ, mass and PDG code

# Pythia's statuses. Up to `_BEAM` are the whole system and the beams.
_BEAM, _DECAY_PRODUCT = 13, 91


@dataclass(frozen=True)
class Record:
    """One value of each of these for every event of a block."""

    weight: NDArray[np.float64]
    collections: dict[str, ak.contents.Content]


def make_record(batch: ak.Array, partons: list[list[Parton]], particle_data: Any) -> Record:
    """Take what Pythia's `nextBatch` gave, and each event's outgoing hard partons."""
    history = _History(batch["prt"].layout, particle_data)
    pt, eta, phi, mass, code = np.reshape([p for e in partons for p in e], (-1, 5)).T.copy()
    fields = {"pt": pt, "eta": eta, "phi": phi, "mass": mass, "pdg_id": code.astype(np.int32)}
    offsets = np.cumsum([0, *(len(event) for event in partons)])
    collections = {
        "partons": make_lists(offsets, momentum_records(fields, GENERATOR)),
        "decays": history.decays(),
        "final_partons": history.final_partons(),
        "truth": history.truth(),
    }
    return Record(ak.to_numpy(batch["info", "weights"][:, 0]), collections)


def _columns_of(entries: ak.contents.Content) -> Columns:
    plain = ("id", "status", "mother1", "daughter1", "m")
    columns = {name: entries.content(name).data for name in plain}
    vertices = entries.content("vProd")
    for component, coordinate in {"px": "vx", "py": "vy", "pz": "vz", "e": "vt"}.items():
        columns[component] = entries.content("p").content(component).data
        # A missing vertex, index -1, is the origin.
        values = np.append(vertices.content.content(component).data, 0.0)
        columns[coordinate] = values[vertices.index.data]
    return columns


class _History:
    """The records of a block, end to end, with links that count from the start of the block."""

    def __init__(self, events: ak.contents.Content, particle_data: Any) -> None:
        self._offsets = np.asarray(events.offsets.data)
        self._columns = _columns_of(events.content)
        # Each event starts with an entry for the whole system, which stands for "no link".
        self._first = np.repeat(self._offsets[:-1], np.diff(self._offsets))
        self._mother = self._first + self._columns["mother1"]
        self._link = np.where(self._mother == self._first, -1, self._mother)
        self._daughter = self._first + self._columns["daughter1"]
        self._code = self._columns["id"]
        self._status = np.abs(self._columns["status"])
        self._final = self._columns["status"] > 0
        codes, which = np.unique(self._code, return_inverse=True)
        self._charge = np.array([particle_data.charge(c) for c in codes], np.float32)[which]
        self._is_hadronic = self._with_descendants(self._is_hadron_or_tau_product())

    def truth(self) -> ak.contents.Content:
        """The hard process, and the hadrons, leptons and photons that decayed or are stable."""
        decayed = self._is_hadronic & (_is_hadron(self._code) | (np.abs(self._code) == 15))
        decayed |= self._status[self._daughter] // 10 == _DECAY_PRODUCT // 10
        decayed &= ~self._final
        kept = self._final | decayed | is_hard(self._status)
        rows = np.flatnonzero(kept)
        place = np.cumsum(kept) - 1
        place -= place[self._first] + 1
        mother = nearest_ancestor(rows, self._link, kept)
        fields = {name: self._columns[name][rows] for name in ("px", "py", "pz")}
        fields |= {"energy": self._columns["e"][rows], "mass": self._columns["m"][rows]}
        fields |= {"pdg_id": self._code[rows], "charge": self._charge[rows]}
        status = np.where(self._final, STABLE, np.where(decayed, DECAYED, self._status))
        fields["status"] = status[rows].astype(np.int32)
        fields["mother"] = np.where(mother >= 0, place[mother], -1).astype(np.int32)
        fields |= {name: self._columns[name][rows] for name in ("vx", "vy", "vz", "vt")}
        return self._lists(rows, make_records(fields, len(rows)))

    def final_partons(self) -> ak.contents.Content:
        """The event after the shower, just before its partons become hadrons."""
        ends = self._final | self._is_hadronic[self._daughter]
        wanted = ends & ~self._is_hadronic & (self._status > _BEAM)
        return self._momenta(np.flatnonzero(wanted & self._has_pt()))

    def decays(self) -> ak.contents.Content:
        """Groups of a top quark or boson as it decays, and the partons and leptons it ends in."""
        rows, fields = group_decays(self._code, self._link, is_hard(self._status), self._offsets)
        return self._momenta(rows, **fields)

    def _is_hadron_or_tau_product(self) -> Flags:
        is_tau_product = (np.abs(self._code[self._mother]) == 15) & (self._status >= _DECAY_PRODUCT)
        flags: Flags = (_is_hadron(self._code) & (self._status > _BEAM)) | is_tau_product
        return flags

    def _has_pt(self) -> Flags:
        flags: Flags = (self._columns["px"] != 0) | (self._columns["py"] != 0)
        return flags

    def _with_descendants(self, flags: Flags) -> Flags:
        while not np.array_equal(grown := flags | flags[self._mother], flags):
            flags = grown
        return flags

    def _momenta(self, rows: Rows, **extra: NDArray[Any]) -> ak.contents.Content:
        px, py, pz, mass = (self._columns[name][rows] for name in ("px", "py", "pz", "m"))
        pt = np.hypot(px, py)
        with np.errstate(divide="ignore", invalid="ignore"):
            fields = {"pt": pt, "eta": np.arcsinh(pz / pt), "phi": np.arctan2(py, px)}
        fields |= {"mass": np.maximum(mass, 0), "pdg_id": self._code[rows], **extra}
        return self._lists(rows, momentum_records(fields, GENERATOR))

    def _lists(self, rows: Rows, records: ak.contents.Content) -> ak.contents.Content:
        return make_lists(np.searchsorted(self._first[rows], self._offsets), records)


def _is_hadron(code: NDArray[Any]) -> Flags:
    """Three quark digits or two; no diquarks, and no particles beyond the Standard Model."""
    size = np.abs(code)
    ordinary = (size < 1_000_000) | (size // 100_000 == 90)
    flags: Flags = (size > 100) & ordinary & (size // 10 % 10 != 0)
    return flags
