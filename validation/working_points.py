"""How well working points hold on toys, whose true efficiencies are known in closed form.

python validation/working_points.py [--jets N] [--samples N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from jetsmith import calibration as cal

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from calibration.jet_toys import PT_BINS, background_jets, signal_jets, true_efficiency

TAGGERS = {
    "score, 50%": ("score", 0.5),
    "score, 80%": ("score", 0.8),
    "mass window + d2, 50%": ({"mass": "window", "d2": "below"}, 0.5),
    "mass + d2, 80%": ({"mass": "above", "d2": "below"}, 0.8),
}


def derive(variables, efficiency, jets, seed):
    signal = signal_jets(jets, 2 * seed)
    if isinstance(variables, str):
        return cal.working_point(signal, variables, efficiency)
    return cal.optimize_cuts(signal, background_jets(jets, 2 * seed + 1), variables, efficiency)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jets", type=int, default=100_000)
    parser.add_argument("--samples", type=int, default=10)
    options = parser.parse_args()
    counts = options.jets * np.diff(PT_BINS) / np.ptp(PT_BINS)
    for name, (variables, efficiency) in TAGGERS.items():
        found = (derive(variables, efficiency, options.jets, s) for s in range(options.samples))
        misses = np.array([true_efficiency(cuts) / efficiency - 1 for cuts in found])
        pulls = misses / np.sqrt((1 - efficiency) / efficiency / counts)
        print(
            f"{name}: worst bin {np.abs(misses).max():.1%}, rms {np.sqrt((misses**2).mean()):.1%}, "
            f"which is {np.sqrt((pulls**2).mean()):.2f} of a bin's binomial error"
        )


if __name__ == "__main__":
    main()
