"""From the entries of tables to pairs of histograms."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetsmith.stats.topics.histograms import Histogram
from jetsmith.stats.topics.tables.entries import Entry, plain, span
from jetsmith.support.arrays import Floats, Indices
from jetsmith.support.names import unknown_name

Names = tuple[str | None, str | None]
Sides = tuple[list[Entry], list[Entry]]

# Tables leave out empty bins. One that holds more of the other sample was more likely lost.
_MOST_IN_A_MISSING_BIN = 1e-3
_MOST_COUNTS_IN_A_MISSING_BIN = 20  # which also allows for chance in small samples


class Reading(NamedTuple):
    """How to take the numbers of a table."""

    errors: Sequence[str]
    density: bool | None
    matrices: Sequence[Floats]


def split(entries: list[Entry], names: Names) -> tuple[Sides, tuple[str, str]]:
    """The two samples of one table: those named, or the values of the label that has two."""
    if not any(names):
        labels = [*_varying(entries).values()]
        words = [
            own for own in labels if len(own) == 2 and (" to " not in own[0] or len(labels) == 1)
        ]
        if len(words) != 1:
            found = "; ".join(
                f"{key}: {', '.join(own[:6])}" for key, own in _varying(entries).items()
            )
            raise ValueError(
                "which are the two samples? Name them with --first and --second, or give two "
                f"files with vs between them. The table has {found or 'one histogram'}"
            )
        names = words[0][0], words[0][1]
    if not names[0] or not names[1]:
        raise ValueError("name both the first and the second sample, or neither")
    return (select(entries, names[0]), select(entries, names[1])), (names[0], names[1])


def select(entries: list[Entry], name: str | None) -> list[Entry]:
    if name is None:
        return entries
    chosen = [entry for entry in entries if plain(name) in map(plain, entry.labels.values())]
    if not chosen:
        raise unknown_name("sample", name, {own: 0 for e in entries for own in e.labels.values()})
    return chosen


def groups(sides: Sides) -> dict[str, Sides]:
    """Labels that vary within a sample, such as a range of pT, make a fit each."""
    keys = [*(_varying(sides[0]) | _varying(sides[1]))]
    found: dict[str, Sides] = defaultdict(lambda: ([], []))
    for side, entries in enumerate(sides):
        for entry in entries:
            found[", ".join(f"{key} {entry.labels.get(key)}" for key in keys)][side].append(entry)
    for name, own in found.items():
        if not all(own):
            raise ValueError(f"only one of the samples has {name}")
    return dict(found)


def error_names(sides: Sides, wanted: Sequence[str]) -> list[str]:
    """Those wanted, or else the statistical ones, or else the total, or else all.

    Systematic errors are mostly common to bins and samples, and would be taken as independent.
    """
    known = {plain(name): name for entries in sides for entry in entries for name in entry.errors}
    for name in wanted:
        if plain(name) not in known:
            raise unknown_name("error", name, [*known.values()])
    if wanted:
        return [known[plain(name)] for name in wanted]
    statistical, total = ([known[k] for k in known if word in k] for word in ("stat", "tot"))
    return statistical or total or [*known.values()]


def histograms(sides: Sides, reading: Reading) -> tuple[Histogram, Histogram]:
    """On the bins of both together."""
    bins = sorted({(entry.low, entry.high) for entries in sides for entry in entries})
    edges, places = _edges(np.array(bins))
    place_of = dict(zip(bins, places.tolist(), strict=True))
    filled = []
    for side, entries in enumerate(sides):
        entries = sorted(entries, key=lambda entry: entry.low)
        own = np.array([place_of[entry.low, entry.high] for entry in entries])
        if len(twice := np.flatnonzero(np.diff(own) == 0)):
            entry = entries[twice[0]]
            raise ValueError(f"a sample has the bin {span(entry.low, entry.high)} twice")
        matrix = reading.matrices[side] if reading.matrices else None
        filled.append((own, _histogram(edges, own, entries, reading, matrix)))
    for (own, this), (_, other) in zip(filled, filled[::-1], strict=True):
        shares, most = np.delete(other.values, own) / other.values.sum(), _MOST_IN_A_MISSING_BIN
        if not (reading.errors or reading.matrices):
            fewest = min(this.values.sum(), other.values.sum())
            most = max(most, _MOST_COUNTS_IN_A_MISSING_BIN / fewest)
        if (shares > most).any():
            place = np.delete(np.arange(len(edges) - 1), own)[shares.argmax()]
            raise ValueError(
                f"only one sample has the bin {span(*edges[place : place + 2])}; give the other "
                "a 0 there if it is empty"
            )
    return filled[0][1], filled[1][1]


def _varying(entries: list[Entry]) -> dict[str, list[str]]:
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in entries:
        for key, value in entry.labels.items():
            values[key][value] = None
    return {key: [*own] for key, own in values.items() if len(own) > 1}


def _edges(bins: Floats) -> tuple[Floats, Indices]:
    """All edges, which make a bin of each gap too, and where the given bins lie among them."""
    lows, highs = bins.T
    if (lows == highs).all():
        half = np.diff(lows).min(initial=1) / 2
        lows, highs = lows - half, highs + half
    touching = np.isclose(highs[:-1], lows[1:], rtol=1e-9, atol=1e-12)
    highs = np.r_[np.where(touching, lows[1:], highs[:-1]), highs[-1]]
    if (bad := np.r_[highs[:-1] > lows[1:], False] | ~(lows < highs)).any():
        raise ValueError(f"the bin {span(*bins[bad.argmax()])} overlaps another, or has no width")
    edges = np.unique([lows, highs])
    return edges, np.searchsorted(edges, lows)


def _histogram(
    edges: Floats, places: Indices, entries: list[Entry], reading: Reading, matrix: Floats | None
) -> Histogram:
    values, widths = np.array([entry.value for entry in entries]), np.diff(edges)[places]
    scale = widths if _is_density(values, widths, reading) else np.ones(len(values))
    contents, errors = np.zeros((2, len(edges) - 1))
    contents[places] = values * scale
    is_correlation = matrix is not None and np.allclose(matrix.diagonal(), 1)
    if reading.errors and (matrix is None or is_correlation):
        errors[places] = [_error(entry, reading.errors) for entry in entries] * scale
    if matrix is None:
        return Histogram(edges, contents, errors if reading.errors else None)
    if len(matrix) != len(entries):
        raise ValueError(f"the matrix is of {len(matrix)} bins, but the table has {len(entries)}")
    units = errors[places] if is_correlation else scale
    covariance = np.zeros((len(contents),) * 2)
    covariance[np.ix_(places, places)] = matrix * np.outer(units, units)
    return Histogram(edges, contents, covariance=covariance)


def _error(entry: Entry, names: Sequence[str]) -> float:
    sizes = [size for name in names if not math.isnan(size := entry.errors.get(name, math.nan))]
    if not sizes and entry.value:
        raise ValueError(f"the bin {span(entry.low, entry.high)} has no error {names[0]!r}")
    return math.hypot(*sizes)


def _is_density(values: Floats, widths: Floats, reading: Reading) -> bool:
    if reading.density is not None:
        return reading.density
    finite = np.isfinite(widths)
    if not (reading.errors or reading.matrices) or np.allclose(
        widths[finite], widths[finite][:1], rtol=1e-3
    ):
        return False  # counts, or else it makes no difference
    shares, density = np.isclose([values.sum(), values[finite] @ widths[finite]], 1, atol=0.02)
    if shares == density:
        raise ValueError(
            "the bins differ in width; are the values divided by it? Say --density or --no-density"
        )
    return bool(density)
