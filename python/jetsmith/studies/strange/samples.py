"""The study's samples of strange and down jets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import awkward as ak

from jetsmith.execute import Result
from jetsmith.io import read
from jetsmith.jets.clustering import cluster
from jetsmith.jets.selection import match
from jetsmith.sim import simulate, strange
from jetsmith.studies.stages import EVENTS, Stage, Study, Work

FLAVORS = {"strange": "ss", "down": "dd"}
TITLES = {"z": "Z, pT = 45 GeV", "qcd": "QCD, pT > 200 GeV"}
RADIUS, MIN_PT, MAX_PT, MAX_ABS_ETA = 0.4, 20, 500, 2.4

DETECTORS: dict[str, dict[str, Any]] = {
    "paper": {},
    "identifying": {"identification": "cherenkov"},
    "every-k-short": {"card": {"base": "cms", "v0": {"k_short_efficiency": 1.0}}},
    "delphes": {"decays_in_flight": False},
}

Files = Mapping[str, Sequence[Stage]]
"""The stages that hold a sample, by flavour."""

_WIDE_EDGES = (20, 35, 60, 110, 200, 350, 550)


@dataclass(frozen=True)
class Size:
    """Events are counted for each flavour."""

    events: Mapping[str, int]
    showers: int  # of each hard process in the QCD sample
    wide_edges: Sequence[int]  # of slices in the quarks' pT
    wide_events: int  # in each slice
    cnn_epochs: int
    particle_epochs: int
    ensemble: int
    training_sizes: Sequence[int]


SIZES = {
    "smoke": Size({"z": 150, "qcd": 120}, 10, (50, 550), 100, 1, 1, 1, (100,)),
    "standard": Size(
        {"z": 60_500, "qcd": 52_000}, 10, _WIDE_EDGES, 2000, 2, 6, 1, (1000, 3000, 10_000)
    ),
    "paper": Size(
        {"z": 10**6, "qcd": 10**6}, 1, _WIDE_EDGES, 10**5, 10, 20, 3, (1000, 10**4, 10**5)
    ),
}


def central_events(study: Study, sample: str) -> Files:
    """One of the paper's two samples."""
    size = SIZES[study.size]
    options: dict[str, Any] = {"showers": size.showers} if sample == "qcd" else {}
    names = {flavor: f"{sample}-{pair}" for flavor, pair in FLAVORS.items()}
    return {f: study.generate(n, n, size.events[sample], **options) for f, n in names.items()}


def wide_events(study: Study) -> Files:
    """Quarks of all pT and η that the shipped models are for."""
    size = SIZES[study.size]
    # Without t-channel scattering both flavours are made alike, so kinematics tell nothing.
    common: dict[str, Any] = {"max_abs_eta": MAX_ABS_ETA, "commands": ["HardQCD:qq2qq = off"]}
    files: dict[str, list[Stage]] = {flavor: [] for flavor in FLAVORS}
    for flavor, pair in FLAVORS.items():
        for low, high in pairwise(size.wide_edges):
            files[flavor] += study.generate(
                f"wide-{pair}-{low}",
                f"qcd-{pair}",
                size.wide_events,
                min_pt=low,
                max_pt=high,
                **common,
            )
    return files


def find_jets(study: Study, events: Files, detector: str, *, leading: int = 1) -> Files:
    """Stages with the `leading` jets near a quark, as one of `DETECTORS` sees them."""
    options = {"detector": {"seed": study.seed, **DETECTORS[detector]}, "leading": leading}
    return {
        flavor: [study.stage(f"{f.name}-jets-{detector}", _jets, file=f, **options) for f in files]
        for flavor, files in events.items()
    }


def load(files: Files) -> dict[str, ak.Array]:
    """The flat jets of each flavour."""
    return {f: ak.concatenate([stage["jets"] for stage in stages]) for f, stages in files.items()}


def _jets(work: Work, file: Stage, detector: Mapping[str, Any], leading: int) -> Result:
    parts = []
    for generated in read(file.folder / EVENTS, fields=["truth", "partons"]):
        events = simulate(generated, outputs=["v0s"], threads=work.threads, **detector)
        jets = cluster(
            events["particles"], radius=RADIUS, min_pt=MIN_PT, engine="native", threads=work.threads
        )
        has_v0s = detector.get("decays_in_flight", True)
        jets = strange.annotate(jets, events["v0s"] if has_v0s else None)
        is_near_quark = ~ak.is_none(match(jets, events["partons"], max_delta_r=RADIUS), axis=1)
        jets = jets[is_near_quark][:, :leading]
        jets["event"] = events["id"]
        if detector.keys() == {"seed"}:
            jets["truth"] = strange.truth_fractions(jets, events)
        parts.append(ak.to_packed(ak.flatten(jets)))
    return {"jets": ak.concatenate(parts)}
