"""The samples of section 5: top quarks, W bosons and dijets, as each kind of input sees them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

import jetsmith as js
from jetsmith.studies.stages import EVENTS, EVENTS_PER_FILE, Stage, Study, Work
from jetsmith.studies.top_w.reconstruction import (
    MATCH,
    flat_jets,
    large_jets,
    track_sums,
    trimmed,
    wide_constituents,
    without_em_fraction,
)
from jetsmith.support.angles import delta_r

PILEUP = 24
MAX_ABS_ETA = 2.0
PLAIN_CLUSTERS = "plain_clusters"  # the view of clusters that have only their momenta
PARTS = ("training", "tuning", "test")

_FLAT: dict[str, Any] = {"max_pt": 2600, "flat_pt": True, "max_abs_eta": 2.2, "tune": "a14"}
_EVENTS_AT_ONCE = 2500


@dataclass(frozen=True)
class Process:
    name: str
    min_pt: float
    events: tuple[int, int, int]  # by size
    tenths: tuple[int, int, int]  # of the events in each of PARTS
    held_back: int = 0  # so many files of every seven go half to the tuning and half to the test

    def holds_back(self, file: Any) -> Any:
        return file % 7 >= 7 - self.held_back


# A W tagger's working point needs many jets: 5% of an efficiency of 50% is a small margin.
PROCESSES = {
    "top": Process("top", 280, (100, 40_000, 200_000), (6, 2, 2)),
    "w": Process("ww", 180, (100, 70_000, 280_000), (4, 3, 3), held_back=4),
    "dijet": Process("dijet", 180, (150, 40_000, 500_000), (6, 1, 3)),
}

Samples = dict[str, list[Stage]]


def make_samples(study: Study) -> Samples:
    """For each process, stages that hold its jets under the name of each view of them."""
    return {
        name: [
            study.stage(
                f"jets-{file.name}",
                _reconstruct,
                generated=file,
                process=name,
                seed=study.seed,
                **pileup_pool(study),
            )
            for file in generate(study, name)
        ]
        for name in PROCESSES
    }


def generate(study: Study, name: str) -> list[Stage]:
    process = PROCESSES[name]
    options: dict[str, Any] = _FLAT | {"min_pt": process.min_pt}
    if study.size == "smoke" and name == "dijet":  # roughly flat, without seconds of trial runs
        options |= {"flat_pt": False, "commands": biased(6)}
    return study.generate(name, process.name, study.by_size(*process.events), **options)


def biased(power: float) -> tuple[str, str]:
    """Commands for weighted events, whose number falls this many powers of pT more slowly."""
    return "PhaseSpace:bias2Selection = on", f"PhaseSpace:bias2SelectionPow = {power}"


def pileup_pool(study: Study) -> dict[str, Any]:
    """Options of `simulate`. Making the usual pool would take much of a smoke test."""
    if study.size != "smoke":
        return {}
    commands = ("SoftQCD:inelastic = off", "SoftQCD:nonDiffractive = on")
    [stage] = study.generate("pile-up", "minbias", 50, commands=commands)
    return {"pileup_file": stage.folder / EVENTS}


def read_chunks(generated: Stage) -> Iterator[ak.Array]:
    fields = ["particles", "truth", "partons", "decays"]
    yield from js.read(generated.folder / EVENTS, fields=fields, chunk_size=_EVENTS_AT_ONCE)


def with_training(samples: Samples) -> Samples:
    """Without the files that are held back."""
    return {
        name: [stage for file, stage in enumerate(stages) if not PROCESSES[name].holds_back(file)]
        for name, stages in samples.items()
    }


def is_in_part(jets: ak.Array, process: str, part: str) -> NDArray[np.bool_]:
    """Which of the jets or events belong to one of `PARTS`. An event's number decides."""
    ends = np.cumsum(PROCESSES[process].tenths)
    entry = ak.to_numpy(jets["entry"])
    parts = np.searchsorted(ends, entry % 10, side="right")
    parts = np.where(PROCESSES[process].holds_back(entry // EVENTS_PER_FILE), 1 + entry % 2, parts)
    return np.asarray(parts == PARTS.index(part))


def load(stages: Sequence[Stage], process: str, view: str, parts: Sequence[str]) -> ak.Array:
    """The jets of some parts of a sample, in one view."""
    found = []
    for stage in stages:
        jets = without_em_fraction(stage["clusters"]) if view == PLAIN_CLUSTERS else stage[view]
        wanted = np.any([is_in_part(jets, process, part) for part in parts], axis=0)
        found.append(ak.to_packed(jets[wanted]))
    return ak.concatenate(found)


def _reconstruct(
    work: Work, generated: Stage, process: str, seed: int, **pool: Any
) -> dict[str, Any]:
    parts = [Chunk(e, seed, work.threads).views(process, pool) for e in read_chunks(generated)]
    return {name: ak.concatenate([part[name] for part in parts]) for name in parts[0]}


class Chunk:
    """The two hardest generator jets of some events, to be found again in each kind of input."""

    def __init__(self, events: ak.Array, seed: int, threads: int) -> None:
        self._events, self._seed, self._threads = events, seed, threads
        self._every = large_jets(events["particles"], threads)
        self._true = js.select(self._every, min_pt=170, max_abs_eta=MAX_ABS_ETA, leading=2)
        self._true_trimmed = trimmed(self._true, threads)

    def views(self, process: str, pool: dict[str, Any]) -> dict[str, ak.Array]:
        # Without pile-up, as energy flow is used once PUPPI or a like method has removed it.
        flow = self._near(self._simulate(card="cms", outputs=[])["particles"], 1.5)
        return {
            "clusters": self._clusters(process, pool),
            "generator": flat_jets(*self._matched(self._true_trimmed)),
            "energy_flow": flat_jets(*self._found_in(flow, 1.0)),
            "energy_flow_r08": flat_jets(*self._found_in(flow, 0.8)),
            "containment": _containment(self._events["decays"], self._every),
        }

    def jets_among(self, clusters: ak.Array) -> ak.Array:
        return flat_jets(*self._found_in(self._near(clusters, 1.3), 1.0))

    def _clusters(self, process: str, pool: dict[str, Any]) -> ak.Array:
        seen = self._simulate(card="atlas", pileup=PILEUP, outputs=["tracks"], **pool)
        around = self._near(seen["particles"], 1.8)
        clusters = self._near(around, 1.3)
        jets, columns = self._found_in(clusters, 1.0)
        columns |= track_sums(jets, self._near(seen["tracks"], 1.1), clusters, self._threads)
        # HEPTopTagger is not trained, and is no W tagger.
        unused = is_in_part(self._events, process, "training") | (process == "w")
        around = ak.fill_none(ak.mask(around, ~unused), [], axis=0)
        return flat_jets(jets, columns, wide=wide_constituents(jets, around, self._threads))

    def _simulate(self, **options: Any) -> ak.Array:
        return js.simulate(self._events, seed=self._seed, threads=self._threads, **options)

    def _near(self, particles: ak.Array, distance: float) -> ak.Array:
        """Most of an event with pile-up lies far from its two jets, and is not worth clustering."""
        nearest = js.match(particles, self._true, max_delta_r=distance)
        return particles[~ak.is_none(nearest, axis=1)]

    def _found_in(self, particles: ak.Array, radius: float) -> tuple[ak.Array, dict[str, Any]]:
        return self._matched(trimmed(large_jets(particles, self._threads, radius), self._threads))

    def _matched(self, jets: ak.Array) -> tuple[ak.Array, dict[str, Any]]:
        jets = jets[jets["pt"] > 0]
        nearest = js.match(self._true, jets, max_delta_r=MATCH, unique=True)
        is_found = ~ak.is_none(nearest, axis=1)
        jets, partners = jets[ak.drop_none(nearest)], self._true_trimmed[is_found]
        labels = js.sim.label_jets(jets, self._events)
        columns = {name: self._events[name] for name in ("entry", "id", "weight")}
        columns |= {"parton": labels["parton"], "contained": labels["contained"]}
        columns |= {f"true_trimmed_{name}": partners[name] for name in ("pt", "eta", "mass")}
        return jets, columns | {"true_pt": self._true["pt"][is_found]}


def _containment(decays: ak.Array, jets: ak.Array) -> ak.Array:
    """For each top quark or W of the hard process: its pT, and its quarks in the jet nearest it."""
    decays = decays[decays["primary"] != 0]
    is_parent = abs(decays["pdg_id"]) > 5
    parents, quarks = decays[is_parent], decays[~is_parent]
    jet = jets[["pt", "eta", "phi", "mass"]][js.match(parents, jets, max_delta_r=MATCH)]
    with_jet = ak.zip({"group": parents["group"], "jet": jet})
    pairs = ak.cartesian({"parent": with_jet, "quark": quarks}, nested=True)
    own = pairs[pairs["parent", "group"] == pairs["quark", "group"]]
    distance = delta_r(own["parent", "jet"], own["quark"])
    near = ak.fill_none(distance < js.sim.labels.CONTAINMENT, False)
    is_b = abs(own["quark", "pdg_id"]) == 5
    counts = {"b": ak.sum(near & is_b, axis=2), "light": ak.sum(near & ~is_b, axis=2)}
    return ak.flatten(ak.zip({"pt": parents["pt"], **counts}))
