"""What a model is to give for each jet, and its loss if it does not."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from jetsmith.train.store import Store


class Objective(ABC):
    """Tensors are (jets, outputs). The loss's gradient in `raw` is ``activate(raw) - targets``."""

    outputs: tuple[str, ...]

    @abstractmethod
    def targets(self, store: Store) -> NDArray[Any]: ...

    @abstractmethod
    def loss(self, raw: Tensor, targets: Tensor) -> Tensor:
        """One value for each jet."""

    @abstractmethod
    def activate(self, raw: Tensor) -> Tensor: ...

    @abstractmethod
    def description(self) -> dict[str, Any]:
        """The keys that tell a `Tagger` how to get `scores` from the raw values."""

    def curvature(self, activated: Tensor) -> Tensor:
        return activated * (1 - activated)

    def scores(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.activate(torch.from_numpy(raw)).numpy()


class Ranking(Objective):
    """Cross-entropy, with targets that fall evenly from 1 for the first sample to 0 for the last.

    Two samples give the usual classifier. For more mixtures of two kinds of jet, the best score is
    the expected target, which is a monotonic function of the two kinds' likelihood ratio.
    """

    def __init__(self, output: str) -> None:
        self.outputs = (output,)

    def targets(self, store: Store) -> NDArray[Any]:
        return np.linspace(1, 0, len(store.names))[store.sample, None]

    def loss(self, raw: Tensor, targets: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(raw, targets, reduction="none")[:, 0]

    def activate(self, raw: Tensor) -> Tensor:
        return raw.sigmoid()

    def description(self) -> dict[str, Any]:
        return {"classes": self.outputs, "activation": "sigmoid"}


class Classes(Objective):
    def __init__(self, names: list[str]) -> None:
        self.outputs = tuple(names)

    def targets(self, store: Store) -> NDArray[Any]:
        return np.eye(len(self.outputs), dtype=np.float32)[store.sample, :]

    def loss(self, raw: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(raw, targets, reduction="none")

    def activate(self, raw: Tensor) -> Tensor:
        return raw.softmax(dim=1)

    def description(self) -> dict[str, Any]:
        return {"classes": self.outputs, "activation": "softmax"}


class Regression(Objective):
    """Half the squared error, in units of the target's standard deviation."""

    outputs = ("score",)

    def __init__(self, store: Store) -> None:
        targets = store.targets[store.usable]
        if not np.isfinite(targets).all():
            raise ValueError("a jet's target is NaN or infinite; leave such jets out with select")
        if targets.min() == targets.max():
            raise ValueError(f"every jet has the target {targets[0]:g}, so there is none to learn")
        self._center, self._scale = float(targets.mean()), float(targets.std())

    def targets(self, store: Store) -> NDArray[Any]:
        return np.asarray((store.targets[:, None] - self._center) / self._scale)

    def loss(self, raw: Tensor, targets: Tensor) -> Tensor:
        return (raw - targets).square()[:, 0] / 2

    def activate(self, raw: Tensor) -> Tensor:
        return raw

    def curvature(self, activated: Tensor) -> Tensor:
        return torch.ones_like(activated)

    def scores(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return raw * self._scale + self._center

    def description(self) -> dict[str, Any]:
        formula = f"standardised * {self._scale!r} + {self._center!r}"
        return {"classes": ["standardised"], "outputs": {"score": formula}}


def choose_objective(name: str, store: Store) -> Objective:
    if name == "regression":
        return Regression(store)
    if name == "cwola":
        return Ranking("score")
    return Ranking(store.names[0]) if len(store.names) <= 2 else Classes(store.names)
