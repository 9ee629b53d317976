"""The TOML file that `jetsmith unfold` takes, and the pairing of the simulated files it names."""

import logging
from contextlib import closing
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from jetsmith.execute import Progress
from jetsmith.io import event_ids, expand_inputs
from jetsmith.io.description import read_description
from jetsmith.io.paths import from_folder
from jetsmith.io.tables import Chunk, open_table
from jetsmith.jets.selection import match
from jetsmith.stats.jet_rows import read_jet_rows
from jetsmith.support.arrays import Columns, Indices, join_rows
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.settings import OneOrSeveral, Settings
from jetsmith.support.text_files import parse_toml, read_text
from jetsmith.train.samples import Sample
from jetsmith.train.settings import TrainSettings
from jetsmith.train.training_file import SampleTable
from jetsmith.train.unfolding.in_memory import Rows, paired_by_row
from jetsmith.train.unfolding.problem import Paired, Problem
from jetsmith.train.unfolding.result import Unfolding
from jetsmith.train.unfolding.settings import TRAINING_KEYS, UnfoldSettings
from jetsmith.train.unfolding.solving import solve

Trainings = tuple[TrainSettings, TrainSettings]

_ROWS_AT_ONCE = 1 << 18
_ENTRY_BITS = 40


class LevelTable(SampleTable):
    columns: OneOrSeveral[Expression] = ()


class Samples(Settings):
    truth: LevelTable
    reco: LevelTable
    data: LevelTable
    match: float = Field(0.2, gt=0)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.reco.weights is not None:
            raise ValueError("the simulation's weights go under [truth], and hold at both levels")
        if bool(self.truth.columns) != bool(self.reco.columns):
            raise ValueError("[truth] and [reco] must both have columns, or neither")
        if self.data.columns and not self.reco.columns:
            raise ValueError("[data] has columns, so [truth] and [reco] need them too")
        if self.reco.columns and "match" in self.model_fields_set:
            raise ValueError("columns are paired row by row, so they take no match")
        return self

    def located(self, folder: Path) -> tuple[LevelTable, LevelTable, LevelTable]:
        """The three tables with full paths. The data follow [reco] unless they say otherwise."""
        shared = {"select", "columns"} - self.data.model_fields_set
        data = self.data.model_copy(update={key: getattr(self.reco, key) for key in shared})
        truth, reco, data = (
            table.model_copy(update={"files": [from_folder(folder, f) for f in table.files]})
            for table in (self.truth, self.reco, data)
        )
        return truth, reco, data


