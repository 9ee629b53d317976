"""Imports `vector` without SymPy, which would take a third of every start-up.

`vector` loads SymPy wherever it is installed, and torch installs it. Here `vector` is told that
there is none, and gets its symbolic classes when somebody asks for one.
"""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class _HideSympy:
    """An import hook that leaves other threads alone."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "sympy" and threading.get_ident() == self._thread:
            raise ModuleNotFoundError("SymPy is loaded on first use", name=name)


def import_vector() -> ModuleType:
    """Return the module `vector`, with all that it has when imported plainly."""
    if "vector" in sys.modules or "sympy" in sys.modules or find_spec("sympy") is None:
        return import_module("vector")
    hook: Any = _HideSympy()
    sys.meta_path.insert(0, hook)
    try:
        vector = import_module("vector")
    finally:
        sys.meta_path.remove(hook)
    _defer_symbolic_classes(vars(vector))
    return vector


def _defer_symbolic_classes(names: dict[str, Any]) -> None:
    deferred = [name for name, value in names.items() if "Sympy" in name and value is None]
    for name in deferred:
        del names[name]

    def load(name: str) -> Any:
        if name not in deferred:
            raise AttributeError(f"module 'vector' has no attribute {name!r}")
        return getattr(import_module("vector.backends.sympy"), name)

    if deferred:
        names["__getattr__"] = load
