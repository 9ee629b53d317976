"""Prints the speed tables: `run.py` for all of them, `run.py emd` for bench_emd.py alone.

A topic has `rows()` of single comparisons, or a `grid()` of work against input.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from harness import Grid, Row


def amount(value: float, row: Row) -> str:
    if row.in_megabytes:
        return f"{value:,.0f} MB"
    micros = value * 1e6
    return f"{micros:,.{2 if micros < 10 else 1 if micros < 100 else 0}f} µs"


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:.3g}×" + " MISSED" * row.missed
    return (
        f"| {row.work} | {row.unit} | {row.peer_name} | {amount(row.peer, row)} "
        f"| {amount(row.ours, row)} | {row.ratio:.2f}× | {target} |"
    )


def print_rows(rows: Iterable[Row]) -> bool:
    """Returns whether a target was missed."""
    print("| work | per | peer | the peer takes | jetsmith takes | ratio | target |")
    print("|---|---|---|--:|--:|--:|---|")
    missed = False
    for row in rows:
        print(line(row), flush=True)
        missed |= row.missed
    return missed


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def cell(ours: float, peer: float) -> str:
    """Our time, and how many times longer the peer takes."""
    scale, unit = (1, "s") if ours >= 0.1 else (1e3, "ms") if ours >= 1e-3 else (1e6, "µs")
    return f"{two_digits(ours * scale)} {unit} ({two_digits(peer / ours)}×)"


def print_grid(grid: Grid) -> None:
    print(f"| work | peer or floor | {' | '.join(grid.columns)} |")
    print("|---|---|" + "--:|" * len(grid.columns))
    for work, peer_name, cells in grid.lines:
        texts = (cell(*times) if times else "" for times in cells)
        print(f"| {work} | {peer_name} | {' | '.join(texts)} |", flush=True)


def print_topic(topic: str) -> bool:
    """Returns whether a target was missed."""
    start, missed = time.perf_counter(), False
    module = import_module(f"bench_{topic}")
    print(f"\n## {topic}\n")
    if hasattr(module, "grid"):
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        print_grid(module.grid())
    else:
        missed = print_rows(module.rows())
    print(f"{topic} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return missed


def main(topics: list[str]) -> int:
    """Each topic has a process of its own, so that none pays for what another has loaded."""
    if len(topics) == 1:
        return int(print_topic(topics[0]))
    found = (path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    ended = [subprocess.run([sys.executable, __file__, topic]) for topic in topics or sorted(found)]
    return int(any(process.returncode for process in ended))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
