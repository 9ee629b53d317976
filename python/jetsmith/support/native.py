"""Loads the compiled module with the FastJet that it was built against."""

import ctypes
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def load_core() -> ModuleType:
    """Import `jetsmith._core`, after the libraries of the `fastjet` package.

    The module itself looks for them in its own site-packages only, and they may be in another:
    after ``pip install --user``, or in an environment on top of a shared one.
    """
    fastjet = find_spec("fastjet")
    if fastjet and fastjet.origin:
        for name in ("libfastjet.so", "libfastjettools.so"):
            library = Path(fastjet.origin).with_name("lib64") / name
            if library.exists():
                ctypes.CDLL(str(library))
    return import_module("jetsmith._core")
