"""Runs the `jetsmith` program inside the test's own process."""

from typer.testing import CliRunner

from jetsmith.cli import build_app


def invoke(*words):
    """The result has `exit_code` and `output`. A fault of ours is raised with its traceback."""
    return CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
