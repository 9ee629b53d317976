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

Algorithm = Annotated[
    str,
    one_of(
        "algorithm",
        _core.Algorithm.__members__,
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


def cluster(
    particles: Any,
    *,
    algorithm: str = "antikt",
    radius: float | None = None,
    engine: str = "fastjet",
    min_pt: float = 0.0,
    max_abs_eta: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> ak.Array:
    """Cluster each innermost list of particles into jets, hardest first.

    Parameters
    ----------
    particles
        Records with (pt, eta, phi, mass) or (px, py, pz, E). Given jets, it finds their subjets.
    algorithm
        "antikt", "kt" or "cambridge"; for e⁺e⁻, "ee_kt" (Durham), "ee_antikt" or "ee_cambridge".
    engine
        "fastjet", or "native" for the same jets sooner.
    min_pt, max_abs_eta
        Keep jets with pT ≥ `min_pt` and |η| < `max_abs_eta`.
    **options
        `n_jets`, `dcut` or `ycut` for exclusive jets. `area` ("active" or "voronoi") and
        `ghost_area` for jet areas. `subtract_rho=True`, or `soft_killer` with a cell size, to
        remove pile-up as measured within ±`grid_rapidity`.

    Returns
    -------
    ak.Array
        Jets with pt, eta, rapidity, phi, mass and constituents, and `area` and `pileup_density`
        if used. Constituents keep their input order and all their fields.

    Examples
    --------
    >>> event = {"pt": [[60.0, 40.0, 30.0]], "eta": [[0.0, 0.1, 2.0]], "phi": 0.0, "mass": 0.0}
    >>> jets = cluster(ak.zip(event), algorithm="antikt", radius=0.4)
    >>> jets.pt.to_list(), jets.constituents.pt.to_list()
    ([[100.0, 30.0]], [[[60.0, 40.0], [30.0]]])
    """
    named = {"algorithm": algorithm, "radius": radius, "engine": engine}
    cuts = {"min_pt": min_pt, "max_abs_eta": max_abs_eta}
    return Clustering.parse(named | cuts | options).apply(particles, threads=threads)


def jets_from_constituents(
    constituents: Any, *, info: JetInfo | None = None, threads: int | None = None
) -> ak.Array:
    """Return one jet for each innermost list of particles: their sum."""
    lists = flatten(constituents)
    found = lists.compute(_core.sum_lists, threads=threads)
    return restore_jets(jet_records(found, lists, info or lists.info), lists)
