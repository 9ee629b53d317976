from enum import Enum

import numpy as np
from numpy.typing import NDArray

from jetsmith._core import Execution, Lists

_Floats = NDArray[np.float64]
_Numbers = NDArray[np.int32]

class Pairing(Enum):
    aligned = 0
    between = 1
    within = 2

class Sample:
    def __len__(self) -> int: ...
    def particles(self, jet: int, /) -> tuple[_Numbers, _Floats, _Floats, _Floats]: ...
    def take(self, jets: NDArray[np.int64], /) -> Sample: ...
    def surrounds_beam(self) -> bool: ...

class Comparison:
    def __init__(
        self, first: Sample, second: Sample, pairing: Pairing, radius: float, beta: float, /
    ) -> None: ...

def prepare(
    lists: Lists, center: bool, rotate: bool, total_pt: float | None, execution: Execution, /
) -> Sample: ...
def distances(comparison: Comparison, execution: Execution, /) -> _Floats: ...
def histogram(
    comparison: Comparison,
    edges: _Floats,
    first: tuple[_Floats, _Numbers],
    second: tuple[_Floats, _Numbers],
    groups: int,
    execution: Execution,
    /,
) -> tuple[_Floats, _Floats, _Floats]: ...
def nearest(
    comparison: Comparison, count: int, execution: Execution, /
) -> tuple[NDArray[np.int64], _Floats]: ...
def plan(
    comparison: Comparison, execution: Execution, /
) -> tuple[float, _Numbers, _Numbers, _Floats]: ...
