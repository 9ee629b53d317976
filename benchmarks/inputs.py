"""Events of the kinds and sizes that users bring, with their jets."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from harness import CACHE, generated_file
from jetsmith.io import EventWriter
from oracle import cartesian, reference

Z_POLE = str(Path(__file__).with_name("z-pole.cmnd"))
MOMENTUM = ("pt", "eta", "phi", "mass")
FIELDS = ["particles", "particles.pdg_id", "particles.charge"]


@dataclass(frozen=True, eq=False)
class Events:
    """`copies` of the same events in a row. A peer gets `once`, which is only one copy."""

    distinct: ak.Array
    copies: int = 1
    min_pt: float = 200
    tied: bool = False  # whether many distances are equal

    def __len__(self) -> int:
        return len(self.distinct) * self.copies

    @cached_property
    def once(self) -> "Events":
        return self if self.copies == 1 else replace(self, copies=1)

    def at_most(self, count: int) -> "Events":
        if len(self) <= count:
            return self
        distinct = self.distinct[:count]
        return replace(self, distinct=distinct, copies=count // len(distinct))

    @cached_property
    def particles(self) -> ak.Array:
        return repeated(self.distinct, self.copies)

    @cached_property
    def whole(self) -> ak.Array:
        return ak.zip({"particles": self.particles}, depth_limit=1)

    @cached_property
    def jets(self) -> ak.Array:
        return self._leading_jets(1.0)

    @cached_property
    def narrow_jets(self) -> ak.Array:
        return self._leading_jets(0.4)

    @cached_property
    def last_jet(self) -> ak.Record:
        return ak.flatten(self.once.narrow_jets)[-1]

    @cached_property
    def trimmed(self) -> ak.Array:
        return js.trim(self.jets)

    @cached_property
    def hard_particles(self) -> ak.Array:
        """A second, small collection, as leptons or partons are."""
        return js.select(self.particles, leading=4)

    @cached_property
    def tracks(self) -> ak.Array:
        """The charged particles, bent a little, as tracks lie beside calorimeter clusters."""
        charged = self.particles[self.particles.charge != 0]
        return ak.with_field(charged, charged.phi + 0.01 * charged.charge, "phi")

    @cached_property
    def as_cartesian(self) -> ak.Array:
        return cartesian(self.particles)[["px", "py", "pz", "E"]]

    @cached_property
    def file(self) -> Path:
        """In a folder that lasts as long as these events do."""
        folder = vars(self)["folder"] = tempfile.TemporaryDirectory(dir=CACHE)
        return write_events(self.particles, Path(folder.name, "events.root"))

    @cached_property
    def in_fastjet(self) -> Any:
        return reference(self.distinct)

    @cached_property
    def jets_in_fastjet(self) -> Any:
        theirs = reference(ak.flatten(self.jets))
        theirs.tau(1, "kt", 1, 1)  # joins each jet, outside the peer's time
        return theirs

    def _leading_jets(self, radius: float) -> ak.Array:
        jets = js.cluster(self.particles, radius=radius, min_pt=self.min_pt, engine="native")
        return js.select(jets, leading=2)


def write_events(particles: ak.Array, path: Path) -> Path:
    with EventWriter(path, file_format="root") as writer:
        step = max(1, len(particles) * 500_000 // ak.count(particles.pt))
        for start in range(0, len(particles), step):
            writer.write({"particles": particles[start : start + step]})
        writer.finish({})
    return path


def repeated(events: ak.Array, copies: int) -> ak.Array:
    return ak.to_packed(events[np.tile(np.arange(len(events)), copies)])


def first_particles(path: Path, events: int) -> ak.Array:
    chunks, wanted = [], events
    for chunk in js.read(path, fields=FIELDS, chunk_size=events):
        chunks.append(chunk.particles)
        if (wanted := wanted - len(chunk)) <= 0:
            break
    return ak.to_packed(ak.concatenate(chunks)[:events])


def dijets(events: int) -> ak.Array:
    return first_particles(generated_file("dijet", 10_000, min_pt=500), events)


def z_decays() -> ak.Array:
    """2,000 e⁺e⁻ events of about 40 particles."""
    return first_particles(generated_file(Z_POLE, 2000), 2000)


def in_precision(particles: ak.Array, dtype: type) -> ak.Array:
    for name in MOMENTUM:
        particles = ak.with_field(particles, ak.values_astype(particles[name], dtype), name)
    return particles


def with_pile_up(particles: ak.Array, count: int) -> ak.Array:
    """Adds minimum-bias collisions until the events hold `count` particles on average."""
    soft = ak.flatten(minimum_bias())
    extra = count - round(ak.mean(ak.num(particles)))
    added = ak.unflatten(soft[: extra * len(particles)], extra)
    return ak.to_packed(ak.concatenate([particles, added], axis=1))


@cache
def minimum_bias() -> ak.Array:
    return first_particles(generated_file("minbias", 2000), 2000)


def with_collisions(particles: ak.Array, collisions: int) -> ak.Array:
    count = ak.mean(ak.num(particles)) + collisions * ak.mean(ak.num(minimum_bias()))
    return with_pile_up(particles, round(count))


def as_towers(particles: ak.Array) -> ak.Array:
    """The summed pT in cells of 0.1 × 2π/64, at their centres: distances tie everywhere."""
    step = 2 * np.pi / 64
    flat = ak.flatten(particles)
    event = np.repeat(np.arange(len(particles)), ak.num(particles))
    places = np.c_[event, np.rint(flat.eta.to_numpy() / 0.1), np.rint(flat.phi.to_numpy() / step)]
    places[:, 2] = (places[:, 2] + 32) % 64 - 32
    cells, which = np.unique(places, axis=0, return_inverse=True)
    fields = {
        "pt": np.bincount(which, flat.pt),
        "eta": cells[:, 1] * 0.1,
        "phi": cells[:, 2] * step,
    }
    towers = ak.zip(fields | {"mass": 0.0, "pdg_id": 22, "charge": np.arange(len(cells)) % 2})
    return ak.unflatten(towers, np.bincount(cells[:, 0].astype(int)))
