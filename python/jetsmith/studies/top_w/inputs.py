"""Section 5.2: which moments the BDT gains from, one by one, and the DNN, group by group."""

from typing import Any

import jetsmith as js
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.studies.top_w.samples import Samples
from jetsmith.studies.top_w.targets import TARGETS
from jetsmith.studies.top_w.training import COMBINED, QUICK_DNN, classes
from jetsmith.train.presets.atlas import TOP_DNN_INPUTS, W_DNN_INPUTS

_KINEMATICS = tuple(COMBINED)
_TOP_RATIOS = ("c2", "d2", "tau21", "tau32")
_W_RATIOS = ("c2", "d2", "tau21")
_W_SHAPES = ("fox_wolfram_r2", "planar_flow", "a3", "aplanarity", "z_cut")
# Only the paper's chosen groups are legible in its Table 2; the others follow its description.
GROUPS = {
    "top": {
        "ratios": _TOP_RATIOS,
        "mass, pT, ratios": (*_KINEMATICS, *_TOP_RATIOS),
        "mass, pT, scales": (*_KINEMATICS, "sqrt_d12", "sqrt_d23", "qw"),
        "mass, pT, N-subjettiness": (*_KINEMATICS, "tau1", "tau2", "tau3", "tau21", "tau32"),
        "the paper's": TOP_DNN_INPUTS,
    },
    "w": {
        "ratios, shapes": (*_W_RATIOS, *_W_SHAPES),
        "mass, pT, ratios": (*_KINEMATICS, *_W_RATIOS),
        "mass, pT, shapes": (*_KINEMATICS, *_W_SHAPES),
        "the paper's": W_DNN_INPUTS,
        "all": (*_KINEMATICS, *TARGETS["w"].moments),
    },
}
# By size: the files of each sample to use, the most inputs to rank, and the DNN's epochs.
_EFFORT = {"smoke": (1, 1, 1), "standard": (2, 8, 12), "paper": (30, 15, 30)}


def choose_inputs(study: Study, samples: Samples, calibration: Stage, target: str) -> Stage:
    files, most, epochs = _EFFORT[study.size]
    return study.stage(
        f"inputs-{target}",
        _choose,
        samples={target: samples[target][:files], "dijet": samples["dijet"][: 2 * files]},
        calibration=calibration,
        name=target,
        most=most,
        epochs=epochs,
        seed=study.seed,
    )


def _choose(
    work: Work, samples: Samples, calibration: Stage, name: str, most: int, epochs: int, seed: int
) -> dict[str, Any]:
    target = TARGETS[name]
    jets = classes(samples, target, ["clusters"], calibration)
    shared: dict[str, Any] = {"define": COMBINED, "reweight_pt": None, "test": 0.4, "seed": seed}
    shared |= {"threads": work.threads, "progress": work.progress}
    ranking = js.train.select_features(
        jets,
        target.efficiency,
        most=most,
        preset=f"{name}_bdt",
        features=[*_KINEMATICS, *target.moments],
        patience=1,
        **shared,
    )
    groups = {
        group: [{"value": feature, "missing": 0} for feature in features]
        for group, features in GROUPS[name].items()
    }
    quick: dict[str, Any] = {"preset": f"{name}_dnn", **QUICK_DNN, "epochs": epochs}
    return {
        "order": ranking.features,
        "rejections": ranking.rejections,
        "chosen": ranking.chosen,
        "groups": js.train.compare_features(jets, groups, target.efficiency, **quick, **shared),
    }
