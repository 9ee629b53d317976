"""`jetsmith study`."""

from pathlib import Path
from typing import Annotated

import typer

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar

_SIZES = "smoke (a minute), standard (up to four hours on two cores) or paper."


def command(
    name: Annotated[
        str, typer.Argument(metavar="STUDY", help="strange, quark-gluon, top-w or clustering.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="For the stages and the results.")
    ],
    size: Annotated[str, typer.Option("--size", metavar="SIZE", help=_SIZES)] = "standard",
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds every sample and model.")] = 0,
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="FILES", help="quark-gluon: MOD files of CMS data; repeatable."),
    ] = None,
    simulation: Annotated[
        list[str] | None,
        typer.Option(metavar="FILES", help="quark-gluon: MOD files of their simulation."),
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Reproduce a paper, ending in results.json and report.html.

    After any failure, the same command again does only the stages that are missing.
    """
    from jetsmith.studies import run

    given = options.given(data=data, simulation=simulation)
    with progress_bar() as progress:
        run(name, output, size=size, seed=seed, threads=threads, progress=progress, **given)
    typer.echo(f"Wrote {output / 'results.json'} and {output / 'report.html'}")
