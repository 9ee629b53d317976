"""Corrects a trained model of one output by a linear fit, with Newton's method.

Stochastic descent leaves its model near the minimum, and boosting stops short of it. That costs a
tagger little, but a likelihood ratio that is used as a weight shows every such error.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from jetsmith.support.arrays import Floats, Indices
from jetsmith.train.checkpoints import Arrays
from jetsmith.train.learning import Learner, Task, one_torch_thread
from jetsmith.train.ramps import Ramps

_COMPUTED_AT_ONCE = 1 << 15
_ROWS_AT_ONCE = 4096
_PENALTIES: list[float] = np.logspace(2, -7, 19).tolist()  # in units of the terms' summed curvature
_JETS_PER_CELL = 500
_NEWTON_STEPS = 10
_NEGLIGIBLE_GAIN = 1e-3  # of the summed loss, in which one standard deviation is 0.5


class Terms:
    """What the fit combines: a network's last hidden layer, and ramps in each jet-level feature.

    The rows are the task's training jets and then its validation jets, and lie in a scratch file.

    Attributes
    ----------
    jets, raw
        Each row's place in the store, and the model's own value.
    """

    def __init__(self, task: Task, learner: Learner, member: Arrays, folder: Path | None) -> None:
        self._task, self.jets = task, np.concatenate([task.training, task.validation])
        parts = np.array_split(self.jets, len(self.jets) // _COMPUTED_AT_ONCE + 1)
        raw, center, ramps = [], None, Ramps(_variables(task, parts[0]))
        with TemporaryFile(dir=folder) as file:
            for part, own in zip(parts, learner.terms(member, parts), strict=True):
                table = np.hstack([ramps(_variables(task, part)), own])
                raw.append(table[:, -1].copy())
                center = table.mean(axis=0) if center is None else center
                table -= center
                table[:, -1] = 1
                file.write(table.astype(np.float32).tobytes())
            file.flush()
            mapped = np.asarray(np.memmap(file, np.float32, "r+"))
        self._rows = torch.from_numpy(mapped.reshape(len(self.jets), -1))
        self.raw = np.concatenate(raw)

    @one_torch_thread()
    def choose_ridge(self) -> Floats:
        """The weakest penalty whose validation loss is within a standard error of the best.

        The best itself would hold back corrections that the few validation events cannot confirm.
        """
        border, fit = len(self._task.training), self._fit()
        gradient, hessian = fit[:border].derivatives(torch.zeros(border, 1).double())
        unit = torch.full_like(gradient, float(hessian.diagonal()[:-1].sum()) + 1e-6)
        unit[-1] = 1e-6 / _PENALTIES[0]  # the constant is free
        if len(np.unique(self.raw.round(5))) * _JETS_PER_CELL <= len(self.raw):
            return (unit * _PENALTIES[-1]).numpy()  # on binned input, no jet can be memorised

        def losses(penalty: float) -> Tensor:
            step = _newton_step(gradient, hessian, unit * penalty)
            return fit[border:].losses(fit[border:].change(step))

        chosen = int(np.argmin([float(losses(penalty).sum()) for penalty in _PENALTIES]))
        least = losses(_PENALTIES[chosen])
        for penalty in _PENALTIES[chosen + 1 :]:
            excess = losses(penalty) - least
            if excess.sum() > excess.norm():
                break
            chosen += 1
        return (unit * _PENALTIES[chosen]).numpy()

    @one_torch_thread()
    def refit(self, start: Floats, ridge: Floats) -> Floats:
        """Add to the raw values `start` the combination of terms that fits all rows best."""
        raw = self._fit().minimise(torch.from_numpy(start)[:, None], torch.from_numpy(ridge))
        return raw[:, 0].numpy()

    def _fit(self) -> "_Fit":
        weights = torch.from_numpy(self._task.weights[self.jets])
        targets = torch.from_numpy(self._task.targets[self.jets]).double()
        return _Fit(self._task, self._rows, weights, targets)


class _Fit:
    """A weighted, generalised linear model. Raw values have the shape (rows, 1)."""

    def __init__(self, task: Task, rows: Tensor, weights: Tensor, targets: Tensor) -> None:
        self._task, self.rows, self.weights, self._targets = task, rows, weights, targets

    def __getitem__(self, part: slice) -> "_Fit":
        return _Fit(self._task, self.rows[part], self.weights[part], self._targets[part])

    def losses(self, raw: Tensor) -> Tensor:
        return self.weights * self._task.objective.loss(raw, self._targets)

    def change(self, coefficients: Tensor) -> Tensor:
        return (self.rows @ coefficients.float()).double()[:, None]

    def derivatives(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        activated = self._task.objective.activate(raw)
        slopes = (self.weights[:, None] * (activated - self._targets)).float()
        # As for trees, a negative weight must not turn a step round.
        bends = (self.weights.abs()[:, None] * self._task.objective.curvature(activated)).float()
        width = self.rows.shape[1]
        gradient, hessian = torch.zeros(width).double(), torch.zeros(width, width).double()
        for part in self._parts():
            rows = self.rows[part]
            gradient += slopes[part, 0] @ rows
            hessian += (rows * bends[part]).T @ rows
        return gradient, hessian

    def minimise(self, raw: Tensor, ridge: Tensor) -> Tensor:
        coefficients, total = torch.zeros_like(ridge), self.losses(raw).sum()
        for _ in range(_NEWTON_STEPS):
            gradient, hessian = self.derivatives(raw)
            gradient += ridge * coefficients
            step = _newton_step(gradient, hessian, ridge)
            while -(gradient @ step) > _NEGLIGIBLE_GAIN:
                moved = raw + self.change(step)
                lower = self.losses(moved).sum() + ridge @ (coefficients + step).square() / 2
                if lower < total:
                    raw, coefficients, total = moved, coefficients + step, lower
                    break
                step /= 2
            else:
                break
        return raw

    def _parts(self) -> Iterator[slice]:
        starts = range(0, len(self.rows), _ROWS_AT_ONCE)
        return (slice(start, start + _ROWS_AT_ONCE) for start in starts)


def _variables(task: Task, jets: Indices) -> NDArray[np.float32]:
    """The jet-level features; and the number of particles, if the model can count them."""
    features = task.store.jet_features(jets)
    if task.settings.model not in ("pfn", "transformer"):
        return features
    return np.column_stack([features, task.store.sizes[jets].astype(np.float32)])


def _newton_step(gradient: Tensor, hessian: Tensor, ridge: Tensor) -> Tensor:
    step: Tensor = torch.linalg.solve_ex(hessian + ridge.diag(), -gradient).result
    return step.nan_to_num(0, 0, 0)
