"""The simulation and the data, as rows that each hold a true jet, a measured one, or both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

import jetsmith as js
from jetsmith.execute import Result
from jetsmith.io import event_lots
from jetsmith.jets.records import with_info
from jetsmith.stats import Estimate, mean
from jetsmith.studies.quark_gluon import generated, recorded
from jetsmith.studies.quark_gluon.plan import (
    DATA_TUNE,
    FORWARD_ETA,
    MAX_ETA,
    OBSERVABLES,
    RADIUS,
    SIMULATION_TUNE,
    TRACKER_ETA,
    WINDOW,
    Plan,
)
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.support.arrays import as_floats, join_rows, take_rows

Column = NDArray[Any]

_INPUTS = {"true": "generator", "measured": "energy_flow"}
_OBSERVED: list[Any] = [
    *("multiplicity", "n95", "ptd_squared"),
    *({"name": name, "axes": "kt"} for name in ("tau2", "tau1")),
]
_OF_A_JET = ("pt", "eta", "phi", *OBSERVABLES)
_COUNTS = ("multiplicity", "n95")
_OF_A_ROW = ("weight", "event", "parton")
_GLUON, _HEAVIEST_QUARK = 21, 5


@dataclass(frozen=True)
class Jets:
    """Columns of jets at one level, without constituents. A jet that is missing has NaN."""

    columns: Mapping[str, Column]

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["pt"])

    def inside(self, pt: Sequence[float] = WINDOW, max_eta: float = MAX_ETA) -> Column:
        return (self["pt"] >= pt[0]) & (self["pt"] < pt[1]) & (np.abs(self["eta"]) < max_eta)

    def where(self, chosen: Column) -> "Jets":
        return Jets(take_rows(self.columns, chosen))

    def window(self) -> "Jets":
        return self.where(self.inside())

    def having(self, **columns: Column) -> "Jets":
        return Jets({**self.columns, **columns})

    def edges(self, name: str, bins: int = 25) -> Column:
        """Even bins over all but the far tails; for a count, bins of whole numbers."""
        low, high = np.nanquantile(self[name], [0.0005, 0.995])
        if name not in _COUNTS:
            return np.linspace(low, high, bins + 1)
        step = np.ceil((high - low + 1) / bins)
        return np.asarray(np.arange(np.floor(low), high + step, step) - 0.5)

    @property
    def is_forward(self) -> Column:
        return np.asarray(np.abs(self["eta"]) >= FORWARD_ETA)

    def regions(self, name: str) -> tuple[Column, Column]:
        """A column's values for the forward jets, and for the central ones."""
        forward = self.is_forward
        return self[name][forward], self[name][~forward]

    @property
    def flavours(self) -> dict[str, Column]:
        """By the hard parton. Some jets have none near them."""
        code = np.abs(self["parton"])
        return {"quark": (code >= 1) & (code <= _HEAVIEST_QUARK), "gluon": code == _GLUON}

    def quark_fractions(self) -> list[Estimate]:
        """Of the forward and the central jets that have a label."""
        quark, gluon = self.flavours.values()
        labelled = self.having(is_quark=quark).where(quark | gluon)
        regions = zip(*map(labelled.regions, ("is_quark", "weight", "event")), strict=True)
        return [mean(flags, weights=weights, events=ids) for flags, weights, ids in regions]


@dataclass(frozen=True)
class Sample:
    parts: list[Stage]
    table: Stage
    is_generated: bool

    @property
    def has_truth(self) -> bool:
        return "true pt" in self.table

    def level(self, level: str) -> Jets:
        """The `true` or the `measured` jets of all rows."""
        shared = {name: self.table[name] for name in _OF_A_ROW if name in self.table}
        return Jets(shared | {name: self.table[f"{level} {name}"] for name in _OF_A_JET})

    def jets(self, level: str, chosen: Column) -> ak.Array:
        """Those of the `chosen` rows, with their constituents; None where there is none."""
        pieces, start = [], 0
        for rows in _rows_of(self.parts):
            jets = rows[level][event_lots(rows["event"]) < self.table["share"]]
            pieces.append(ak.to_packed(jets[chosen[start : start + len(jets)]]))
            start += len(jets)
        return _defined(ak.concatenate(pieces), level)


