"""Reads the files of settings that users type."""

import re
import tomllib
from collections.abc import Mapping
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from jetsmith.support.formats import check_version

MAX_BYTES = 16 << 20
TOML_VERSION = 1

# What editors, other languages and other locales put where TOML wants something else.
_SLIPS = {
    r"[“”„‘’]": 'use straight quotes, as in "text"',
    r'"[^"]*\\': "write a path with /, since \\ starts an escape",
    r"=\s*-?\d+,\d": "write a decimal point, and no separators",
    r"[=\[,]\s*-?\.\d": "a number starts with a digit, as in 0.4",
    r"=\s*(True|TRUE|False|FALSE)\b": "true and false are in lower case",
    r"[\u00a0\u202f\u200b−–]": "it holds a typographic space or dash; type a plain one",
    r"^[^=]*=\s*(?!true|false)[A-Za-z]": 'text goes in quotes, as in "text"',
}


def read_text(path: Path) -> str:
    """The text of a settings file, with any line endings and perhaps a byte-order mark."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is no file of settings")
    try:
        return TextIOWrapper(BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """The tables of an analysis, card, training or unfolding, without their `version`."""
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source} is not valid TOML: {error}{_culprit(text, error)}") from None
    return without_version(tables, source)


def without_version(tables: Mapping[str, Any], source: object) -> dict[str, Any]:
    """Checked first, since a newer file is likely to have keys that are unknown here."""
    rest = dict(tables)
    check_version(rest.pop("version", 1), TOML_VERSION, source)
    return rest


def _culprit(text: str, error: Exception) -> str:
    place = re.search(r"\(at (?:line (\d+)|end of document)", str(error))
    if place is None:
        return ""
    line = text.split("\n")[int(place[1] or 0) - 1].strip(" \t")[:200]
    advice = next((f": {fix}" for slip, fix in _SLIPS.items() if re.search(slip, line)), "")
    return f"\n  {line!r}{advice}" if line else ""
