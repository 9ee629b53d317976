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

# Leptons and photons have many more variables, some in MeV and some not.
_OF_KNOWN_UNITS = re.compile(r"pt|eta|phi|m|charge|quality|DFCommon\w*")
_PT = re.compile(r"(\w+?)Aux(?:Dyn)?\.pt")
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
    header_branches: ClassVar = {
        "run": "EventInfoAuxDyn.runNumber",
        "lumi": "EventInfoAuxDyn.lumiBlock",
        "event": "EventInfoAuxDyn.eventNumber",
    }

    @staticmethod
    def recognises(table: Table) -> bool:
        return any(
            all(f"{name}AuxDyn.{leaf}" in table.names for leaf in POLAR[:3])
            for name in _DEFINITIONS
        )

    @cached_property
    def _collections(self) -> dict[str, dict[str, str]]:
        """For everything with a momentum, the branch of each field."""
        names = [match[1] for match in map(_PT.fullmatch, self.table.names) if match]
        found = {name: self._branches(name) for name in names}
        return {name: fields for name, fields in found.items() if {"eta", "phi"} <= fields.keys()}

    @cached_property
    def jet_choices(self) -> list[str]:
        usual = [name for name in _DEFINITIONS if name in self._collections]
        return usual + [name for name in self._collections if name.startswith("AntiKt")]

    def _branches(self, name: str) -> dict[str, str]:
        is_jets = name in _DEFINITIONS or name.startswith("AntiKt")
        branches = {
            "mass" if leaf == "m" else leaf: prefix + leaf
            for prefix in (f"{name}Aux.", f"{name}AuxDyn.")
            for leaf in self.table.after(prefix)
            if "." not in leaf and (is_jets or _OF_KNOWN_UNITS.fullmatch(leaf))
        }
        per_vertex = [field for field in branches if field.startswith(_PER_VERTEX)]
        return branches | {field + _AT_PRIMARY_VERTEX: branches[field] for field in per_vertex}

    def list_fields(self) -> Fields:
        held = {n: [f for f in fields if f not in POLAR] for n, fields in self._collections.items()}
        return {"jets": held[self.jet_name]} | held

    def usual_fields(self, collection: str, held: list[str]) -> list[str]:
        # Lists within a jet take far longer to read than all the rest.
        branches = self._collections[self.jet_name]
        return [field for field in held if self.table.depth(branches[field]) == 1]

    def header(self, chunk: Chunk) -> dict[str, Any]:
        weight = {"weight": chunk[_WEIGHTS].firsts(1)} if _WEIGHTS in self.table.names else {}
        return super().header(chunk) | weight

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        name = self.jet_name if collection == "jets" else collection
        branches = self._collections[name]
        fields = [field for field in (*POLAR, *wanted[collection]) if field in branches]
        columns = {field: _moment(field, chunk[branches[field]]) for field in fields}
        columns.setdefault("mass", map_values(np.zeros_like, columns["pt"]))
        items: Jagged = zip_columns(columns, _DEFINITIONS.get(name) or _info_from_name(name))
        return items


def _info_from_name(name: str) -> JetInfo:
    """What a name such as AntiKt4TruthDressedWZJets says."""
    radius = re.match(r"AntiKt(\d+)", name)
    if radius is None:
        return JetInfo()
    grooming = [_SOFT_DROP] if "SoftDropBeta100Zcut10" in name else []
    return JetInfo(
        "antikt", int(radius[1]) / 10, "generator" if "Truth" in name else None, grooming
    )


def _moment(field: str, column: Jagged) -> Jagged:
    if field.endswith(_AT_PRIMARY_VERTEX) and isinstance(column.values, Jagged):
        column = column.holding(column.values.firsts(np.nan))
    power = next((power for name, power in _POWERS.items() if name.fullmatch(field)), 0)
    return column.holding(map_values(partial(_in_gev, power=power), column.values))


def _in_gev(values: Array, power: int) -> Array:
    if values.dtype.kind != "f":
        return values
    values = np.where(values == _UNDEFINED, np.nan, values)
    return doubles(values) / 1000**power if power else values
