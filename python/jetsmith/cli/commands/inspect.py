"""`jetsmith inspect`."""

from typing import Annotated

import typer


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A path or URL; of a glob or list, the first.")
    ],
    stored: Annotated[
        str | None, typer.Option(metavar="NAME", help="Describe and use these stored jets.")
    ] = None,
    tree: Annotated[
        str | None, typer.Option(metavar="NAME", help="The tree, if the file holds several.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Do not cut long lists short.")] = False,
) -> None:
    """Say what a file holds, and print an analysis that runs on it."""
    from jetsmith.io.inspection import inspect

    typer.echo(inspect(file, tree=tree, stored=stored, everything=everything), nl=False)
