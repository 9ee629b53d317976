"""`fit`: from samples to a trained model, and to its file."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import jetsmith
from jetsmith.execute import Progress
from jetsmith.execute.workspace import Workspace
from jetsmith.support.extras import require
from jetsmith.support.names import check_name
from jetsmith.support.threads import thread_count
from jetsmith.tagging import Description
from jetsmith.train.checkpoints import Checkpoint
from jetsmith.train.model import PLAIN_ARRAYS, Model, export
from jetsmith.train.samples import Reader, Sample
from jetsmith.train.settings import TrainSettings
from jetsmith.train.store import Store
from jetsmith.train.weighting import FLAT

if TYPE_CHECKING:
    from jetsmith.train.learning import Learner, Task


def fit(
    samples: Mapping[str, Any],
    output: str | PathLike[str] | None = None,
    *,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Train a tagger.

    Parameters
    ----------
    samples
        By name, each a `Sample` or just its source. With labels each is a class, and of two the
        first is the signal. For CWoLa they are mixtures, from the richest in signal to the poorest.
    output
        The .onnx file to write. With it, every epoch leaves a checkpoint, and the same call goes
        on from there after any failure.
    **options
        Those of `TrainSettings`, such as `model`, `objective` and `features`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> samples = {"right": rng.normal(1, 1, (5000, 1)), "left": rng.normal(-1, 1, (5000, 1))}
    >>> model = fit(samples, model="bdt")
    >>> round(model.roc().auc.value, 1), model.predict(np.array([[-2.0], [2.0]])).round()
    (0.9, array([0., 1.]))
    """
    settings = TrainSettings.parse(options)
    named = checked_samples(samples, settings)
    columns = next(iter(named.values())).columns
    if columns is not None and output is not None:
        raise ValueError(PLAIN_ARRAYS)
    if output is not None:
        check_output(output)
    threads = thread_count(threads)
    reader = Reader(settings, settings.describe(columns), threads)
    new_learner = learner_class(settings, exports=output is not None)
    from jetsmith.train.learning import Task, learn

    with nullcontext() if output is None else Workspace(output, overwrite=overwrite) as workspace:
        folder = workspace.folder if workspace else None
        task = Task(Store(reader, named, folder), settings, threads)
        learner = new_learner(task)
        checkpoint = Checkpoint(folder, task.recipe() if folder else {}, overwrite=overwrite)
        state = learn(settings, learner, checkpoint, progress)
        description = _describe(reader, task, named)
        model = Model(task, learner.predictor(state.best), description, state.history, reader.kept)
        if workspace:
            export(model, workspace.draft())
            workspace.publish(workspace.draft())
            checkpoint.remove()
    return model


def check_output(output: str | PathLike[str]) -> None:
    if Path(output).suffix.lower() != ".onnx":
        raise ValueError(f"the output must end in .onnx, not {output}")


def checked_samples(samples: Mapping[str, Any], settings: TrainSettings) -> dict[str, Sample]:
    if not isinstance(samples, Mapping):
        raise TypeError('samples go by name, as in {"quark": quark_jets, "gluon": gluon_jets}')
    regresses = settings.objective == "regression"
    if len(samples) < (least := 1 if regresses else 2):
        raise ValueError(f"the objective {settings.objective} needs {least} or more samples")
    named = {}
    for name, given in samples.items():
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise ValueError(f"{name!r} names a sample, so it may hold only letters, digits and _")
        sample = given if isinstance(given, Sample) else Sample(given)
        named[name] = replace(sample, targets=settings.target) if sample.targets is None else sample
        if regresses and named[name].targets is None:
            raise ValueError(f'regression needs a target for {name}, such as target = "abs(eta)"')
        if not regresses and sample.targets is not None:
            raise ValueError('targets need objective = "regression"')
    if len({sample.columns for sample in named.values()}) > 1:
        raise ValueError("the samples must all be jets, or all be arrays of equal width")
    if settings.reweight_pt is not None:
        check_name("reweight_pt", settings.reweight_pt, [FLAT, *named])
    return named


def learner_class(settings: TrainSettings, *, exports: bool) -> type["Learner"]:
    """Whatever is not installed is reported now, and not after the training."""
    is_trees = settings.model == "bdt"
    for module in ["torch", *["lightgbm"] * is_trees, *["onnx", "onnxscript"] * exports]:
        require(module, extra="train")
    if is_trees:
        from jetsmith.train.trees import TreeLearner

        return TreeLearner
    from jetsmith.train.descent import NetworkLearner

    return NetworkLearner


def _describe(reader: Reader, task: "Task", samples: Mapping[str, Sample]) -> Description:
    """Add the outputs, and the jets that the model is valid for."""
    store, given = task.store, reader.trained_on.model_dump(mode="json")
    counted = store.usable & (task.weights != 0)
    seen = {
        "min_pt": _rounded(store.pt[counted].min(), ROUND_FLOOR),
        "max_pt": _rounded(store.pt[counted].max(), ROUND_CEILING),
        "max_abs_eta": _rounded(np.abs(store.eta[counted]).max(), ROUND_CEILING),
    }
    counts = np.bincount(store.sample[task.training]).tolist()
    record = {
        "about": given.get("sample"),
        "samples": {
            name: {"training_jets": count, "select": [cut.text for cut in sample.cuts]}
            for (name, sample), count in zip(samples.items(), counts, strict=True)
        },
        "settings": task.settings.model_dump(mode="json", exclude_unset=True),
        "jetsmith": jetsmith.__version__,
    }
    trained_on = seen | given | {"sample": record}
    return reader.description.updated(task.objective.description() | {"trained_on": trained_on})


def _rounded(value: float, direction: str) -> float:
    """To two digits, so that jets from 200.03 GeV up give the limit 200."""
    return float(Context(prec=2, rounding=direction).create_decimal(repr(float(value))))
