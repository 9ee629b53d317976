"""The `jetsmith` program: parses arguments and calls the library."""

import pkgutil
from importlib import import_module

import typer

from jetsmith.cli import commands


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def _overview() -> None:
    """Jets, substructure and tagger scores from event files."""


def main() -> None:
    build_app()()
