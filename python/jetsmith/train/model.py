"""A trained model: its scores, its record, and its export."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.execute import whole_file
from jetsmith.stats import Roc, roc
from jetsmith.support.arrays import Floats, Indices
from jetsmith.support.names import check_name
from jetsmith.support.threads import thread_count
from jetsmith.tagging import Description, Tagger
from jetsmith.tagging.runtime import write_model
from jetsmith.train.checkpoints import best_epoch
from jetsmith.train.samples import Reader, Sample
from jetsmith.train.store import Store

if TYPE_CHECKING:
    from jetsmith.train.learning import Predictor, Task

EXPORT_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The test jets of one sample, with their weights after reweighting and balancing."""

    scores: Floats
    weights: Floats
    targets: Floats
    events: NDArray[np.uint64]
    positions: NDArray[np.int64]  # among all of the sample's jets, flat and before `select`


class Model:
    """The result of `fit`. Printing it gives a summary.

    Attributes
    ----------
    outputs
        The names of the scores.
    history
        For each member of the ensemble, each epoch's losses and learning rate.
    test
        A `HeldOut` for each sample, by name.
    settings, description
        The options of the training, and what the exported file says of itself.
    """

    def __init__(
        self,
        task: "Task",
        predictor: "Predictor",
        description: Description,
        history: list[list[dict[str, float]]],
        kept: list[ak.Array],
    ) -> None:
        self.settings, self.description, self.history = task.settings, description, history
        self.outputs = task.objective.outputs
        self._objective, self._predictor, self._kept = task.objective, predictor, kept
        store = task.store
        scores = self._scores(self._raw(store, task.test, task.threads))
        columns = (task.weights, store.targets, store.events, store.position)
        self.test, self._counts = {}, {}
        for number, name in enumerate(store.names):
            own = store.sample[task.test] == number
            self.test[name] = HeldOut(scores[own], *(c[task.test[own]] for c in columns))
            usable = store.usable[store.sample == number]
            self._counts[name] = len(usable), int((~usable).sum())

    def predict(self, source: Any, *, raw: bool = False, threads: int | None = None) -> Floats:
        """Score jets, files or a plain array, without exporting the model.

        Parameters
        ----------
        raw
            Give the values before the sigmoid or softmax. For two samples that is the logarithm of
            their ratio of densities, which does not saturate.

        Returns
        -------
        numpy.ndarray
            Of shape (jets,), or (jets, outputs) for several; flat, and NaN where a `Tagger` is.
        """
        sample = source if isinstance(source, Sample) else Sample(source)
        if (sample.columns is None) != bool(self._kept):
            raise ValueError(f"this model takes {'jets' if self._kept else 'plain arrays'}")
        threads = thread_count(threads)
        store = Store(Reader(self.settings, self.description, threads), {"to score": sample}, None)
        values = self._raw(store, np.argsort(store.position), threads)
        return _squeezed(values) if raw else self._scores(values)

    def roc(self, signal: str | None = None, background: str | None = None) -> Roc:
        """The curve of two samples' test jets; by default the first against the last."""
        names = list(self.test)
        pair = [signal or names[0], background or names[-1]]
        first, second = (self.test[check_name("sample", name, names)] for name in pair)
        if first is second:
            raise ValueError("a ROC curve needs two samples")
        scores = [first.scores, second.scores]
        if len(self.outputs) > 1:
            wanted, other = map(names.index, pair)
            with np.errstate(invalid="ignore"):
                scores = [s[:, wanted] / (s[:, wanted] + s[:, other]) for s in scores]
        weights, events = (first.weights, second.weights), (first.events, second.events)
        return roc(scores[0], scores[1], weights=weights, events=events)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write one ONNX file for `Tagger`, provided that it gives this model's scores."""
        with whole_file(path, overwrite=overwrite) as draft:
            export(self, draft)

    def __str__(self) -> str:
        lines = []
        for name, (count, unusable) in self._counts.items():
            left_out = f", of which {unusable:,} are empty, out of range or undefined"
            lines.append(f"{name}: {count:,} jets" + left_out * bool(unusable))
        for epochs in self.history:
            lines.append(f"{self.settings.model}: {best_epoch(epochs)}")
        return "\n".join(lines + self._test_figures())

    def _test_figures(self) -> list[str]:
        if not all(held.weights.sum() > 0 for held in self.test.values()):
            return []
        if self.settings.objective == "regression":
            errors = np.concatenate([held.scores - held.targets for held in self.test.values()])
            weights = np.concatenate([held.weights for held in self.test.values()])
            mean = np.average(np.nan_to_num(errors) ** 2, weights=weights * np.isfinite(errors))
            return [f"test: root mean square error {max(mean, 0) ** 0.5:.4g}"]
        first, *others = self.test
        return [f"test: AUC {self.roc(first, name).auc}, {first} against {name}" for name in others]

    def _raw(self, store: Store, chosen: Indices, threads: int) -> Floats:
        raw, usable = np.full((len(chosen), len(self.outputs)), np.nan), store.usable[chosen]
        if usable.any():
            raw[usable] = self._predictor.raw(store, chosen[usable], threads)
        return raw

    def _scores(self, raw: Floats) -> Floats:
        return _squeezed(self._objective.scores(raw))


def export(model: Model, path: Path) -> None:
    """Write the file, and check it from jets to scores on some jets of each sample."""
    if not model._kept:
        raise ValueError(PLAIN_ARRAYS)
    write_model(model._predictor.graph(), model.description, path, overwrite=False)
    tagger = Tagger(path)
    for jets in model._kept:
        expected = model.predict(jets, threads=1).reshape(len(jets), -1)
        found = np.column_stack(list(tagger.score(jets, threads=1).values.values()))
        size = np.nanmax(np.abs(expected), initial=model.settings.objective != "regression")
        if not np.allclose(found, expected, rtol=0, atol=EXPORT_TOLERANCE * size, equal_nan=True):
            raise ValueError(
                "the exported model's scores differ from the trained model's by up to "
                f"{np.nanmax(np.abs(found - expected)):.2g}, so it was not written"
            )


PLAIN_ARRAYS = "a model of plain arrays cannot be exported, as nothing ties its columns to jets"


def _squeezed(values: Floats) -> Floats:
    return values[:, 0] if values.shape[1] == 1 else values