def first_by_lot(jets: Jets, among: Column, count: int) -> Column:
    """A random choice of whole events that leaves at most about `count` jets."""
    lots = event_lots(jets["event"])
    ordered = np.sort(lots[among])
    return among if len(ordered) <= count else np.asarray(among & (lots < ordered[count]))


def generate(study: Study, plan: Plan) -> tuple[Sample, Sample]:
    """The simulation and the pseudo-data."""

    def sample(name: str, tune: str, events: int) -> Sample:
        parts = [
            study.stage(f"{source.name}-selected", _of_events, source=source, reach=plan.reach)
            for source in generated.generate(study, plan, name, tune, events)
        ]
        return _sample(study, plan, name, parts, is_generated=True)

    simulation = sample("simulation", SIMULATION_TUNE, plan.simulated_events)
    return simulation, sample("pseudo-data", DATA_TUNE, plan.data_events)


def read(
    study: Study, plan: Plan, simulation: Sequence[str], data: Sequence[str]
) -> tuple[Sample, Sample]:
    """The simulation and the data of MOD files."""

    def sample(name: str, paths: list[Path], simulated: bool) -> Sample:
        options = {"simulated": simulated, "reach": plan.reach}
        parts = [study.stage(f"{name}-{p.stem}", _of_file, path=p, **options) for p in paths]
        return _sample(study, plan, name, parts, is_generated=False)

    simulated = recorded.checked_files(simulation, simulated=True)
    measured = recorded.checked_files(data, simulated=False)
    return sample("simulation", simulated, True), sample("data", measured, False)


def _sample(
    study: Study, plan: Plan, name: str, parts: list[Stage], *, is_generated: bool
) -> Sample:
    table = study.stage(f"{name}-table", _table, parts=parts, most=plan.most_jets)
    sample = Sample(parts, table, is_generated)
    if not (table and sample.level("measured").inside().any()):
        raise ValueError(f"no jet of the {name} has a pT from {WINDOW[0]} to {WINDOW[1]} GeV")
    return sample


def _of_events(work: Work, source: Stage, reach: Sequence[float]) -> Result:
    return _selected([generated.paired(source.afresh())], reach, work.threads)


def _of_file(work: Work, path: Path, simulated: bool, reach: Sequence[float]) -> Result:
    return _selected(recorded.paired(path, simulated=simulated), reach, work.threads)


def _selected(chunks: Iterable[ak.Array], reach: Sequence[float], threads: int) -> Result:
    """The rows with a jet within reach at either level, and their jets' observables."""
    parts = []
    for chunk in chunks:
        levels = _levels(chunk)
        jets = (Jets({n: as_floats(chunk[level][n]) for n in ("pt", "eta")}) for level in levels)
        rows = chunk[np.any([each.inside(reach, TRACKER_ETA) for each in jets], axis=0)]
        for level in levels:
            values = js.observe(rows[level], _OBSERVED, radius=RADIUS, threads=threads)
            for name in values.fields:
                rows[level, name] = values[name]
        parts.append(ak.to_packed(rows))
    return {"rows": ak.concatenate(parts)} if parts else {}


def _table(work: Work, parts: list[Stage], most: int) -> Result:
    """All but the constituents, and the `share` of the events that leaves at `most` so many."""
    tables = []
    for rows in _rows_of(parts):
        table = {name: ak.to_numpy(rows[name]) for name in _OF_A_ROW if name in rows.fields}
        for level in _levels(rows):
            table |= {f"{level} {name}": as_floats(rows[level][name]) for name in _OF_A_JET}
        tables.append(table)
    if not tables:
        return {}
    columns = join_rows(tables)
    share = most / max(len(columns["event"]), most)
    return {"share": share, **take_rows(columns, event_lots(columns["event"]) < share)}


def _rows_of(parts: list[Stage]) -> Iterator[ak.Array]:
    return (rows for part in parts for rows in part.afresh().values())


def _levels(rows: ak.Array) -> list[str]:
    return [level for level in _INPUTS if level in rows.fields]


def _defined(jets: ak.Array, level: str) -> ak.Array:
    return with_info(jets, algorithm="antikt", radius=RADIUS, inputs=_INPUTS[level])
