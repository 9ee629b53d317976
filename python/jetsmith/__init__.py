"""Jet clustering, substructure, tagging and simulation for collider physics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jetsmith import calibration as calibration
    from jetsmith import emd as emd
    from jetsmith import io as io
    from jetsmith import plots as plots
    from jetsmith import sim as sim
    from jetsmith import stats as stats
    from jetsmith import studies as studies
    from jetsmith import tagging as tagging
    from jetsmith import train as train
    from jetsmith.algorithms import cluster as cluster
    from jetsmith.batch import run as run
    from jetsmith.io import read as read
    from jetsmith.jets.ghosts import ghost_associate as ghost_associate
    from jetsmith.jets.grooming import soft_drop as soft_drop
    from jetsmith.jets.grooming import trim as trim
    from jetsmith.jets.images import images as images
    from jetsmith.jets.invalid import drop_invalid as drop_invalid
    from jetsmith.jets.lund import lund_plane as lund_plane
    from jetsmith.jets.observables import observe as observe
    from jetsmith.jets.pileup import median_density as median_density
    from jetsmith.jets.pileup import soft_killer as soft_killer
    from jetsmith.jets.selection import match as match
    from jetsmith.jets.selection import remove_overlap as remove_overlap
    from jetsmith.jets.selection import select as select
    from jetsmith.jets.top_taggers import hep_top_tagger as hep_top_tagger
    from jetsmith.jets.top_taggers import shower_deconstruction as shower_deconstruction
    from jetsmith.sim import generate as generate
    from jetsmith.sim import simulate as simulate
    from jetsmith.stats import topics as topics
    from jetsmith.tagging import Tagger as Tagger
    from jetsmith.train import omnifold as omnifold

__version__ = "0.2.0"

# Each name is imported on first use, so that `import jetsmith` costs nothing.
_HOMES = {
    "cluster": "algorithms",
    "drop_invalid": "jets.invalid",
    "ghost_associate": "jets.ghosts",
    "hep_top_tagger": "jets.top_taggers",
    "images": "jets.images",
    "lund_plane": "jets.lund",
    "match": "jets.selection",
    "median_density": "jets.pileup",
    "observe": "jets.observables",
    "remove_overlap": "jets.selection",
    "select": "jets.selection",
    "shower_deconstruction": "jets.top_taggers",
    "soft_drop": "jets.grooming",
    "soft_killer": "jets.pileup",
    "trim": "jets.grooming",
    "read": "io",
    "generate": "sim",
    "simulate": "sim",
    "topics": "stats",
    "Tagger": "tagging",
    "omnifold": "train",
    "run": "batch",
}
_SUBPACKAGES = ("calibration", "emd", "io", "plots", "sim", "stats", "studies", "tagging", "train")

__all__ = sorted([*_HOMES, *_SUBPACKAGES])


def __getattr__(name: str) -> Any:
    if name == "_core":
        return import_module("jetsmith.support.native").load_core()
    if name in _SUBPACKAGES:
        return import_module(f"jetsmith.{name}")
    if name in _HOMES:
        return getattr(import_module(f"jetsmith.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'jetsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
