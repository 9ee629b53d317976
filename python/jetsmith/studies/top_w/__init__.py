"""ATLAS's top and W taggers (arXiv:1808.07858), their calibration, and the models that ship."""

import math
from collections.abc import Mapping
from typing import Any

from jetsmith.calibration import Cuts, MassCalibration
from jetsmith.plots.report import Report
from jetsmith.studies.stages import MODEL, Stage, Study
from jetsmith.studies.top_w import (
    jet_report,
    masses,
    measurement,
    performance,
    scoring,
    shipped,
    tagger_report,
)
from jetsmith.studies.top_w.findings import findings
from jetsmith.studies.top_w.inputs import choose_inputs
from jetsmith.studies.top_w.performance import FINER, HEPTOPTAGGER, Jets, as_cuts
from jetsmith.studies.top_w.samples import PILEUP, Samples, make_samples, with_training
from jetsmith.studies.top_w.scoring import CALIBRATION
from jetsmith.studies.top_w.targets import TARGETS
from jetsmith.studies.top_w.training import OF_PAPER, SHIPPED, Taggers, train

TITLE = "Top and W tagging"

_SAMPLES = (
    "Pythia 8 with the A14 tune gives Z′ → tt̄, Z′ → WW and dijets, flat in pT. The paper has a "
    f"full simulation of ATLAS; here a parametrised one with a pile-up of {PILEUP} makes the "
    "clusters, so rejections compare with each other but not with ATLAS's. Jets are anti-kt with "
    "R = 1.0, trimmed. They keep their flat spectrum, where the paper's Figures 5, 7 and 8 weight "
    "them to a falling one. Every figure of merit comes from test events, on which nothing was "
    "trained or tuned, and errors are statistical."
)


def run(study: Study, report: Report) -> dict[str, Any]:
    every = make_samples(study)
    samples = with_training(every)
    taggers = _train_taggers(study, samples)
    tables = {
        process: [
            study.stage(
                f"table-{s.name}", scoring.tabulate, jets=s, process=process, taggers=taggers
            )
            for s in stages
        ]
        for process, stages in every.items()
    }
    cuts, pairs, test, signals = {}, {}, {}, {}
    for name, target in TARGETS.items():
        given: dict[str, Any] = {"tables": tables, "name": name}
        cuts[name] = as_cuts(study.stage(f"points-{name}", performance.working_points, **given))
        most = 3 if study.size == "smoke" else 100
        pairs[name] = as_cuts(study.stage(f"pairs-{name}", performance.pairs, most=most, **given))
        held_out = Jets.of(tables, target, "test")
        test[name] = held_out.between(*target.judged)
        signals[name] = held_out.between(target.edges[0], math.inf).signal  # as in the tuning
    chosen = {name: choose_inputs(study, samples, taggers[CALIBRATION], name) for name in TARGETS}
    models, judged = _shipped_models(study, samples, taggers)
    _publish(study, taggers, models, judged)

    report.text(_SAMPLES)
    unseen = Jets.of(tables, TARGETS["w"], "tuning")
    claims = findings(test, cuts, Jets.not_of_test(tables, TARGETS["top"]), judged)
    results = {
        "test_jets": {name: [len(table["id"]) for table in jets] for name, jets in test.items()},
        "findings": tagger_report.verdicts(report, claims),
        "containment": jet_report.containment(report, every),
        "mass": jet_report.mass_resolution(report, test),
        "pairs": tagger_report.pairs(report, test, pairs),
        "inputs": jet_report.inputs(report, chosen),
        "working_points": tagger_report.working_points(report, signals, cuts),
        "rejections": tagger_report.rejections(report, test, cuts),
    }
    tagger_report.curves(report, test, cuts)
    results["sculpting"] = tagger_report.sculpting(
        report, unseen, test["w"], cuts["w"]["jetsmith w"]
    )
    results["shipped"] = tagger_report.shipped(report, judged)
    measured = measurement.run(study, report, taggers, _measured(study, cuts))
    return results | {"measurements": measured}


def _train_taggers(study: Study, samples: Samples) -> Taggers:
    """Those that are compared on the calorimeter's jets, with their mass calibration."""
    some = {process: stages[: max(len(stages) // 4, 1)] for process, stages in samples.items()}
    calibration = study.stage(CALIBRATION, masses.derive, samples=some)
    trainings = OF_PAPER | {name: SHIPPED[name] for name in TARGETS}
    # After a smoke test's one epoch, the DNN with longer steps would only repeat the other.
    alike = {f"{t}_quick_dnn": f"{t}_dnn" for t in TARGETS if study.size == "smoke"}
    taggers = {
        name: train(study, samples, calibration, source, trainings[source])
        for name, source in ({name: name for name in trainings} | alike).items()
    }
    return taggers | {CALIBRATION: calibration}


def _shipped_models(
    study: Study, samples: Samples, taggers: Taggers
) -> tuple[Taggers, dict[tuple[str, str], Stage]]:
    """The models by name, and their performance by target and view. A smoke test takes one view."""
    is_smoke = study.size == "smoke"
    names = ("top", "w", "top-dnn") if is_smoke else SHIPPED
    models = {
        name: train(study, samples, taggers[CALIBRATION], name, SHIPPED[name]) for name in names
    }
    judged: dict[tuple[str, str], Stage] = {}
    for name, target in TARGETS.items():
        own = {process: samples[process] for process in (target.name, "dijet")}
        for view in shipped.VIEWS:
            suffix = "" if view in SHIPPED[name].views else "-energy-flow"
            if name + suffix in models and not (is_smoke and judged):
                judged[name, view] = study.stage(
                    f"judge-{name}-{view}",
                    shipped.judge,
                    samples=own,
                    name=name,
                    view=view,
                    best=models[name + suffix],
                    dnn=models[f"{name}-dnn{suffix}"],
                    rivals=shipped.rivals(study, own, name, view),
                )
    return models, judged


def _publish(
    study: Study, taggers: Taggers, models: Taggers, judged: Mapping[tuple[str, str], Stage]
) -> None:
    """Copy what an analysis can use out of the stages, under plain names."""
    for name, stage in {**{f"atlas_{name}": taggers[name] for name in OF_PAPER}, **models}.items():
        study.publish(stage.folder / MODEL, f"models/{name}.onnx")
    calibration = MassCalibration(taggers[CALIBRATION]["calibration"])
    calibration.save(study.output("masses.json"), overwrite=True)
    for (_, view), stage in judged.items():
        for column, cuts in stage["cuts"].items():
            Cuts(cuts).save(study.output(f"working_points/{column}-{view}.json"), overwrite=True)


def _measured(study: Study, cuts: Mapping[str, Mapping[str, Cuts]]) -> dict[str, dict[str, Any]]:
    """The DNN stands for the BDT, as in the paper; and these events keep only their momenta."""
    left_out = ("BDT", "DNN, longer steps", FINER, "jetsmith top", "jetsmith w")
    taggers: dict[str, dict[str, Any]] = {
        name: {label: cut for label, cut in found.items() if label not in left_out}
        for name, found in cuts.items()
    }
    if study.size == "smoke":  # each tagger has a figure, which is slow to draw
        taggers = {"top": {}, "w": {"DNN": cuts["w"]["DNN"]}}
    taggers["top"]["HEPTopTagger"] = HEPTOPTAGGER
    return taggers
