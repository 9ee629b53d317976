"""The report's part on the taggers: sections 5.1 and 5.5, and the models that ship."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from jetsmith import calibration, plots
from jetsmith.calibration import Cuts
from jetsmith.plots.report import Report
from jetsmith.stats import Estimate
from jetsmith.studies.findings import Finding, tabulate
from jetsmith.studies.stages import Stage
from jetsmith.studies.top_w.jet_report import TRUE_PT
from jetsmith.studies.top_w.performance import (
    BASELINE,
    FINER,
    HEPTOPTAGGER,
    SCORES,
    Jets,
    fixed_mass_cut,
)
from jetsmith.studies.top_w.scoring import Table
from jetsmith.studies.top_w.shipped import VIEWS
from jetsmith.studies.top_w.targets import TARGETS

TOLERANCE = 0.05

_FIXED_MASS = {"top": "τ32, m > 60 GeV", "w": "D2, 60 < m < 100 GeV"}
_BINNED_IN = {"pt": "reconstructed pT", "true_pt": "true pT"}
_TURN_ON = {"top": (350, 500), "w": (200, 350)}
_PAIRS_SHOWN = 4

AllCuts = Mapping[str, Mapping[str, Cuts]]


def verdicts(report: Report, findings: Sequence[Finding]) -> list[dict[str, Any]]:
    report.section("Findings")
    caption = (
        "Ratios of rejections, at 80% for top quarks and 50% for W bosons if not stated. "
        "The paper prints no numbers, so the expected ranges are our reading of its words."
    )
    return tabulate(report, caption, findings)


def working_points(report: Report, signals: Mapping[str, Table], cuts: AllCuts) -> dict[str, Any]:
    report.section("Working points")
    report.text(
        "The cuts are made constant in the reconstructed pT, the only one that data have. The "
        "errors are those of the test jets; the tuning jets add about as much again. The "
        "last column is the softest part of the first bin, with too few jets to judge."
    )
    return {
        name: {by: _efficiencies(report, name, signal, cuts[name], by) for by in _BINNED_IN}
        for name, signal in signals.items()
    }


def _efficiencies(
    report: Report, name: str, signal: Table, cuts: Mapping[str, Cuts], by: str
) -> dict[str, Any]:
    target, rows, results = TARGETS[name], [], {}
    for label, cut in cuts.items():
        kept = calibration.efficiency(signal, cut, by=by, edges=target.edges)
        lowest = calibration.efficiency(signal, cut, by=by, edges=_TURN_ON[name])
        worst = float(np.abs(kept.values / target.efficiency - 1).max())
        rows.append([label, *kept, f"{worst:.1%}", lowest[0]])
        verdict = {"worst": worst, "holds": worst <= TOLERANCE, "lowest": lowest[0]}
        results[label] = kept.as_json() | verdict
    missed = "; ".join(label for label, found in results.items() if not found["holds"])
    caption = f"The {target.efficiency:.0%} points for {target.title}, by {_BINNED_IN[by]}. "
    caption += f"Not within 5% in every bin: {missed}." if missed else "All hold within 5%."
    report.table(caption, ["", *kept.labels, "furthest", *lowest.labels], rows)
    return results


def rejections(report: Report, test: Mapping[str, Jets], cuts: AllCuts) -> dict[str, Any]:
    report.section("Rejection against pT")
    results: dict[str, Any] = {}
    binned = {
        name: {
            label: jets.binned_rejection(cut, TARGETS[name]) for label, cut in cuts[name].items()
        }
        for name, jets in test.items()
    }
    with report.figure("Figure 5, with every tagger that reaches the efficiency.", 1, 2) as axes:
        for ax, (name, series) in zip(axes, binned.items(), strict=True):
            _draw_rejections(ax, name, series)
    for name, jets in test.items():
        target = TARGETS[name]
        whole = {label: jets.rejection(cut, target.efficiency) for label, cut in cuts[name].items()}
        rows = [[label, *b, whole[label]] for label, b in binned[name].items()]
        caption = f"The rejection at exactly {target.efficiency:.0%} of {target.title}, by true pT."
        report.table(caption, ["", *binned[name]["DNN"].labels, "all"], rows)
        results[name] = {
            label: b.as_json() | {"all": whole[label]} for label, b in binned[name].items()
        }
    return results | {"as_they_cut": _as_they_cut(report, test["top"], cuts["top"])}


def curves(report: Report, test: Mapping[str, Jets], cuts: AllCuts) -> None:
    report.section("ROC curves")
    for number, (name, jets) in zip((8, 7), test.items(), strict=True):
        target = TARGETS[name]
        scores = {_FIXED_MASS[name]: fixed_mass_cut(name), **SCORES[name]}
        points: dict[str, Any] = {BASELINE[name]: cuts[name][BASELINE[name]]}
        points |= {"HEPTopTagger": HEPTOPTAGGER} if name == "top" else {}
        caption = f"Figure {number}: {target.title}, at low and high true pT."
        with report.figure(caption, 1, 2, panel=(4.8, 5.8)) as axes:
            for ax, ends in zip(axes, target.regions, strict=True):
                among = jets.between(*ends)
                plots.roc({label: among.roc(score) for label, score in scores.items()}, ax=ax)
                for (label, passed), marker in zip(points.items(), "s*", strict=False):
                    kept, left = (
                        calibration.efficiency(table, passed, by="true_pt", edges=ends)
                        for table in among
                    )
                    ax.plot(kept.values, left.inverse().values, f"k{marker}", label=label)
                ax.set(title="{:,g} to {:,g} GeV".format(*ends), xlim=(0.2, 1), ylim=(1, 2000))
                ax.legend(fontsize=7, loc="upper center", bbox_to_anchor=(0.5, -0.14))


def pairs(report: Report, test: Mapping[str, Jets], cuts: AllCuts) -> dict[str, Any]:
    report.section("Two-variable taggers")
    results = {}
    with report.figure("Figure 2: the best pairs, each with its best smooth cuts.", 1, 2) as axes:
        for ax, (name, jets) in zip(axes, test.items(), strict=True):
            target = TARGETS[name]
            whole = {
                pair: jets.rejection(cut, target.efficiency) for pair, cut in cuts[name].items()
            }
            ranked = sorted(whole, key=lambda pair: -np.nan_to_num(whole[pair].value))
            shown = ranked[:_PAIRS_SHOWN]
            _draw_rejections(
                ax, name, {p: jets.binned_rejection(cuts[name][p], target) for p in shown}
            )
            results[name] = {pair: whole[pair] for pair in ranked}
    return results


def sculpting(report: Report, tuning: Jets, test: Jets, cut: Cuts) -> dict[str, Any]:
    """The W tagger as it is, and decorrelated from the mass."""
    report.section("Mass sculpting")
    heavy = {"require": "50 < mass < 300"}
    try:
        flat = calibration.decorrelate(tuning.background, "w", 0.1, **heavy)
    except ValueError as error:
        report.text(f"The score could not be decorrelated: {error}.")
        return {}
    taggers, results = {"jetsmith w at 50%": cut, "decorrelated, at 10% of dijets": flat}, {}
    for label, passed in taggers.items():
        kept = calibration.efficiency(test.signal, passed, by="true_pt", edges=TARGETS["w"].judged)
        results[label] = {
            "efficiency": kept[0],
            "divergence": calibration.sculpting(test.background, passed),
        }
    with report.figure("The mass of the dijets that pass.", panel=(6, 3.8)) as ax:
        plots.sculpting(test.background, taggers, ax=ax)
    rows = [[label, *found.values()] for label, found in results.items()]
    header = ["", "W efficiency", "Jensen-Shannon divergence"]
    report.table(
        "The divergence of passing from failing dijets' mass is 0 without sculpting.", header, rows
    )
    return results


def shipped(report: Report, judged: Mapping[tuple[str, str], Stage]) -> dict[str, Any]:
    report.section("The models that ship")
    results: dict[str, Any] = {}
    rows, gains = [], []
    for (name, view), stage in judged.items():
        auc, rejection = (
            {model: Estimate(*value) for model, value in stage[figure].items()}
            for figure in ("auc", "rejection")
        )
        gain, by_pt = Estimate(*stage["gain"]), [Estimate(*g) for g in stage["gain_by_pt"]]
        found = {"auc": auc, "rejection": rejection, "gain": gain, "gain_by_pt": by_pt}
        results.setdefault(name, {})[view] = found
        columns = ("own_bdt", "own_dnn", "resimulated_bdt", "resimulated_dnn", f"{name}_dnn", name)
        each = (rejection.get(column, "") for column in columns)
        rows.append([name, VIEWS[view], *each, gain, auc[name]])
        gains += [[VIEWS[view], *by_pt]] * (name == "top")
    caption = (
        "Rejections at 80% (top) and 50% (w), from the trimmed jet's constituents alone: without "
        "the combined mass. The BDT and the DNN are trained on each row's jets, and those "
        "with a + also on the resimulated clusters that ours had. The gain is over the best rival."
    )
    header = ["", "jets", "BDT", "DNN", "BDT+", "DNN+", "shipped DNN", "ours", "gain", "our AUC"]
    report.table(caption, header, rows)
    bins = [f"{low:g} to {high:g}" for low, high in pairwise(TARGETS["top"].edges)]
    report.table("That gain for top quarks, by true pT.", ["", *bins], gains)
    clusters = results["top"]["clusters"]
    clusters["gain_without_muons"] = Estimate(*judged["top", "clusters"]["gain_without_muons"])
    report.text(
        "A muon among the clusters hints at a b quark. Among jets without one, the top tagger's "
        f"gain on clusters is {clusters['gain_without_muons']}."
    )
    return results


def _as_they_cut(report: Report, jets: Jets, cuts: Mapping[str, Cuts]) -> dict[str, Any]:
    """The top taggers whose efficiency has a ceiling."""
    edges, rows, results = TARGETS["top"].edges, [], {}
    taggers = {label: cuts[label] for label in ("shower deconstruction", FINER)}
    for label, passed in (taggers | {"HEPTopTagger": HEPTOPTAGGER}).items():
        kept, left = (calibration.efficiency(t, passed, by="true_pt", edges=edges) for t in jets)
        for what, binned in (("efficiency", kept), ("rejection", left.inverse())):
            rows.append([label, what, *binned])
            results[f"{label} {what}"] = binned.as_json()
    caption = (
        "HEPTopTagger has one working point; shower deconstruction comes as near 80% as it can. "
        "The paper stops merging its subjets at 15 GeV; a lower scale leaves more jets with three."
    )
    report.table(caption, ["", "", *kept.labels], rows)
    return results


def _draw_rejections(ax: Any, name: str, series: Mapping[str, calibration.Binned]) -> None:
    target = TARGETS[name]
    plots.binned(series, xlabel=TRUE_PT, ylabel=f"rejection at {target.efficiency:.0%}", ax=ax)
    ax.set(title=target.title, ylim=(0, 1.35 * ax.get_ylim()[1]))
