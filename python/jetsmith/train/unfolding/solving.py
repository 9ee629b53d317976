"""From a problem to its result, and to that result's file."""

from contextlib import nullcontext
from os import PathLike

import numpy as np

from jetsmith.execute import Progress
from jetsmith.execute.workspace import Workspace
from jetsmith.io import format_of
from jetsmith.support.threads import thread_count
from jetsmith.train.fitting import learner_class
from jetsmith.train.unfolding.problem import Problem
from jetsmith.train.unfolding.result import Unfolding, write
from jetsmith.train.unfolding.settings import UnfoldSettings


def solve(
    problem: Problem,
    settings: UnfoldSettings,
    output: str | PathLike[str] | None,
    *,
    threads: int | None,
    overwrite: bool,
    progress: Progress | None,
) -> Unfolding:
    if output is not None:
        format_of(output)
    for training in problem.trainings:
        learner_class(training, exports=False)
    from jetsmith.train.unfolding.iterations import Unfolder

    threads, members = thread_count(threads), range(settings.ensemble)
    with nullcontext() if output is None else Workspace(output, overwrite=overwrite) as workspace:
        folder = workspace.folder if workspace else None
        unfolder = Unfolder(
            problem, settings, folder, overwrite=overwrite, threads=threads, progress=progress
        )
        runs = [unfolder.run(0, member) for member in members]
        replicas = np.empty((settings.replicas, len(problem.prior)))
        for number, row in enumerate(replicas, 1):
            row[:] = sum(unfolder.run(number, m).weights[-1] for m in members) / len(members)
        prior, mean = runs[0].prior, np.asarray(sum(run.weights for run in runs) / len(runs))
        trainings = (t.model_dump(mode="json", exclude_unset=True) for t in problem.trainings)
        result = Unfolding(
            prior=prior,
            step1=mean[::2],
            step2=mean[1::2],
            members=np.array([run.weights[-1] for run in runs]),
            replicas=replicas,
            has_truth=unfolder.truth.present,
            has_reco=unfolder.reco.present,
            closure=unfolder.reco.closure({"prior": prior, "unfolded": mean[-1]}, problem.names),
            history=[run.records for run in runs],
            settings=settings.model_dump() | dict(zip(("step1", "step2"), trainings, strict=True)),
            columns=problem.columns,
        )
        if workspace:
            write(result, workspace.draft())
            workspace.publish(workspace.draft())
            unfolder.remove_checkpoints()
    return result
