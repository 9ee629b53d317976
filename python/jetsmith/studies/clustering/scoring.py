"""Runs jet algorithms on the test events. One is a radius of anti-kt, or a training's stage."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.jets.lists import flatten
from jetsmith.jets.spaces import four_momenta, polar_rows
from jetsmith.stats import Estimate, JetFinding
from jetsmith.studies.clustering import samples
from jetsmith.studies.stages import MODEL, Stage, Study, Work
from jetsmith.support.arrays import Floats
from jetsmith.train.clustering import truth_labels

Algorithm = float | Stage

AK8 = 0.8
RADII = (0.6, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.6)
MIN_PT, LOWEST_PT = 100.0, 30.0
CHANGES = ("collinear", "soft", "both")


@dataclass(frozen=True)
class Found:
    """An algorithm's matches, and the mean number of particles in its jets above `MIN_PT`."""

    finding: JetFinding
    constituents: float


def cluster(algorithm: Algorithm, particles: ak.Array, threads: int) -> ak.Array:
    """The input cuts have been made, so that the test of IRC safety can add softer particles."""
    options: dict[str, Any] = {"radius": algorithm}
    if isinstance(algorithm, Stage):
        options = {"algorithm": "learned", "model": algorithm.folder / MODEL, "input_min_pt": 0}
    return js.cluster(particles, min_pt=LOWEST_PT, threads=threads, **options)


def find(
    study: Study,
    algorithm: Algorithm,
    name: str = samples.SIGNAL,
    level: str = "detector",
    events: int | None = None,
) -> Found:
    """On the first `events` of a test sample."""
    title = f"jets-{_title(algorithm)}-{name}-{level}" + (f"-{events}" if events else "")
    given = {"sample": samples.for_testing(study, name), "level": level, "events": events}
    stage = study.stage(title, _find, algorithm=algorithm, **given)
    finding = JetFinding(**{field.name: stage[field.name] for field in fields(JetFinding)})
    sizes = stage["sizes"][finding.jet_pt >= MIN_PT]
    return Found(finding, float(sizes.mean()) if len(sizes) else np.nan)


def best_radius(study: Study) -> float:
    """The radius of anti-kt's best F1, chosen on the signal's training events."""
    sample = samples.for_training(study, samples.SIGNAL)[:1]
    return float(study.stage("best-radius", _best_radius, sample=sample, radii=RADII)["radius"])


def visible_pt(study: Study) -> Floats:
    """For each parton of the signal, the pT of its truth cluster at particle level."""
    sample = samples.for_testing(study, samples.SIGNAL)
    return np.asarray(study.stage("visible-pt", _visible_pt, sample=sample)["pt"])


def safety(study: Study, algorithm: Algorithm, events: int) -> dict[str, Any]:
    """The share of the signal's first `events` in which each change moves a jet's pT by over 1%."""
    given = {"sample": samples.for_testing(study, samples.SIGNAL), "events": events}
    stage = study.stage(f"safety-{_title(algorithm)}", _safety, algorithm=algorithm, **given)
    return {"events": stage["events"]} | {change: Estimate(*stage[change]) for change in CHANGES}


def _title(algorithm: Algorithm) -> str:
    if isinstance(algorithm, Stage):
        return algorithm.name.removeprefix("model-")
    return f"ak{round(10 * algorithm)}"


def _load(sample: Sequence[Stage], level: str, events: int | None = None) -> ak.Array:
    return ak.concatenate(list(samples.chunks(sample, level, events)))


def _find(
    work: Work, algorithm: Algorithm, sample: Sequence[Stage], level: str, events: int | None
) -> dict[str, Any]:
    loaded = _load(sample, level, events)
    jets = cluster(algorithm, loaded.particles, work.threads)
    sizes = ak.to_numpy(ak.flatten(ak.num(jets.constituents, axis=2)))
    return asdict(js.stats.jet_finding(jets, loaded.partons)) | {"sizes": sizes}


def _best_radius(work: Work, sample: Sequence[Stage], radii: Sequence[float]) -> dict[str, Any]:
    loaded = _load(sample, "detector")

    def f1(radius: float) -> float:
        jets = cluster(radius, loaded.particles, work.threads)
        return js.stats.jet_finding(jets, loaded.partons).f1(MIN_PT).value

    return {"radius": max(radii, key=f1)}


def _visible_pt(work: Work, sample: Sequence[Stage]) -> dict[str, Any]:
    loaded = _load(sample, "particle")
    particles, partons = (
        np.split(polar_rows(lists, work.threads), lists.offsets[1:-1])
        for lists in (flatten(loaded.particles), flatten(loaded.partons))
    )
    sums = []
    for momenta, axes in zip(map(four_momenta, particles), partons, strict=True):
        members = truth_labels(momenta, axes[:, 1:3], AK8) == np.arange(len(axes))[:, None]
        sums.append(np.hypot(*(members @ momenta[:, 1:3]).T))
    return {"pt": np.concatenate(sums)}


def _safety(
    work: Work, algorithm: Algorithm, sample: Sequence[Stage], events: int
) -> dict[str, Any]:
    particles = _load(sample, "detector", events).particles
    moved = js.stats.irc_safety(partial(cluster, algorithm, threads=work.threads), particles)
    shares = {change: list(getattr(moved, change).changed) for change in CHANGES}
    return shares | {"events": len(particles)}
