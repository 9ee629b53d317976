"""Any table, through the user's column mappings."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from jetsmith.io.columns import Column, Jagged, Records, map_values, zip_columns
from jetsmith.io.errors import Unsuitable
from jetsmith.io.guessing import find_momenta
from jetsmith.io.kinematics import doubles
from jetsmith.io.layouts.base import Fields, Layout
from jetsmith.io.settings import InputSettings
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.coordinates import Coordinates, find_coordinates
from jetsmith.jets.definition import JetInfo
from jetsmith.support.names import check_name

# In lower case and without underscores, the most telling first.
_USUAL_BRANCHES = {
    "weight": ("weight", "eventweight", "genweight", "mceventweight"),
    "run": ("run", "runnumber"),
    "lumi": ("lumi", "luminosityblock", "lumiblock"),
    "event": ("event", "eventnumber"),
}
_RESERVED = ("particles", "jets", "partons", "decays", "truth")
_MOST_GEV = 50_000  # the beam energy of a 100 TeV collider


class Mapped(Layout):
    name = "a column mapping"

    def __init__(
        self,
        table: Table,
        settings: InputSettings,
        stored: str | None,
        beneath: Layout | None = None,
    ) -> None:
        self._mappings = settings.mappings
        self._beneath = beneath
        if not self._mappings:
            self.name = "an unknown layout"
        super().__init__(table, settings, stored)
        for mapping in self._mappings.values():
            for branch in mapping.values():
                if table.depth(check_name("branch", branch, table.names)) not in (0, 1, 2):
                    raise Unsuitable(f"the branch {branch!r} holds neither numbers nor lists")

    @staticmethod
    def recognises(table: Table) -> bool:
        return True

    @cached_property
    def jet_choices(self) -> list[str]:
        return ["jets"] if self._mappings.keys() - {"particles"} else []

    def list_fields(self) -> Fields:
        held: Fields = {"jets": []} if self.jet_choices else {}
        for name, mapping in self._collections.items():
            momentum = _coordinates(mapping).fields
            held[name] = [field for field in mapping if field not in momentum]
        return held

    @cached_property
    def _collections(self) -> dict[str, dict[str, str]]:
        """The user's mappings, and one for each further group such as mu_pt, mu_eta, mu_phi."""
        if self._beneath or not self._mappings:
            return self._mappings
        table, found = self.table, {}
        for prefix, mapping in find_momenta(table).items():
            name, branches = prefix.rstrip("_."), list(mapping.values())
            is_free = name.isidentifier() and name not in _RESERVED and name not in table.names
            if is_free and table.depth(branches[0]) == 1:
                others = {leaf: prefix + leaf for leaf in table.after(prefix)}
                lists = {f: b for f, b in others.items() if table.depth(b) == 1}
                found[name] = mapping | {f: b for f, b in lists.items() if b not in branches}
        return self._mappings | found

    def header(self, chunk: Chunk) -> dict[str, Any]:
        if self._beneath:
            return self._beneath.header(chunk)
        return {field: chunk[branch] for field, branch in self._header_branches.items()}

    @cached_property
    def _header_branches(self) -> dict[str, str]:
        spelled = {name.lower().replace("_", ""): name for name in self.table.names}
        nothing = Chunk(self.table, 0, 0)
        found: dict[str, str] = {}
        for field, names in _USUAL_BRANCHES.items():
            for branch in (spelled[name] for name in names if name in spelled):
                # A "lumi" that is no integer is a luminosity, not the number of a block.
                if self.table.depth(branch) == 0 and (
                    field == "weight" or nothing[branch].dtype.kind in "iu"
                ):
                    found.setdefault(field, branch)
        return found

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        if collection != "jets":
            items: Jagged = self._zip(collection, chunk, wanted, depth=1)
            return items
        # A file has either one row per jet, or a list of jets per event.
        if "jets" in self._mappings:
            depth = self._depth("jets")
            jets = self._zip("jets", chunk, wanted, depth=depth)
            columns = dict((jets.values if depth else jets).fields)
        else:
            depth, columns = max(self._depth("jets.constituents") - 1, 0), {}
        if "jets.constituents" in wanted or not columns:
            lists = self._zip("jets.constituents", chunk, wanted, depth=depth + 1)
            if columns and depth and not np.array_equal(lists.offsets, jets.offsets):
                raise Unsuitable("the mapped constituents are not one list for each mapped jet")
            jets, columns["constituents"] = lists, lists.values if depth else lists
        records = Records(columns, JetInfo())
        return jets.holding(records) if depth else Jagged.singletons(records)

    def _depth(self, name: str) -> int:
        return self.table.depth(next(iter(self._mappings[name].values()))) or 0

    def _zip(self, name: str, chunk: Chunk, wanted: Fields, *, depth: int) -> Any:
        mapping = self._collections[name]
        found = _coordinates(mapping)
        fields = [field for field in (*found.fields, *wanted.get(name, [])) if field in mapping]
        columns = {field: _as_lists(chunk[mapping[field]], depth) for field in fields}
        for field in found.fields:
            if field in mapping and self.table.depth(mapping[field]) != depth:
                shape = ("one number", "a list of numbers", "a list of lists")[depth]
                raise Unsuitable(f"for {name}, {mapping[field]!r} must hold {shape} per entry")
        if found.fields[3] not in mapping:
            columns["mass"] = map_values(np.zeros_like, columns[found.fields[0]])
        if self.settings.units is None:
            map_values(partial(_refuse_mev, mapping[found.fields[0]]), columns[found.fields[0]])
        if self.settings.to_gev != 1:
            for field in _in_energy_units(found):
                columns[field] = map_values(self._to_gev, columns[field])
        return zip_columns(columns, JetInfo(), depth=depth)

    def _to_gev(self, values: Any) -> Any:
        return doubles(values) * self.settings.to_gev


def _refuse_mev(branch: str, values: Any) -> None:
    largest = np.abs(values).max(initial=0, where=np.isfinite(values))
    if largest > _MOST_GEV:
        raise Unsuitable(
            f"{branch!r} reaches {largest:.6g}, so it is hardly in GeV; "
            'set units = "MeV" under [input], or "GeV" if it is'
        )


def _coordinates(mapping: dict[str, str]) -> Coordinates:
    try:
        return find_coordinates(list(mapping))
    except TypeError:
        return find_coordinates([*mapping, "mass"])


def _in_energy_units(found: Coordinates) -> list[str]:
    is_angle = (False, found.polar, found.longitudinal in ("eta", "theta"), False)
    return [field for field, angle in zip(found.fields, is_angle, strict=True) if not angle]


def _as_lists(column: Column, depth: int) -> Column:
    """Treat arrays of fixed size as lists."""
    if depth == 0:
        return column
    if isinstance(column, Jagged):
        return column.holding(_as_lists(column.values, depth - 1))
    if column.ndim == 1:
        return column
    values = column.reshape(-1, *column.shape[2:])
    return Jagged(np.arange(len(column) + 1) * column.shape[1], _as_lists(values, depth - 1))
