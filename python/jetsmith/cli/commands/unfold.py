"""`jetsmith unfold`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar

_Unfolding = Annotated[
    Path, Argument(metavar="UNFOLDING", help="A TOML file with the samples and the model.")
]
_Count = Annotated[int | None, Option(metavar="N", help="Overrides the file's.")]
_Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the closure and weights: .png, .pdf or .svg.")
]


def command(
    unfolding: _Unfolding,
    output: options.Output,
    plot: _Plot = None,
    iterations: _Count = None,
    replicas: _Count = None,
    seed: _Count = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Unfold data with OmniFold, and write a weight for each simulated event.

    After any failure, the same command again goes on from the last finished epoch.
    """
    from jetsmith.execute import whole_file
    from jetsmith.plots.unfolding import check_picture, save_unfolding
    from jetsmith.train import unfold

    given = {"iterations": iterations, "replicas": replicas, "seed": seed}
    changes = {key: value for key, value in given.items() if value is not None}
    if plot:
        check_picture(plot)
    with whole_file(plot, overwrite=overwrite) if plot else nullcontext() as picture:
        with progress_bar() as progress:
            result = unfold(
                unfolding,
                output,
                threads=threads,
                overwrite=overwrite,
                progress=progress,
                **changes,
            )
        echo(f"{result}\nWrote {output}")
        if picture:
            save_unfolding(result, picture)
