"""Measures how often the topic fits' 68% intervals cover the true fractions, in toys.

    python validation/topics_coverage.py                  # the twelve cases, all methods
    python validation/topics_coverage.py --cases others   # other shapes, fractions and weights
    python validation/topics_coverage.py --per-jet --methods roc

A toy is drawn as counts in about 2,000 fine bins for each of six weights, which has the same
distribution as drawing each jet and binning it. --per-jet draws the jets themselves, far more
slowly. A refused fit counts as not covering. Exits with 1 if the default method's coverage is
outside 62-76%, its bias above a third of its error, or its error 20% above the real spread.
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import stats

import jetsmith as js

SHAPES = {
    "Beta": (stats.beta(1, 3), stats.beta(3, 1)),
    "Gaussian": (stats.norm(0), stats.norm(2)),
    "Poisson": (stats.poisson(30), stats.poisson(50)),
    "Beta(1, 2), Beta(4, 1)": (stats.beta(1, 2), stats.beta(4, 1)),
    "Beta(5, 2), Beta(2, 5)": (stats.beta(5, 2), stats.beta(2, 5)),
    "Gamma(6), Gamma(12)": (stats.gamma(6), stats.gamma(12)),
    "Gaussians 3 apart": (stats.norm(0), stats.norm(3)),
    "Poisson 12, 22": (stats.poisson(12), stats.poisson(22)),
}
METHODS = {
    "roc": {},
    "likelihood": {"method": "likelihood"},
    "anchor": {"method": "anchor"},
    # The paper refuses nothing. Its 1,000 bins would take far longer.
    "printed": {"printed": True, "bins": 250, "force": True},
}
# Equally likely, whatever the jet. They leave 70% of the jets' statistical power.
WEIGHTS = np.array([0.25, 0.4, 0.7, 1.0, 1.5, 2.15])


@cache
def fine_bins(shape: str) -> tuple[np.ndarray, np.ndarray]:
    """The edges, and each topic's probabilities between them."""
    cuts = np.unique([topic.ppf(np.linspace(0, 1, 1001)[1:-1]) for topic in SHAPES[shape]])
    cuts = cuts[np.diff(cuts, prepend=-np.inf) > 1e-9]
    if hasattr(SHAPES[shape][0], "pmf"):
        cuts = np.arange(150) + 0.5
    edges = np.r_[-np.inf, cuts, np.inf]
    return edges, np.diff([topic.cdf(edges) for topic in SHAPES[shape]]).clip(0)


@dataclass(frozen=True)
class Case:
    shape: str
    fractions: tuple[float, float]
    jets: tuple[int, int]
    weighted: tuple[bool, bool]

    def __str__(self) -> str:
        weighted = ("no", "one", "yes")[sum(self.weighted)]
        jets = " and ".join(f"{count:,}" for count in dict.fromkeys(self.jets))
        return f"{self.shape} | {self.fractions[0]}, {self.fractions[1]} | {jets} | {weighted}"

    def draw_histograms(self, random: np.random.Generator) -> tuple[list, None]:
        edges, topics = fine_bins(self.shape)
        samples = []
        for fraction, jets, weighted in zip(self.fractions, self.jets, self.weighted, strict=True):
            weights = WEIGHTS if weighted else np.ones(1)
            chances = np.tile([fraction, 1 - fraction] @ topics, len(weights))
            counts = random.multinomial(jets, chances / chances.sum()).reshape(len(weights), -1)
            samples.append(
                js.topics.Histogram(edges, weights @ counts, (weights**2 @ counts) ** 0.5)
            )
        return samples, None

    def draw_jets(self, random: np.random.Generator) -> tuple[list, list]:
        samples, weights = [], []
        for fraction, jets, weighted in zip(self.fractions, self.jets, self.weighted, strict=True):
            count = random.binomial(jets, fraction)
            parts = zip(SHAPES[self.shape], (count, jets - count), strict=True)
            samples.append(np.concatenate([t.rvs(size=n, random_state=random) for t, n in parts]))
            weights.append(random.choice(WEIGHTS, jets) if weighted else None)
        return samples, weights


def main_cases() -> Iterator[Case]:
    for shape, jets, weighted in product(list(SHAPES)[:3], (50_000, 500_000), (False, True)):
        yield Case(shape, (0.7, 0.5), (jets, jets), (weighted, weighted))


def other_cases() -> Iterator[Case]:
    for shape in list(SHAPES)[3:]:
        yield Case(shape, (0.8, 0.2), (5_000, 5_000), (False, False))
        yield Case(shape, (0.3, 0.5), (30_000, 300_000), (False, True))
        yield Case(shape, (0.65, 0.5), (1_500_000, 1_500_000), (True, True))


def figures(case: Case, fits: np.ndarray) -> np.ndarray:
    """The table's figures as rows, with a column for each fraction."""
    # The fit's fractions are of the topic that the first sample is richer in.
    truth = np.array(case.fractions)
    truth = truth if truth[0] > truth[1] else 1 - truth
    misses, errors = fits[:, 0] - truth, fits[:, 1]
    error = np.nanmean(errors, axis=0)
    bias, spread = np.nanmean(misses, axis=0), np.nanstd(misses, axis=0, ddof=1)
    once, twice = ((abs(misses) <= width * errors).mean(axis=0) for width in (1, 2))
    return np.array([once, bias / error, error / spread, twice, error])


def passes(coverage: np.ndarray, bias: np.ndarray, ratio: np.ndarray) -> bool:
    return bool(
        ((coverage >= 0.62) & (coverage <= 0.76) & (abs(bias) < 1 / 3) & (ratio <= 1.2)).all()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", choices=["main", "others"], default="main")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--toys", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2012)
    parser.add_argument("--most-jets", type=int, default=10**9, help="skip larger samples")
    parser.add_argument("--per-jet", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", js.topics.TopicsWarning)
    print("| topics | fractions | jets in each | weighted | method ", end="")
    print("| coverage | bias / error | error / spread | within 2 errors | error | refused |")
    print("|---" * 11 + "|")
    missed = False
    for number, case in enumerate(main_cases() if options.cases == "main" else other_cases()):
        if max(case.jets) > options.most_jets:
            continue
        random = np.random.default_rng([options.seed, number])
        fits = np.empty((len(options.methods), options.toys, 2, 2))
        for toy in range(options.toys):
            samples, weights = (case.draw_jets if options.per_jet else case.draw_histograms)(random)
            for row, method in enumerate(options.methods):
                fit = js.topics.fit(*samples, weights=weights, **METHODS[method])
                fits[row, toy] = fit.fractions, fit.errors
        for method, own in zip(options.methods, fits, strict=True):
            found = figures(case, own)
            rows = zip((".1%", "+.2f", ".2f", ".0%", ".3f"), found, strict=True)
            cells = " | ".join(f"{f1:{form}}, {f2:{form}}" for form, (f1, f2) in rows)
            miss = method == "roc" and not passes(*found[:3])
            refused = np.isnan(own[:, 0, 0]).sum()
            print(f"| {case} | {method}{' MISSED' * miss} | {cells} | {refused} |", flush=True)
            missed |= miss
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
