"""What the fuzzers share. JETSMITH_FUZZ=N runs N random examples of each, not a few fixed ones."""

import math
import os
from contextlib import contextmanager, suppress

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from jetsmith import _core

_EXAMPLES = int(os.environ.get("JETSMITH_FUZZ", 0))

EXTREMES = [0.0, -0.0, -1.0, 5e-324, 1e-300, 1e-124, 1e-20, 1e19, 1e30, 1e308, -1e308]
EXTREMES += [math.inf, -math.inf, math.nan]
LARGE_INTEGERS = [2**31 - 1, -(2**31), 2**31, 2**63 - 1, -(2**63)]


def fuzzer(*, quick, cost=1):
    """`quick` examples in an ordinary test run. A long one divides its number by `cost`."""
    return settings(
        max_examples=max(_EXAMPLES // cost, quick),
        derandomize=not _EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # most of an example is a seed, which cannot shrink
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def may_refuse(*others):
    """The input may be refused, but only with a message, and with one of these errors."""
    with suppress(*others):
        try:
            yield
        except ValueError as error:
            if not str(error):
                raise


def mostly(usual, odd):
    """One bad value ends a call early, so most must be good for the rest to be reached."""
    return st.integers(0, 9).flatmap(lambda roll: odd if roll == 9 else usual)


def number(*usual):
    return mostly(st.sampled_from(usual), st.sampled_from(EXTREMES))


def integer(*usual):
    return mostly(st.sampled_from(usual), st.sampled_from([0, -1, *LARGE_INTEGERS]))


generators = st.integers(0, 2**32).map(np.random.default_rng)
executions = st.builds(
    _core.Execution, st.sampled_from([1, 1, 2, 0, -1]), st.sampled_from(_core.instruction_sets())
)


def list_sizes(rng):
    """Around the widths of vectors, batches and tiles."""
    return rng.choice([0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 70, 210], rng.integers(0, 11))


def momenta(rng, count):
    """Rows of (px, py, pz, E) that every kernel accepts, however senseless they are."""
    p = rng.exponential(30, (count, 1)) * (rng.normal(0, 0.3, (count, 3)) + rng.normal(size=3))
    match rng.integers(8):
        case 0:  # they cancel, coincide and tie
            p = 50.0 * rng.integers(-1, 2, size=(count, 3))
        case 1:
            p *= 10.0 ** rng.uniform(-130, 16, (count, 1))
        case 2:  # along the beam
            p[:, :2] *= 10.0 ** rng.uniform(-120, 0, (count, 1))
        case 3:
            p = np.abs(p[:, :1]) * [1, 2, 3]
        case 4:
            p = 60 * rng.normal(size=(count, 3))
        case 5:
            p *= 10.0 ** rng.choice([-122, -60, 15])
    off_shell = rng.choice([1, 1, 1, 0.3, 5, 1e-100], count) if rng.integers(2) else 1
    return np.c_[p, np.linalg.norm(p, axis=1) * off_shell]


def spoiled(rng, values, chance):
    """With this chance, a few values are replaced by extreme ones."""
    values = np.array(values)
    if values.size and rng.random() < chance:
        extremes = EXTREMES if values.dtype.kind == "f" else [0, -1, 1, 10**6, *LARGE_INTEGERS]
        with np.errstate(all="ignore"):
            odd = rng.choice(extremes, 2).astype(values.dtype)
        values.flat[rng.integers(values.size, size=2)] = odd
    return values


def disguised(rng, values):
    """The same column in another type or memory layout, or now and then of another shape."""
    with np.errstate(all="ignore"):
        match rng.integers(40):
            case 0:
                return values.astype(rng.choice(["f4", "f2", "i1", "u8", "?", "g"]))
            case 1:
                return values.astype(values.dtype.newbyteorder())
            case 2:
                return np.repeat(values, 3)[::3]
            case 3:
                return values[::-1].copy()[::-1]
            case 4:  # read-only, and at an odd address
                return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)
            case 5 if rng.random() < 0.3:
                return [values[1:], values[:, None], np.tile(values, 2)][rng.integers(3)]
    return values
