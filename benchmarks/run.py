"""Prints the speed table: `run.py` for all of it, `run.py emd` for bench_emd.py alone."""

import sys
from importlib import import_module
from pathlib import Path

from harness import Row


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


def main(topics: list[str]) -> int:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    print("| work | per | peer | the peer takes | jetsmith takes | ratio | target |")
    print("|---|---|---|--:|--:|--:|---|")
    missed = False
    for module in [f"bench_{topic}" for topic in topics] or modules:
        for row in import_module(module).rows():
            print(line(row), flush=True)
            missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
