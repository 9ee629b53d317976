"""The four learned observables: networks that tell forward from central jets, or estimate |η|."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.execute import Result
from jetsmith.studies.quark_gluon.plan import FORWARD_ETA, LEARNED, MAX_ETA, Plan
from jetsmith.studies.quark_gluon.samples import Column, Sample, first_by_lot
from jetsmith.studies.stages import Stage, Study, Work


def train(study: Study, plan: Plan, simulation: Sample) -> tuple[dict[str, list[Column]], int]:
    """Each training's scores of the true jets in the window, and how many jets it learned from."""
    jets = study.stage(
        "learning-jets", _split, simulation=simulation, reach=plan.reach, most=plan.training_jets
    )
    seeds = range(study.seed * plan.trainings, (study.seed + 1) * plan.trainings)
    scores = {}
    for name in LEARNED:
        given = {"jets": jets, "observable": name, "network": plan.network}
        stages = [study.stage(f"{name}-{seed}", _train, seed=seed, **given) for seed in seeds]
        scores[name] = [stage["scores"] for stage in stages]
    return scores, stages[0]["training_jets"]


def _split(work: Work, simulation: Sample, reach: tuple[int, int], most: int) -> Result:
    """Train on events with no jet in the window.

    A network ranks the jets that it has seen by their region, which would pass for a purer topic.
    """
    true = simulation.level("true")
    window = true.inside()
    beside = true.inside(reach) & ~np.isin(true["event"], true["event"][window])
    chosen = first_by_lot(true, beside, most)
    wanted = window | chosen
    jets = ak.drop_none(simulation.jets("true", wanted), axis=0)
    return {
        "window": jets[window[wanted]],
        "training": jets[chosen[wanted]],
        "weights": true["weight"][chosen],
        "events": true["event"][chosen],
    }


def _train(
    work: Work, jets: Stage, observable: str, network: Mapping[str, Any], seed: int
) -> Result:
    def sample(**options: Any) -> js.train.Sample:
        given = {"weights": jets["weights"], "events": jets["events"]}
        return js.train.Sample(jets["training"], **given, **options)

    architecture, task = observable.split("_")
    if task == "cls":
        objective = "cwola"
        samples = {
            "forward": sample(select=f"abs(eta) >= {FORWARD_ETA}"),
            "central": sample(select=f"abs(eta) < {FORWARD_ETA}"),
        }
    else:
        objective, samples = "regression", {"jets": sample(targets="abs(eta)")}
    model = js.train.fit(
        samples,
        model=architecture,
        objective=objective,
        trained_on={"min_pt": 0, "max_pt": 3500, "max_abs_eta": MAX_ETA},
        test=0,
        seed=seed,
        threads=work.threads,
        progress=work.progress,
        **network,
    )
    scores = model.predict(jets["window"], threads=work.threads)
    return {"scores": scores, "training_jets": len(jets["training"]), "history": model.history}
