"""The study's numbers: figures of merit beside the paper's, and the W → cs measurement."""

from typing import Any

import awkward as ak
import numpy as np

from jetsmith import stats
from jetsmith.sim import strange
from jetsmith.studies.strange import paper
from jetsmith.studies.strange.samples import FLAVORS
from jetsmith.studies.strange.taggers import Scores, curve

AUC_TOLERANCE, R50_TOLERANCE = 0.015, 0.1
EFFICIENCIES = np.linspace(0.02, 0.98, 97)

_WORKING_POINTS = (0.2, 0.5, 0.8)
_WANTED_PRECISION = 0.1


def figures_of_merit(roc: stats.Roc) -> dict[str, stats.Estimate]:
    values = (roc.auc, roc.best_accuracy, roc.rejection(0.1), roc.rejection(0.5))
    return dict(zip(paper.FIGURES_OF_MERIT, values, strict=True))


def beside_paper(sample: str, name: str, roc: stats.Roc) -> dict[str, Any]:
    """A row of Table 2."""
    ours = figures_of_merit(roc)
    if name not in paper.TABLE_2[sample]:
        return ours
    printed = dict(zip(paper.FIGURES_OF_MERIT, paper.TABLE_2[sample][name], strict=True))
    agrees = abs(ours["auc"].value - printed["auc"]) <= AUC_TOLERANCE
    agrees &= abs(ours["r50"].value / printed["r50"] - 1) <= R50_TOLERANCE
    return {**ours, "paper": printed, "agrees": bool(agrees)}


def contents(jets: ak.Array) -> dict[str, Any]:
    """How many jets there are, their mean momentum fractions, and the share with a K_S."""
    return {
        "jets": len(jets),
        "species": {name: float(ak.mean(jets["truth", name])) for name in strange.SPECIES},
        "with_k_short": stats.mean(jets["ks_fraction"] > 0),
    }


def down_efficiency(roc: stats.Roc, efficiencies: Any = EFFICIENCIES) -> Any:
    return np.interp(efficiencies, roc.signal_efficiency, roc.background_efficiency)


def precision_in_w_decays(roc: stats.Roc) -> Any:
    """√N times the error on the strange share, at each of `EFFICIENCIES`."""
    share = paper.STRANGE_SHARE_IN_W_DECAYS
    return stats.fraction_precision(share, EFFICIENCIES, down_efficiency(roc))


def applications(scores: Scores) -> dict[str, Any]:
    """What a tagger gains in a search, and in a measurement of W → cs against W → cd."""
    roc, share = curve(scores), paper.STRANGE_SHARE_IN_W_DECAYS
    precision = precision_in_w_decays(roc)
    # |Vcs / Vcd| is √(f / (1 − f)), so its relative error is that on f over 2 f (1 − f).
    needed = (precision.min() / (2 * share * (1 - share) * _WANTED_PRECISION)) ** 2
    return {
        "ratio_at_2_percent": roc.rejection(0.02).times(0.02),
        "binned_significance": roc.working_point(0.5).binned_significance,
        "precision": precision.min(),
        "at_efficiency": EFFICIENCIES[precision.argmin()],
        "decays_for_10_percent": needed,
        "measured": _mock_measurement(scores, share),
    }


def _mock_measurement(scores: Scores, share: float) -> dict[str, Any]:
    """Half of the test jets give the efficiencies, and a mixture of the others is measured."""
    calibration = curve({flavor: scores[flavor][::2] for flavor in FLAVORS})
    strange_jets = scores["strange"][1::2]
    down_jets = scores["down"][1::2][: round(len(strange_jets) * (1 - share) / share)]
    mixture = np.concatenate([strange_jets, down_jets])
    points = []
    for efficiency in _WORKING_POINTS:
        cut = calibration.working_point(efficiency)
        if cut.signal_efficiency.value != cut.background_efficiency.value:
            found, error = calibration.measure(mixture, efficiency)
            points.append({"efficiency": efficiency, "share": found, "calibration_error": error})
    return {"jets": len(mixture), "true_share": len(strange_jets) / len(mixture), "points": points}
