"""CSV files with a row for each bin, whose columns are told by their names."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from jetsmith.stats.topics.tables.entries import (
    Entry,
    Table,
    error_size,
    label,
    number,
    plain,
    span,
)
from jetsmith.support.arrays import Floats
from jetsmith.support.names import check_name

_UPPER = {"low": "high", "lo": "hi", "lower": "upper", "min": "max", "left": "right"}
_EDGE = re.compile(rf"(.*?)_?({'|'.join(_UPPER)})(_?edge)?")
_ERROR = re.compile(
    r"(^|[^a-z])(err(ors?)?|unc[a-z]*|stat(s|istical)?|sys[a-z]*)($|[^a-z])|.err(or)?$|[+-]$"
)
_SIDE = re.compile(r"_?([+-]|_up|_down|_plus|_minus)$")
_NUMBER = re.compile(r"[-+−]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)\s*%?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0_]+[!?]|#+)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_table(text: str, observable: str | None) -> Table:
    """The observable is the pair of edges that changes most often, unless it is named."""
    header, rows = _header_and_rows(text)
    columns = _Columns.of(header, rows, observable)
    entries: list[Entry] = []
    for line, cells in rows:
        try:
            entries += columns.entries(cells)
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return Table(columns.observable, entries)


def read_matrix(text: str) -> Floats:
    """A square of numbers without names."""
    rows = [[cell for cell in cells if cell] for _, cells in _rows(text)]
    rows = [cells for cells in rows if all(map(_NUMBER.fullmatch, cells))]
    if not rows or any(len(cells) != len(rows) for cells in rows):
        raise ValueError("a matrix is as many rows of numbers as columns, without names")
    return np.array([[number(cell) for cell in cells] for cells in rows])


@dataclass(frozen=True)
class _Columns:
    """The places of the columns of each kind. `errors` holds each value's, by their name."""

    header: list[str]
    observable: str
    edges: tuple[int, int]
    ranges: dict[str, tuple[int, int]]
    labels: list[int]
    errors: dict[int, dict[str, list[int]]]

    @classmethod
    def of(cls, header: list[str], rows: list[Row], observable: str | None) -> "_Columns":
        ranges = dict(_pairs_of_edges(header))
        if observable is None and not ranges:
            raise ValueError(
                "no columns such as x_low and x_high give the bins' edges; name the column of "
                "the observable's values"
            )
        changes = {
            own: sum(one[low] != other[low] for (_, one), (_, other) in pairwise(rows))
            for own, (low, _) in ranges.items()
        }
        name = plain(observable) if observable else max(changes, key=changes.__getitem__)
        check_name("column", name, [*ranges, *header])
        taken = {*ranges, name, ""}  # a bin's centre, or a row's number, adds nothing
        edges = ranges.pop(name, None) or (header.index(name),) * 2
        used = {place for pair in (edges, *ranges.values()) for place in pair}
        free = [i for i, own in enumerate(header) if i not in used and own not in taken]
        errors = [i for i in free if _ERROR.search(header[i])]
        labels = [i for i in free if i not in errors and _is_label(rows, i, edges[0])]
        values = [i for i in free if i not in errors and i not in labels]
        if not values:
            line, cells = max(rows, key=lambda row: sum(not _NUMBER.fullmatch(c) for c in row[1]))
            found = ", ".join(f"{header[i]} is {cells[i]!r}" for i in labels)
            raise ValueError(
                f"no column holds the bins' values as plain numbers; in line {line}, "
                f"{found or 'there are only edges and errors'}"
            )
        return cls(header, name, edges, ranges, labels, _assign(header, values, errors))

    def entries(self, cells: list[str]) -> Iterator[Entry]:
        labels = {name: span(*(number(cells[i]) for i in at)) for name, at in self.ranges.items()}
        labels |= {self.header[i]: label(cells[i]) for i in self.labels}
        low, high = (number(cells[i]) for i in self.edges)
        if not low <= high:
            raise ValueError(f"the edges {low:g} and {high:g} make no bin")
        for place, errors in self.errors.items():
            if not math.isnan(value := number(cells[place])):
                sizes = {
                    key: error_size((cells[i] for i in at), value) for key, at in errors.items()
                }
                yield Entry(labels | {"variable": self.header[place]}, low, high, value, sizes)


