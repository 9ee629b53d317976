from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith._core import detector as detector
from jetsmith._core import emd as emd

class InvalidParticle(ValueError):
    """Its arguments are the list, and the particle's place in it."""

class Execution:
    def __init__(self, threads: int, instruction_set: str) -> None: ...

class Lists:
    def __init__(
        self,
        offsets: NDArray[np.int64],
        index: NDArray[np.int64] | None,
        momentum: Sequence[NDArray[Any]],
        *,
        polar: bool,
        eta: bool,
        mass: bool,
    ) -> None: ...

def instruction_sets() -> list[str]: ...
def find_invalid(lists: Lists, execution: Execution, /) -> NDArray[np.int64]: ...
