"""Strange against down jets: "Strange Jet Tagging" by Nakai, Shih and Thomas, and beyond."""

from collections.abc import Mapping
from typing import Any

from jetsmith.plots.report import Report
from jetsmith.studies.stages import Stage, Study
from jetsmith.studies.strange import figures, samples, shipped, summary, tables, taggers

TITLE = "Strange jet tagging"

_APPLIED = ("cnn4", "pfn", "pfn_identified")


def run(study: Study, report: Report) -> dict[str, Any]:
    files, trained, jets, scores = {}, {}, {}, {}
    for sample in samples.TITLES:
        events = samples.central_events(study, sample)
        files[sample] = samples.find_jets(study, events, "paper")
        identified = samples.find_jets(study, events, "identifying")
        trained[sample] = taggers.train_all(study, sample, files[sample], identified)
        jets[sample] = samples.load(files[sample])
        scores[sample] = taggers.cuts(jets[sample]) | trained[sample]
    curves = {s: {n: taggers.curve(scores[s][n]) for n in taggers.TITLES} for s in scores}
    results: dict[str, Any] = {
        "size": study.size,
        "samples": {s: {f: summary.contents(own) for f, own in jets[s].items()} for s in jets},
        "table_2": {
            sample: {name: summary.beside_paper(sample, name, roc) for name, roc in rocs.items()}
            for sample, rocs in curves.items()
        },
        "with_every_k_short": _with_every_k_short(study),
        "training_jets": {s: own["cnn4"]["training_jets"] for s, own in trained.items()},
        "auc_gain_of_pfn": {
            sample: {name: own["pfn"].auc_gain(own[name]) for name in ("cnn4", "bdt4")}
            for sample, own in curves.items()
        },
        "learning_curves": {
            name: taggers.learning_curve(study, name, files["z"], trained["z"][name])
            for name in ("bdt4", "cnn4")
        },
        "applications": {name: summary.applications(scores["z"][name]) for name in _APPLIED},
        "shipped": shipped.make(study, list(files.values())),
    }
    _write_report(report, results, jets, curves, trained)
    return results


def _with_every_k_short(study: Study) -> dict[str, Any]:
    """The Z sample's rows that use K_S, at an efficiency of 100% in place of the paper's 40%."""
    files = samples.find_jets(study, samples.central_events(study, "z"), "every-k-short")
    stages = {n: taggers.train_one(study, "z-every-k-short", n, files) for n in ("bdt4", "cnn4")}
    return {n: summary.beside_paper("z", n, taggers.curve(stage)) for n, stage in stages.items()}


def _write_report(
    report: Report,
    results: tables.Results,
    jets: figures.Jets,
    curves: Mapping[str, figures.Curves],
    trained: Mapping[str, Mapping[str, Stage]],
) -> None:
    tables.headline(report, results)
    report.section("Strange and down jets")
    tables.sample_sizes(report, results)
    figures.momentum_fractions(report, results["samples"])
    figures.discriminants(report, jets)
    figures.mean_images(report, jets["z"])
    report.section("Taggers")
    tables.table_2(report, results)
    figures.learning_curves(report, results["learning_curves"])
    figures.roc_curves(report, curves)
    figures.ratio_curves(report, curves)
    figures.score_against_k_long(report, jets, {s: own["cnn3"] for s, own in trained.items()})
    report.section("Searches, and W → cs")
    applied = {name: curves["z"][name] for name in _APPLIED}
    figures.significance_contours(report, applied)
    figures.fraction_precision(report, applied)
    tables.applications(report, results)
    report.section("The shipped models")
    tables.shipped_models(report, results)
