"""What a start-up loads."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
import jetsmith.batch, jetsmith.emd, jetsmith.stats

slow = {"sympy", "scipy.linalg", "scipy.special", "scipy.sparse", "torch", "matplotlib"}
assert not slow & set(sys.modules), slow & set(sys.modules)

import sympy, vector
from vector import VectorSympy2D

x, y = sympy.symbols("x y", real=True)
assert VectorSympy2D(x=x, y=y).rho == sympy.sqrt(x**2 + y**2)
assert not hasattr(vector, "VectorSympy5D")
"""


def test_slow_modules_wait_until_they_are_used():
    pytest.importorskip("sympy")
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
