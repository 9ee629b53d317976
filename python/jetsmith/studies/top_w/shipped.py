"""The models that ship, on each kind of input, beside a BDT that has the same constituents."""

from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.studies.stages import Stage, Work
from jetsmith.studies.top_w.performance import Jets
from jetsmith.studies.top_w.samples import Samples, load
from jetsmith.studies.top_w.scoring import Table, score
from jetsmith.studies.top_w.targets import TARGETS
from jetsmith.studies.top_w.training import classes

VIEWS = {
    "clusters": "clusters, R = 1.0",
    "generator": "generator particles, R = 1.0",
    "energy_flow": "energy flow, R = 1.0",
    "energy_flow_r08": "energy flow, R = 0.8",
}


def judge(
    work: Work, samples: Samples, name: str, view: str, best: Stage, dnn: Stage, seed: int
) -> dict[str, Any]:
    """AUCs and rejections at a constant efficiency in pT; the BDT is trained on this view alone."""
    target, threads = TARGETS[name], work.threads
    options: dict[str, Any] = {"preset": f"{name}_bdt", "reweight_pt": None, "test": 0}
    bdt = js.train.fit(
        classes(samples, target, [view], None), seed=seed, threads=threads, **options
    )

    def table(process: str, part: str) -> Table:
        jets = load(samples[process], process, view, [part])
        jets = jets[target.wanted(jets, process) & (jets["true_pt"] > target.edges[0])]
        scores = {"best": score(best, jets, threads), "dnn": score(dnn, jets, threads)}
        scores["bdt"] = bdt.predict(jets, threads=threads)
        return scores | {column: ak.to_numpy(jets[column]) for column in ("id", "pt", "true_pt")}

    tuning = table(name, "tuning")
    test = Jets(table(name, "test"), table("dijet", "test")).between(*target.judged)
    cuts = {
        column: js.calibration.working_point(tuning, column, target.efficiency, strict=False)
        for column in ("best", "dnn", "bdt")
    }
    rejections = {column: test.rejection(cuts[column], target.efficiency) for column in cuts}
    rival = max(("dnn", "bdt"), key=lambda column: np.nan_to_num(rejections[column].value))
    return {
        "auc": {column: test.roc(column).auc for column in cuts},
        "rejection": rejections,
        "gain": test.ratio(cuts["best"], cuts[rival], target.efficiency),
        "cuts": {column: cuts[column].as_json() for column in ("best", "dnn")},
    }
