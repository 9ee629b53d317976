"""The paper's samples: QCD, and semi-visible jets by the mass of the Z′ and the invisible share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import awkward as ak

import jetsmith as js
from jetsmith.jets.spaces import accepted
from jetsmith.studies.stages import EVENTS, Stage, Study

QCD, SIGNAL = "qcd", "700_07"
TRAINING = {QCD: "QCD", SIGNAL: "Z′ 700, 0.7", "900_03": "Z′ 900, 0.3"}

_DETECTOR = {"card": "cms", "pileup": 37}
_TRAINING_SEED = 1_000_003  # added to the study's, so that no test event is a training event
_FIELDS = {
    "detector": ["particles", "particles.charge"],
    "particle": ["generator_particles"],
    "parton": ["final_partons"],
}


def signal_name(mass: int, r_inv: float) -> str:
    return f"{mass}_{round(10 * r_inv):02}"


def grid_points(study: Study) -> list[tuple[int, float]]:
    whole = list(product(range(700, 1201, 100), (0.3, 0.5, 0.7)))
    return study.by_size([(700, 0.7), (900, 0.3)], whole, whole)


def training_events(study: Study) -> int:
    return study.by_size(50, 10_000, 100_000)


def for_training(study: Study, name: str) -> list[Stage]:
    apart = replace(study, seed=study.seed + _TRAINING_SEED)
    return _generate(apart, "training", name, training_events(study), truth=False)


def for_testing(study: Study, name: str) -> list[Stage]:
    """The signal of the paper's Table 1 is the largest, and the only one with every level."""
    standard = {SIGNAL: 10_000, QCD: 2000}.get(name, 500)
    return _generate(study, "test", name, study.by_size(20, standard, 10_000), truth=name == SIGNAL)


def chunks(sample: Sequence[Stage], level: str, events: int | None) -> Iterator[ak.Array]:
    """The first `events`, with `partons`, and as `particles` those that pass the paper's cuts."""
    files = [stage.folder / EVENTS for stage in sample]
    for chunk in js.read(files, fields=[*_FIELDS[level], "partons"]):
        if events is not None:
            if events <= 0:
                return
            chunk, events = chunk[:events], events - len(chunk)
        particles = accepted(js.sim.particles_at(chunk, level))
        yield ak.with_field(chunk[["id", "partons"]], ak.to_packed(particles), "particles")


def _generate(study: Study, use: str, name: str, events: int, *, truth: bool) -> list[Stage]:
    options: dict[str, Any] = {}
    if name != QCD:
        mass, tenths = map(int, name.split("_"))
        # The paper's cards for the signal leave the beams at Pythia's default.
        options = {"mass": mass, "r_inv": tenths / 10, "collision_energy": 14000}
    process = "dijet" if name == QCD else "svj"
    return study.generate(
        f"{use}-{name}", process, events, detector=_DETECTOR, truth=truth, **options
    )
