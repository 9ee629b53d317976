"""`jetsmith.run`."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

from jetsmith.batch.analysis import AnalysisLike, load_analysis
from jetsmith.batch.job import AnalysisJob
from jetsmith.batch.samples import assign_inputs
from jetsmith.batch.summary import Summary
from jetsmith.execute import Progress, ShardWritten, execute
from jetsmith.io import format_of
from jetsmith.io.paths import Inputs


def run(
    analysis: AnalysisLike,
    inputs: Inputs | None,
    output: str | os.PathLike[str],
    *,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    shard: str | None = None,
    chunk_size: int | None = None,
    skip_bad_files: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary | ShardWritten:
    """Run an analysis over files, and write one row for each selected jet.

    The output gets its name only when it is whole. If the run fails or is killed, the same call
    again does only what is missing. The output does not depend on how the work is divided.

    Parameters
    ----------
    analysis
        A TOML file, the name of a shipped analysis, or the same tables as a dictionary.
    inputs
        Paths, globs, list files or URLs. None takes the files of the analysis's samples.
    output
        A `.root` or `.parquet` file.
    threads
        Threads in this process, or in each worker. The default fills the allowed cores.
    workers
        The number of local processes.
    scheduler
        A `distributed.Client`, or the address of a Dask scheduler.
    shard
        "I/N": do only that share, counted from 0, for `jetsmith merge`.
    chunk_size
        Entries in a unit of work; by default what suits each file.
    skip_bad_files
        Leave out missing or damaged inputs, and list them in the output.
    progress
        Called with the stage, how much of it is done, and its total.

    Returns
    -------
    Summary
        The cut flow, the inputs' totals and the histograms. For a shard, only where it lies.

    Examples
    --------
    >>> analysis = {"jets": {"radius": 1.0, "min_pt": 200, "observables": ["tau21", "d2"]}}
    >>> print(run(analysis, "events-*.root", "jets.root"))  # doctest: +SKIP
    """
    loaded = load_analysis(analysis)
    format_of(output)
    files = assign_inputs(inputs, loaded.settings.samples, loaded.folder)
    if str(Path(output).resolve()) in {given.location for given in files}:
        raise ValueError(f"the output {output} is one of the inputs")
    job = AnalysisJob(loaded, files, chunk_size=chunk_size, skip_bad_files=skip_bad_files)
    how: dict[str, Any] = {"threads": threads, "workers": workers, "scheduler": scheduler}
    with closing(job.sources):
        outcome: Summary | ShardWritten = execute(
            job, output, shard=shard, overwrite=overwrite, progress=progress, **how
        )
    return outcome
