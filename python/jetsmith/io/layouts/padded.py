"""Benchmark sets that hold nothing but each jet's particles, padded with zeros, and a label."""

from functools import cached_property

import numpy as np

from jetsmith.io.columns import Array, Jagged, Records
from jetsmith.io.errors import Unsuitable
from jetsmith.io.kinematics import CARTESIAN, polar_from_rapidity
from jetsmith.io.layouts.base import JetPerRow
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.kinds import charge_of

_COMPONENTS = ("PX", "PY", "PZ", "E")


class EnergyFlow(JetPerRow):
    name = "EnergyFlow quark and gluon jets"

    @staticmethod
    def recognises(table: Table) -> bool:
        return "X" in table.names and "y" in table.names and table.depth("X") in (2, None)

    def level_fields(self, level: str) -> tuple[list[str], list[str]]:
        return ["is_quark"], ["pdg_id", "charge"]

    def read_level(
        self, level: str, chunk: Chunk, fields: list[str], particle_fields: list[str] | None
    ) -> Jagged:
        padded = chunk["X"]
        if padded.shape[2] != 4:
            raise Unsuitable(f"X has {padded.shape[2]} numbers a particle, not pt, y, phi and code")
        is_real = padded[:, :, 0] != 0
        pt, rapidity, phi, code = padded[is_real].T
        particles = polar_from_rapidity(np.ascontiguousarray(pt), rapidity, phi, np.zeros(len(pt)))
        for field in particle_fields or []:
            codes = code.astype(np.int32)
            particles[field] = charge_of(codes) if field == "charge" else codes
        columns = {field: chunk["y"].astype(np.int32) for field in fields}
        return _jets(columns, is_real, particles, JetInfo("antikt", 0.4, "generator"))


class TopTagging(JetPerRow):
    name = "the top-tagging reference set"
    chunk_size = 5000

    @staticmethod
    def recognises(table: Table) -> bool:
        return all(f"{component}_0" in table.names for component in _COMPONENTS)

    @cached_property
    def _padded_columns(self) -> list[list[str]]:
        length = sum(place.isdecimal() for place in self.table.after("E_"))
        return [[f"{component}_{place}" for place in range(length)] for component in _COMPONENTS]

    def level_fields(self, level: str) -> tuple[list[str], list[str]]:
        padded = {name for names in self._padded_columns for name in names}
        return [name for name in self.table.after("") if name not in padded], []

    def read_level(
        self, level: str, chunk: Chunk, fields: list[str], particle_fields: list[str] | None
    ) -> Jagged:
        padded = [np.stack([chunk[name] for name in names]).T for names in self._padded_columns]
        is_real = padded[3] != 0
        particles = {name: values[is_real] for name, values in zip(CARTESIAN, padded, strict=True)}
        columns = {field: chunk[field] for field in fields}
        return _jets(columns, is_real, particles, JetInfo("antikt", 0.8, "energy_flow"))


def _jets(
    columns: dict[str, Array], is_real: Array, particles: dict[str, Array], info: JetInfo
) -> Jagged:
    constituents = Jagged.from_counts(is_real.sum(axis=1), Records(particles, JetInfo()))
    return Jagged.singletons(Records({**columns, "constituents": constituents}, info))