def unfold(
    unfolding: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Unfolding:
    """Do what `jetsmith unfold` does: `omnifold` as a TOML file says. `options` override it."""
    path = Path(unfolding)
    samples, settings = parse_tables(parse_toml(read_text(path), path) | options, path)
    truth, reco, data = samples.located(path.parent)
    first, second = (settings.training(step, of_jets=not reco.columns) for step in (1, 2))
    if reco.columns:
        problem = _from_columns(truth, reco, data, (first, second))
    else:
        problem = _from_jets(truth, reco, data, (first, second), samples.match)
    result = solve(
        problem, settings, output, threads=threads, overwrite=overwrite, progress=progress
    )
    for warning in result.warnings:
        logging.getLogger("jetsmith").warning(f"warning: {warning}")
    return result


def parse_tables(tables: dict[str, Any], path: Path) -> tuple[Samples, UnfoldSettings]:
    known = [*Samples.model_fields, *UnfoldSettings.model_fields, *TRAINING_KEYS]
    own = {
        key: tables[key] for key in tables if check_name("key", key, known) in Samples.model_fields
    }
    options = {key: tables[key] for key in tables if key not in own}
    return Samples.parse(own, source=str(path)), UnfoldSettings.from_options(options)


def _from_jets(
    truth: LevelTable, reco: LevelTable, data: LevelTable, trainings: Trainings, delta_r: float
) -> Problem:
    """The simulated events are the jets of truth, and then those of reco that match none."""
    true = _directions(truth, truth.weights, trainings[1])
    measured = _directions(reco, truth.weights, trainings[0])
    owners = _partners(measured, true, delta_r)
    alone, count = owners < 0, len(true["events"])
    if alone.all():
        raise ValueError(
            f"no jet of reco lies within match = {delta_r:g} of a jet of truth in the same event; "
            "both must be made from the same files of events"
        )
    owners[alone] = count + np.arange(alone.sum())
    prior, events = (np.append(true[key], measured[key][alone]) for key in ("weights", "events"))
    rows = {name: np.full(len(prior), -1) for name in ("truth_row", "reco_row")}
    rows["truth_row"][:count], rows["reco_row"][owners] = np.arange(count), np.arange(len(owners))
    return Problem(
        Paired(Sample(truth.files, select=truth.select), np.arange(count)),
        Paired(Sample(reco.files, select=reco.select), owners),
        Sample(data.files, select=data.select, weights=data.weights),
        prior,
        events,
        trainings,
        columns=rows,
    )


def _directions(table: LevelTable, weights: Expression | None, training: TrainSettings) -> Columns:
    formula, parts = weights or Expression("1"), []
    for rows in read_jet_rows(
        table.files, formula.names, stored=training.stored, settings=training.input
    ):
        labels = {"weights": rows.weights * rows.values(formula), "events": rows.events}
        parts.append({name: rows(name) for name in ("pt", "eta", "phi")} | labels)
    return _joined(parts, table)


def _partners(jets: Columns, others: Columns, delta_r: float) -> Indices:
    """For each jet the place of its partner among the others, or -1."""
    events = np.union1d(jets["events"], others["events"])
    lists = []
    for given in (jets, others):
        order = np.argsort(given["events"], kind="stable")
        counts = np.bincount(np.searchsorted(events, given["events"]), minlength=len(events))
        fields = {name: given[name][order] for name in ("pt", "eta", "phi")}
        lists.append(ak.unflatten(ak.zip(fields | {"row": order}), counts))
    found = lists[1].row[match(*lists, max_delta_r=delta_r, unique=True)]
    partners = np.empty(len(jets["events"]), dtype=np.int64)
    partners[ak.to_numpy(ak.flatten(lists[0].row))] = ak.flatten(ak.fill_none(found, -1))
    return partners


def _from_columns(
    truth: LevelTable, reco: LevelTable, data: LevelTable, trainings: Trainings
) -> Problem:
    first, second = trainings
    rows = [_rows(truth, second), _rows(reco, first), _rows(data, first)]
    widths = [sample.items.shape[1] for sample in rows[1:]]
    if widths[0] != widths[1]:
        raise ValueError(f"[reco] has {widths[0]} columns, but [data] has {widths[1]}")
    names = [column.text for column in reco.columns] if len(reco.columns) == widths[0] else []
    return replace(paired_by_row(rows[0], rows[1], rows[2], trainings), names=names)


def _rows(level: LevelTable, training: TrainSettings) -> Rows:
    parts = []
    for path in expand_inputs(level.files):
        with closing(open_table(path, training.input.tree)) as table:
            read_description(table)  # refuses a newer format
            for start in range(0, table.entries, _ROWS_AT_ONCE):
                chunk = Chunk(table, start, min(start + _ROWS_AT_ONCE, table.entries))
                try:
                    parts.append(_evaluated(chunk, level))
                except ValueError as error:
                    raise ValueError(f"{path}: {error}") from None
    found = _joined(parts, level)
    rows = Rows.of(found["features"], training).masked(found["passing"], "select")
    return rows.labelled(found["weights"], found["events"], "")


def _evaluated(chunk: Chunk, level: LevelTable) -> Columns:
    column, names = partial(_column, chunk), chunk.table.names
    ones = np.ones(len(chunk))
    weights = ones * level.weights.evaluate(column) if level.weights else ones
    if "weight" in names and not (level.weights and "weight" in level.weights.names):
        weights = weights * column("weight")
    passing = ones > 0
    for cut in level.select:
        passing &= cut.holds(column)
    entries = np.arange(chunk.start, chunk.stop)
    if "file" in names and "entry" in names:  # as in an output of `jetsmith run`
        entries = (column("file").astype(np.int64) << _ENTRY_BITS) + column("entry").astype(
            np.int64
        )
    values = [formula.evaluate(column) for formula in level.columns]
    return {
        "features": np.column_stack([v if v.ndim else v * ones for v in values]).astype(np.float32),
        "weights": weights,
        "passing": passing,
        "events": event_ids(chunk.table.fingerprint, entries),
    }


def _column(chunk: Chunk, name: str) -> NDArray[Any]:
    values = chunk[check_name("column", name, chunk.table.names)]
    if not isinstance(values, np.ndarray) or values.ndim > 2:
        raise ValueError(f"the column {name!r} holds lists, and not one number for each row")
    return values


def _joined(parts: list[Columns], level: LevelTable) -> Columns:
    if not parts:
        raise ValueError(f"there are no entries in {', '.join(level.files)}")
    return join_rows(parts)
