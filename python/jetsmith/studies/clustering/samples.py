"""The paper's samples: QCD, and semi-visible jets by the mass of the Z′ and the invisible share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import awkward as ak

import jetsmith as js
from jetsmith.jets.spaces import accepted
from jetsmith.studies.stages import EVENTS, Stage, Study, Work

QCD, SIGNAL = "qcd", "700_07"
TRAINING = {QCD: "QCD", SIGNAL: "Z′ 700, 0.7", "900_03": "Z′ 900, 0.3"}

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
    events = study.by_size(20, {SIGNAL: 10_000, QCD: 2000}.get(name, 400), 10_000)
    if name in (SIGNAL, QCD) or study.size == "paper":
        return _generate(study, "test", name, events, truth=name == SIGNAL)
    given = {"options": _options(name), "detector": _detector(study), "seed": study.seed}
    return [study.stage(f"test-{name}", _generate_few, events=events, **given)]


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


def _options(name: str) -> dict[str, Any]:
    if name == QCD:
        return {}
    mass, tenths = map(int, name.split("_"))
    # The paper's cards for the signal leave the beams at Pythia's default.
    return {"mass": mass, "r_inv": tenths / 10, "collision_energy": 14000}


def _detector(study: Study) -> dict[str, Any]:
    return {"card": "cms", "pileup": study.by_size(0, 37, 37)}


def _generate(study: Study, use: str, name: str, events: int, *, truth: bool) -> list[Stage]:
    process, options = "dijet" if name == QCD else "svj", _options(name)
    return study.generate(
        f"{use}-{name}", process, events, detector=_detector(study), truth=truth, **options
    )


def _generate_few(
    work: Work, events: int, options: Mapping[str, Any], detector: Mapping[str, Any], seed: int
) -> None:
    """In this process, where the grid's samples share one pool of pile-up, which takes long."""
    generated = js.generate("svj", events, seed=seed, workers=work.threads, **options)
    simulated = js.simulate(generated, seed=seed, threads=work.threads, **detector)
    with js.io.EventWriter(work.folder / EVENTS) as writer:
        writer.write(simulated[["entry", "id", "weight", "particles", "partons"]])
        writer.finish({})
