"""Section 6 on pseudo-data: each tagger's signal efficiency and background rejection."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith import calibration as cal
from jetsmith.plots.report import Report
from jetsmith.stats import Estimate
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.studies.top_w import measurement_report
from jetsmith.studies.top_w.collisions import collide
from jetsmith.studies.top_w.scoring import tag_events
from jetsmith.support.arrays import Columns, join_rows, take_rows

_MU_EDGES = (9, 21, 27, 39)
_ENERGY_SCALE, _ENERGY_RESOLUTION = 0.02, 0.03
_FEWEST_FOR_A_TEMPLATE = 200
_EVENTS_AT_ONCE = 2000
_EVENT_COLUMNS = ("weight", "mu", "delta_r_b", "is_top", "is_w")


@dataclass(frozen=True)
class Region:
    """The lepton + jets events that are rich in one kind of jet."""

    wanted: Callable[[Columns], Any]
    pt_edges: tuple[float, ...]
    mass_edges: NDArray[Any]


@dataclass(frozen=True)
class Topology:
    """Events that are rich in light jets."""

    background: str
    signals: tuple[str, ...]
    pt_edges: Mapping[str, tuple[float, ...]]
    power: float  # of pT, which makes its spectrum nearly flat


_REGIONS = {
    "top": Region(lambda j: j["delta_r_b"] < 1, (350, 425, 525, 1000), np.arange(40, 241, 10)),
    "w": Region(lambda j: j["delta_r_b"] > 1, (200, 300, 375, 600), np.arange(40, 161, 8)),
}
_TOPOLOGIES = {
    "multijet": Topology(
        "dijet",
        ("hadronic-w", "hadronic-ttbar"),
        dict.fromkeys(_REGIONS, (450, 650, 1000, 2200)),
        5,
    ),
    "photon + jet": Topology(
        "photon-jet", ("w-photon",), {"top": (350, 550, 900, 2200), "w": (200, 350, 700, 2200)}, 4
    ),
}


def run(
    study: Study,
    report: Report,
    taggers: Mapping[str, Stage],
    cuts: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    """Measure the taggers, add a section to the report, and write their scale factors.

    `cuts` has, under "top" and "w", each tagger's `Cuts` or condition by name.
    """
    samples: dict[tuple[str, str], Columns] = {}
    for made in collide(study):
        name = f"tagged-{made.name}-{made.role}"
        stage = study.stage(name, _tag, stages=made.stages, taggers=taggers)
        if stage:
            samples[made.name, made.role] = {**stage, "weight": stage["weight"] * made.scale}
    found = {}
    for kind, named in cuts.items():
        for name, passed in named.items():
            efficiency, truth = _efficiency(samples, kind, passed, study.seed)
            rejections = {t: _rejection(samples, _TOPOLOGIES[t], kind, passed) for t in _TOPOLOGIES}
            file = _save_scale_factors(study, f"{kind} {name}", efficiency["pt"])
            found[kind, name] = measurement_report.Measured(efficiency, truth, rejections, file)
    return measurement_report.describe(report, found)


def _tag(work: Work, stages: list[Stage], taggers: Mapping[str, Stage]) -> Columns:
    parts = []
    for stage in stages:
        selected = stage.afresh()["events"]
        for start in range(0, len(selected), _EVENTS_AT_ONCE):
            events = selected[start : start + _EVENTS_AT_ONCE]
            columns = {**tag_events(events, taggers, work.threads)}
            columns |= {name: events[name] for name in _EVENT_COLUMNS}
            parts.append({name: ak.to_numpy(values) for name, values in columns.items()})
    return join_rows(parts)


def _efficiency(
    samples: Mapping[tuple[str, str], Columns], kind: str, passed: Any, seed: int
) -> tuple[dict[str, cal.Measurement], Estimate]:
    """Against pT and μ, and over all; and the share that truly passes in the pseudo-data."""
    region = _REGIONS[kind]
    span = region.pt_edges[0], region.pt_edges[-1]

    def selected(jets: Columns) -> Columns:
        return take_rows(
            jets, region.wanted(jets) & (jets["pt"] >= span[0]) & (jets["pt"] < span[1])
        )

    pairs = samples["ttbar", "simulation"]
    w_jets = samples.get(("w-jets", "simulation"), take_rows(pairs, slice(0)))
    apart = kind == "top" and len(selected(w_jets)["pt"]) >= _FEWEST_FOR_A_TEMPLATE

    def templates(pairs: Columns, w_jets: Columns) -> dict[str, Columns]:
        pairs, w_jets = selected(pairs), selected(w_jets)
        signal, other = (take_rows(pairs, pairs[f"is_{kind}"] == flag) for flag in (True, False))
        if apart:
            return {"signal": signal, "other tt": other, "W + jets": w_jets}
        return {"signal": signal, "background": join_rows([other, w_jets])}

    def scaled(factor: Callable[[int], Any]) -> dict[str, Columns]:
        return templates(*(_scaled(jets, factor(len(jets["pt"]))) for jets in (pairs, w_jets)))

    rng = np.random.default_rng(seed)
    variations = {
        "energy_scale_up": scaled(lambda _: 1 + _ENERGY_SCALE),
        "energy_scale_down": scaled(lambda _: 1 - _ENERGY_SCALE),
        "energy_resolution": scaled(lambda count: rng.normal(1, _ENERGY_RESOLUTION, count)),
        "w_jets": templates(pairs, w_jets | {"weight": 1.5 * w_jets["weight"]}),
    }
    if shower := samples.get(("ttbar-shower", "shower")):
        variations["shower"] = templates(shower, w_jets)
    data = selected(_pseudo_data(samples, ("ttbar", "w-jets")))
    backgrounds = templates(pairs, w_jets)
    measure = partial(
        cal.measure_efficiency,
        data,
        backgrounds.pop("signal"),
        backgrounds,
        passed,
        mass_edges=region.mass_edges,
        variations=variations,
    )
    truth = cal.efficiency(take_rows(data, data[f"is_{kind}"]), passed, edges=span)[0]
    with _without_notices():
        return _binnings(measure, region.pt_edges), truth


@contextmanager
def _without_notices() -> Iterator[None]:
    """Small samples leave hundreds of fits without a result, which the report shows."""
    log = logging.getLogger("jetsmith")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def _rejection(
    samples: Mapping[tuple[str, str], Columns], topology: Topology, kind: str, passed: Any
) -> dict[str, cal.Measurement]:
    edges = topology.pt_edges[kind]

    def selected(jets: Columns, factor: float = 1) -> Columns:
        # As prescaled triggers would, this keeps the softest jets from outweighing all others.
        jets = take_rows(jets, (jets["pt"] >= edges[0]) & (jets["pt"] < edges[-1]))
        return jets | {"weight": factor * jets["weight"] * (jets["pt"] / 500) ** topology.power}

    present = [name for name in topology.signals if (name, "simulation") in samples]
    signals, more = (
        {name: selected(samples[name, "simulation"], factor) for name in present}
        for factor in (1, 1.25)
    )
    measure = partial(
        cal.measure_rejection,
        selected(_pseudo_data(samples, (topology.background, *present))),
        selected(samples[topology.background, "simulation"]),
        signals,
        passed,
        variations={"subtraction": more},
    )
    return _binnings(measure, edges)


def _binnings(
    measure: Callable[..., cal.Measurement], edges: tuple[float, ...]
) -> dict[str, cal.Measurement]:
    return {
        "pt": measure(edges=edges),
        "mu": measure(edges=_MU_EDGES, by="mu"),
        "all": measure(edges=(edges[0], edges[-1])),
    }


def _save_scale_factors(study: Study, name: str, measured: cal.Measurement) -> str | None:
    """The file within the study's folder; None if a bin or one of its variations has no fit."""
    file = "scale_factors/" + re.sub(r"\W+", "-", name.lower().replace("τ", "tau")) + ".json"
    if not np.isfinite(measured.scale_factor.values + measured.systematic).all():
        return None
    measured.scale_factors().save(study.output(file), overwrite=True)
    return file


def _pseudo_data(samples: Mapping[tuple[str, str], Columns], names: Iterable[str]) -> Columns:
    return join_rows([samples[name, "data"] for name in names if (name, "data") in samples])


def _scaled(jets: Columns, factor: Any) -> Columns:
    return jets | {name: jets[name] * factor for name in ("pt", "mass")}
