"""Times Wasserstein on the jets in one .npz file, and writes its answer to another.

It needs NumPy 1, so bench_emd.py runs this script in a virtual environment of its own.
"""

import sys
import time

import numpy as np
import wasserstein


def main(source: str, target: str) -> None:
    given = np.load(source)
    jets = np.split(given["particles"], np.cumsum(given["sizes"])[:-1])
    solver = wasserstein.PairwiseEMD(R=float(given["radius"]), num_threads=1, verbose=0)
    solver(jets[:4])  # the first call loads what it needs
    start = time.perf_counter()
    solver(jets)
    seconds = time.perf_counter() - start
    np.savez(target, matrix=solver.emds(), seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
