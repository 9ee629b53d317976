"""`jetsmith merge`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar
from jetsmith.support.names import check_name

# A shard only picks from this table, so a file never decides what is imported.
_JOBS = {
    "run": "jetsmith.batch.job:AnalysisJob",
    "emd": "jetsmith.batch.emd.job:EmdJob",
    "generate": "jetsmith.sim.job:GenerateJob",
}


def command(
    shards: Annotated[
        list[Path],
        typer.Argument(metavar="SHARD...", help="Shard files, or the output they were aimed at."),
    ],
    output: options.Output,
    overwrite: options.Overwrite = False,
) -> None:
    """Join the shards of run, emd or generate into one output."""
    from jetsmith.execute import merge

    with progress_bar() as progress:
        summary = merge(shards, output, find_job=_find_job, overwrite=overwrite, progress=progress)
    typer.echo(summary)


def _find_job(kind: str) -> Any:
    return resolve_name(_JOBS[check_name("kind of shard", kind, _JOBS)])
