"""One step of OmniFold: a classifier whose odds are the ratio of two densities."""

from pathlib import Path

import numpy as np

from jetsmith.execute import Progress
from jetsmith.stats.estimates import spread
from jetsmith.support.arrays import Floats
from jetsmith.train.checkpoints import Arrays, Checkpoint
from jetsmith.train.fitting import learner_class
from jetsmith.train.learning import Task, learn, member_seed
from jetsmith.train.refit import Terms
from jetsmith.train.unfolding.problem import Level

_BATCHES_PER_EPOCH = 200
_BATCH_SIZES = (256, 1024)
_SIGNIFICANCE = 2
_FIRST, _LATEST = "first ", "latest "


class Step:
    """Is trained again in each iteration, on the same jets with other weights.

    Each training goes on from the latest model that gained anything. The final linear fit always
    takes the first model's terms: with little left to learn, hidden units die out.
    """

    def __init__(
        self, level: Level, weights: Floats, state: Arrays, folder: Path | None, threads: int
    ) -> None:
        self._settings, self._folder = level.settings, folder
        if "batch_size" not in level.settings.model_fields_set:
            size = int(np.clip(np.count_nonzero(weights) // _BATCHES_PER_EPOCH, *_BATCH_SIZES))
            self._settings = level.settings.model_copy(update={"batch_size": size})
        self._task = Task(level.store.reweighted(weights), self._settings, threads)
        self._learner = learner_class(self._settings, exports=False)(self._task)
        self._first, self._latest = (
            {key.removeprefix(name): state[key] for key in state if key.startswith(name)}
            for name in (_FIRST, _LATEST)
        )
        self._ridge = state.get("ridge", np.empty(0))
        self._terms = Terms(self._task, self._learner, self._first, folder) if state else None

    def state(self) -> Arrays:
        models = {_FIRST: self._first, _LATEST: self._latest}
        kept = {name + key: model[key] for name, model in models.items() for key in model}
        return kept | {"ridge": self._ridge}

    def log_ratio(
        self,
        weights: Floats,
        targets: Floats,
        *,
        seed: int,
        epochs: int | None,
        checkpoint: Checkpoint,
        progress: Progress | None,
    ) -> tuple[Floats, dict[str, float]]:
        """Return the logit for each jet of the store, and a record of the training."""
        task, logits, trained = self._task, np.zeros(len(weights)), 0
        task.relabel(weights, targets[:, None])
        epochs = self._settings.epochs if epochs is None else epochs
        task.settings = self._settings.model_copy(update={"seed": seed, "epochs": epochs})
        if epochs:
            start = self._learner.carried_over(member_seed(task.settings, 0), self._latest)
            state = learn(task.settings, self._learner, checkpoint, progress, start)
            logits, trained = self._adopt(state.best[0]), len(state.history[0])
        assert self._terms is not None
        jets = self._terms.jets
        logits[jets] = self._terms.refit(logits[jets], self._ridge)
        return logits, {"epochs": trained, "loss": task.mean_loss(logits[jets, None], jets)}

    def _adopt(self, model: Arrays) -> Floats:
        """The model's logits; or zeros, if it does not clearly beat leaving the weights be."""
        task, logits = self._task, np.zeros(len(self._task.store))
        if self._terms is None:
            self._first = self._latest = model
            self._terms = Terms(task, self._learner, model, self._folder)
            # Once the validation events have been fitted too, they speak against any change.
            self._ridge = self._terms.choose_ridge()
            logits[self._terms.jets] = self._terms.raw
            return logits if self._gains(logits[task.validation, None]) else np.zeros(len(logits))
        predictor = self._learner.predictor([model])
        held_out = predictor.raw(task.store, task.validation, task.threads)
        if self._gains(held_out):
            self._latest, logits[task.validation] = model, held_out[:, 0]
            logits[task.training] = predictor.raw(task.store, task.training, task.threads)[:, 0]
        return logits

    def _gains(self, raw: Floats) -> bool:
        task, chosen = self._task, self._task.validation
        gains = task.weights[chosen] * (task.losses(0 * raw, chosen) - task.losses(raw, chosen))
        return bool(gains.sum() > _SIGNIFICANCE * spread(gains, None))
