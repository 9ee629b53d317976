"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the `extra` that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed; in the jetsmith checkout, run: "
            f'pip install ".[{extra}]"',
            name=error.name,
        ) from error
