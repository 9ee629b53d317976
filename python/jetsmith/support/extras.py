"""Optional dependencies, and the command that installs a missing one."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the `extra` that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed. To add the [{extra}] extra, run: "
            f"{install_command(extra)}",
            name=error.name,
        ) from error


def install_command(extra: str) -> str:
    """Return the shell command that adds `extra` to the running Python.

    It names the extra's packages and never jetsmith, which is on no index. So it compiles nothing,
    and works from any folder whether jetsmith came from a checkout, a wheel or a git URL.
    """
    from importlib.metadata import distribution

    installed = distribution("jetsmith")
    packages = dict.fromkeys(_packages_of(extra, installed.requires or []))
    if find_spec("pip") is None and (installed.read_text("INSTALLER") or "").strip() == "uv":
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])


def _packages_of(extra: str, declared: Sequence[str]) -> Iterator[str]:
    """What `extra` requires on this Python, through the other extras that it includes."""
    from packaging.requirements import Requirement

    for requirement in map(Requirement, declared):
        marker, requirement.marker = requirement.marker, None
        if not marker or marker.evaluate({"extra": ""}) or not marker.evaluate({"extra": extra}):
            continue
        if requirement.name == "jetsmith":
            for included in sorted(requirement.extras):
                yield from _packages_of(included, declared)
        else:
            yield str(requirement)
