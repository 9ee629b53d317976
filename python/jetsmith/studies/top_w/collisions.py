"""The simulation and the pseudo-data of section 6, reduced to the surroundings of one jet."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.studies.stages import Stage, Study, Work, split_events
from jetsmith.studies.top_w import selections
from jetsmith.studies.top_w.samples import biased, pileup_pool
from jetsmith.support.angles import delta_r

LUMINOSITY = 36_100  # in inverse picobarns
PILEUP = (12, 18, 24, 30, 36)  # each μ has a fifth of the events

# The pseudo-data's shower differs from the simulation's, as nature's does.
_SHOWERS = {"data": {"tune": "monash"}, "shower": {"variation": "fsr-up"}}

_EVENTS_PER_STAGE = 5000
_EVENTS_AT_ONCE = 500
_SURROUNDINGS = 1.8  # in ΔR; wide enough for a jet of R = 1.5
_HADRONIC_W = ("24:onMode = off", "24:onIfAny = 1 2 3 4 5")
_W_PHOTON = (
    *(f"PromptPhoton:{name} = off" for name in ("qg2qgamma", "qqbar2ggamma", "gg2ggamma")),
    "WeakBosonAndParton:ffbar2Wgm = on",
    *_HADRONIC_W,
)


@dataclass(frozen=True)
class Process:
    """What is generated, the selection that it goes through, and how many events by size."""

    selection: str
    options: dict[str, Any]
    events: tuple[int, int, int]  # smoke, standard, paper; in each role
    roles: tuple[str, ...] = ("simulation", "data")
    minor: bool = False  # its pseudo-data differ from its simulation by their seed alone

    def sample(self, role: str, seed: int) -> dict[str, Any]:
        """The options of `jetsmith.generate`."""
        if self.minor:
            return self.options | {"tune": "a14", "seed": 2 * seed + (role == "data")}
        return self.options | {"tune": "a14", "seed": seed} | _SHOWERS.get(role, {})


def _spread(process: str, min_pt: float, power: float, *commands: str) -> dict[str, Any]:
    bias = biased(power)
    return {"process": process, "min_pt": min_pt, "max_pt": 2200, "commands": (*commands, *bias)}


_TTBAR = {"process": "ttbar", "leptons": 1, "min_pt": 350, "max_abs_eta": 2.2}
PROCESSES = {
    "ttbar": Process("lepton_plus_jets", _TTBAR, (100, 8000, 150_000)),
    "ttbar-shower": Process("lepton_plus_jets", _TTBAR, (0, 4000, 150_000), ("shower",)),
    "w-jets": Process(
        "lepton_plus_jets", {"process": "w-jets", "min_pt": 350}, (0, 1000, 500_000), minor=True
    ),
    "dijet": Process("multijet", _spread("dijet", 420, 5), (20, 3500, 1_000_000)),
    "hadronic-w": Process(
        "multijet", _spread("w-jets", 420, 5, *_HADRONIC_W), (0, 150, 20_000), minor=True
    ),
    "hadronic-ttbar": Process(
        "multijet", _spread("ttbar", 420, 5) | {"leptons": 0}, (0, 150, 20_000), minor=True
    ),
    "photon-jet": Process("photon_plus_jet", _spread("photon-jet", 180, 4), (20, 3500, 1_000_000)),
    "w-photon": Process(
        "photon_plus_jet", _spread("photon-jet", 180, 4, *_W_PHOTON), (0, 150, 20_000), minor=True
    ),
}


@dataclass(frozen=True)
class Collisions:
    """The selected events of one process in one role, and the factor that normalises them."""

    name: str
    role: str
    selection: str
    stages: list[Stage]
    scale: float


def collide(study: Study) -> list[Collisions]:
    """Generate, simulate and select every sample of the study's size."""
    found = []
    for name, process in PROCESSES.items():
        events = study.by_size(*process.events)
        if not events:
            continue
        # A smoke test has one process in each selection, so no rate matters, and the first will do.
        options = _TTBAR if study.size == "smoke" else process.options
        rate = study.stage("cross-section", _cross_section, options=options)["picobarns"]
        for role in process.roles:
            source = "data" if study.size == "smoke" else role  # which then has every role
            stages = [
                study.stage(
                    f"{name}-{source}-{number}",
                    _select,
                    options=process.sample(source, study.seed),
                    **part,
                    selection=process.selection,
                    **pileup_pool(study),
                )
                for number, part in split_events(events, _EVENTS_PER_STAGE)
            ]
            scale = rate * LUMINOSITY / sum(stage["sum_of_weights"] for stage in stages)
            found.append(Collisions(name, role, process.selection, stages, scale))
    return found


def _cross_section(work: Work, options: dict[str, Any]) -> dict[str, Any]:
    return {"picobarns": js.sim.cross_section(**options, tune="a14")[0]}


def _select(
    work: Work, options: dict[str, Any], first: int, events: int, selection: str, **pool: Any
) -> dict[str, Any]:
    # Narrow isolation cones stand in for the paper's, which shrink with the lepton's pT.
    card = {"base": "atlas", "electrons": {"cone": 0.2}, "muons": {"cone": 0.2}}
    detector = {"card": card, "seed": options["seed"], **pool}
    kept, sum_of_weights = [], 0.0
    for made in work.generate(first=first, events=events, at_once=_EVENTS_AT_ONCE, **options):
        sum_of_weights += float(ak.sum(made.weight))
        shares = pairwise(np.linspace(0, len(made), len(PILEUP) + 1).astype(int))
        seen = [
            _detect(made[low:high], mu, detector, work.threads)
            for mu, (low, high) in zip(PILEUP, shares, strict=True)
        ]
        chosen = getattr(selections, selection)(ak.concatenate(seen), work.threads)
        kept.append(_surroundings(*chosen))
    return {"events": ak.concatenate(kept), "sum_of_weights": sum_of_weights}


def _detect(events: ak.Array, mu: int, detector: dict[str, Any], threads: int) -> ak.Array:
    seen = js.simulate(events, pileup=mu, threads=threads, **detector)
    unused = ("truth", "final_partons", "generator_particles", "v0s")
    return ak.with_field(seen[[name for name in seen.fields if name not in unused]], mu, "mu")


def _surroundings(events: ak.Array, probe: ak.Array) -> ak.Array:
    """What a tagger needs of each event, with the probe jet's labels."""
    top, w = (
        js.sim.labels.contains(probe[:, None], events.decays, code, radius=selections.RADIUS)[:, 0]
        for code in (6, 24)
    )
    b_jets = events.track_jets[events.track_jets.b_tag]
    nearest_b = ak.min(delta_r(b_jets, probe), axis=1, mask_identity=False)
    fields = {"weight": events.weight, "mu": events.mu, "delta_r_b": nearest_b}
    fields |= {"is_top": top, "is_w": w & ~top}
    for name in ("particles", "tracks"):
        momenta = events[name][["pt", "eta", "phi", "mass"]]
        fields[name] = momenta[delta_r(momenta, probe) < _SURROUNDINGS]
    return ak.to_packed(ak.zip(fields, depth_limit=1))
