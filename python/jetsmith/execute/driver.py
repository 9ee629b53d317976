"""Runs a job: plans it, computes the units that are missing, and assembles the output."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jetsmith.execute.identity import differences, digest, full_recipe
from jetsmith.execute.job import Failure, Job, Progress, Shard, Unit
from jetsmith.execute.journal import Journal
from jetsmith.execute.pools import Pool, Resources, ThreadPool, compute_encoded
from jetsmith.execute.processes import ProcessPool
from jetsmith.execute.results import Results
from jetsmith.execute.shards import MANIFEST, ShardWritten, make_manifest, read_shard, shard_path
from jetsmith.execute.workspace import PathLike, Workspace
from jetsmith.support.threads import thread_count

_RECIPE = digest("recipe")
_log = logging.getLogger("jetsmith")


def execute(
    job: Job,
    output: PathLike,
    *,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Any:
    """Make `output`, doing only the units that an earlier attempt has not finished.

    Parameters
    ----------
    threads
        Threads in this process, or in each worker. The default fills the allowed cores.
    workers
        The number of local processes.
    scheduler
        The address of a Dask scheduler, or a `distributed.Client`.
    shard
        "I/N": do only that share, and write `OUTPUT.shard-I-of-N` for `merge`.

    Returns
    -------
    What the job's `assemble` returns, or for a shard a `ShardWritten`.
    """
    resources = Resources.parse({"threads": threads, "workers": workers, "scheduler": scheduler})
    share = Shard() if shard is None else Shard.parse(shard)
    target = Path(output) if shard is None else shard_path(output, share)
    if shard is not None and not overwrite and _is_finished(job, share, target, resources):
        return ShardWritten(target, share)
    with Workspace(target, overwrite=overwrite) as workspace:
        try:
            with open_pool(job, resources) as pool:
                pool.progress = progress
                units = job.plan(share, pool)
                keys = _keys(job, units)
                journal = workspace.open_journal()
                _compute_missing(job, units, keys, pool, journal, workspace)
            if shard is not None:
                journal.append(MANIFEST, make_manifest(job, share, units, keys))
                workspace.publish(journal.path)
                return ShardWritten(target, share)
            stored = [(unit, journal.records[key]) for unit, key in zip(units, keys, strict=True)]
            draft = workspace.draft()
            summary = job.assemble(job.description, Results(stored, progress), draft)
            workspace.publish(draft)
            return summary
        except BaseException as error:
            if workspace.has_work:
                error.add_note(
                    f"Finished work is kept in {workspace.folder}; the next run continues from it."
                )
            raise


def open_pool(job: Job, resources: Resources) -> Pool:
    if resources.scheduler is not None:
        from jetsmith.execute.dask_pool import DaskPool

        return DaskPool(job, resources.scheduler, resources.threads or 1)
    if resources.workers:
        threads = resources.threads or max(1, thread_count() // resources.workers)
        return ProcessPool(job, resources.workers, threads)
    if job.holds_gil:
        return ProcessPool(job, thread_count(resources.threads), 1)
    return ThreadPool(job, thread_count(resources.threads))


def _keys(job: Job, units: Sequence[Unit]) -> list[bytes]:
    recipe = digest(full_recipe(job)).hex()
    return [digest([recipe, unit.task if unit.key is None else unit.key]) for unit in units]


def _is_finished(job: Job, shard: Shard, path: Path, resources: Resources) -> bool:
    """Whether `path` is this very shard, so that a job array can be submitted again whole."""
    if not path.is_file():
        return False
    manifest, _ = read_shard(path)
    with open_pool(job, resources) as pool:
        units = job.plan(shard, pool)
    expected = json.loads(make_manifest(job, shard, units, _keys(job, units)))
    return bool(manifest == expected)


def _compute_missing(
    job: Job,
    units: Sequence[Unit],
    keys: Sequence[bytes],
    pool: Pool,
    journal: Journal,
    workspace: Workspace,
) -> None:
    kept = {key for key, record in journal.records.items() if not record.failed}
    kept -= {_RECIPE, MANIFEST}
    workspace.has_work = bool(kept)
    missing = [(unit, key) for unit, key in zip(units, keys, strict=True) if key not in kept]
    if stale := len(kept - set(keys)):
        _log.info(f"{stale:,} finished units are not used: {_what_changed(job, journal)} changed.")
    if reused := len(units) - len(missing):
        _log.info(f"Resuming: {reused:,} of {len(units):,} units were already finished.")
    journal.append(_RECIPE, json.dumps(full_recipe(job)).encode())

    tasks = [unit.task for unit, _ in missing]
    sizes = [unit.size for unit, _ in missing]
    for position, outcome in pool.map(compute_encoded, tasks, stage=job.counts, sizes=sizes):
        key = missing[position][1]
        if isinstance(outcome, Failure):
            journal.append(key, outcome.message.encode(errors="replace"), failed=True)
        else:
            journal.append(key, outcome)
            workspace.has_work = True


def _what_changed(job: Job, journal: Journal) -> str:
    recipe = full_recipe(job)
    before = json.loads(journal.records[_RECIPE].read()) if _RECIPE in journal.records else recipe
    return "the " + " and the ".join(differences(before, recipe) or ["input or its division"])
