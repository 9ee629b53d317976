"""Reads the files of settings that users type."""

import tomllib
from pathlib import Path
from typing import Any

MAX_BYTES = 16 << 20


def read_text(path: Path) -> str:
    """The text of a settings file, with or without a byte-order mark."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES >> 20} MiB, so it is no file of settings")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{source} is not valid TOML: {error}") from None
