from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith._core import Execution

class BadRecord(ValueError):
    """Its arguments are the event, the particle's place in it, and the number of the fault."""

class Card:
    def __init__(self, card: object, /) -> None: ...

def simulate(
    truth: dict[str, NDArray[Any]],
    ids: NDArray[np.uint64],
    card: Card,
    seed: int,
    minimum_bias: dict[str, NDArray[Any]],
    execution: Execution,
    /,
) -> tuple[dict[str, tuple[NDArray[np.int64], NDArray[np.void]]], NDArray[np.void]]: ...
def tagging_numbers(
    seed: np.uint64, ids: NDArray[np.uint64], jets: NDArray[np.int64], /
) -> NDArray[np.float64]: ...
def jet_energy_scale(
    pt: NDArray[Any], eta: NDArray[Any], constant: float, slope: float, /
) -> NDArray[np.float64]: ...
