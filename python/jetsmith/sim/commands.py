"""Pythia commands as users write them."""

import re
from collections.abc import Iterable
from typing import Any

_SWITCH = re.compile(r"on|off|true|false|yes|no|ok|1|0", re.IGNORECASE)
_INTEGER = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)


def without_comments(lines: Iterable[str]) -> tuple[str, ...]:
    """One command a line, as Pythia would read the file.

    >>> without_comments(["a = on ! why", "/*", "b = on", "*/", "* note", "c = {1,", " -2}"])
    ('a = on', 'c = {1, -2}')
    """
    commands: list[str] = []
    in_comment = False
    for whole in lines:
        line = whole.partition("!")[0].partition("#")[0].strip()
        if in_comment or line.startswith("/*"):
            in_comment = not (line.startswith("*/") or line.endswith("*/"))
        elif commands and commands[-1].count("{") > commands[-1].count("}"):
            commands[-1] += f" {line}"
        elif line[:1].isalnum():
            commands.append(line)
    return tuple(commands)


def check_harmless(command: str) -> None:
    """A command file must not run code, and must say all that decides its events."""
    key = re.split(r"[\s=+]", command.lower(), maxsplit=1)[0]
    if "plugins" in key:
        raise ValueError(
            f"the Pythia command {command!r} would load a library, which a command file may not; "
            "run Pythia itself, and give jetsmith the HepMC file"
        )
    if key.startswith("include"):
        raise ValueError(f"{command!r} is not supported; put that file's lines in its place")


def check_value(settings: Any, command: str) -> None:
    """Refuse what Pythia would misread in silence: it takes "onn" for off, and "80,5" for 80."""
    key, value, *_ = [*command.replace("=", " ").split(), "", ""]
    if key.lower() == "main:subrun":
        raise ValueError("subruns are not supported; make a command file for each")
    for applies, pattern, wanted in (
        (settings.isFlag, _SWITCH, "on or off"),
        (settings.isMode, _INTEGER, "a whole number"),
        (settings.isParm, _NUMBER, "a number"),
    ):
        if applies(key) and not pattern.fullmatch(value):
            raise ValueError(f"the Pythia command {command!r} needs {wanted}, not {value!r}")
