"""Generator events from HepMC files."""

from functools import cached_property
from typing import ClassVar

from jetsmith.io import truth
from jetsmith.io.columns import Jagged, Records
from jetsmith.io.layouts.base import Fields, Layout
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.kinds import charge_of


class HepMC(Layout):
    name = "HepMC"
    chunk_size = 100
    header_branches: ClassVar = {"weight": "weight", "event": "event"}

    @staticmethod
    def recognises(table: Table) -> bool:
        return table.container.startswith("HepMC")

    @cached_property
    def _marks_partons(self) -> bool:
        first = Chunk(self.table, 0, min(self.table.entries, 1))["record"]
        return not len(first) or bool(truth.is_hard(first.values.fields["status"]).any())

    def list_fields(self) -> Fields:
        held: Fields = {"particles": ["pdg_id", "charge"], "truth": []}
        return held | {"partons": []} if self._marks_partons else held

    def usual_extras(self) -> list[str]:
        return ["partons"] if self._marks_partons else []

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        record: Jagged = chunk["record"]
        if collection == "partons":
            return truth.hard_partons(record)
        fields = record.values.fields
        charge = charge_of(fields["pdg_id"])
        record = record.holding(Records(fields | {"charge": charge}, truth.GENERATOR))
        return record if collection == "truth" else truth.visible(record)
