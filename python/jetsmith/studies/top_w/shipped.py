"""The models that ship, on each kind of input, beside rivals with the same constituents."""

from itertools import pairwise
from typing import Any

import awkward as ak

import jetsmith as js
from jetsmith.studies.stages import Stage, Work
from jetsmith.studies.top_w.performance import Jets
from jetsmith.studies.top_w.samples import PLAIN_CLUSTERS, Samples, load
from jetsmith.studies.top_w.scoring import Table, score
from jetsmith.studies.top_w.targets import TARGETS
from jetsmith.studies.top_w.training import QUICK_DNN, classes

VIEWS = {
    "clusters": "clusters, R = 1.0",
    PLAIN_CLUSTERS: "clusters without EM fractions, R = 1.0",
    "generator": "generator particles, R = 1.0",
    "energy_flow": "energy flow, R = 1.0",
    "energy_flow_r08": "energy flow, R = 0.8",
}


def judge(
    work: Work, samples: Samples, name: str, view: str, best: Stage, dnn: Stage, seed: int
) -> dict[str, Any]:
    """AUCs, working points and rejections. Two more rivals are trained on this view alone."""
    target, threads = TARGETS[name], work.threads
    training = classes(samples, target, [view], None)
    shared: dict[str, Any] = {"reweight_pt": None, "test": 0, "seed": seed, "threads": threads}
    rivals = {
        "own_bdt": js.train.fit(training, preset=f"{name}_bdt", patience=2, **shared),
        "own_dnn": js.train.fit(training, preset=f"{name}_dnn", **QUICK_DNN, **shared),
    }
    models = {name: best, f"{name}_dnn": dnn}  # by their columns in the shipped analyses

    def table(process: str, part: str) -> Table:
        jets = load(samples[process], process, view, [part])
        jets = jets[target.wanted(jets, process) & (jets["true_pt"] > target.edges[0])]
        columns = {column: score(model, jets, threads) for column, model in models.items()}
        columns |= {
            column: rival.predict(jets, threads=threads) for column, rival in rivals.items()
        }
        columns |= {column: ak.to_numpy(jets[column]) for column in ("id", "true_pt")}
        return columns | {"trimmed_pt": ak.to_numpy(jets["pt"])}

    tuning = table(name, "tuning")
    test = Jets(table(name, "test"), table("dijet", "test")).between(*target.judged)
    options: dict[str, Any] = {"efficiency": target.efficiency, "pt": "trimmed_pt", "strict": False}
    cuts = {c: js.calibration.working_point(tuning, c, **options) for c in (*models, *rivals)}
    rival = cuts[test.best_of({c: cut for c, cut in cuts.items() if c != name}, target)]
    return {
        "auc": {column: test.roc(column).auc for column in cuts},
        "rejection": {column: test.rejection(cuts[column], target.efficiency) for column in cuts},
        "gain": test.ratio(cuts[name], rival, target.efficiency),
        "gain_by_pt": [
            test.between(*ends).ratio(cuts[name], rival, target.efficiency)
            for ends in pairwise(target.edges)
        ],
        "cuts": {column: cuts[column].as_json() for column in models},
    }
