"""Turns what a user can put right into a message and an exit status."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

INTERRUPTED = 130
_USER_ERRORS = (ValueError, OSError, ModuleNotFoundError, MemoryError)


def explained(command: Callable[..., Any]) -> Callable[..., Any]:
    """Other errors are faults of ours and keep their traceback, as all do if JETSMITH_DEBUG=1."""

    @wraps(command)
    def explaining(*args: Any, **kwargs: Any) -> Any:
        try:
            return command(*args, **kwargs)
        except KeyboardInterrupt as error:
            _print("Interrupted.", error)
            raise typer.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            raise  # the reader has left, and typer ends quietly
        except _USER_ERRORS as error:
            if os.environ.get("JETSMITH_DEBUG") == "1":
                raise
            _print(f"error: {_describe(error)}", error)
            raise typer.Exit(1) from None

    return explaining


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return str(error)


def _print(message: str, error: BaseException) -> None:
    typer.echo("\n".join([message, *getattr(error, "__notes__", [])]), err=True)
