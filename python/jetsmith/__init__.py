"""Jet clustering, substructure, tagging and simulation for collider physics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jetsmith.jets.invalid import drop_invalid as drop_invalid

__version__ = "0.1.0"

# Each name is imported on first use, so that `import jetsmith` costs nothing.
_HOMES = {
    "cluster": "jets.clustering",
    "drop_invalid": "jets.invalid",
    "images": "jets.images",
    "lund_plane": "jets.lund",
    "match": "jets.selection",
    "observe": "jets.observables",
    "remove_overlap": "jets.selection",
    "select": "jets.selection",
    "soft_drop": "jets.grooming",
    "trim": "jets.grooming",
    "read": "io",
    "generate": "sim",
    "simulate": "sim",
    "Tagger": "tagging",
    "run": "batch",
}
_SUBPACKAGES = ("emd", "plots", "stats")

__all__ = sorted([*_HOMES, *_SUBPACKAGES])


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"jetsmith.{name}")
    if name in _HOMES:
        return getattr(import_module(f"jetsmith.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'jetsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
