"""How many threads, and which vector instructions, the C++ core uses."""

import math
import os
from functools import cache
from numbers import Integral
from pathlib import Path

from jetsmith import _core
from jetsmith.support.names import check_name

MAX_THREADS = 4096


def thread_count(threads: int | None = None) -> int:
    """Return `threads`, or by default what affinity, cgroup quota and OMP_NUM_THREADS allow."""
    if threads is not None:
        if not isinstance(threads, Integral) or not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be an integer from 1 to {MAX_THREADS}, not {threads!r}")
        return int(threads)
    limits = [len(os.sched_getaffinity(0)), *_cgroup_quotas(Path("/"))]
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        limits.append(int(requested))
    return min(limits)


def execution(threads: int | None = None) -> _core.Execution:
    """Return the last argument of every `_core` function. JETSMITH_SIMD narrows the vectors."""
    available = _core.instruction_sets()
    chosen = os.environ.get("JETSMITH_SIMD", "").lower() or available[-1]
    return _core.Execution(thread_count(threads), check_name("JETSMITH_SIMD", chosen, available))


@cache
def _cgroup_quotas(root: Path) -> list[int]:
    """The CPU quotas, in whole cores, of this process's control groups and their parents."""
    mount = root / "sys/fs/cgroup"
    quotas = []
    for membership in _words(root / "proc/self/cgroup"):
        group = Path(membership.rpartition(":")[2].lstrip("/"))
        for folder in (group, *group.parents):
            version_1 = mount / "cpu" / folder
            quota = _words(mount / folder / "cpu.max") or (
                _words(version_1 / "cpu.cfs_quota_us") + _words(version_1 / "cpu.cfs_period_us")
            )
            if len(quota) == 2 and quota[0].isdecimal():
                quotas.append(max(1, math.ceil(int(quota[0]) / int(quota[1]))))
    return quotas


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
