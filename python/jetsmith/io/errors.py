"""Tells a broken file, which a batch job may skip, from a mistake in the user's settings."""

from collections.abc import Iterator
from contextlib import contextmanager


class BadFile(OSError):
    """An input that is missing, corrupt, truncated or holds no tree."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason

    def __reduce__(self) -> tuple[type["BadFile"], tuple[str, str]]:
        return BadFile, (self.path, self.reason)


class Unsuitable(ValueError):
    """The file is sound, but cannot give what the settings ask for."""


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Turn whatever a library raises on bad bytes, and it can be anything, into `BadFile`."""
    try:
        yield
    except (BadFile, Unsuitable, ImportError, MemoryError):
        raise
    except FileNotFoundError as error:
        hint = ", or no answer from its server" if "://" in path else ""
        if ".root:" in path:
            hint = "; a tree is named with the option tree, not after a colon"
        raise BadFile(path, f"no such file{hint}") from error
    except IsADirectoryError as error:
        raise BadFile(path, "this is a folder; name its files, as in FOLDER/*.root") from error
    except Exception as error:
        detail = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        is_access = isinstance(error, OSError) and error.errno is not None
        problem = "cannot be read" if is_access else "is corrupt or truncated"
        raise BadFile(path, f"the file {problem} ({detail})") from error
