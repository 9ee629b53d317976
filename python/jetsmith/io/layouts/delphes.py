"""Delphes trees: energy-flow objects, towers or generator particles, and the stored jets."""

from functools import cached_property
from typing import Any

import numpy as np

from jetsmith.io import truth
from jetsmith.io.columns import Array, Jagged, Records, join
from jetsmith.io.errors import Unsuitable
from jetsmith.io.kinematics import POLAR, doubles
from jetsmith.io.layouts.base import Fields, Layout, gather, renamed
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.nesting import offsets_of, ranges

_STORED_AS = {"pt": "PT", "eta": "Eta", "phi": "Phi", "mass": "Mass", "charge": "Charge"}
_TRUTH = {
    "px": "Px",
    "py": "Py",
    "pz": "Pz",
    "energy": "E",
    "mass": "Mass",
    "pdg_id": "PID",
    "charge": "Charge",
    "status": "Status",
    "mother": "M1",
    "vx": "X",
    "vy": "Y",
    "vz": "Z",
    "vt": "T",
}
_ENERGY_FLOW = ("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron")
# The branches behind each choice of particles, and what kind of input they are.
_GROUPS: dict[str, tuple[tuple[str, ...], JetInfo]] = {
    "EFlow": (_ENERGY_FLOW, JetInfo(inputs="energy_flow")),
    "ParticleFlowCandidate": (("ParticleFlowCandidate",), JetInfo(inputs="energy_flow")),
    "Tower": (("Tower",), JetInfo(inputs="clusters")),
    "Particle": (("Particle",), truth.GENERATOR),
    "Track": (("Track",), JetInfo()),
}
_NEUTRAL_CODES = {"EFlowPhoton": 22, "EFlowNeutralHadron": 130}
_IDENTITY = ["pdg_id", "charge"]
_NOT_FIELDS = (*POLAR, "fUniqueID", "fBits", "PID", "charge", "E", "ET", "P", "Px", "Py", "Pz")
_ONE_PER_EVENT = ("Event", "MissingET", "GenMissingET", "PuppiMissingET", "ScalarHT")
_ELECTRON_MASS, _MUON_MASS, _PION_MASS = 0.00051099895, 0.1056583755, 0.13957039
_MM_PER_SECOND = 299_792_458e3
_ID_BITS = 24  # above them, a unique ID holds the number of the process that wrote it


