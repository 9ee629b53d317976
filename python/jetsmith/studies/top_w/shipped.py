"""The models that ship, on each kind of input, beside rivals with the same constituents."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.studies.top_w.performance import Jets
from jetsmith.studies.top_w.resimulation import resimulate
from jetsmith.studies.top_w.samples import PLAIN_CLUSTERS, Samples, load
from jetsmith.studies.top_w.scoring import score
from jetsmith.studies.top_w.targets import TARGETS
from jetsmith.studies.top_w.training import QUICK_DNN, SHIPPED, classes
from jetsmith.support.arrays import take_rows

VIEWS = {
    "clusters": "clusters, R = 1.0",
    PLAIN_CLUSTERS: "clusters without EM fractions, R = 1.0",
    "generator": "generator particles, R = 1.0",
    "energy_flow": "energy flow, R = 1.0",
    "energy_flow_r08": "energy flow, R = 0.8",
}

_EPOCHS_WITH_COPIES = 12  # twice as many steps as without them


def rivals(study: Study, samples: Samples, name: str, view: str) -> Stage:
    """The scores of a BDT and a DNN that are trained on one view alone.

    If our model had resimulated jets, a second pair is trained with those too.
    """
    view = "clusters" if view == PLAIN_CLUSTERS else view  # they read no EM fraction
    has_copies = SHIPPED[name].resimulated and view == "clusters"
    return study.stage(
        f"rivals-{name}-{view}",
        _train_rivals,
        samples=samples,
        copies=resimulate(study) if has_copies else None,
        name=name,
        view=view,
        seed=study.seed,
    )


def judge(
    work: Work, samples: Samples, name: str, view: str, best: Stage, dnn: Stage, rivals: Stage
) -> dict[str, Any]:
    """AUCs, working points and rejections, and the gain over the best of all rivals."""
    target = TARGETS[name]
    models = {name: best, f"{name}_dnn": dnn}  # by their columns in the shipped analyses
    tables = {}
    for key, jets in _held_out(samples, name, view):
        table = {column: score(model, jets, work.threads) for column, model in models.items()}
        table |= {column: ak.to_numpy(rivals[key][column]) for column in rivals[key].fields}
        table |= {column: ak.to_numpy(jets[column]) for column in ("id", "true_pt")}
        if view == "clusters":  # muons lie among them, and are the ones without an EM fraction
            is_muon = np.isnan(jets["constituents", "em_fraction"])
            table["has_muon"] = ak.to_numpy(ak.any(is_muon, axis=1))
        tables[key] = table | {"trimmed_pt": ak.to_numpy(jets["pt"])}
    test = Jets(tables["signal"], tables["background"]).between(*target.judged)
    options: dict[str, Any] = {"efficiency": target.efficiency, "pt": "trimmed_pt", "strict": False}
    columns = (*models, *rivals["tuning"].fields)
    cuts = {c: js.calibration.working_point(tables["tuning"], c, **options) for c in columns}
    rival = cuts[test.best_of({c: cut for c, cut in cuts.items() if c != name}, target)]
    found: dict[str, Any] = {
        "auc": {column: test.roc(column).auc for column in cuts},
        "rejection": {column: test.rejection(cuts[column], target.efficiency) for column in cuts},
        "gain": test.ratio(cuts[name], rival, target.efficiency),
        "gain_by_pt": [
            test.between(*ends).ratio(cuts[name], rival, target.efficiency)
            for ends in pairwise(target.edges)
        ],
        "cuts": {column: cuts[column].as_json() for column in models},
    }
    if view == "clusters":
        without = Jets(*(take_rows(table, ~table["has_muon"]) for table in test))
        found["gain_without_muons"] = without.ratio(cuts[name], rival, target.efficiency)
    return found


def _train_rivals(
    work: Work, samples: Samples, copies: Samples | None, name: str, view: str, seed: int
) -> dict[str, ak.Array]:
    threads = work.threads
    shared: dict[str, Any] = {"reweight_pt": None, "test": 0, "seed": seed, "threads": threads}
    models = {}
    for prefix, more in {"own": None, **({"resimulated": copies} if copies else {})}.items():
        training = classes(samples, TARGETS[name], [view], None, more)
        quick: dict[str, Any] = QUICK_DNN | ({"epochs": _EPOCHS_WITH_COPIES} if more else {})
        models[f"{prefix}_bdt"] = js.train.fit(training, preset=f"{name}_bdt", patience=2, **shared)
        models[f"{prefix}_dnn"] = js.train.fit(training, preset=f"{name}_dnn", **quick, **shared)
    return {
        key: ak.zip({column: m.predict(jets, threads=threads) for column, m in models.items()})
        for key, jets in _held_out(samples, name, view)
    }


def _held_out(samples: Samples, name: str, view: str) -> Iterator[tuple[str, ak.Array]]:
    target = TARGETS[name]
    parts = {"tuning": (name, "tuning"), "signal": (name, "test"), "background": ("dijet", "test")}
    for key, (process, part) in parts.items():
        jets = load(samples[process], process, view, [part])
        yield key, jets[target.wanted(jets, process) & (jets["true_pt"] > target.edges[0])]
