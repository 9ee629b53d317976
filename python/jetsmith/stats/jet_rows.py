"""The jets that files hold, as flat rows that know their event and its weight."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io import InputSettings, Source, event_ids, expand_inputs, open_source
from jetsmith.io.description import read_description
from jetsmith.io.paths import Inputs
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Columns, Floats, join_rows, take_rows
from jetsmith.support.expressions import Expression, Formula, formulas, names_in
from jetsmith.support.names import check_name


class JetRows(JetTable):
    """Flat jets with all their fields."""

    def __init__(self, jets: ak.Array, weights: Floats, events: NDArray[np.uint64]) -> None:
        super().__init__(partial(_column, jets, weights), len(weights))
        self.jets, self.weights = jets, weights
        self.events: NDArray[np.uint64] = events


def _column(jets: ak.Array, weights: Floats, name: str) -> NDArray[Any]:
    if name == "weight":
        return weights
    if name == "rapidity" and name not in jets.fields and jets.behavior:
        return np.asarray(jets.rapidity)
    column = jets[check_name("column", name, jets.fields)]
    if column.ndim != 1 or column.fields:
        raise ValueError(f"{name} is not one number for each jet")
    return np.asarray(ak.to_numpy(ak.fill_none(column, np.nan)))


def read_jets(
    files: Inputs,
    columns: Formula | Iterable[Formula],
    *,
    select: Formula | Iterable[Formula] | None = None,
    stored: str | None = None,
) -> Columns:
    """Read columns of any stored jets, such as `jetsmith.run`'s, with `weight` and `event_id`.

    Parameters
    ----------
    columns
        Names, or formulas whose names are then read.
    select
        Conditions that the jets must meet.
    stored
        The collection, for files with several.
    """
    cuts, kept = formulas(select), [*names_in(formulas(columns)), "weight"]
    parts = []
    for rows in read_jet_rows(files, dict.fromkeys([*kept, *names_in(cuts)]), stored=stored):
        chunk = {name: rows(name) for name in kept}
        chunk.setdefault("event_id", rows.events)
        parts.append(take_rows(chunk, rows.meeting(cuts)))
    if not any(len(part["weight"]) for part in parts):
        conditions = " and ".join(cut.text for cut in cuts)
        raise ValueError("the files hold no jets" + (f" with {conditions}" if cuts else ""))
    return join_rows(parts)


def read_two_samples(
    files: Inputs,
    versus: Inputs | None,
    columns: Sequence[Expression],
    conditions: Mapping[str, Expression | None],
    *,
    select: Sequence[Expression],
    stored: str | None,
) -> list[JetTable]:
    """Two named samples: each in files of its own, or else both in `files`.

    There the first needs its condition, and the second is by default every other jet.
    """
    if versus is not None:
        return [
            JetTable.of(read_jets(source, columns, select=[*select, *formulas(own)], stored=stored))
            for source, own in zip((files, versus), conditions.values(), strict=True)
        ]
    (name, first), (other_name, second) = conditions.items()
    if first is None:
        raise ValueError(f"give the condition for the {name}, or the {other_name}'s own files")
    jets = read_jets(files, [*columns, first, *formulas(second)], select=select, stored=stored)
    in_first = JetTable.of(jets).meeting([first])
    in_second = JetTable.of(jets).meeting([second]) if second else ~in_first
    if both := int((in_first & in_second).sum()):
        raise ValueError(f"{both:,} jets meet the conditions of both {name} and {other_name}")
    if not (in_first.any() and in_second.any()):
        raise ValueError(f"no {other_name if in_first.any() else name} jet is left after the cuts")
    return [JetTable.of(take_rows(jets, wanted)) for wanted in (in_first, in_second)]


def read_jet_rows(
    files: Inputs,
    columns: Collection[str],
    *,
    optional: Collection[str] = (),
    stored: str | None = None,
    settings: InputSettings | None = None,
) -> Iterator[JetRows]:
    """Yield the files' own jets a chunk at a time.

    Parameters
    ----------
    columns
        Fields of the jets, such as "parton" or "constituents", that every file must have.
    optional
        Further ones, such as "constituents.charge", that are read where a file has them.
    """
    for path in expand_inputs(files):
        with open_source(path, settings, stored) as source:
            if not source.entries:
                continue
            origins = _origins(source)
            fields = _fields(source, [*columns, *(("file", "entry") if origins else ())], optional)
            step = source.chunk_size_for(fields)
            for start in range(0, source.entries, step):
                yield _rows(source.read(start, min(start + step, source.entries), fields), origins)


def _fields(source: Source, columns: Collection[str], optional: Collection[str]) -> list[str]:
    if "jets" not in source.holds:
        raise ValueError(f"{source.path} holds no jets; `jetsmith run` makes them from events")
    if "constituents" in columns and "jets.constituents" not in source.holds:
        raise ValueError(
            f"{source.path} holds no constituents; `jetsmith run` writes them if the analysis "
            "has constituents = true under [jets]"
        )
    held = {*source.holds, *(f"{c}.{field}" for c, own in source.holds.items() for field in own)}
    found = [name for name in optional if f"jets.{name}" in held]
    return ["jets", *(f"jets.{name}" for name in (*columns, *found) if name != "weight")]


def _origins(source: Source) -> list[str]:
    """For an output of `jetsmith run`, the fingerprints of the files that its events are from."""
    description = read_description(source.table)
    if description is None or description.kind != "jets":
        return []
    return [given["fingerprint"] for given in description.provenance.get("inputs", ())]


def _rows(events: ak.Array, origins: list[str]) -> JetRows:
    counts, jets = ak.to_numpy(ak.num(events["jets"])), ak.flatten(events["jets"])
    weights, ids = (np.repeat(ak.to_numpy(events[name]), counts) for name in ("weight", "id"))
    if origins:  # each row is an entry of its own there, although an event may have several
        files, entries = ak.to_numpy(jets["file"]), ak.to_numpy(jets["entry"])
        for file in np.unique(files):
            ids[files == file] = event_ids(origins[file], entries[files == file])
    return JetRows(jets, weights, ids)
