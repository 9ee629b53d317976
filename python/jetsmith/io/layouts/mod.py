"""CMS Open Data in the MOD HDF5 format: one row per jet of data, simulation or generator."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from jetsmith.io.columns import Array, Jagged, Records
from jetsmith.io.kinematics import doubles, polar_from_rapidity
from jetsmith.io.layouts.base import JetPerRow, gather
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.kinds import charge_of

_MOMENTUM = {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m"}
_USED = ("jet_pt", "jet_y", "jet_eta", "jet_phi", "jet_m", "weight", "rn", "lbn", "evn")
_PARTNERS = ("gen_jet_", "hard_")


class MOD(JetPerRow):
    name = "CMS Open Data (MOD)"
    header_branches: ClassVar = {
        "weight": "jets_f.weight",
        "run": "jets_i.rn",
        "lumi": "jets_i.lbn",
        "event": "jets_i.evn",
    }

    @staticmethod
    def recognises(table: Table) -> bool:
        return all(f"jets_f.jet_{leaf}" in table.names for leaf in _MOMENTUM.values())

    @cached_property
    def jet_choices(self) -> list[str]:
        is_paired = self.has("jets_f.gen_jet_", _MOMENTUM.values())
        return ["jets", "gen_jets"] if is_paired else ["jets"]

    @cached_property
    def _columns(self) -> dict[str, str]:
        sets = ("jets_i.", "jets_f.")
        return {leaf: name + leaf for name in sets for leaf in self.table.after(name)}

    def _particle_set(self, level: str) -> str:
        is_detector = level == "jets" and ("jec" in self._columns or self.has("pfcs.", ["pt"]))
        return "pfcs." if is_detector else "gens."

    def level_fields(self, level: str) -> tuple[list[str], list[str] | None]:
        fields = [name for name in self._columns if name not in _USED]
        if level == "gen_jets":
            fields = [name for name in fields if name.startswith("hard_")]
        elif "jec" in fields:
            fields.append("raw_pt")
        has_particles = self.has(
            self._particle_set(level), ["pt", "y", "phi", "m", "pid", "vertex"]
        )
        return fields, ["pdg_id", "charge", "vertex"] if has_particles else None

    def read_level(
        self, level: str, chunk: Chunk, fields: list[str], particle_fields: list[str] | None
    ) -> Jagged:
        prefix = "jet_" if level == "jets" else "gen_jet_"
        columns: dict[str, Any] = {f: self._column(chunk, prefix + s) for f, s in _MOMENTUM.items()}
        if level == "jets" and self.settings.correct_jets and "jec" in self._columns:
            for field in ("pt", "mass"):
                columns[field] = doubles(columns[field]) * chunk["jets_f.jec"]
        columns |= {f: self._column(chunk, "jet_pt" if f == "raw_pt" else f) for f in fields}
        particle_set = self._particle_set(level)
        info = JetInfo("antikt", 0.5, "energy_flow" if particle_set == "pfcs." else "generator")
        if particle_fields is not None:
            columns["constituents"] = self._constituents(chunk, particle_set, particle_fields)
        jets = Jagged.singletons(Records(columns, info))
        if level == "gen_jets":
            return jets.keep(~np.isnan(columns["pt"]))
        if "quality" in self._columns:
            return jets.keep(chunk["jets_i.quality"] >= self.settings.min_quality)
        return jets

    def _column(self, chunk: Chunk, name: str) -> Array:
        column: Array = chunk[self._columns[name]]
        partner = next((prefix for prefix in _PARTNERS if name.startswith(prefix)), None)
        if partner is None or column.dtype.kind != "f":
            return column
        # -1 marks a missing partner, but is also a possible angle: only the pT can tell.
        return np.where(chunk[f"jets_f.{partner}pt"] < 0, np.nan, column)

    def _constituents(self, chunk: Chunk, prefix: str, fields: list[str]) -> Jagged:
        stored = gather(chunk, prefix, ["pt", "y", "phi", "m", "pid", "vertex"], None)
        if self.settings.drop_pileup:
            stored = stored.keep(stored.values.fields["vertex"] <= 0)
        *momentum, code, vertex = stored.values.fields.values()
        columns = polar_from_rapidity(*momentum)
        if fields:
            code = code.astype(np.int32)
            others = {"pdg_id": code, "charge": charge_of(code), "vertex": vertex.astype(np.int32)}
            columns |= {field: others[field] for field in fields}
        return stored.holding(Records(columns, JetInfo()))
