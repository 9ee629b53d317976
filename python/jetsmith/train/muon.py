"""Muon: an optimiser whose steps move a layer equally far in all its directions."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ADAM_DECAYS, _EPSILON = (0.9, 0.999), 1e-8
_NARROWEST = 5  # a layer with fewer inputs or outputs has too few directions to even out
_ADAM_STEP = 0.2  # the usual root mean square of Adam's steps, so that both take the same rates
# Five rounds of this odd quintic take singular values from 0.002 to 1 into the range 0.68 to 1.2.
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """For weight matrices, orthogonalised Nesterov momentum; for all other parameters, AdamW.

    torch's own takes matrices only, and works in bfloat16, which most processors are slow at.
    """

    def __init__(self, parameters: Iterable[Tensor], *, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for parameter in group["params"]:
            is_matrix = parameter.ndim > 1 and min(parameter.flatten(1).shape) >= _NARROWEST
            direction = _of_matrix if is_matrix else _of_adam
            change = direction(parameter.grad, self.state[parameter])
            parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(change, alpha=group["lr"])


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1: a Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + _EPSILON)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        higher = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix


def _of_matrix(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state["mean"] = torch.zeros_like(gradient)
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    ahead = gradient.lerp(mean, _MOMENTUM).flatten(1)
    size = _ADAM_STEP * float(max(ahead.shape) ** 0.5)
    return orthogonalised(ahead).reshape(gradient.shape) * size


def _of_adam(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state |= {name: torch.zeros_like(gradient) for name in ("mean", "square")}
        state["step"] = torch.zeros((), dtype=torch.int64)
    steps, (first, second) = int(state["step"].add_(1)), _ADAM_DECAYS
    mean = state["mean"].lerp_(gradient, 1 - first) / (1 - first**steps)
    square = state["square"].lerp_(gradient.square(), 1 - second) / (1 - second**steps)
    return mean.div_(square.sqrt_().add_(_EPSILON))
