"""Detector cards: their tables, and how they are read. `cards/cms.toml` explains every key."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from jetsmith.jets.definition import Radius
from jetsmith.support.names import unknown_name
from jetsmith.support.paths import located
from jetsmith.support.settings import Settings, one_of
from jetsmith.support.text_files import parse_toml, read_text

MAX_PILEUP = 1000
_SHIPPED = {file.stem: file for file in sorted(Path(__file__).with_name("cards").glob("*.toml"))}
_MOST_BASES = 20

# Strict, so that `true` is not taken for 1.
Number = Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]
Size = Annotated[float, Field(strict=True, ge=0, le=1e6)]
Positive = Annotated[float, Field(strict=True, gt=0, le=1e6)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
AbsEta = Annotated[float, Field(strict=True, gt=0, le=20)]
Count = Annotated[int, Field(strict=True, ge=1, le=100_000)]
# A tenth of a metre at least, which also catches lengths given in metres.
Length = Annotated[float, Field(strict=True, ge=100, le=1e6)]
Inputs = Annotated[
    Literal["energy_flow", "clusters"], one_of("inputs", ("energy_flow", "clusters"))
]
Method = Annotated[
    str, one_of("method", ("none", "cherenkov", "time_of_flight"), tof="time_of_flight")
]


def _check_rising(name: str, values: Iterable[float]) -> None:
    for before, after in pairwise(values):
        if after <= before:
            raise ValueError(f"{name} must rise, but {after:g} follows {before:g}")


class Solenoid(Settings):
    field: Annotated[float, Field(strict=True, ge=-100, le=100)]
    radius: Length
    half_length: Length


class Width(Settings):
    constant: Size = 0
    slope: Size = 0


class TrackResolution(Width):
    max_abs_eta: AbsEta


class Efficiency(Settings):
    max_abs_eta: tuple[AbsEta, ...]
    min_pt: tuple[Size, ...]
    values: tuple[tuple[Probability, ...], ...]
    falls_above: Size = 0
    fall_rate: Size = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("max_abs_eta", self.max_abs_eta)
        _check_rising("min_pt", self.min_pt)
        rows, columns = len(self.max_abs_eta), len(self.min_pt)
        if [len(row) for row in self.values] != [columns] * rows:
            raise ValueError(f"values must be {rows} lists (max_abs_eta) of {columns} (min_pt)")
        return self


class TrackResponse(Settings):
    efficiency: Efficiency
    resolution: tuple[TrackResolution, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("max_abs_eta", (band.max_abs_eta for band in self.resolution))
        if (reach := max(self.efficiency.max_abs_eta, default=0)) > self.resolution[-1].max_abs_eta:
            raise ValueError(
                f"tracks are found up to |η| = {reach:g}, but have no resolution there"
            )
        return self


class Tracker(Settings):
    d0_resolution: Width
    dz_resolution: Width
    hadron: TrackResponse
    electron: TrackResponse
    muon: TrackResponse


class Towers(Settings):
    edges: tuple[AbsEta, ...] = Field(min_length=1, max_length=1000)
    rings: int = Field(1, strict=True, ge=1, le=1000)
    phi_cells: Count


class EnergyResolution(Settings):
    max_abs_eta: AbsEta
    constant: Size = 0
    stochastic: Size = 0
    noise: Size = 0
    scale: Size = 1
    curvature: Size = 0
    center: Size = 0


class Calorimeter(Settings):
    min_energy: Size
    min_significance: Size
    towers: tuple[Towers, ...] = Field(max_length=1000)
    resolution: tuple[EnergyResolution, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("edges", (edge for part in self.towers for edge in part.edges))
        _check_rising("max_abs_eta", (band.max_abs_eta for band in self.resolution))
        if sum(2 * len(part.edges) * part.rings * part.phi_cells for part in self.towers) > 10**7:
            raise ValueError("a calorimeter may have at most 10,000,000 towers")
        return self

    @property
    def ring_edges(self) -> list[float]:
        """The outer |η| of each ring."""
        edges = [0.0]
        for part in self.towers:
            for edge in part.edges:
                edges += np.linspace(edges[-1], edge, part.rings + 1)[1:].tolist()
        return edges[1:]

    @property
    def ring_cells(self) -> list[int]:
        return [part.phi_cells for part in self.towers for _ in range(part.rings * len(part.edges))]


class InFlight(Settings):
    enabled: bool
    track_radius: Size
    ecal_radius: Length
    hcal_radius: Length


class V0(Settings):
    enabled: bool
    k_short_efficiency: Probability
    lambda_efficiency: Probability
    min_radius: Size
    max_radius: Size
    max_abs_eta: AbsEta
    xy_resolution: Width
    z_resolution: Width
    pt_resolution: Width
    angle_resolution: Width

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("min_radius and max_radius", (self.min_radius, self.max_radius))
        return self


class Identification(Settings):
    method: Method
    separation: Positive
    momentum: Positive
    refractive_index: float = Field(strict=True, gt=1, le=5)
    resolution: Positive | None = None


class PileUp(Settings):
    mean: float = Field(strict=True, ge=0, le=MAX_PILEUP)
    z_spread: Size
    remove_tracks: bool
    z_resolution: Size
    pool_events: Count
    collision_energy: Positive


class Isolation(Settings):
    efficiency: Efficiency
    cone: Size
    min_pt: Size
    max_ratio: Size


class TrackJets(Settings):
    radius: Radius
    min_pt: Size
    min_track_pt: Size
    min_tracks: Count


class BTag(Settings):
    max_delta_r: Positive
    min_hadron_pt: Size
    pt: tuple[Size, ...] = Field(min_length=1)
    b: tuple[Probability, ...]
    c: tuple[Probability, ...]
    light: tuple[Probability, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("pt", self.pt)
        if {len(self.b), len(self.c), len(self.light)} != {len(self.pt)}:
            raise ValueError(f"b, c and light each need {len(self.pt)} values, one for each pt")
        return self


class JetEnergyScale(Settings):
    constant: Number
    slope: Number


class Card(Settings):
    """A whole detector."""

    version: Literal[1] = 1
    base: None = None  # resolved on reading; here so that a mistyped key can suggest it
    inputs: Inputs
    cluster_radius: float = Field(strict=True, ge=0, le=1)
    invisible: tuple[Annotated[int, Field(strict=True, gt=0, lt=2**31)], ...] = ()
    solenoid: Solenoid
    tracker: Tracker
    ecal: Calorimeter
    hcal: Calorimeter
    in_flight: InFlight
    v0: V0
    identification: Identification
    pileup: PileUp
    electrons: Isolation
    muons: Isolation
    photons: Isolation
    track_jets: TrackJets
    b_tag: BTag
    jet_energy_scale: JetEnergyScale

    @model_validator(mode="after")
    def _check(self) -> Self:
        layers = self.in_flight
        radii = [layers.track_radius, self.solenoid.radius, layers.ecal_radius, layers.hcal_radius]
        if layers.enabled and radii != sorted(radii):
            raise ValueError(
                "in_flight.track_radius, solenoid.radius, in_flight.ecal_radius and "
                f"in_flight.hcal_radius must not fall, but are {radii} mm"
            )
        return self


def load_card(card: str | Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Card:
    """Read a shipped card's name, a TOML file or its tables, and apply `changes` on top.

    >>> load_card({"base": "atlas", "solenoid": {"field": 4}}).solenoid
    Solenoid(field=4.0, radius=1150.0, half_length=3510.0)
    """
    source = card if isinstance(card, str) else "card"
    tables = _with_bases(card, Path())
    missing = [n for n, f in Card.model_fields.items() if f.is_required() and n not in tables]
    if missing and set(tables) <= set(Card.model_fields):
        raise ValueError(
            f"{source} lacks {', '.join(missing)}; "
            'to change only some values of a shipped card, begin with base = "cms"'
        )
    return Card.parse(_merged(tables, changes or {}), source=source)


def is_shipped(name: str) -> bool:
    return name.lower() in _SHIPPED


def _with_bases(card: Any, folder: Path, depth: int = 0) -> dict[str, Any]:
    if depth > _MOST_BASES:
        raise ValueError(f"the card {card} is its own base")
    if isinstance(card, str):
        path = _find(card, folder)
        card, folder = _parsed(read_text(path), path), path.parent
    if not isinstance(card, Mapping):
        raise ValueError(f"base must be the name or the file of a card, not {card!r}")
    tables = dict(card)
    base = tables.pop("base", None)
    return tables if base is None else _merged(_with_bases(base, folder, depth + 1), tables)


@lru_cache(maxsize=8)
def _parsed(text: str, path: Path) -> Mapping[str, Any]:
    """Parsing takes longer than simulating a few events."""
    return parse_toml(text, path)


def _find(name: str, folder: Path) -> Path:
    if is_shipped(name):
        return _SHIPPED[name.lower()]
    path = located(folder, name)
    if path.is_file():
        return path
    if path.suffix:
        raise FileNotFoundError(f"there is no card {path}")
    raise unknown_name("card", path.name, _SHIPPED)


def _merged(tables: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key; a list is replaced whole."""
    merged = dict(tables)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], value) if both_tables else value
    return merged
