"""The jets that files hold, as flat rows that know their event and its weight."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io import InputSettings, Source, event_ids, expand_inputs, open_source
from jetsmith.io.description import read_description
from jetsmith.io.paths import Inputs
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name


@dataclass(frozen=True)
class JetRows:
    """Called with the name of a jet's field, it gives that column."""

    jets: ak.Array
    weights: NDArray[np.float64]
    events: NDArray[np.uint64]

    def __len__(self) -> int:
        return len(self.weights)

    def __call__(self, name: str) -> NDArray[Any]:
        if name == "weight":
            return self.weights
        if name == "rapidity" and name not in self.jets.fields and self.jets.behavior:
            return np.asarray(self.jets.rapidity)
        column = self.jets[check_name("column", name, self.jets.fields)]
        if column.ndim != 1 or column.fields:
            raise ValueError(f"{name} is not one number for each jet")
        return np.asarray(ak.to_numpy(ak.fill_none(column, np.nan)))

    def values(self, formula: Expression) -> NDArray[np.float64]:
        return np.broadcast_to(formula.evaluate(self), len(self)).astype(np.float64)

    def passing(self, cuts: Iterable[Expression]) -> NDArray[np.bool_]:
        passed = np.ones(len(self), dtype=bool)
        for cut in cuts:
            passed &= cut.holds(self)
        return passed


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
