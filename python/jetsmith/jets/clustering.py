"""Clustering events into jets."""

import math
from dataclasses import replace
from typing import Annotated, Any, Self

import awkward as ak
from pydantic import Field, model_validator

from jetsmith import _core
from jetsmith.jets.definition import JetInfo, Radius
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists
from jetsmith.jets.pileup import DENSITY_CELL, GRID_RAPIDITY, soft_killer
from jetsmith.jets.records import jet_records, restore_jets
from jetsmith.support.settings import Settings, one_of

LEARNED = "learned"

Algorithm = Annotated[
    str,
    one_of(
        "algorithm",
        (*_core.Algorithm.__members__, LEARNED),
        ca="cambridge",
        cambridgeaachen="cambridge",
        durham="ee_kt",
    ),
]


class Clustering(Settings):
    """The options of `cluster`."""

    algorithm: Algorithm = "antikt"
    radius: Radius | None = None
    engine: Annotated[str, one_of("engine", _core.Engine.__members__)] = "fastjet"
    min_pt: float = 0.0
    max_abs_eta: float | None = None
    n_jets: int | None = Field(None, ge=1, le=10**6)
    dcut: float | None = None
    ycut: float | None = None
    area: Annotated[str, one_of("area", ("active", "voronoi"))] | None = None
    ghost_area: float = 0.01
    subtract_rho: bool = False
    soft_killer: float | None = Field(None, ge=0.05, le=3)
    grid_rapidity: float = Field(GRID_RAPIDITY, gt=0, le=15)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.algorithm == LEARNED:
            raise ValueError("only whole events can be clustered by a learned model")
        if self.algorithm == "ee_kt" and self.radius is not None:
            raise ValueError("ee_kt has no radius")
        if self.algorithm != "ee_kt" and self.radius is None:
            raise ValueError(f"{self.algorithm} needs a radius")
        if self.subtract_rho and self.soft_killer:
            raise ValueError("subtract_rho and soft_killer both remove pile-up; choose one")
        self._for_core().check()
        return self

    def _for_core(self) -> _core.Clustering:
        return _core.Clustering(
            algorithm=_core.Algorithm[self.algorithm],
            radius=self.radius or 1.0,
            engine=_core.Engine[self.engine],
            min_pt=self.min_pt,
            max_abs_eta=math.inf if self.max_abs_eta is None else self.max_abs_eta,
            n_jets=self.n_jets,
            dcut=self.dcut,
            ycut=self.ycut,
            area=_core.AreaKind[self.area or ("active" if self.subtract_rho else "none")],
            ghost_area=self.ghost_area,
            subtract_rho=_core.Grid(DENSITY_CELL, self.grid_rapidity)
            if self.subtract_rho
            else None,
        )

    def inputs(self, particles: Any, *, threads: int | None = None) -> Any:
        """The particles that are clustered: those that SoftKiller leaves, or else all."""
        if not self.soft_killer:
            return particles
        return soft_killer(
            particles,
            cell_size=self.soft_killer,
            max_abs_rapidity=self.grid_rapidity,
            threads=threads,
        )

    def apply(self, particles: Any, *, threads: int | None = None) -> ak.Array:
        events = flatten(self.inputs(particles, threads=threads))
        offsets, found = events.compute(_core.cluster, self._for_core(), threads=threads)
        info = replace(events.info, algorithm=self.algorithm, radius=self.radius, grooming=[])
        return restore_jets(make_lists(offsets, jet_records(found, events, info)), events)


def cluster(particles: Any, *, threads: int | None = None, **options: Any) -> ak.Array:
    """`jetsmith.cluster` for the layers below `tagging`, which have no learned algorithm."""
    return Clustering.parse(options).apply(particles, threads=threads)


def jets_from_constituents(
    constituents: Any, *, info: JetInfo | None = None, threads: int | None = None
) -> ak.Array:
    """Return one jet for each innermost list of particles: their sum."""
    lists = flatten(constituents)
    found = lists.compute(_core.sum_lists, threads=threads)
    return restore_jets(jet_records(found, lists, info or lists.info), lists)
