"""Learned jet clustering: the paper of Kržmanc, Seidita and de Cosa, and a safe variant."""

from typing import Any

from jetsmith.plots.report import Report
from jetsmith.studies.clustering import figures, measuring, models, samples, tables
from jetsmith.studies.stages import MODEL, Study

TITLE = "Learned jet clustering"


def run(study: Study, report: Report) -> dict[str, Any]:
    trained = measuring.trainings(study)
    for name in models.SHIPPED:
        study.publish(trained[name].folder / MODEL, f"models/{name}.onnx")
    results: dict[str, Any] = {
        "training": {name: {**stage, "seconds": stage.seconds} for name, stage in trained.items()},
        "shipped": measuring.shipped(study),
        "table_1": measuring.table_1(study),
        "by_training_sample": measuring.by_training_sample(study),
        "grid": measuring.grid(study),
        "safety": measuring.safety(study),
    }
    results["findings"] = tables.findings(report, results)
    report.section("The shipped models")
    tables.shipped(report, results["shipped"])
    figures.against_size(report, results["shipped"])
    figures.grid(report, results["grid"])
    signal = samples.for_testing(study, samples.SIGNAL)
    figures.displays(report, trained["default"], signal, study.threads)
    report.section("The paper's variants")
    report.text(
        f"At this size they are built on the {study.by_size('slim', 'slim', 'full')} network."
    )
    tables.table_1(report, results["table_1"])
    figures.against_threshold(report, results["by_training_sample"])
    tables.training(report, results["training"])
    report.section("IRC safety")
    tables.safety(report, results["safety"])
    return results
