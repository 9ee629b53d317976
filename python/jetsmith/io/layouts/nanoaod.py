"""CMS NanoAOD: plain, with PFNano's candidates, or with those of version 15."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from jetsmith.io.columns import Array, Jagged, Records
from jetsmith.io.kinematics import POLAR, doubles, wrapped
from jetsmith.io.layouts.base import Fields, Layout, gather, renamed
from jetsmith.io.tables import Chunk, Table
from jetsmith.io.truth import GENERATOR, is_invisible, leaves_hard_process
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.nesting import ranges

# `vector` would take x, y and z for the momentum.
_STORED_AS = {"pdg_id": "pdgId", "vx": "x", "vy": "y", "vz": "z"}
_ENERGY_FLOW = JetInfo(inputs="energy_flow")
_RADII = {"FatJet": 0.8, "Jet": 0.4, "GenJetAK8": 0.8, "GenJet": 0.4}
_CANDIDATES = ("PFCands", "PFCand", "GenCands")
# Even without pile-up, a whole event has over a third of its particles outside jets.
_MOST_IN_JETS = 0.9


@dataclass(frozen=True)
class Link:
    """A table whose rows each tie a jet, by `jetIdx`, to an item of `target`, by `index`."""

    table: str
    index: str
    target: str


_CONSTITUENT_LINKS = {
    "FatJet": [
        Link("FatJetPFCands_", "pFCandsIdx", "PFCands"),
        Link("FatJetPFCand_", "pfCandIdx", "PFCand"),
    ],
    "Jet": [
        Link("JetPFCands_", "pFCandsIdx", "PFCands"),
        Link("JetPFCand_", "pfCandIdx", "PFCand"),
    ],
    "GenJetAK8": [Link("GenFatJetCands_", "pFCandsIdx", "GenCands")],
    "GenJet": [Link("GenJetCands_", "pFCandsIdx", "GenCands")],
}


class NanoAOD(Layout):
    name = "CMS NanoAOD"
    header_branches: ClassVar = {
        "weight": "genWeight",
        "run": "run",
        "lumi": "luminosityBlock",
        "event": "event",
    }

    @staticmethod
    def recognises(table: Table) -> bool:
        def holds(collection: str) -> bool:
            return all(f"{collection}_{leaf}" in table.names for leaf in POLAR)

        # Anyone may name a branch Jet_pt, and mean another radius or unit by it.
        if not table.container.endswith(" Events") and "luminosityBlock" not in table.names:
            return False
        return any(holds(name) and table.depth(f"{name}_pt") for name in (*_RADII, *_CANDIDATES))

    @cached_property
    def _collections(self) -> list[str]:
        names = [name.removesuffix("_mass") for name in self.table.names if name.endswith("_mass")]
        return [n for n in names if self.has(f"{n}_", POLAR) and self.table.depth(f"{n}_pt")]

    @cached_property
    def jet_choices(self) -> list[str]:
        others = [name for name in self._collections if "Jet" in name and name not in _RADII]
        return [name for name in _RADII if name in self._collections] + others

    @cached_property
    def particle_choices(self) -> list[str]:
        return [name for name in _CANDIDATES if name in self._collections]

    @property
    def is_simulation(self) -> bool:
        return "genWeight" in self.table.names

    def list_fields(self) -> Fields:
        held = {name: self._fields_of(name) for name in self._collections}
        if self.particle_name:
            held["particles"] = held[self.particle_name]
        if self.jet_name:
            held["jets"] = held[self.jet_name]
        if link := self._constituent_link(self.jet_name):
            own = held[link.target]
            held["jets.constituents"] = own + self._link_fields(link, but=[*POLAR, *own])
        if self._vertex_link:
            held["jets.vertices"] = []
        if self.has("GenPart_", (*POLAR, "pdgId", "status", "genPartIdxMother")):
            held["partons"] = ["pdg_id"]
        return held

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        fields = wanted[collection]
        if collection == "particles":
            weighted = self.settings.puppi is not False
            particles = self._items(chunk, self.particle_name, fields, weighted=weighted)
            if self.particle_name == "GenCands":
                return particles.keep(~is_invisible(chunk["GenCands_pdgId"].values))
            return particles
        if collection == "partons":
            mothers = chunk["GenPart_genPartIdxMother"].values
            record = gather(chunk, "GenPart_", [*POLAR, *fields], GENERATOR, _STORED_AS)
            return record.keep(leaves_hard_process(chunk["GenPart_status"], mothers))
        if collection != "jets":
            return self._items(chunk, collection, fields, weighted=self.settings.puppi is not False)
        jets = self._items(chunk, self.jet_name, fields, weighted=False)
        if "jets.constituents" in wanted and (link := self._constituent_link(self.jet_name)):
            fields, weighted = wanted["jets.constituents"], self._jets_are_weighted
            jets = jets.with_fields(constituents=self._constituents(chunk, link, fields, weighted))
        if "jets.vertices" in wanted and (link := self._vertex_link):
            jets = jets.with_fields(vertices=self._vertices(chunk, link))
        return jets

    def _has_puppi(self, collection: str) -> bool:
        return collection == "PFCands" and "PFCands_puppiWeight" in self.table.names

    def _fields_of(self, collection: str) -> list[str]:
        fields = renamed(self.table.after(f"{collection}_"), _STORED_AS, but=POLAR)
        return [*fields, "raw_pt"] if self._has_puppi(collection) else fields

    def _link_fields(self, link: Link, but: list[str]) -> list[str]:
        return renamed(self.table.after(link.table), {}, but=[*but, "jetIdx", link.index])

    def _exists(self, link: Link) -> bool:
        return link.target in self._collections and self.has(link.table, ("jetIdx", link.index))

    def _constituent_link(self, jets: str) -> Link | None:
        return next(filter(self._exists, _CONSTITUENT_LINKS.get(jets, [])), None)

    @cached_property
    def _vertex_link(self) -> Link | None:
        link = Link(f"{self.jet_name}SVs_", "sVIdx", "SV")
        return link if self._exists(link) else None

    def _items(self, chunk: Chunk, name: str, fields: list[str], *, weighted: bool) -> Jagged:
        info = GENERATOR if name.startswith(("Gen", "SubGen", "LHE")) else _ENERGY_FLOW
        if name in _RADII:
            info = JetInfo("antikt", _RADII[name], info.inputs)
        items = gather(chunk, f"{name}_", [*POLAR, *fields], info, _STORED_AS | {"raw_pt": "pt"})
        if not (weighted and self._has_puppi(name)):
            return items
        weigh = partial(np.multiply, chunk[f"{name}_puppiWeight"].values, dtype=np.float64)
        stored = items.values.fields
        return items.with_fields(pt=weigh(stored["pt"]), mass=weigh(stored["mass"]))

    def _follow(self, chunk: Chunk, link: Link, jets: str) -> tuple[Jagged, Array]:
        """Return each jet's rows in the link table, and every link's row in its target or -1."""
        links, lists = chunk[link.table + "jetIdx"], chunk[f"{jets}_pt"]
        events = links.owners
        jet_rows = lists.rows_at(events, links.values)
        order = np.argsort(jet_rows, kind="stable")
        edges = np.searchsorted(jet_rows[order], np.arange(len(lists.values) + 1))
        targets = chunk[f"{link.target}_pt"].rows_at(events, chunk[link.table + link.index].values)
        return Jagged(edges - edges[0], order[edges[0] :]), targets

    def _constituents(self, chunk: Chunk, link: Link, fields: list[str], weighted: bool) -> Jagged:
        links, targets = self._follow(chunk, link, self.jet_name)
        links = links.keep(targets[links.values] >= 0)
        own = self._fields_of(link.target) if fields else []
        items = self._items(chunk, link.target, [f for f in fields if f in own], weighted=weighted)
        from_links = {f: chunk[link.table + f].values[links.values] for f in fields if f not in own}
        return links.holding(items.values[targets[links.values]]).with_fields(**from_links)

    def _vertices(self, chunk: Chunk, link: Link) -> Jagged:
        """The link table describes every vertex of a jet, but only some are also in `SV`."""
        links, targets = self._follow(chunk, link, self.jet_name)
        vertices = self._items(chunk, link.target, self._fields_of(link.target), weighted=False)
        fields = {
            name: np.append(values, np.float32("nan"))[targets[links.values]]
            for name, values in vertices.values.fields.items()
        }
        for name in self._link_fields(link, but=[]):
            fields[name] = chunk[link.table + name].values[links.values]
        return links.holding(Records(fields, JetInfo()))

    @cached_property
    def _jets_are_weighted(self) -> bool:
        """Whether the stored jets were made with PUPPI, which depends on the era and the radius."""
        link = self._constituent_link(self.jet_name)
        if self.settings.puppi is not None:
            return self.settings.puppi
        if not (link and self._has_puppi(link.target) and self.has(self.jet_name, ["_rawFactor"])):
            return True
        for chunk in self.table.samples():
            jets = gather(chunk, f"{self.jet_name}_", ["pt", "rawFactor"], None).values.fields
            raw_pt = jets["pt"] * (1 - jets["rawFactor"])
            weighted, plain = (
                np.abs(_summed_pt(self._constituents(chunk, link, [], weighted)) - raw_pt)
                for weighted in (True, False)
            )
            if votes := np.sum(weighted < plain) - np.sum(plain < weighted):
                return bool(votes > 0)
        return True

    @cached_property
    def only_constituents(self) -> bool:
        # PFNano's branch titles say the same whether it kept all candidates or only the jets'.
        if self.particle_name == "PFCand":
            return True
        is_generator = self.particle_name == "GenCands"
        jets = [n for n in self.jet_choices if n in _RADII and n.startswith("Gen") == is_generator]
        for chunk in self.table.samples(size=10):
            particles = gather(chunk, f"{self.particle_name}_", ["eta", "phi"], None)
            in_jets = np.zeros(len(particles.values), dtype=bool)
            for name in jets:
                in_jets[self._rows_in_jets(chunk, name, particles)] = True
            if len(in_jets):
                return bool(in_jets.mean() > _MOST_IN_JETS)
        return False

    def _rows_in_jets(self, chunk: Chunk, name: str, particles: Jagged) -> Array:
        """The particles that are linked to a jet of this collection, or lie in its cone."""
        jets = gather(chunk, f"{name}_", ["eta", "phi"], None)
        counts = particles.counts[jets.owners]
        rows = ranges(particles.offsets[jets.owners], counts)
        eta, phi = (
            particles.values.fields[axis][rows] - np.repeat(jets.values.fields[axis], counts)
            for axis in ("eta", "phi")
        )
        near: Array = rows[np.hypot(eta, wrapped(phi)) < 1.2 * _RADII[name]]
        link = self._constituent_link(name)
        if link is None or link.target != self.particle_name:
            return near
        _, linked = self._follow(chunk, link, name)
        return np.concatenate([near, linked[linked >= 0]])


def _summed_pt(lists: Jagged) -> Array:
    pt, phi = (doubles(lists.values.fields[name]) for name in ("pt", "phi"))
    px, py = (np.bincount(lists.owners, pt * along(phi), len(lists)) for along in (np.cos, np.sin))
    summed: Array = np.hypot(px, py)
    return summed
