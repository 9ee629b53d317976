"""ATLAS PHYSLITE: jets and their stored moments. It has no constituents."""

import re
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from jetsmith.io.columns import Array, Jagged, map_values, zip_columns
from jetsmith.io.kinematics import POLAR, doubles
from jetsmith.io.layouts.base import Fields, Layout
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo

_JET_PT = re.compile(r"(\w*Jets)Aux(?:Dyn)?\.pt")
_WEIGHTS = "EventInfoAuxDyn.mcEventWeights"
_SOFT_DROP = {"method": "soft_drop", "z_cut": 0.1, "beta": 1.0}
_DEFINITIONS = {
    "AnalysisLargeRJets": JetInfo("antikt", 1.0, "energy_flow", [_SOFT_DROP]),
    "AnalysisJets": JetInfo("antikt", 0.4, "energy_flow"),
}
# The moments that have a dimension, with their power of MeV.
_POWERS = {
    re.compile(r"pt|mass|.*_(pt|m)|Split\d\d|Qw|ECF1|SumPt.*|EnergyPerSampling"): 1,
    re.compile(r"ECF2"): 2,
    re.compile(r"ECF3"): 3,
}
_PER_VERTEX = ("NumTrk", "SumPt", "TrackWidth")
_AT_PRIMARY_VERTEX = "_pv"
_UNDEFINED = -999


class Physlite(Layout):
    name = "ATLAS PHYSLITE"
    chunk_size = 10_000
    header_branches: ClassVar = {
        "run": "EventInfoAuxDyn.runNumber",
        "lumi": "EventInfoAuxDyn.lumiBlock",
        "event": "EventInfoAuxDyn.eventNumber",
    }

    @staticmethod
    def recognises(table: Table) -> bool:
        return any(f"{name}AuxDyn.pt" in table.names for name in _DEFINITIONS)

    @cached_property
    def jet_choices(self) -> list[str]:
        found = [match[1] for match in map(_JET_PT.fullmatch, self.table.names) if match]
        usual = [name for name in _DEFINITIONS if name in found]
        return usual + [name for name in found if name.startswith("AntiKt")]

    @cached_property
    def _branches(self) -> dict[str, str]:
        prefixes = (f"{self.jet_name}Aux.", f"{self.jet_name}AuxDyn.")
        branches = {
            "mass" if leaf == "m" else leaf: prefix + leaf
            for prefix in prefixes
            for leaf in self.table.after(prefix)
            if "." not in leaf
        }
        per_vertex = [field for field in branches if field.startswith(_PER_VERTEX)]
        return branches | {field + _AT_PRIMARY_VERTEX: branches[field] for field in per_vertex}

    def list_fields(self) -> Fields:
        return {"jets": [field for field in self._branches if field not in POLAR]}

    def usual_fields(self, collection: str, held: list[str]) -> list[str]:
        # Lists within a jet take far longer to read than all the rest.
        return [field for field in held if self.table.depth(self._branches[field]) == 1]

    def header(self, chunk: Chunk) -> dict[str, Any]:
        weight = {"weight": chunk[_WEIGHTS].firsts(1)} if _WEIGHTS in self.table.names else {}
        return super().header(chunk) | weight

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        columns = {field: self._moment(chunk, field) for field in (*POLAR, *wanted["jets"])}
        jets: Jagged = zip_columns(columns, _DEFINITIONS.get(self.jet_name) or self._named_info())
        return jets

    def _moment(self, chunk: Chunk, field: str) -> Jagged:
        column: Jagged = chunk[self._branches[field]]
        if field.endswith(_AT_PRIMARY_VERTEX) and isinstance(column.values, Jagged):
            column = column.holding(column.values.firsts(np.nan))
        power = next((power for name, power in _POWERS.items() if name.fullmatch(field)), 0)
        return column.holding(map_values(partial(_in_gev, power=power), column.values))

    def _named_info(self) -> JetInfo:
        """What a name such as AntiKt4TruthDressedWZJets says."""
        radius = re.match(r"AntiKt(\d+)", self.jet_name)
        return JetInfo(
            "antikt",
            int(radius[1]) / 10 if radius else None,
            "generator" if "Truth" in self.jet_name else None,
            [_SOFT_DROP] if "SoftDropBeta100Zcut10" in self.jet_name else [],
        )


def _in_gev(values: Array, power: int) -> Array:
    if values.dtype.kind != "f":
        return values
    values = np.where(values == _UNDEFINED, np.nan, values)
    return doubles(values) / 1000**power if power else values
