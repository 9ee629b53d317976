"""Judges scores that are columns of files: what `jetsmith evaluate` does."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from jetsmith.io.paths import Inputs
from jetsmith.stats.curves import Roc, roc
from jetsmith.stats.jet_rows import read_jets, read_two_samples
from jetsmith.stats.jet_table import JetTable
from jetsmith.stats.significance import fraction_precision
from jetsmith.support.expressions import Expression
from jetsmith.support.json_values import plain_values
from jetsmith.support.settings import OneOrSeveral, Settings
from jetsmith.support.tables import aligned_rows

FORMAT_VERSION = 1


class EvaluationSettings(Settings):
    """The options of `evaluate`."""

    scores: OneOrSeveral[Expression] = Field(min_length=1)
    signal: Expression | None = None
    background: Expression | None = None
    select: OneOrSeveral[Expression] = ()
    efficiencies: tuple[Annotated[float, Field(gt=0, le=1)], ...] = (0.1, 0.5)
    fraction: float | None = Field(None, ge=0, le=1)
    stored: str | None = None


@dataclass(frozen=True)
class Evaluation:
    """Each score's curve, and its `figures` of merit by name. Printing it gives a table."""

    curves: dict[str, Roc]
    figures: dict[str, dict[str, Any]]
    jets: dict[str, int]

    def as_json(self) -> dict[str, Any]:
        """The figures as plain values; NaN and infinity become None."""
        return {
            "format_version": FORMAT_VERSION,
            "jets": self.jets,
            "scores": plain_values(self.figures),
        }

    def __str__(self) -> str:
        lines = [", ".join(f"{count:,} {name} jets" for name, count in self.jets.items())]
        for name, figures in self.figures.items():
            lines += ["", f"{name}: AUC {figures['auc']}, best accuracy {figures['best_accuracy']}"]
            if figures["auc"].value + 3 * figures["auc"].error < 0.5:
                lines.append(
                    f"  Signal has the smaller values; the score -({name}) turns it round."
                )
            if figures["nan_scores"]:
                lines.append(
                    f"  {figures['nan_scores']:,} jets have a NaN score and fail all cuts."
                )
            lines += _table(figures["working_points"])
        return "\n".join(lines)


def evaluate(
    files: Inputs,
    scores: str | Sequence[str],
    *,
    versus: Inputs | None = None,
    data: Inputs | None = None,
    **options: Any,
) -> Evaluation:
    """Compute the weighted ROC curve and figures of merit of columns in files of jets.

    Parameters
    ----------
    files
        Outputs of `jetsmith.run`, or any files with stored jets.
    scores
        Columns, or formulas of them, that are larger for signal.
    versus
        The background's files, if it has its own.
    data
        Files in which to measure the share of signal at each working point.
    **options
        `signal` and `background` are conditions; without `versus` the first is needed, and the
        background is by default every other jet. `select` lists cuts on all jets. `efficiencies`
        (0.1 and 0.5) are those of the signal at the working points. `fraction` asks how well such
        a share of signal could be measured. `stored` names the files' collection of jets.
    """
    settings = EvaluationSettings.parse({"scores": scores, **options})
    conditions = {"signal": settings.signal, "background": settings.background}
    reading: dict[str, Any] = {"select": settings.select, "stored": settings.stored}
    signal, background = read_two_samples(files, versus, settings.scores, conditions, **reading)
    samples = {"signal": signal, "background": background}
    if data is not None:
        samples["data"] = JetTable.of(read_jets(data, settings.scores, **reading))
    weights, events = (signal.weights, background.weights), (signal.events, background.events)
    curves, figures = {}, {}
    for score in settings.scores:
        values = signal.values(score), background.values(score)
        curves[score.text] = curve = roc(*values, weights=weights, events=events)
        figures[score.text] = {
            "auc": curve.auc,
            "best_accuracy": curve.best_accuracy,
            "nan_scores": sum(int(np.isnan(own).sum()) for own in values),
            "working_points": [
                dict(_working_point(curve, share, settings.fraction, samples.get("data"), score))
                for share in settings.efficiencies
            ],
        }
    return Evaluation(curves, figures, {name: len(jets) for name, jets in samples.items()})


def _working_point(
    curve: Roc, efficiency: float, fraction: float | None, data: JetTable | None, score: Expression
) -> Iterator[tuple[str, Any]]:
    rejection = curve.rejection(efficiency)
    yield from {"efficiency": efficiency, "rejection": rejection}.items()
    if math.isnan(rejection.value):
        return
    cut = curve.working_point(efficiency)
    yield from asdict(cut).items()
    signal, background = cut.signal_efficiency.value, cut.background_efficiency.value
    if fraction is not None:
        yield "fraction_precision", float(fraction_precision(fraction, signal, background))
    if data is not None and signal != background:
        found = curve.measure(
            data.values(score), efficiency, weights=data.weights, events=data.events
        )
        yield from zip(("fraction", "calibration_error"), found, strict=True)


def _table(points: Sequence[Mapping[str, Any]]) -> list[str]:
    def text(value: Any) -> str:
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    rows = [
        [name.replace("_", " "), *(text(point.get(name, "-")) for point in points)]
        for name in dict.fromkeys(name for point in points for name in point)
    ]
    return [f"  {line}" for line in aligned_rows(rows)]
