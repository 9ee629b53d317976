"""Compares the native engine with FastJet, jet by jet, on over a million jets.

    python validation/native_engine.py [FILE ...]

Any files given are compared as well. Exits with 1 if a single jet differs.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from toys import towers

ALGORITHMS = ("antikt", "kt", "cambridge")
RADII = (0.2, 0.4, 0.7, 1.0, 1.5)
MOMENTUM = ["pt", "eta", "phi", "mass"]


def samples(files: list[str]) -> Iterator[tuple[str, ak.Array]]:
    hard = js.generate("dijet", 1500, seed=31, min_pt=100, truth=False).particles[MOMENTUM]
    soft = js.generate("minbias", 3000, seed=32, truth=False).particles[MOMENTUM]
    rng = np.random.default_rng(33)

    def with_pile_up(events: ak.Array, collisions: int) -> ak.Array:
        # No collision twice in one event: its copies would coincide, and go to FastJet.
        chosen = np.concatenate([rng.choice(len(soft), collisions, replace=False) for _ in events])
        added = ak.flatten(ak.unflatten(soft[chosen], collisions), axis=2)
        return ak.to_packed(ak.concatenate([events, added], axis=1))

    yield "no pile-up", hard[:1000]
    yield "pile-up 60", with_pile_up(hard[1000:1100], 60)
    yield "pile-up 200", with_pile_up(hard[1100:1120], 200)
    yield "towers on a lattice", towers(hard[1120:])
    yield "towers on a lattice, pile-up 60", towers(with_pile_up(hard[:30], 60))
    for name in files:
        particles = ak.concatenate([events.particles for events in js.read(name)])
        yield Path(name).name, particles


def differing_jets(particles: ak.Array, algorithm: str, radius: float) -> tuple[int, int]:
    """How many jets FastJet finds, and how many of them have other constituents than ours."""
    numbered = ak.with_field(particles, ak.local_index(particles), "place")
    theirs, ours = (
        js.cluster(numbered, algorithm=algorithm, radius=radius, engine=engine).constituents.place
        for engine in ("fastjet", "native")
    )
    count = int(ak.sum(ak.num(theirs)))
    if ak.array_equal(theirs, ours):
        return count, 0
    pairs = zip(theirs.to_list(), ours.to_list(), strict=True)
    return count, sum(jet not in found for expected, found in pairs for jet in expected)


def main(files: list[str]) -> int:
    print("| sample | events | particles per event | jets | that differ |\n|---|--:|--:|--:|--:|")
    differences = 0
    for name, particles in samples(files):
        cases = itertools.product(ALGORITHMS, RADII)
        jets, differ = np.sum([differing_jets(particles, *case) for case in cases], axis=0)
        size = ak.mean(ak.num(particles))
        print(f"| {name} | {len(particles):,} | {size:,.0f} | {jets:,} | {differ} |", flush=True)
        differences += differ
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
