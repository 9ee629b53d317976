"""Turns Pythia's event records into jetsmith's collections."""

from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.truth import DECAYED, GENERATOR, STABLE
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import momentum_records

Columns = dict[str, NDArray[Any]]
Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]

_RESONANCES = (6, 23, 24, 25)
_HARD_INTERMEDIATE, _HARD_OUTGOING, _BEAM, _DECAY_PRODUCT = 22, 23, 12, 91  # Pythia's statuses


@dataclass(frozen=True)
class Record:
    """One value of each of these for every event of a block."""

    weight: NDArray[np.float64]
    collections: dict[str, ak.contents.Content]


class RecordBuilder:
    def __init__(self, particle_data: Any) -> None:
        self._particle_data = particle_data
        self._events: list[Columns] = []
        self._weights: list[float] = []
        self._partons: list[list[tuple[float, ...]]] = []

    def add(self, batch: ak.Array, partons: list[Any]) -> None:
        """Take a batch of one event, and its outgoing hard partons."""
        entries = batch.layout.content("prt").content
        columns = {name: entries.content(name).data for name in _PLAIN_FIELDS}
        columns |= {name: entries.content("p").content(name).data for name in _COMPONENTS}
        vertices = entries.content("vProd")
        for name, component in zip(("vx", "vy", "vz", "vt"), _COMPONENTS, strict=True):
            # A missing vertex, index -1, is the origin.
            values = np.append(vertices.content.content(component).data, 0.0)
            columns[name] = values[vertices.index.data]
        self._events.append(columns)
        self._weights.append(batch.layout.content("info").content("weights").content.data[0])
        self._partons.append([(p.pT(), p.eta(), p.phi(), p.m(), p.id()) for p in partons])

    def finish(self) -> Record:
        history = _History(self._events, self._particle_data)
        pt, eta, phi, mass, code = np.reshape([p for e in self._partons for p in e], (-1, 5)).T
        fields = {"pt": pt, "eta": eta, "phi": phi, "mass": mass, "pdg_id": code.astype(np.int32)}
        partons = momentum_records(
            {k: np.ascontiguousarray(v) for k, v in fields.items()}, GENERATOR
        )
        offsets = np.cumsum([0, *(len(event) for event in self._partons)])
        collections = {
            "partons": make_lists(offsets, partons),
            "decays": history.decays(),
            "final_partons": history.final_partons(),
            "truth": history.truth(),
        }
        return Record(np.array(self._weights), collections)


_PLAIN_FIELDS = ("id", "status", "mother1", "daughter1", "daughter2", "m")
_COMPONENTS = ("px", "py", "pz", "e")


class _History:
    """The records of a block, end to end, with links that count from the start of the block."""

    def __init__(self, events: list[Columns], particle_data: Any) -> None:
        self._columns = {name: np.concatenate([e[name] for e in events]) for name in events[0]}
        lengths = [len(event["id"]) for event in events]
        self._offsets = np.cumsum([0, *lengths])
        # Each event starts with an entry for the whole system, which stands for "no link".
        self._first = np.repeat(self._offsets[:-1], lengths)
        self._mother, self._daughter, self._last_daughter = (
            self._first + self._columns[link] for link in ("mother1", "daughter1", "daughter2")
        )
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
        is_hard = np.isin(self._status, (_HARD_INTERMEDIATE, _HARD_OUTGOING))
        kept = self._final | decayed | is_hard
        rows = np.flatnonzero(kept)
        place = np.cumsum(kept) - 1
        place -= place[self._first] + 1
        mother = self._nearest_ancestor(rows, kept)
        fields = {name: self._columns[name][rows] for name in ("px", "py", "pz")}
        fields |= {"energy": self._columns["e"][rows], "mass": self._columns["m"][rows]}
        fields |= {"pdg_id": self._code[rows], "charge": self._charge[rows]}
        status = np.where(self._final, STABLE, np.where(decayed, DECAYED, self._status))
        fields["status"] = status[rows].astype(np.int32)
        fields["mother"] = np.where(kept[mother], place[mother], -1).astype(np.int32)
        fields |= {name: self._columns[name][rows] for name in ("vx", "vy", "vz", "vt")}
        return self._lists(rows, make_records(fields, len(rows)))

    def final_partons(self) -> ak.contents.Content:
        """The event after the shower, just before its partons become hadrons."""
        ends = self._final | self._is_hadronic[self._daughter]
        wanted = ends & ~self._is_hadronic & (self._status > _BEAM)
        return self._momenta(np.flatnonzero(wanted & self._has_pt()))

    def decays(self) -> ak.contents.Content:
        """Groups of a top quark or boson as it decays, and the partons and leptons it ends in.

        A group is `primary` unless it comes from another one, as the W of a top quark does.
        """
        is_heavy = np.isin(np.abs(self._code), _RESONANCES) & (self._status != 21)
        is_product = np.isin(self._status, (_HARD_INTERMEDIATE, _HARD_OUTGOING))
        parents = np.flatnonzero(is_heavy & is_product[self._daughter] & ~self._final)
        is_parent = np.zeros_like(is_heavy)
        is_parent[parents] = True
        ends = np.flatnonzero((self._status == _HARD_OUTGOING) & ~is_heavy)
        rows, roots = [parents], [parents]
        ancestors = ends
        while len(ends):  # a top quark also ends in the products of its W boson
            ancestors = self._nearest_ancestor(ancestors, is_parent)
            found = is_parent[ancestors]
            ends, ancestors = ends[found], ancestors[found]
            rows.append(ends)
            roots.append(ancestors)
        root = np.concatenate(roots)
        order = np.argsort(root, kind="stable")
        root = root[order]
        group = np.searchsorted(parents, root) - np.searchsorted(parents, self._first[root])
        primary = ~is_parent[self._nearest_ancestor(root, is_parent)]
        ordered = np.concatenate(rows)[order]
        return self._momenta(ordered, group=group.astype(np.int32), primary=primary)

    def _is_hadron_or_tau_product(self) -> Flags:
        is_tau_product = (np.abs(self._code[self._mother]) == 15) & (self._status >= _DECAY_PRODUCT)
        flags: Flags = (_is_hadron(self._code) & (self._status > 13)) | is_tau_product
        return flags

    def _has_pt(self) -> Flags:
        flags: Flags = (self._columns["px"] != 0) | (self._columns["py"] != 0)
        return flags

    def _with_descendants(self, flags: Flags) -> Flags:
        while not np.array_equal(grown := flags | flags[self._mother], flags):
            flags = grown
        return flags

    def _nearest_ancestor(self, rows: Rows, wanted: Flags) -> Rows:
        """Where a row has no wanted ancestor, the first entry of its event."""
        ancestors: Rows = self._mother[rows]
        pending = np.arange(len(rows))
        while len(pending):
            current = ancestors[pending]
            pending = pending[~wanted[current] & (current != self._first[current])]
            ancestors[pending] = self._mother[ancestors[pending]]
        return ancestors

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
