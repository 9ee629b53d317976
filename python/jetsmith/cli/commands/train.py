"""`jetsmith train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar


def command(
    training: Annotated[
        Path, Argument(metavar="TRAINING", help="A TOML file with the samples and the model.")
    ],
    output: options.Output,
    seed: Annotated[int | None, Option(metavar="S", help="Overrides the file's seed.")] = None,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a tagger or a jet algorithm, and write it as one ONNX file.

    After any failure, the same command again goes on from the last finished epoch.
    """
    from jetsmith.train import run

    changes = {} if seed is None else {"seed": seed}
    with progress_bar() as progress:
        model = run(
            training, output, threads=threads, overwrite=overwrite, progress=progress, **changes
        )
    echo(f"{model}\nWrote {output}")
