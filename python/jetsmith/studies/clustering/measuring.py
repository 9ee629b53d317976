"""The study's numbers, as they go into results.json."""

from typing import Any

import numpy as np

from jetsmith.sim.levels import LEVELS
from jetsmith.studies.clustering import models, samples, scoring
from jetsmith.studies.clustering.scoring import AK8, Algorithm, find
from jetsmith.studies.stages import Stage, Study

Results = dict[str, Any]

_THRESHOLDS = np.arange(30.0, 151.0, 10.0)


def trainings(study: Study) -> dict[str, Stage]:
    return (
        {name: models.variant(study, name) for name in (models.BASE, *models.VARIANTS)}
        | {name: models.shipped(study, name) for name in models.SHIPPED}
        | {f"on {name}": models.on_one_sample(study, name) for name in list(samples.TRAINING)[1:]}
    )


def shipped(study: Study) -> Results:
    """The two models beside anti-kt, on all test events of the signal and of QCD."""
    best, visible = scoring.best_radius(study), scoring.visible_pt(study)
    rows: Results = {}
    algorithms: dict[str, Algorithm] = {"AK8": AK8, "best anti-kt": best}
    algorithms |= {name: models.shipped(study, name) for name in models.SHIPPED}
    for name, algorithm in algorithms.items():
        rows[name] = {s: _scores(study, algorithm, s) for s in (samples.SIGNAL, samples.QCD)}
        finding = find(study, algorithm).finding
        rows[name][samples.SIGNAL] |= {
            "visible_response": finding.response(reference=visible),
            "visible_resolution": finding.resolution(reference=visible),
        }
    default, safe = (find(study, algorithms[name]).finding for name in models.SHIPPED)
    return {
        "events": {s: len(find(study, AK8, s).finding.weights) for s in rows["AK8"]},
        "best_radius": best,
        "algorithms": rows,
        "safe_minus_default": safe.f1_gain(default),
        "default_minus_best_antikt": default.f1_gain(find(study, best).finding),
        "antikt_by_radius": [
            {"radius": radius, **_scores(study, radius, samples.SIGNAL)} for radius in scoring.RADII
        ],
    }


def table_1(study: Study) -> Results:
    """Ghosts are costly, so the models see part of the test events, and AK8 that part and all."""
    events = study.by_size(6, 2000, None)
    algorithms: dict[str, Algorithm] = {"AK8": AK8}
    algorithms |= {
        name: stage for name, stage in trainings(study).items() if not name.startswith("on ")
    }
    return {
        "events": len(find(study, AK8, events=events).finding.weights),
        "ak8_on_all_events": {
            level: find(study, AK8, level=level).finding.f1() for level in LEVELS
        },
        "rows": {
            name: {level: _f1(study, algorithm, samples.SIGNAL, level, events) for level in LEVELS}
            for name, algorithm in algorithms.items()
        },
    }


def by_training_sample(study: Study) -> Results:
    """For each test sample, the scores against the pT threshold of AK8 and of each base model."""
    algorithms: dict[str, Algorithm] = {"AK8": AK8}
    algorithms |= {name: models.on_one_sample(study, name) for name in samples.TRAINING}
    results: Results = {}
    for test in (samples.SIGNAL, samples.QCD):
        events = study.by_size(None, 2000, None) if test == samples.SIGNAL else None
        results[test] = {
            name: _f1(study, algorithm, test, "detector", events)
            | {"curve": find(study, algorithm, test, events=events).finding.curve(_THRESHOLDS)}
            for name, algorithm in algorithms.items()
        }
    return results


def grid(study: Study) -> list[Results]:
    default = models.shipped(study, "default")
    return [
        {"mass": mass, "r_inv": r_inv}
        | _f1(study, default, samples.signal_name(mass, r_inv), "detector", None)
        for mass, r_inv in samples.grid_points(study)
    ]


def safety(study: Study) -> Results:
    many, some, few = study.by_size((4, 2, 2), (2000, 300, 80), (10_000,) * 3)
    tested: dict[str, tuple[Algorithm, int]] = {
        "AK8": (AK8, many),
        "safe": (models.shipped(study, "safe"), many),
        "default": (models.shipped(study, "default"), some),
        models.BASE: (models.variant(study, models.BASE), some),
    }
    tested |= {name: (models.variant(study, name), few) for name in models.VARIANTS}
    return {name: scoring.safety(study, *given) for name, given in tested.items()}


def _f1(study: Study, algorithm: Algorithm, name: str, level: str, events: int | None) -> Results:
    ours, ak8 = (find(study, a, name, level, events).finding for a in (algorithm, AK8))
    return {"f1": ours.f1(), "gain": ours.f1_gain(ak8), "events": len(ours.weights)}


def _scores(study: Study, algorithm: Algorithm, name: str) -> Results:
    found = find(study, algorithm, name)
    scores = ("precision", "recall", "response", "resolution")
    return (
        _f1(study, algorithm, name, "detector", None)
        | {score: getattr(found.finding, score)() for score in scores}
        | {"constituents": found.constituents}
    )
