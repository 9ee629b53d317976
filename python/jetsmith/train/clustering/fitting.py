"""`fit_clustering`: from events with known partons to a model for `jetsmith.cluster`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import jetsmith
from jetsmith.execute import Progress
from jetsmith.execute.workspace import Workspace
from jetsmith.io import fingerprint_of
from jetsmith.support.extras import require
from jetsmith.support.threads import thread_count
from jetsmith.train.checkpoints import Checkpoint, best_epoch
from jetsmith.train.clustering.events import load_events
from jetsmith.train.clustering.settings import ClusteringSettings
from jetsmith.train.fitting import check_output


@dataclass(frozen=True)
class ClusteringFit:
    """The record of a training. Printing it gives a summary.

    Attributes
    ----------
    events
        For each sample, the events that have a truth cluster, validation events included.
    history
        Each epoch's losses and learning rate.
    passes
        How many events the network was shown in all.
    """

    settings: ClusteringSettings
    events: dict[str, int]
    history: list[dict[str, float]]
    passes: int

    def __str__(self) -> str:
        lines = [f"{name}: {count:,} events" for name, count in self.events.items()]
        return "\n".join([*lines, f"{self.settings.network}: {best_epoch(self.history)}"])


def fit_clustering(
    samples: Mapping[str, Any],
    output: str | PathLike[str],
    *,
    start: str | PathLike[str] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> ClusteringFit:
    """Train a jet algorithm that gathers the particles around each parton.

    Parameters
    ----------
    samples
        By name, files or an array of events, with `particles` and `partons`, and perhaps `weight`.
    output
        The .onnx file to write, for ``jetsmith.cluster(algorithm="learned", model=output)``. Every
        epoch leaves a checkpoint, and the same call goes on from there after any failure.
    start
        A shipped model's name or an earlier `output`, whose network is trained further.
    **options
        Those of `ClusteringSettings`, such as `safe`, `ghosts`, `irc` and `epochs`.
    """
    settings = ClusteringSettings.parse(options)
    check_output(output)
    # Whatever is not installed is reported now, and not after the training.
    for module in ("torch", "lgatr", "onnx", "onnxscript"):
        require(module, extra="train")
    threads = thread_count(threads)
    from jetsmith.train.clustering.export import check_file, read_parameters, write_network
    from jetsmith.train.clustering.learner import ClusteringLearner
    from jetsmith.train.learning import learn

    first = {} if start is None else read_parameters(start, settings)
    with Workspace(output, overwrite=overwrite) as workspace:
        events, counts = load_events(samples, settings, threads)
        learner = ClusteringLearner(events, settings, threads)
        recipe = json.loads(settings.model_dump_json(exclude={"device"})) | {
            "samples": events.fingerprint(),
            "start": fingerprint_of(*(values.tobytes() for values in first.values())),
        }
        checkpoint = Checkpoint(workspace.folder, recipe, overwrite=overwrite)
        state = learn(settings, learner, checkpoint, progress, first)
        [history], [best] = state.history, state.best
        passes = len(history) * len(learner.training[: settings.epoch_events])
        record = {
            "settings": settings.model_dump(mode="json", exclude_unset=True),
            "jetsmith": jetsmith.__version__,
            "events": counts,
            "passes": passes,
            "start": start and Path(start).name,
        }
        write_network(settings, best, workspace.draft(), record)
        check_file(settings, best, workspace.draft(), events.particles[learner.validation[0]])
        workspace.publish(workspace.draft())
        checkpoint.remove()
    return ClusteringFit(settings, counts, history, passes)
