"""The study's trainings: the paper's four variants, its three training samples, and our two."""

from collections.abc import Mapping, Sequence
from typing import Any

import awkward as ak

import jetsmith as js
from jetsmith.studies.clustering import samples
from jetsmith.studies.stages import EVENTS, MODEL, Stage, Study, Work

BASE = "LGATr"
VARIANTS: dict[str, dict[str, Any]] = {
    "LGATr_GP": {"ghosts": 500},
    "LGATr_GP_IRC_S": {"ghosts": 500, "irc": "split"},
    "LGATr_GP_IRC_SN": {"ghosts": 500, "irc": "split-and-soft"},
}
# Chosen on validation events. A stronger attraction takes in particles that only may be members.
_WIDER = {"attraction_weight": 0.3, "scale": 2.0}
SHIPPED: dict[str, dict[str, Any]] = {"default": _WIDER, "safe": _WIDER | {"safe": True}}

_WITHOUT_PILEUP = 0.25  # of a sample's events serve once more, at particle level


def on_one_sample(study: Study, name: str) -> Stage:
    """The paper's base model. Only the size paper has its network and its 50,000 steps."""
    options = study.by_size(_passes(1, 20), _passes(6, 1000), _paper_steps(50_000, 20))
    return _fit(study, f"on-{name}", [name], options)


def variant(study: Study, name: str) -> Stage:
    """Like the paper's, it goes on from the base model of QCD."""
    if name == BASE:
        return on_one_sample(study, samples.QCD)
    own = VARIANTS[name]
    options = study.by_size(
        _passes(1, 2) | {"ghosts": 20},
        _passes(2, 250) | {"batch_size": 5, "learning_rate": 1e-3},
        _paper_steps(25_000, 8 if "irc" in own else 20),
    )
    return _fit(study, name, [samples.QCD], own | options, start=variant(study, BASE))


def shipped(study: Study, name: str) -> Stage:
    """The slim network on all three samples, with and without pile-up."""
    options = study.by_size(_passes(1, 20), _passes(12, 2000), _passes(50, 20_000))
    return _fit(study, name, list(samples.TRAINING), SHIPPED[name] | options, clean=_WITHOUT_PILEUP)


def _passes(epochs: int, events: int) -> dict[str, Any]:
    return {"epochs": epochs, "patience": epochs, "epoch_events": events, "batch_size": 10}


def _paper_steps(steps: int, batch_size: int) -> dict[str, Any]:
    own = {"network": "paper", "schedule": "constant", "uncharged_share": 0}
    return _passes(25, steps * batch_size // 25) | own | {"batch_size": batch_size}


def _fit(
    study: Study,
    name: str,
    sample_names: Sequence[str],
    options: Mapping[str, Any],
    *,
    start: Stage | None = None,
    clean: float = 0.0,
) -> Stage:
    given = {sample: samples.for_training(study, sample) for sample in sample_names}
    few = 0.005 if start else 0.02 / len(given)
    common = {"seed": study.seed, "validation": study.by_size(0.2, few, 0.01)}
    clean_events = round(clean * samples.training_events(study))
    return study.stage(
        f"model-{name}",
        _train,
        given=given,
        options={**options, **common},
        start=start,
        clean_events=clean_events,
    )


def _train(
    work: Work,
    given: Mapping[str, Sequence[Stage]],
    options: Mapping[str, Any],
    start: Stage | None,
    clean_events: int,
) -> dict[str, Any]:
    sources: dict[str, Any] = {}
    for name, stages in given.items():
        sources[name] = [stage.folder / EVENTS for stage in stages]
        if clean_events:
            clean = samples.chunks(stages, "particle", clean_events)
            sources[f"{name} at particle level"] = ak.concatenate(list(clean))
    fit = js.train.fit_clustering(
        sources,
        work.folder / MODEL,
        start=None if start is None else start.folder / MODEL,
        threads=work.threads,
        overwrite=True,
        progress=work.progress,
        **options,
    )
    return {"history": fit.history, "passes": fit.passes, "events": fit.events}
