"""What every kind of table is read into."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

_ABSENT = {"", "-", "–", "na", "n/a", "nan", "none", "null"}


class Entry(NamedTuple):
    """One bin of one histogram. A single value of the observable has equal edges.

    `labels` say which histogram, such as its sample and its range of pT.
    """

    labels: dict[str, str]
    low: float
    high: float
    value: float
    errors: dict[str, float]


class Table(NamedTuple):
    observable: str
    entries: list[Entry]


def number(given: object) -> float:
    """NaN where a table marks a cell as absent."""
    text = str(given).strip().replace("−", "-")
    if text.lower() in _ABSENT:
        return math.nan
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None


def error_size(sides: Iterable[object], value: float) -> float:
    """The mean size of an error's sides, each absolute or a percentage; NaN if there are none."""
    texts = [str(side).strip() for side in sides]
    sizes = [
        abs(number(text[:-1]) * value / 100 if text.endswith("%") else number(text))
        for text in texts
    ]
    given = [size for size in sizes if not math.isnan(size)]
    return sum(given) / len(given) if given else math.nan


def span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def plain(name: str) -> str:
    """A name without its case, and with one _ between its words."""
    return re.sub(r"[\s_]+", "_", label(name))


def label(text: str) -> str:
    """The same however its letters were typed or composed."""
    return unicodedata.normalize("NFKC", text).strip().lower()