def _rows(text: str) -> list[Row]:
    """Those with any content, without comments, and with decimal points."""
    lines = [line for line in text.splitlines()[:200] if not line.startswith("#")]
    delimiter = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
    rows = [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]
    numbers = [(line, c) for line, cells in rows for c in cells if _NUMBER.fullmatch(c)]
    commas = [(line, cell) for line, cell in numbers if "," in cell]
    unclear = [(line, cell) for line, cell in numbers if _THOUSANDS.fullmatch(cell)]
    # 1,234 is clear only among other decimal commas, and 1.234 only where there are none.
    has_points = any("." in cell for _, cell in numbers)
    if commas and unclear and (has_points or len(unclear) == len(commas)):
        raise ValueError(
            f"line {unclear[0][0]}: is the mark in {unclear[0][1]} a decimal one? Write numbers "
            "with decimal points and no separators"
        )
    return [
        (line, [c.replace(",", ".") if _NUMBER.fullmatch(c) else c for c in cells])
        for line, cells in rows
    ]


def _is_comment(cells: list[str]) -> bool:
    is_damaged_row = _SPREADSHEET_ERROR.fullmatch(cells[0]) and any(cells[1:])
    return cells[0].startswith("#") and not is_damaged_row


def _header_and_rows(text: str) -> tuple[list[str], list[Row]]:
    rows = _rows(text)
    has_numbers = [sum(bool(_NUMBER.fullmatch(c)) for c in cells) >= 2 for _, cells in rows]
    if not any(has_numbers) or has_numbers[0]:
        raise ValueError("a row of the columns' names is needed, and then rows of numbers")
    start, stop = has_numbers.index(True), len(rows) - has_numbers[::-1].index(True)
    # A title above the names, or units below them, fill no more cells than they do.
    names = max((cells for _, cells in rows[:start]), key=lambda cells: sum(map(bool, cells)))
    body = [(line, cells) for line, cells in rows[start:stop] if cells != names]
    for line, cells in body:
        if any(cells[len(names) :]) or any(names[len(cells) :]):
            raise ValueError(f"line {line} has {len(cells)} cells, under {len(names)} names")
    return [plain(name) for name in names], body


def _pairs_of_edges(header: list[str]) -> Iterator[tuple[str, tuple[int, int]]]:
    for place, name in enumerate(header):
        if (found := _EDGE.fullmatch(name)) and not _ERROR.search(name):
            upper = name[: found.start(2)] + _UPPER[found[2]] + name[found.end(2) :]
            if upper in header:
                yield found[1] or "x", (place, header.index(upper))


def _is_label(rows: list[Row], place: int, low: int) -> bool:
    """Words are labels, and so are numbers that change only where the bins start again."""
    cells = [cells[place] for _, cells in rows]
    if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) < sum(c not in "-" for c in cells):
        return True
    lows = [number(own[low]) if _NUMBER.fullmatch(own[low]) else math.nan for _, own in rows]
    steps = np.nan_to_num(np.sign(np.diff(np.clip(lows, -1e300, 1e300))))
    onward = steps == (1 if steps.sum() >= 0 else -1)  # the bins may be listed downwards
    return all(before == after for before, after in compress(pairwise(cells), onward))


def _assign(
    header: list[str], values: list[int], errors: list[int]
) -> dict[int, dict[str, list[int]]]:
    """An error belongs to the value that its name has in it, or else to the one before it."""
    assigned: dict[int, dict[str, list[int]]] = {place: {} for place in values}
    for place in errors:
        name = _SIDE.sub("", header[place])
        named = [value for value in values if f"_{header[value]}_" in f"_{name}_"]
        before = max((value for value in values if value < place), default=values[0])
        owner = max(named, key=lambda value: len(header[value]), default=before)
        name = f"_{name}_".replace(f"_{header[owner]}_", "_").strip("_")
        assigned[owner].setdefault(name or "error", []).append(place)
    return assigned
