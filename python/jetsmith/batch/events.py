"""A chunk of events as formulas see it: branches, and the `[objects.NAME]` collections."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.batch.settings import GENERATOR_JETS, ObjectsTable
from jetsmith.batch.table import as_numbers, number_columns
from jetsmith.jets.clustering import Clustering
from jetsmith.support.names import check_name
from jetsmith.tagging.learned import LearnedClustering


def object_field(name: str, objects: Collection[str]) -> tuple[str, str] | None:
    """Split a name such as "muons.count", if it speaks of an objects table."""
    table, dot, rest = name.partition(".")
    return (table, rest) if dot and table in objects else None


@dataclass
class Events:
    array: ak.Array
    weights: NDArray[np.float64]
    tables: Mapping[str, ObjectsTable]
    clustering: Clustering | LearnedClustering | None  # of GENERATOR_JETS
    threads: int
    _objects: dict[str, ak.Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.weights)

    def keep(self, wanted: NDArray[np.bool_]) -> "Events":
        if wanted.all():
            return self
        objects = {name: lists[wanted] for name, lists in self._objects.items()}
        return replace(
            self, array=self.array[wanted], weights=self.weights[wanted], _objects=objects
        )

    def lookup(self, name: str) -> NDArray[Any]:
        """A branch; or NAME.count; or NAME.FIELD of the first such object, NaN if there is none."""
        if found := object_field(name, self.tables):
            objects = self.objects(found[0])
            if found[1] == "count":
                return as_numbers(ak.num(objects), name)
            return as_numbers(ak.firsts(field_of(objects, found[1])), name).astype(np.float64)
        return number_columns(self.array, [name])[name]

    def branch(self, name: str) -> ak.Array:
        """An event branch, a collection, or one field of a collection such as "Muon.pt"."""
        collection, dot, rest = name.partition(".")
        if dot and name not in self.array.fields:
            return field_of(field_of(self.array, collection), rest)
        return field_of(self.array, name)

    def objects(self, name: str) -> ak.Array:
        """The lists of objects that pass their table's cuts."""
        if name not in self._objects:
            table = self.tables[name]
            if table.collection == GENERATOR_JETS and self.clustering:
                if "generator_particles" not in self.array.fields:
                    raise ValueError(
                        f"{GENERATOR_JETS} need events from before any detector, "
                        "but these have been through one already"
                    )
                lists = self.clustering.apply(
                    self.array["generator_particles"], threads=self.threads
                )
            else:
                lists = self.array[table.collection]
            if lists.ndim != 2 or not lists.fields:
                raise ValueError(f"objects.{name}: {table.collection} is not a collection")
            self._objects[name] = _select(lists, table) if table.select else lists
        return self._objects[name]


def field_of(records: ak.Array, name: str) -> ak.Array:
    return records[check_name("field", name, records.fields)]


def _select(lists: ak.Array, table: ObjectsTable) -> ak.Array:
    flat = ak.flatten(lists)
    wanted = np.ones(len(flat), dtype=bool)
    for cut in table.select:
        wanted &= cut.holds(lambda name: number_columns(flat, [name])[name])
    return lists[ak.unflatten(wanted, ak.num(lists))]
