"""The samples of an unfolding, paired and preprocessed once for all iterations."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.stats import Comparison, compare
from jetsmith.support.arrays import Floats, Indices
from jetsmith.train.samples import Reader, Sample
from jetsmith.train.settings import TrainSettings
from jetsmith.train.store import Store

_COMPARED_FEATURES = 24


@dataclass(frozen=True, eq=False)
class Paired:
    """The simulation at one level. `owners` has the simulated event of each of its jets."""

    sample: Sample
    owners: Indices


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be unfolded. `prior` and `events`, the ids, are given for each simulated event."""

    truth: Paired
    reco: Paired
    data: Sample
    prior: Floats
    events: NDArray[np.uint64]
    trainings: tuple[TrainSettings, TrainSettings]
    names: Sequence[str] = ()  # of a plain array's columns at detector level
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # for the output file


class Level:
    """The jets of one step, in the order of their store.

    Attributes
    ----------
    simulated, data
        The places in the store of each kind's usable jets.
    owners
        The simulated event of each of `simulated`.
    present
        For each simulated event, whether it is among them.
    """

    def __init__(self, problem: Problem, step: int, folder: Path | None, threads: int) -> None:
        self.settings = problem.trainings[step - 1]
        paired = problem.reco if step == 1 else problem.truth
        samples = {"data": problem.data, "reco": paired.sample}
        samples = samples if step == 1 else {"truth": paired.sample}
        self._description = self.settings.describe(paired.sample.columns)
        reader = Reader(self.settings, self._description, threads, corrected=True)
        self.store = store = Store(reader, samples, folder)
        is_simulated = store.sample == len(samples) - 1
        self.simulated = np.flatnonzero(store.usable & is_simulated)
        self.data = np.flatnonzero(store.usable & ~is_simulated)
        self.owners = paired.owners[store.position[self.simulated]]
        self.present = np.zeros(len(problem.prior), dtype=bool)
        self.present[self.owners] = True
        for number, name in enumerate(samples):
            if count := np.count_nonzero(~store.usable[store.sample == number]):
                logging.getLogger("jetsmith").warning(
                    f"{count:,} entries of {name} are empty, out of range or have an undefined "
                    "feature, and count as failing the selection."
                )

    def spread(self, simulated: Floats, data: Floats | None = None) -> Floats:
        """A value for each stored jet, from the simulated events' and in step 1 the data's."""
        values = np.zeros(len(self.store))
        values[self.simulated] = simulated[self.owners]
        if len(self.data):
            values[self.data] = data
        return values

    def closure(
        self, weights: dict[str, Floats], names: Sequence[str]
    ) -> dict[str, dict[str, Comparison]]:
        """Compare the simulation under each of `weights` with the data, feature by feature."""
        store, given = self.store, self._description.inputs.get("features")
        names = names or [feature.value.text for feature in (given.features if given else ())]
        table = store.jet_features(np.arange(len(store)), _COMPARED_FEATURES)
        variables: dict[str, NDArray[Any]] = dict(zip(names, table.T, strict=False))
        if store.sizes.any():
            variables["particles"] = store.sizes
        observed, found = store.weights[self.data], {}
        for name, values in variables.items():
            pair = values[self.simulated], values[self.data]
            try:
                found[name] = {
                    label: compare(*pair, weights=(weight[self.owners], observed))
                    for label, weight in weights.items()
                }
            except ValueError:  # trees take a feature that is NaN throughout a sample
                continue
        return found
