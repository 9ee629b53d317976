"""`jetsmith run`."""

from typing import Annotated

import typer

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar


def command(
    analysis: Annotated[
        str,
        typer.Argument(
            metavar="ANALYSIS",
            help="A TOML file, or a shipped one: quark-gluon, strange, top, w, learned.",
        ),
    ],
    output: options.Output,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Paths, globs, list files or URLs. [default: the files of the analysis's samples]",
        ),
    ] = None,
    threads: options.Threads = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    shard: options.Shard = None,
    chunk_size: Annotated[
        int | None, typer.Option(metavar="EVENTS", help="Events in a unit of work.")
    ] = None,
    skip_bad_files: options.SkipBadFiles = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write jets, substructure and tagger scores from event files.

    The output is ROOT or Parquet, by its extension. After any failure, the same command again
    does only what is missing.
    """
    from jetsmith.batch import run

    with progress_bar() as progress:
        summary = run(
            analysis,
            files or None,
            output,
            threads=threads,
            workers=workers,
            scheduler=scheduler,
            shard=shard,
            chunk_size=chunk_size,
            skip_bad_files=skip_bad_files,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(summary)
