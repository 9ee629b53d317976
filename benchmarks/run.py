"""Prints the speed table: `run.py` for all of it, `run.py emd` for bench_emd.py alone."""

import sys
from importlib import import_module
from pathlib import Path

from harness import Row


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:.3g}×" + " MISSED" * row.missed
    return (
        f"| {row.work} | {row.peer_name} | {row.peer * 1e6:,.1f} | {row.ours * 1e6:,.2f} "
        f"| {row.unit} | {row.ratio:.2f}× | {target} |"
    )


def main(topics: list[str]) -> int:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    print("| work | peer | peer, µs | jetsmith, µs | per | ratio | target |")
    print("|---|---|--:|--:|---|--:|---|")
    missed = False
    for module in [f"bench_{topic}" for topic in topics] or modules:
        for row in import_module(module).rows():
            print(line(row), flush=True)
            missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
