"""The native engine beside bare FastJet with its fastest strategy, on one core."""

from collections.abc import Iterator
from functools import partial

import awkward as ak
from fastjet_reference import STRATEGIES
from numpy.testing import assert_allclose

import jetsmith as js
from harness import Row, best_time, race
from inputs import dijets, with_pile_up
from oracle import reference

MIN_PT = 20


def hardest(particles: ak.Array, count: int) -> ak.Array:
    rank = ak.argsort(ak.argsort(particles.pt, ascending=False))
    return ak.to_packed(particles[rank < count])


def compare(events: ak.Array, algorithm: str, radius: float, target: float) -> Row:
    size = round(ak.mean(ak.num(events)))
    trial = partial(reference(events[: len(events) // 4]).bare_cluster, algorithm, radius, MIN_PT)
    names = [name for name in STRATEGIES if size < 1000 or name != "N2Plain"]
    strategy = min(names, key=lambda name: best_time(partial(trial, STRATEGIES[name]), 1)[0])
    timed = race(
        partial(reference(events).bare_cluster, algorithm, radius, MIN_PT, STRATEGIES[strategy]),
        partial(
            js.cluster,
            events,
            algorithm=algorithm,
            radius=radius,
            min_pt=MIN_PT,
            engine="native",
            threads=1,
        ),
    )
    assert_allclose(ak.flatten(timed.result.pt), timed.expected, 1e-9)
    work = f"native {algorithm}, R = {radius}, {size:,} particles"
    return timed.row(work, f"bare FastJet, {strategy}", len(events), "event", target)


def rows() -> Iterator[Row]:
    particles = dijets(5024)
    samples = [
        (hardest(particles[:4000], 100), 2),
        (particles[4000:5000], 3),
        (with_pile_up(particles[5000:5024], 10_000), 2),
    ]
    for events, target in samples:
        for algorithm, radius in [
            ("antikt", 0.4),
            ("antikt", 1.0),
            ("kt", 0.6),
            ("cambridge", 1.0),
        ]:
            yield compare(events, algorithm, radius, target)