class Delphes(Layout):
    name = "Delphes"

    @staticmethod
    def recognises(table: Table) -> bool:
        leaves = {name.rpartition(".")[2] for name in table.names if "." in name}
        is_marked = "fUniqueID" in leaves or table.container.endswith(" Delphes")
        return is_marked and {"Eta", "Phi"} <= leaves and bool({"PT", "ET"} & leaves)

    @cached_property
    def jet_choices(self) -> list[str]:
        names = [n.removesuffix(".BTag") for n in self.table.names if n.endswith(".BTag")]
        names += [n.removesuffix(".PT") for n in self.table.names if n.endswith("Jet.PT")]
        jets = [n for n in dict.fromkeys(names) if self.has(n, [".PT", ".Eta", ".Phi", ".Mass"])]
        return sorted(set(jets) - set(_GROUPS), key=lambda name: (name != "Jet", name))

    @cached_property
    def particle_choices(self) -> list[str]:
        return [
            name
            for name, (branches, _) in _GROUPS.items()
            if all(self.has(branch, [".Eta"]) for branch in branches)
            and (name != "Particle" or self._has_truth)
        ]

    @property
    def _has_truth(self) -> bool:
        return self.has("Particle.", _TRUTH.values())

    def list_fields(self) -> Fields:
        held: Fields = {}
        if self.particle_name:
            held["particles"] = self._fields_of(self.particle_name)
        if self.jet_name:
            held["jets"] = self._stored_fields(self.jet_name)
            if self.has(self.jet_name, [".Constituents"]):
                held["jets.constituents"] = self._fields_of(self._jets_group)
        if self._has_truth:
            held |= {"truth": [], "partons": []}
        return held | {name: self._stored_fields(name) for name in self._other_collections}

    @cached_property
    def _other_collections(self) -> list[str]:
        """Leptons, photons and jets: whatever has a momentum and is no choice of particles."""
        particles = {branch for branches, _ in _GROUPS.values() for branch in branches}
        names = [name.removesuffix(".PT") for name in self.table.names if name.endswith(".PT")]
        return [n for n in names if n not in particles and self.has(n, [".Eta", ".Phi"])]

    def _stored_fields(self, name: str) -> list[str]:
        return renamed(self.table.after(f"{name}."), _STORED_AS, but=(*POLAR, "fUniqueID", "fBits"))

    def usual_fields(self, collection: str, held: list[str]) -> list[str]:
        return held if collection == "jets" else [field for field in held if field in _IDENTITY]

    def header(self, chunk: Chunk) -> dict[str, Any]:
        header = {}
        if "Event.Weight" in self.table.names:
            header["weight"] = chunk["Event.Weight"].firsts(1)
        if "Event.Number" in self.table.names:
            header["event"] = chunk["Event.Number"].firsts(0)
        return header

    def is_per_event(self, name: str) -> bool:
        collection, _, leaf = name.partition(".")
        is_single = collection in _ONE_PER_EVENT and leaf not in ("fUniqueID", "fBits")
        return self.table.depth(name) == int(is_single)

    def event_branch(self, chunk: Chunk, name: str) -> Any:
        column = chunk[name]
        if name.partition(".")[0] not in _ONE_PER_EVENT:
            return column
        return column.firsts(np.nan if column.values.dtype.kind == "f" else 0)

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        if collection == "truth":
            return self._truth(chunk, list(_TRUTH))
        if collection == "jets":
            return self._jets(chunk, wanted)
        if collection in self._other_collections:
            has_mass = self.has(collection, [".Mass"])
            fields = [*POLAR[: 3 + has_mass], *wanted[collection]]
            items = gather(chunk, f"{collection}.", fields, JetInfo(), _STORED_AS)
            return items if has_mass else items.with_fields(mass=np.zeros(len(items.values)))
        if collection == "partons" or self.particle_name == "Particle":
            record = self._truth(chunk, [name for name in _TRUTH if not name.startswith("v")])
            return (truth.hard_partons if collection == "partons" else truth.visible)(record)
        branches, info = _GROUPS[self.particle_name]
        return _side_by_side([self._objects(chunk, b, wanted[collection], info) for b in branches])

    def _fields_of(self, group: str | None) -> list[str]:
        if group in (None, "Particle"):
            return _IDENTITY
        leaves = [leaf for b in _GROUPS[group][0] for leaf in self.table.after(f"{b}.")]
        others = renamed(dict.fromkeys(leaves), _STORED_AS, but=(*_NOT_FIELDS, "Edges"))
        return others if group == "Tower" else _IDENTITY + others

    def _truth(self, chunk: Chunk, fields: list[str]) -> Jagged:
        record = gather(chunk, "Particle.", fields, truth.GENERATOR, _TRUTH)
        if "vt" not in fields:
            return record
        return record.with_fields(vt=doubles(record.values.fields["vt"]) * _MM_PER_SECOND)

    def _objects(self, chunk: Chunk, branch: str, fields: list[str], info: JetInfo) -> Jagged:
        """One branch's objects as particles. A field that the branch lacks is NaN."""
        transverse = {"pt": "PT" if self.has(branch, [".PT"]) else "ET"}
        objects = gather(chunk, f"{branch}.", POLAR[:3], info, _STORED_AS | transverse)
        species = self._species(chunk, branch, len(objects.values))
        others = {}
        for field in ["mass", *fields]:
            if field in species:
                others[field] = species[field]
            elif self.has(f"{branch}.", [field]):
                others[field] = chunk[f"{branch}.{field}"].values.astype(np.float32)
            else:
                others[field] = np.full(len(objects.values), np.nan, dtype=np.float32)
        return objects.with_fields(**others)

    def _species(self, chunk: Chunk, branch: str, count: int) -> dict[str, Array]:
        if not self.has(branch, [".PID", ".Charge"]):
            code = np.full(count, _NEUTRAL_CODES.get(branch, 0), dtype=np.int32)
            return {"mass": np.zeros(count), "pdg_id": code, "charge": np.zeros_like(code)}
        code, charge = chunk[f"{branch}.PID"].values, chunk[f"{branch}.Charge"].values
        if self.settings.keep_species or branch == "Particle":
            has_mass = self.has(branch, [".Mass"])
            mass = doubles(chunk[f"{branch}.Mass"].values) if has_mass else np.zeros(count)
            return {"mass": mass, "pdg_id": code, "charge": charge}
        # Delphes copies a track's species from the generator, which a tagger would exploit.
        kinds = [np.abs(code) == 11, np.abs(code) == 13, charge != 0, code == 22]
        return {
            "mass": np.select(kinds[:3], [_ELECTRON_MASS, _MUON_MASS, _PION_MASS], 0.0),
            "pdg_id": np.select(kinds, [code, code, 211 * np.sign(charge), code], np.int32(130)),
            "charge": charge,
        }

    def _jets(self, chunk: Chunk, wanted: Fields) -> Jagged:
        group = self._jets_group
        info = _GROUPS[group][1] if group else JetInfo()
        jets = gather(chunk, f"{self.jet_name}.", [*POLAR, *wanted["jets"]], info, _STORED_AS)
        if "jets.constituents" not in wanted:
            return jets
        references = chunk[f"{self.jet_name}.Constituents"]
        branches: tuple[str, ...] = _GROUPS[group][0] if group else ()
        rows = self._resolve(chunk, references, branches)
        if (rows < 0).any():  # a card may feed the jet finder any mixture
            branches += tuple(b for b in self._referable if b not in branches)
            rows = self._resolve(chunk, references, branches)
        if (rows < 0).any():
            raise self._unsaved(chunk, references, int(np.argmax(rows < 0)))
        fields = wanted["jets.constituents"]
        objects = [self._objects(chunk, branch, fields, info).values for branch in branches]
        nothing = Records({name: np.empty(0) for name in (*POLAR, *fields)}, info)
        constituents = join(objects)[rows] if objects else nothing
        return jets.with_fields(constituents=references.values.holding(constituents))

    @cached_property
    def _referable(self) -> list[str]:
        branches = [branch for group in self.particle_choices for branch in _GROUPS[group][0]]
        return [branch for branch in branches if self.has(branch, [".fUniqueID"])]

    @cached_property
    def _jets_group(self) -> str | None:
        """The saved particles that the first stored jets point into, if any."""
        saved = [g for g in self.particle_choices if set(_GROUPS[g][0]) <= set(self._referable)]
        if self.has(self.jet_name, [".Constituents"]):
            for chunk in self.table.samples(size=10):
                references = chunk[f"{self.jet_name}.Constituents"]
                if len(references.values.values):
                    shares = {
                        group: np.mean(self._resolve(chunk, references, _GROUPS[group][0]) >= 0)
                        for group in saved
                    }
                    best = max(shares, key=shares.__getitem__, default=None)
                    return best if best and shares[best] else None
        return next(iter(saved), None)

    def _resolve(self, chunk: Chunk, references: Jagged, branches: tuple[str, ...]) -> Array:
        """The row of each reference among the objects of `branches`, joined; -1 if it has none."""
        wanted = _keys(
            Jagged(references.values.offsets[references.offsets], references.values.values)
        )
        saved = [_keys(chunk[f"{branch}.fUniqueID"]) for branch in branches]
        # The last key matches nothing, and keeps every search inside the array.
        keys = np.concatenate([*saved, [np.iinfo(np.int64).max]])
        order = np.argsort(keys, kind="stable")  # of two objects with one ID, the first wins
        rows = order[np.searchsorted(keys[order], wanted)]
        return np.where(keys[rows] == wanted, rows, -1)

    def _unsaved(self, chunk: Chunk, references: Jagged, position: int) -> Unsuitable:
        jet = references.values.owners[position]
        return Unsuitable(
            f"in entry {chunk.start + references.owners[jet]}, {self.jet_name} has constituents "
            "in a collection that was not saved; add the jet finder's inputs to TreeWriter in the "
            "Delphes card, or use the jets without their constituents"
        )


def _keys(unique_ids: Jagged) -> Array:
    keys: Array = (unique_ids.owners << _ID_BITS) | (unique_ids.values & ((1 << _ID_BITS) - 1))
    return keys


def _side_by_side(parts: list[Jagged]) -> Jagged:
    """Join the lists of each event, in the order of the parts."""
    if len(parts) == 1:
        return parts[0]
    first_rows = offsets_of([len(part.values) for part in parts])[:-1]
    starts = np.stack([part.offsets[:-1] for part in parts], axis=1) + first_rows
    counts = np.stack([part.counts for part in parts], axis=1)
    rows = ranges(starts.ravel(), counts.ravel())
    return Jagged.from_counts(counts.sum(axis=1), join([part.values for part in parts])[rows])
