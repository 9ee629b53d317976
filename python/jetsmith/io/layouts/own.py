"""jetsmith's own files: events, and tables of jets."""

from functools import cached_property
from typing import Any

import numpy as np

from jetsmith.io.columns import Jagged, Records
from jetsmith.io.description import Description, read_description
from jetsmith.io.kinematics import POLAR
from jetsmith.io.layouts.base import Fields, Layout
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.coordinates import find_coordinates
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.nesting import offsets_of

_HEADER = ("weight", "run", "lumi", "event")
_SMALL_COLLECTIONS = ("partons", "decays", "v0s")


class _Own(Layout):
    @cached_property
    def _description(self) -> Description:
        description = read_description(self.table)
        assert description is not None
        return description

    def _records(self, chunk: Chunk, path: str, outline: dict[str, Any], wanted: Fields) -> Jagged:
        """Read the collection at the dotted `path`, with one list for each entry."""
        prefix = self._prefix(path)
        fields: dict[str, Any] = {}
        for name in (*_momentum(outline), *wanted[path]):
            lists = chunk[prefix + name]
            fields[name] = lists.values
        for name, inner in outline["fields"].items():
            if inner is not None and f"{path}.{name}" in wanted:
                counts = chunk[f"{prefix}n{name}"].values
                items = self._records(chunk, f"{path}.{name}", inner, wanted).values
                fields[name] = Jagged(offsets_of(counts), items)
        info = outline["info"] and JetInfo(**outline["info"])
        return Jagged(lists.offsets, Records(fields, info))

    def _prefix(self, path: str) -> str:
        return path.replace(".", "_") + "_"


class OwnEvents(_Own):
    name = "jetsmith events"

    @staticmethod
    def recognises(table: Table) -> bool:
        return _kind(table) == "events"

    @cached_property
    def jet_choices(self) -> list[str]:
        return ["jets"] if self._description.fields.get("jets") else []

    def list_fields(self) -> Fields:
        return _collections(self._description.fields)

    def header(self, chunk: Chunk) -> dict[str, Any]:
        return {name: chunk[name] for name in ("id", *_HEADER) if name in self.table.names}

    def usual_extras(self) -> list[str]:
        fields = self._description.fields
        flat = [name for name, outline in fields.items() if outline is None]
        return flat + [name for name in _SMALL_COLLECTIONS if name in fields]

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        return self._records(chunk, collection, self._description.fields[collection], wanted)


class OwnJets(_Own):
    """Each row is an entry with one jet."""

    name = "jetsmith jets"
    chunk_size = 10_000
    one_jet = True

    @staticmethod
    def recognises(table: Table) -> bool:
        return _kind(table) == "jets"

    @cached_property
    def jet_choices(self) -> list[str]:
        return ["jets"] if self.has("", POLAR) else []

    def list_fields(self) -> Fields:
        if not self.jet_choices:
            return {}
        stored = self._description.fields
        columns = [name for name, outline in stored.items() if outline is None]
        own = [name for name in columns if name not in (*POLAR, "rapidity", *_HEADER)]
        return {"jets": own} | _collections(stored, "jets.")

    def header(self, chunk: Chunk) -> dict[str, Any]:
        return {name: chunk[name] for name in _HEADER if name in self.table.names}

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        fields = {name: chunk[name] for name in (*POLAR, *wanted["jets"])}
        for name, outline in self._description.fields.items():
            if f"jets.{name}" in wanted:
                fields[name] = self._records(chunk, f"jets.{name}", outline, wanted)
        info = JetInfo(**self._description.provenance.get("jet_info") or {})
        return Jagged(np.arange(len(chunk) + 1), Records(fields, info))

    def _prefix(self, path: str) -> str:
        return super()._prefix(path.removeprefix("jets."))


def _kind(table: Table) -> str | None:
    description = read_description(table)
    return description.kind if description else None


def _momentum(outline: dict[str, Any]) -> tuple[str, ...]:
    """The fields that always come: the momentum, or else the first column."""
    columns = [name for name, inner in outline["fields"].items() if inner is None]
    try:
        momentum = find_coordinates(columns).fields
    except TypeError:
        return (columns[0],)
    return tuple(name for name in columns if name in momentum)


def _collections(fields: dict[str, Any], prefix: str = "") -> Fields:
    held: Fields = {}
    for name, outline in fields.items():
        if outline is not None:
            columns = [field for field, inner in outline["fields"].items() if inner is None]
            momentum = _momentum(outline)
            held[prefix + name] = [field for field in columns if field not in momentum]
            held |= _collections(outline["fields"], f"{prefix}{name}.")
    return held
