"""The `[masses]`, `[working_points]` and `[scale_factors]` tables: files of `js.calibration`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from jetsmith.batch.histograms import Lookup
from jetsmith.batch.table import number_columns
from jetsmith.calibration import Cuts, MassCalibration, ScaleFactors, sum_tracks
from jetsmith.calibration.masses import OUTPUTS, TRACK_COLUMNS
from jetsmith.calibration.scale_factors import NOMINAL
from jetsmith.jets.clustering import Clustering
from jetsmith.jets.ghosts import ghost_associate
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Columns
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.paths import located
from jetsmith.support.settings import OneOrSeveral, Settings
from jetsmith.tagging.learned import LearnedClustering

Derived = Callable[[Lookup], NDArray[Any]]
"""A column that follows from others, and so may differ between variations."""


class MassSettings(Settings):
    file: str
    jets: str | None = None
    tracks: str = "tracks"


class WorkingPointSettings(Settings):
    file: str
    columns: dict[str, Expression] = Field(default_factory=dict)


class ScaleFactorSettings(WorkingPointSettings):
    tagged: Expression
    applies_to: Expression
    systematics: OneOrSeveral[str] = ("up", "down")
    samples: OneOrSeveral[str] | None = None


class Masses:
    """The calibrated and combined masses of the jets, plain or groomed."""

    def __init__(self, name: str, settings: MassSettings, folder: Path) -> None:
        self.name, self.settings = name, settings
        self.path = located(folder, settings.file)
        self._calibration = MassCalibration.load(self.path)
        self.tracks = settings.tracks if self._calibration.uses_tracks else None
        self.columns = [f"{name}_{output}" for output in OUTPUTS]

    def compute(
        self,
        jets: ak.Array,
        event: NDArray[np.int64],
        events: ak.Array,
        clustering: Clustering | LearnedClustering | None,
        threads: int,
    ) -> Columns:
        """Of flat jets, each from the event at this place."""
        given = number_columns(jets, ("pt", "eta", "mass"))
        if self.tracks and clustering:
            places, counts = np.unique(event, return_counts=True)
            tracks = events[self.tracks][places]
            particles = clustering.inputs(events["particles"][places], threads=threads)
            found = ghost_associate(ak.unflatten(jets, counts), tracks, particles, threads=threads)
            given |= number_columns(ak.flatten(sum_tracks(found, threads=threads)), TRACK_COLUMNS)
        return dict(zip(self.columns, self._calibration.apply(given).values(), strict=True))


class Column:
    """An entry of `[columns]`: a formula under a name. It is applied as working points are."""

    def __init__(self, name: str, formula: Expression) -> None:
        self.name, self.expressions = name, [formula]

    def is_for(self, sample: str | None) -> bool:
        return True

    def derived(self, sample: str | None) -> dict[str, Derived]:
        [formula] = self.expressions
        return {self.name: lambda v: np.broadcast_to(formula.evaluate(v), len(v("eta"))).copy()}


class _Renamed:
    """A file that speaks of columns, which the analysis may know by other names."""

    def __init__(self, settings: WorkingPointSettings, needed: list[str]) -> None:
        for name in settings.columns:
            check_name("column of the file", name, needed)
        self._sources = {name: settings.columns.get(name) or Expression(name) for name in needed}
        self.expressions = list(self._sources.values())

    def _sample(self, lookup: Lookup) -> JetTable:
        size = len(lookup("eta"))
        return JetTable(
            lambda name: np.broadcast_to(self._sources[name].evaluate(lookup), size), size
        )


class WorkingPoint(_Renamed):
    def __init__(self, name: str, settings: WorkingPointSettings, folder: Path) -> None:
        self.name, self.path = name, located(folder, settings.file)
        self._cuts = Cuts.load(self.path)
        super().__init__(settings, self._cuts.columns)

    def is_for(self, sample: str | None) -> bool:
        return True

    def derived(self, sample: str | None) -> dict[str, Derived]:
        columns: dict[str, Derived] = {self.name: lambda v: self._cuts.passes(self._sample(v))}
        if len(self._cuts.bounds) == 1:
            columns[f"{self.name}_margin"] = lambda v: self._cuts.margin(self._sample(v))
        return columns

    def outside(self, lookup: Lookup) -> NDArray[np.bool_]:
        return self._cuts.outside(self._sample(lookup))


class ScaleFactor(_Renamed):
    def __init__(self, name: str, settings: ScaleFactorSettings, folder: Path) -> None:
        self.name, self.settings = name, settings
        self.path = located(folder, settings.file)
        self._factors = ScaleFactors.load(self.path)
        for systematic in settings.systematics:
            check_name("systematic", systematic, self._factors.systematics)
        super().__init__(settings, list(self._factors.by.names))
        self.expressions += [settings.tagged, settings.applies_to]

    def is_for(self, sample: str | None) -> bool:
        return self.settings.samples is None or sample in self.settings.samples

    def derived(self, sample: str | None) -> dict[str, Derived]:
        def column(systematic: str) -> Derived:
            def weights(lookup: Lookup) -> NDArray[np.float64]:
                jets = self._sample(lookup)
                if not self.is_for(sample):
                    return np.ones(len(jets))
                tagged = np.broadcast_to(self.settings.tagged.holds(lookup), len(jets))
                found = self._factors.weights(jets, tagged, systematic=systematic)
                return np.where(self.settings.applies_to.holds(lookup), found, 1.0)

            return weights

        varied = {f"{self.name}_{name}": column(name) for name in self.settings.systematics}
        return {self.name: column(NOMINAL), **varied}

    def outside(self, lookup: Lookup) -> NDArray[np.bool_]:
        return self._factors.outside(self._sample(lookup)) & self.settings.applies_to.holds(lookup)
