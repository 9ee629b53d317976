from collections.abc import Sequence
from enum import Enum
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

_Rows = NDArray[np.int64]
_Values = NDArray[np.float64]
_Jets = tuple[_Rows, _Rows, dict[str, _Values]]  # offsets, rows, columns
_Objects = tuple[_Rows, NDArray[Any], NDArray[Any], NDArray[Any]]  # offsets, pt, eta, phi

class Algorithm(Enum):
    antikt = ...
    kt = ...
    cambridge = ...
    ee_kt = ...
    ee_antikt = ...
    ee_cambridge = ...

class Engine(Enum):
    fastjet = ...
    native = ...

class AreaKind(Enum):
    none = ...
    active = ...
    voronoi = ...

class Grid:
    def __init__(self, cell_size: float, max_abs_rapidity: float) -> None: ...
    def check(self) -> None: ...

class Clustering:
    def __init__(
        self,
        *,
        algorithm: Algorithm,
        radius: float,
        engine: Engine,
        min_pt: float,
        max_abs_eta: float,
        n_jets: int | None,
        dcut: float | None,
        ycut: float | None,
        area: AreaKind,
        ghost_area: float,
        subtract_rho: Grid | None,
    ) -> None: ...
    def check(self) -> None: ...

def cluster(events: Lists, options: Clustering, how: Execution, /) -> tuple[_Rows, _Jets]: ...
def sum_lists(lists: Lists, how: Execution, /) -> _Jets: ...
def hdbscan(
    offsets: _Rows, points: NDArray[Any], min_cluster_size: int, epsilon: float, how: Execution, /
) -> NDArray[np.int32]: ...
def median_densities(events: Lists, grid: Grid, how: Execution, /) -> _Values: ...
def soft_killer(events: Lists, grid: Grid, how: Execution, /) -> tuple[_Rows, _Rows]: ...
def trim(jets: Lists, radius: float, min_fraction: float, how: Execution, /) -> _Jets: ...
def soft_drop(
    jets: Lists, z_cut: float, beta: float, jet_radius: float, how: Execution, /
) -> _Jets: ...
def primary_lund_planes(jets: Lists, how: Execution, /) -> tuple[_Rows, dict[str, _Values]]: ...
def add_ghosts(
    events: Lists, others: Lists, scale: float, how: Execution, /
) -> tuple[_Rows, dict[str, NDArray[Any]]]: ...

class Axes(Enum):
    wta_kt = ...
    kt = ...
    one_pass_kt = ...

class Observable:
    def __init__(self, name: str, n: int, beta: float, kappa: float, axes: Axes) -> None: ...

def observable_catalogue() -> list[tuple[str, str, str]]: ...
def observe(
    jets: Lists,
    observables: Sequence[Observable],
    radius: float | None,
    charge: NDArray[Any] | None,
    how: Execution,
    /,
) -> list[_Values]: ...

class HepTopTagging:
    """Its attributes are the fields of the C++ struct."""

class Deconstruction:
    """Its attributes are the fields of the C++ struct."""

def hep_top_tagger(
    jets: Lists, options: HepTopTagging, how: Execution, /
) -> tuple[_Jets, _Rows, _Jets]: ...
def deconstruct_showers(
    jets: Lists, options: Deconstruction, how: Execution, /
) -> dict[str, NDArray[Any]]: ...

class ImageCenter(Enum):
    centroid = ...
    axis = ...

class ImageNorm(Enum):
    none = ...
    sum = ...
    jet_pt = ...

class Imaging:
    def __init__(
        self,
        *,
        pixels: int,
        width: float,
        channels: int,
        center: ImageCenter,
        rotate: bool,
        flip: bool,
        normalize: ImageNorm,
    ) -> None: ...

def draw_images(
    jets: Lists, imaging: Imaging, channel_bits: NDArray[np.uint32], how: Execution, /
) -> NDArray[np.float32]: ...
def select(
    objects: _Objects,
    min_pt: float,
    max_pt: float,
    min_abs_eta: float,
    max_abs_eta: float,
    leading: int | None,
    /,
) -> tuple[_Rows, _Rows]: ...
def match(objects: _Objects, others: _Objects, max_delta_r: float, unique: bool, /) -> _Rows: ...
