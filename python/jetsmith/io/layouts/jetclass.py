"""JetClass and JetClass-II: one row per jet."""

from functools import cached_property

import numpy as np

from jetsmith.io.columns import Array, Jagged, Records
from jetsmith.io.kinematics import CARTESIAN
from jetsmith.io.layouts.base import JetPerRow, gather, renamed
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo

_MOMENTUM = ("pt", "eta", "phi", "energy")
# The prefixes of each level's jet and particle branches, and what its particles are.
_LEVELS = {
    "jets": ("jet_", "part_", JetInfo("antikt", 0.8, "energy_flow")),
    "gen_jets": ("genjet_", "genpart_", JetInfo("antikt", 0.8, "generator")),
}
# `vector` would take x, y, z and t for the momentum.
_STORED_AS = {"pdg_id": "pid", "vx": "x", "vy": "y", "vz": "z", "vt": "t"}
_KINDS = ("isElectron", "isMuon", "isChargedHadron", "isPhoton")


class JetClass(JetPerRow):
    name = "JetClass"

    @staticmethod
    def recognises(table: Table) -> bool:
        return _has_level(table, "jets")

    @cached_property
    def jet_choices(self) -> list[str]:
        return [level for level in _LEVELS if _has_level(self.table, level)]

    def level_fields(self, level: str) -> tuple[list[str], list[str]]:
        jet, part, _ = _LEVELS[level]
        labels = [name for name in self.table.names if name.startswith(("label_", "aux_"))]
        labels = [name for name in labels if self.table.depth(name) == 0]
        particle_fields = renamed(self.table.after(part), _STORED_AS, but=CARTESIAN)
        if "pdg_id" not in particle_fields and self.has(part, (*_KINDS, "charge")):
            particle_fields.append("pdg_id")
        return renamed(self.table.after(jet), {}, but=_MOMENTUM) + labels, particle_fields

    def read_level(
        self, level: str, chunk: Chunk, fields: list[str], particle_fields: list[str] | None
    ) -> Jagged:
        jet, _, info = _LEVELS[level]
        columns = {name: self._jet_column(chunk, jet, name) for name in (*_MOMENTUM, *fields)}
        constituents = {}
        if particle_fields is not None:
            constituents["constituents"] = self._constituents(chunk, level, particle_fields)
        jets = Jagged.singletons(Records(columns | constituents, info))
        return jets if level == "jets" else jets.keep(columns["pt"] > 0)

    def _jet_column(self, chunk: Chunk, prefix: str, name: str) -> Array:
        column: Array = chunk[prefix + name if self.has(prefix, [name]) else name]
        return column.astype(np.int32) if name.startswith("label_") else column

    def _constituents(self, chunk: Chunk, level: str, fields: list[str]) -> Jagged:
        _, part, info = _LEVELS[level]
        stored = [field for field in fields if self.has(part, [_STORED_AS.get(field, field)])]
        particles = gather(chunk, part, [*CARTESIAN, *stored], info, _STORED_AS)
        if stored == fields:
            return particles
        charge = chunk[part + "charge"].values.astype(np.int32)
        kinds = [chunk[part + kind].values != 0 for kind in _KINDS]
        codes = np.select(kinds, [-11 * charge, -13 * charge, 211 * charge, 22], 130)
        return particles.with_fields(pdg_id=codes.astype(np.int32))


def _has_level(table: Table, level: str) -> bool:
    jet, part, _ = _LEVELS[level]
    needed = [jet + name for name in _MOMENTUM] + [part + name for name in CARTESIAN]
    return all(name in table.names for name in needed) and table.depth(f"{jet}pt") == 0
