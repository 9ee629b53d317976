"""Judges scores that are columns of files: what `jetsmith evaluate` does."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from jetsmith.io.paths import Inputs
from jetsmith.stats.curves import Roc, roc
from jetsmith.stats.jet_rows import read_jet_rows
from jetsmith.stats.significance import fraction_precision
from jetsmith.support.expressions import Expression
from jetsmith.support.json_values import plain_values
from jetsmith.support.settings import Settings
from jetsmith.support.tables import aligned_rows

FORMAT_VERSION = 1


class EvaluationSettings(Settings):
    """The options of `evaluate`."""

    scores: tuple[Expression, ...] = Field(min_length=1)
    signal: Expression | None = None
    background: Expression | None = None
    select: tuple[Expression, ...] = ()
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


@dataclass(frozen=True)
class Scored:
    scores: NDArray[np.float64]  # (scores, jets)
    weights: NDArray[np.float64]
    events: NDArray[np.uint64]
    labels: NDArray[np.bool_]  # (conditions, jets): whether each jet meets each

    def keep(self, wanted: NDArray[np.bool_]) -> "Scored":
        return Scored(*(column[..., wanted] for column in vars(self).values()))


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
    given = {"scores": scores, **options}
    lists = {key: [v] for key in ("scores", "select") if isinstance(v := given.get(key), str)}
    settings = EvaluationSettings.parse(given | lists)
    samples = _signal_and_background(files, versus, settings)
    if data is not None:
        samples["data"] = _read(data, settings, (None, None))
    for name, sample in samples.items():
        if not len(sample.weights):
            raise ValueError(f"no {name} jet is left after the selection")
    signal, background = samples["signal"], samples["background"]
    weights, events = (signal.weights, background.weights), (signal.events, background.events)
    curves, figures = {}, {}
    for row, score in enumerate(settings.scores):
        curve = roc(signal.scores[row], background.scores[row], weights=weights, events=events)
        curves[score.text] = curve
        figures[score.text] = {
            "auc": curve.auc,
            "best_accuracy": curve.best_accuracy,
            "nan_scores": sum(int(np.isnan(s.scores[row]).sum()) for s in (signal, background)),
            "working_points": [
                dict(_working_point(curve, efficiency, settings.fraction, samples.get("data"), row))
                for efficiency in settings.efficiencies
            ],
        }
    return Evaluation(curves, figures, {name: len(s.weights) for name, s in samples.items()})


def _signal_and_background(
    files: Inputs, versus: Inputs | None, settings: EvaluationSettings
) -> dict[str, Scored]:
    if versus is not None:
        signal = _read(files, settings, (settings.signal, None))
        background = _read(versus, settings, (None, settings.background))
        return {
            "signal": signal.keep(signal.labels[0]),
            "background": background.keep(background.labels[1]),
        }
    if settings.signal is None:
        raise ValueError("give the condition that makes a jet signal, or the background's files")
    jets = _read(files, settings, (settings.signal, settings.background))
    is_signal, is_background = jets.labels
    if settings.background is None:
        is_background = ~is_signal
    if both := int((is_signal & is_background).sum()):
        raise ValueError(f"{both:,} jets meet the conditions of both signal and background")
    return {"signal": jets.keep(is_signal), "background": jets.keep(is_background)}


def _read(
    files: Inputs, settings: EvaluationSettings, labels: Sequence[Expression | None]
) -> Scored:
    return read_scored(
        files, settings.scores, labels, select=settings.select, stored=settings.stored
    )


def read_scored(
    files: Inputs,
    wanted: Sequence[Expression],
    labels: Sequence[Expression | None],
    *,
    select: Sequence[Expression],
    stored: str | None,
) -> Scored:
    """The `wanted` values of all selected jets, and which `labels` hold; None always does."""
    formulas = [*wanted, *select, *filter(None, labels)]
    columns = list(dict.fromkeys(name for formula in formulas for name in formula.names))
    parts = []
    for rows in read_jet_rows(files, columns, stored=stored):
        scores = np.array([rows.values(score) for score in wanted])
        meets = np.array([rows.passing([label] if label else []) for label in labels])
        chunk = Scored(scores, rows.weights, rows.events, meets)
        parts.append(vars(chunk.keep(rows.passing(select))).values())
    if not parts:
        raise ValueError("the files hold no jets")
    return Scored(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))


def _working_point(
    curve: Roc, efficiency: float, fraction: float | None, data: Scored | None, row: int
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
            data.scores[row], efficiency, weights=data.weights, events=data.events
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
