"""`jetsmith unfold`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar

_Unfolding = Annotated[
    Path, Argument(metavar="UNFOLDING", help="A TOML file with the samples and the model.")
]
_Iterations = Annotated[
    int | None, Option(metavar="N", help="How many iterations. [default: the file's, or 4]")
]
_Replicas = Annotated[
    int | None,
    Option(metavar="N", help="Bootstrap replicas, for the errors. [default: the file's, or 0]"),
]
_Seed = Annotated[int | None, Option(metavar="S", help="Overrides the file's seed.")]


def command(
    unfolding: _Unfolding,
    output: options.Output,
    plot: options.Plot = None,
    iterations: _Iterations = None,
    replicas: _Replicas = None,
    seed: _Seed = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Unfold data with OmniFold, and write a weight for each simulated event.

    After any failure, the same command again goes on from the last finished epoch.
    """
    from jetsmith.plots.unfolding import save_unfolding
    from jetsmith.train import unfold

    given = options.given(iterations=iterations, replicas=replicas, seed=seed, threads=threads)
    with options.drafts(None, plot, overwrite=overwrite) as (_, picture):
        with progress_bar() as progress:
            result = unfold(unfolding, output, overwrite=overwrite, progress=progress, **given)
        echo(f"{result}\nWrote {output}")
        if picture:
            save_unfolding(result, picture)
