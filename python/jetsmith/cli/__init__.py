"""The `jetsmith` program: parses arguments and calls the library."""

import gc
import os
import pkgutil
import sys
from importlib import import_module

import typer

from jetsmith import __version__
from jetsmith.cli import commands
from jetsmith.cli.errors import INTERRUPTED, explained


def build_app() -> typer.Typer:
    # Plain help appears sooner than rich's, and leaves [tables] in its text alone.
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        summary = command.__doc__ and command.__doc__.splitlines()[0]  # or else it is cut short
        app.command(module.name.replace("_", "-"), short_help=summary)(explained(command))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"jetsmith {__version__}")
        raise typer.Exit


def _overview(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Jets, substructure and tagger scores from event files."""


def main() -> None:
    try:
        build_app()(prog_name="jetsmith")
    except SystemExit as end:
        if end.code == INTERRUPTED:  # an ordinary exit would wait for the threads still computing
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()  # spares the exit a tenth of a second of collecting what is about to go anyway
