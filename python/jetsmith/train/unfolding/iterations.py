"""The iterations of OmniFold, for each member of the ensemble and each bootstrap replica."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.execute import Progress
from jetsmith.io import event_lots, fingerprint_of
from jetsmith.support.arrays import Floats
from jetsmith.train.checkpoints import Checkpoint, State
from jetsmith.train.learning import Task
from jetsmith.train.unfolding.problem import Level, Problem
from jetsmith.train.unfolding.settings import UnfoldSettings
from jetsmith.train.unfolding.steps import Step

# Events that miss the detector level say nothing of the data. At this weight they hardly slow the
# iterations, yet hold the prior where no event is ever reconstructed.
_MISS_WEIGHT = 0.01
_NEGLIGIBLE_RATIO = 0.02
_CHECKPOINTS = "unfolding-"


@dataclass(frozen=True, eq=False)
class Run:
    """One pass through all iterations. `weights` has a row after each step, `records` a list."""

    prior: Floats
    weights: Floats
    records: list[list[dict[str, float]]]


class Unfolder:
    """Holds the preprocessed samples. With a `folder`, it keeps there whatever it has finished."""

    def __init__(
        self,
        problem: Problem,
        settings: UnfoldSettings,
        folder: Path | None,
        *,
        overwrite: bool,
        threads: int,
        progress: Progress | None,
    ) -> None:
        self._problem, self._settings, self._folder = problem, settings, folder
        self._overwrite, self._threads, self._progress = overwrite, threads, progress
        self.reco, self.truth = (Level(problem, step, folder, threads) for step in (1, 2))
        self._observed = self.reco.store.weights[self.reco.data]
        self._matched = self.truth.owners[self.reco.present[self.truth.owners]]
        self._fakes = self.reco.owners[~self.truth.present[self.reco.owners]]
        self._recipe = self._checked_recipe()

    def run(self, replica: int, member: int) -> Run:
        """Replica 0 is the samples as they are."""
        prior, observed = self._resampled(replica)
        saved = self._checkpoint(replica, member)
        state = saved.load()
        if not state.history:
            state = State([[], []], [{}, {}], {"weights": np.empty((0, len(prior)))})
        turns = range(sum(map(len, state.history)), 2 * self._settings.iterations)
        steps = [
            Step(level, level.spread(prior, observed), kept, self._folder, self._threads)
            for level, kept in zip((self.reco, self.truth), state.best, strict=True)
            if turns
        ]
        for turn in turns:
            step, rows = turn % 2, [prior, *state.current["weights"]]
            unfinished = self._checkpoint(replica, member, turn)
            options = self._options(replica, member, turn)
            classify = partial(steps[step].log_ratio, checkpoint=unfinished, **options)
            if step == 0:
                weights, record = self._pull(classify, rows[-1], observed)
            else:
                weights, record = self._push(classify, rows[-2], rows[-1])
            state.history[step].append(record)
            state.best[step] = steps[step].state()
            # Of a replica only the end is wanted, and a step looks back by two.
            state.current["weights"] = np.array([*(rows[-1:] if replica else rows[1:]), weights])
            saved.save(state)
            unfinished.remove()
        return Run(prior, state.current["weights"], state.history)

    def remove_checkpoints(self) -> None:
        for path in self._folder.glob(f"{_CHECKPOINTS}*") if self._folder else ():
            path.unlink()

    def _pull(
        self, classify: Any, weights: Floats, observed: Floats
    ) -> tuple[Floats, dict[str, float]]:
        """Step 1: make the simulation follow the data at detector level."""
        reco = self.reco
        logits, record = classify(reco.spread(weights, observed), reco.store.sample == 0)
        pulled = weights.copy()
        pulled[reco.owners] *= self._factors(logits[reco.simulated])
        # The mean ratio over the simulation is the share of the data that lies within its reach.
        covered = _ratio(pulled[reco.owners], observed)
        pulled[reco.owners] /= covered
        is_lost = logits[reco.simulated] < np.log(_NEGLIGIBLE_RATIO)
        lost = float(np.average(is_lost, weights=weights[reco.owners]))
        return pulled, record | {"covered": covered, "lost": lost}

    def _push(
        self, classify: Any, weights: Floats, pulled: Floats
    ) -> tuple[Floats, dict[str, float]]:
        """Step 2: make those weights a function of the particle level.

        Both classes are the same events, so each is shown once, with a target between 0 and 1.
        """
        truth, both = self.truth, weights + pulled
        targets = np.divide(pulled, both, out=np.zeros(len(both)), where=both != 0)
        shown = both * np.where(self.reco.present, 1, _MISS_WEIGHT)
        logits, record = classify(truth.spread(shown), truth.spread(targets))
        pushed = weights.copy()
        pushed[truth.owners] *= self._factors(logits[truth.simulated])
        pushed[truth.owners] *= _ratio(pulled[self._matched], pushed[self._matched])
        if weights[self._fakes].sum() > 0 and pulled[self._fakes].sum() > 0:
            pushed[self._fakes] *= _ratio(pulled[self._fakes], weights[self._fakes])
        return pushed, record

    def _factors(self, logits: Floats) -> Floats:
        limit = np.log(self._settings.max_factor)
        return np.asarray(np.exp(logits.clip(-limit, limit)))

    def _resampled(self, replica: int) -> tuple[Floats, Floats]:
        """The weights of the simulation, at the data's yield, and those of the data."""
        prior, observed, settings = self._problem.prior, self._observed, self._settings
        if replica and settings.resample != "data":
            prior = prior * _poisson(self._problem.events, settings.seed, replica, "simulation")
        if replica and settings.resample != "simulation":
            events = self.reco.store.events[self.reco.data]
            observed = observed * _poisson(events, settings.seed, replica, "data")
        return prior * _ratio(observed, prior[self.reco.owners]), observed

    def _options(self, replica: int, member: int, turn: int) -> dict[str, Any]:
        settings = self._settings
        stage = f"replica {replica}, " * bool(replica)
        stage += f"model {member + 1}, " * (settings.ensemble > 1)
        stage += f"iteration {turn // 2 + 1}, step {turn % 2 + 1}"
        logging.getLogger("jetsmith").info(stage)
        report = self._progress
        return {
            "seed": int(np.random.default_rng([settings.seed, member, turn]).integers(1 << 31)),
            "epochs": settings.later_epochs if turn >= 2 else None,
            "progress": report and (lambda epoch, *done: report(f"{stage}, {epoch}", *done)),
        }

    def _checkpoint(self, *place: int) -> Checkpoint:
        name = _CHECKPOINTS + "-".join(map(str, place))
        return Checkpoint(self._folder, self._recipe, overwrite=self._overwrite, name=name)

    def _checked_recipe(self) -> dict[str, Any]:
        """What a checkpoint depends on. Samples that cannot be trained on are refused here."""
        prior = self._problem.prior
        if not np.isfinite(prior).all():
            raise ValueError("the simulation has a weight that is NaN or infinite")
        recipe = self._settings.model_dump(mode="json", exclude={"step1", "step2"})
        for step, level in enumerate((self.reco, self.truth), 1):
            task = Task(
                level.store.reweighted(level.spread(prior, self._observed)), level.settings, 1
            )
            recipe |= {f"{key} of step {step}": value for key, value in task.recipe().items()}
        if not prior[self._matched].sum() > 0:
            raise ValueError("no simulated events of positive weight pass at both levels")
        columns = (prior, self._observed, self.reco.owners, self.truth.owners)
        return recipe | {"weights": fingerprint_of(*(column.tobytes() for column in columns))}


def _ratio(wanted: Floats, found: Floats) -> float:
    totals = float(wanted.sum()), float(found.sum())
    if not min(totals) > 0:
        raise ValueError(
            f"the weights of a sample came to add up to {min(totals):g}: it has too few events, "
            "or its negative weights outweigh the others in some region"
        )
    return totals[0] / totals[1]


def _poisson(events: NDArray[np.uint64], *key: object) -> Floats:
    """A count of mean 1 for each event, which its id and the key alone decide."""
    counts = np.arange(20)
    chances = np.exp(-1) / np.cumprod(np.maximum(counts, 1), dtype=np.float64)
    lots = event_lots(events, fingerprint_of(*key))
    return np.searchsorted(np.cumsum(chances), lots).astype(np.float64)
