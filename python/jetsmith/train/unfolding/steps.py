"""One step of OmniFold: a classifier whose odds are the ratio of two densities."""

from pathlib import Path

import numpy as np

from jetsmith.execute import Progress
from jetsmith.stats.estimates import spread
from jetsmith.train.checkpoints import Arrays, Checkpoint
from jetsmith.train.fitting import learner_class
from jetsmith.train.learning import Task, learn, member_seed
from jetsmith.train.refit import Terms
from jetsmith.train.unfolding.problem import Floats, Level

_BATCHES_PER_EPOCH = 200
_SIGNIFICANCE = 2
_BATCH_SIZES = (256, 1024)


class Step:
    """Is trained again in each iteration, on the same jets with other weights.

    Attributes
    ----------
    model
        The parameters that it goes on from; empty before the first iteration.
    """

    def __init__(
        self, level: Level, weights: Floats, model: Arrays, folder: Path | None, threads: int
    ) -> None:
        self._settings, self.model, self._folder = level.settings, model, folder
        if "batch_size" not in level.settings.model_fields_set:
            size = int(np.clip(np.count_nonzero(weights) // _BATCHES_PER_EPOCH, *_BATCH_SIZES))
            self._settings = level.settings.model_copy(update={"batch_size": size})
        self._task = Task(level.store.reweighted(weights), self._settings, threads)
        self._learner = learner_class(self._settings, exports=False)(self._task)
        self._terms: Terms | None = None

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
        task = self._task
        task.relabel(weights, targets[:, None])
        epochs = self._settings.epochs if epochs is None else epochs
        task.settings = self._settings.model_copy(update={"seed": seed, "epochs": epochs})
        trained, has_learned = self._train(checkpoint, progress) if epochs else (0, False)
        if self._terms is None:
            self._terms = Terms(task, self._learner, self.model, self._folder)
        start = self._terms.raw if has_learned else np.zeros(len(self._terms.raw))
        logits = np.zeros(len(weights))
        logits[self._terms.jets], loss = self._terms.refit(start)
        return logits, {"epochs": trained, "validation_loss": loss}

    def _train(self, checkpoint: Checkpoint, progress: Progress | None) -> tuple[int, bool]:
        """Return the number of epochs, and whether the model now beats leaving the weights be."""
        task = self._task
        start = self._learner.carried_over(member_seed(task.settings, 0), self.model)
        state = learn(task, self._learner, checkpoint, progress, start)
        chosen = task.validation
        raw = self._learner.predictor(state.best).raw(task.store, chosen, task.threads)
        gains = task.weights[chosen] * (task.losses(0 * raw, chosen) - task.losses(raw, chosen))
        # With little left to learn, hidden layers wither. A gain by chance must not let them in.
        has_learned = bool(gains.sum() > _SIGNIFICANCE * spread(gains, None))
        if has_learned or not self.model:
            self.model, self._terms = state.best[0], None
        return len(state.history[0]), has_learned
