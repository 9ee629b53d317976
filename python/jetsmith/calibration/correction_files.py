"""Reads correctionlib JSON, and refuses the faults on which correctionlib would crash."""

import gzip
import json
import os
import re
import zlib
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

MAX_BYTES = 1 << 30
MAX_FORMULA_CHARACTERS = 4_000
MAX_FORMULA_DEPTH = 50


def is_gzipped(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".gz"


def read_json_text(path: str | os.PathLike[str]) -> str:
    """The text of a plain or gzipped file. A ValueError leaves it to the caller to name it."""
    try:
        with (gzip.open if is_gzipped(path) else open)(path, "rb") as file:
            data = bytearray()
            while block := file.read(1 << 24):
                data += block
                if len(data) > MAX_BYTES:
                    raise ValueError(f"it is over {MAX_BYTES >> 30} GiB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(error) from None
    return data.decode(json.detect_encoding(data))


def parse_corrections(text: str) -> Any:
    """A `correctionlib.CorrectionSet`. Whatever is wrong with the text is a ValueError."""
    from correctionlib import CorrectionSet

    try:
        json.loads(text, object_pairs_hook=_Checker())
        return CorrectionSet.from_string(text)
    except (RuntimeError, OverflowError) as error:  # a RecursionError is one too
        raise ValueError(error) from None
    except (LookupError, TypeError) as error:
        raise ValueError(f"it does not follow correctionlib's schema ({error!r})") from None


class _Checker:
    """Sees each JSON object after those inside it."""

    def __init__(self) -> None:
        self._references: list[dict[str, Any]] = []

    def __call__(self, members: list[tuple[str, Any]]) -> dict[str, Any] | None:
        node = dict(reversed(members))  # of equal keys, correctionlib takes the first
        kind = node.get("nodetype")
        if "expression" in node:
            _check_formula(str(node["expression"]))
            _check_names(node.get("variables"))
        if kind == "multibinning":
            _check_names(node.get("inputs"))
            if len(node["inputs"]) != len(node.get("edges", ())):
                raise ValueError("a multibinning needs edges for each of its inputs")
        if kind == "formularef":
            self._references.append(node)
        if "data" in node:
            self._check_references(node.get("generic_formulas") or [])
        return node if "expression" in node else None  # the rest would only take memory

    def _check_references(self, formulas: list[dict[str, Any]]) -> None:
        places = [re.findall(r"\[\s*(\d+)", formula["expression"]) for formula in formulas]
        needed = [max(map(int, found), default=-1) + 1 for found in places]
        while self._references:
            reference = self._references.pop()
            if len(reference["parameters"]) < needed[reference["index"]]:
                raise ValueError("a formularef has fewer parameters than its formula takes")


def _check_names(names: Any) -> None:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"a list of the names of inputs is needed, not {names!r:.60}")


@lru_cache(maxsize=64)  # files repeat one formula for thousands of bins
def _check_formula(formula: str) -> None:
    depth = max(accumulate((sign == "(") - (sign == ")") for sign in formula), default=0)
    if len(formula) > MAX_FORMULA_CHARACTERS or depth > MAX_FORMULA_DEPTH:
        raise ValueError(
            f"a formula may have {MAX_FORMULA_CHARACTERS:,} characters and {MAX_FORMULA_DEPTH} "
            f"levels of parentheses, not {len(formula):,} and {depth:,}"
        )
