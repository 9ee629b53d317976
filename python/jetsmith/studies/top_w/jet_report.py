"""The report's part on the jets themselves: containment, mass resolution and choice of inputs."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np

from jetsmith import calibration, plots
from jetsmith.plots.report import Report
from jetsmith.stats import Estimate
from jetsmith.studies.stages import Stage
from jetsmith.studies.top_w.performance import Jets
from jetsmith.studies.top_w.samples import Samples
from jetsmith.studies.top_w.targets import TARGETS

TRUE_PT = "true $p_T$ (GeV)"

_EDGES = {
    "top": (280, 350, 450, 550, 650, 800, 1000, 1300, 1700, 2100, 2500),
    "w": (180, 220, 280, 350, 500, 700, 1000, 1500, 2000, 2500),
}
_CONTENTS = {
    "top": {
        "qqb": "b + light == 3",
        "qq": "b == 0 and light == 2",
        "qb": "b >= 1 and b + light == 2",
        "less": "b + light < 2",
    },
    "w": {"qq": "b + light == 2", "less": "b + light < 2"},
}
# Section 4.2: a target, a pT, its bin among ours, and the share of decays that a jet contains.
_PAPER = (
    ("w", 200, 0, "50%"),
    ("w", 600, 4, "nearly 100%"),
    ("top", 600, 3, "60%"),
    ("top", 1500, 7, "under 100%"),
)
_MASSES = {"calorimeter": "calo_mass", "track-assisted": "ta_mass", "combined": "mass"}


def containment(report: Report, samples: Samples) -> dict[str, Any]:
    report.section("Containment")
    shares = {}
    with report.figure("Figure 1: the quarks within ΔR = 0.75 of the generator jet.", 1, 2) as axes:
        for ax, (name, contents) in zip(axes, _CONTENTS.items(), strict=True):
            decays = ak.concatenate([stage["containment"] for stage in samples[name]])
            shares[name] = {
                label: calibration.efficiency(decays, condition, edges=_EDGES[name])
                for label, condition in contents.items()
            }
            plots.binned(shares[name], xlabel="$p_T$ of the particle (GeV)", ylabel="share", ax=ax)
            ax.set_title(TARGETS[name].title)
    whole = {name: next(iter(found.values())) for name, found in shares.items()}
    rows = [
        [TARGETS[name].title, pt, whole[name][place], paper] for name, pt, place, paper in _PAPER
    ]
    report.table("The share of decays that lie in one jet.", ["", "pT", "ours", "paper"], rows)
    return {name: found.as_json() for name, found in whole.items()}


def mass_resolution(report: Report, test: Mapping[str, Jets]) -> dict[str, Any]:
    report.section("The jet mass")
    results: dict[str, Any] = {}
    caption = "The calibrated masses over that of the trimmed generator jet, for contained decays."
    with report.figure(caption, 2, 2, panel=(4.4, 2.8)) as axes:
        for column, (name, jets) in zip(axes.T, test.items(), strict=True):
            signal, edges = jets.signal, TARGETS[name].edges
            found = {
                label: calibration.response(
                    signal[mass], signal["true_trimmed_mass"], by=signal["true_pt"], edges=edges
                )
                for label, mass in _MASSES.items()
            }
            for place, (ax, what) in enumerate(zip(column, ("median", "resolution"), strict=True)):
                series = {label: pair[place] for label, pair in found.items()}
                plots.binned(series, xlabel=TRUE_PT, ylabel=what, ax=ax)
                results[f"{name}_{what}"] = {label: b.as_json() for label, b in series.items()}
            column[0].set_title(TARGETS[name].title)
    return results


def inputs(report: Report, stages: Mapping[str, Stage]) -> dict[str, Any]:
    report.section("Choosing the inputs")
    report.text(
        "These rejections count only jets above 40 GeV with three or more constituents, at one cut "
        "for all pT, on some of the training events. The final BDT and DNN take the paper's inputs."
    )
    results: dict[str, Any] = {}
    with report.figure("Figure 3: the BDT as its inputs are added one by one.", 1, 2) as axes:
        for ax, (name, stage) in zip(axes, stages.items(), strict=True):
            order = [feature.removeprefix("input_") for feature in stage["order"]]
            values, errors = np.nan_to_num(np.array(stage["rejections"]), posinf=np.nan).T
            ax.errorbar(order, values, errors, marker="o", markersize=3.5)
            ax.axvline(len(stage["chosen"]) - 0.5, color="gray", linestyle="--")
            ax.tick_params(axis="x", labelrotation=60)
            ax.set(title=TARGETS[name].title, ylabel=f"rejection at {TARGETS[name].efficiency:.0%}")
            steps = zip(order, stage["rejections"], strict=True)
            results[name] = {
                "bdt": {feature: Estimate(*rejection) for feature, rejection in steps},
                "bdt_needs": len(stage["chosen"]),
                "dnn": {group: Estimate(*found) for group, found in stage["groups"].items()},
            }
    report.text(
        f"Within a standard deviation of its best, the BDT needs {results['top']['bdt_needs']} "
        f"inputs for top quarks and {results['w']['bdt_needs']} for W bosons. The ranking "
        f"stops at {len(order)}. The paper, with larger samples, keeps 10 and 11."
    )
    rows = [
        [TARGETS[name].title, group, rejection]
        for name, found in results.items()
        for group, rejection in found["dnn"].items()
    ]
    report.table("Figure 4: the DNN on groups of inputs.", ["", "group", "rejection"], rows)
    return results
