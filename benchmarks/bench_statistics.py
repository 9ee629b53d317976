"""Metrics, fits and calibrations on toy jets, in processor time for a call, beside one sort."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import jetsmith as js
from harness import Grid, processor_time
from jetsmith import calibration as cal

SIZES = {"10⁴ jets": 10**4, "10⁵ jets": 10**5, "10⁶ jets": 10**6}
LONGEST = 1.0  # seconds; what takes longer is not tried on ten times the jets
EDGES = [400, 700, 1000, 1600]
Jets = dict[str, np.ndarray]


def toy_jets(count: int, signal_share: float, seed: int) -> Jets:
    random = np.random.default_rng(seed)
    signal = random.random(count) < signal_share
    return {
        "pt": random.uniform(400, 1600, count),
        "eta": random.uniform(-2, 2, count),
        "mass": np.where(signal, random.normal(170, 20, count), random.gamma(4, 25, count)),
        "score": random.normal(2 * signal),
        "weight": random.uniform(0.5, 1.5, count),
        "signal": signal,
    }


def calls(count: int) -> dict[str, Callable[[], object]]:
    tops, qcd, mixed, other = (toy_jets(count, f, i) for i, f in enumerate([1, 0, 0.7, 0.3]))
    smear = np.random.default_rng(5).lognormal(0, 0.1, (2, count))
    seen = qcd | {"pt": qcd["pt"] * smear[0], "mass": qcd["mass"] * smear[1]}
    weights = tops["weight"], qcd["weight"]
    mixtures = mixed["score"], other["score"]
    cuts = cal.working_point(tops, "score", 0.5)
    binned = {"passed": "score > 1", "edges": EDGES}
    masses = np.linspace(50, 250, 21)
    return {
        "stats.roc": lambda: js.stats.roc(tops["score"], qcd["score"], weights=weights).auc,
        "stats.compare": partial(js.stats.compare, *mixtures, weights=weights),
        "topics.fit": partial(js.topics.fit, *mixtures, weights=weights),
        "topics.independence": partial(
            js.topics.independence, *mixtures, labels=(mixed["signal"], other["signal"])
        ),
        "working_point": partial(cal.working_point, tops, "score", 0.5),
        "Cuts.passes": partial(cuts.passes, qcd),
        "optimize_cuts": partial(
            cal.optimize_cuts, tops, qcd, {"mass": "window", "score": "above"}, 0.5
        ),
        "decorrelate": partial(cal.decorrelate, qcd, "score", 0.1),
        "efficiency": partial(cal.efficiency, tops, **binned),
        "sculpting": partial(cal.sculpting, qcd, "score > 1"),
        "response": partial(cal.response, seen["pt"], qcd["pt"], by=qcd["pt"], edges=EDGES),
        "derive_mass_calibration": partial(cal.derive_mass_calibration, seen, qcd),
        "measure_efficiency": partial(
            cal.measure_efficiency, mixed, tops, {"QCD": qcd}, mass_edges=masses, **binned
        ),
        "measure_rejection": partial(cal.measure_rejection, other, qcd, {}, **binned),
    }


def lines() -> Iterator[tuple[str, str, list[Any]]]:
    columns = [calls(count) for count in SIZES.values()]
    values = [np.random.default_rng(0).random(count) for count in SIZES.values()]
    floors = [processor_time(partial(np.argsort, column))[0] for column in values]
    for name in columns[0]:
        columns[0][name]()  # loads what it needs
        cells: list[Any] = [None] * len(columns)
        for i, column in enumerate(columns):
            cells[i] = processor_time(column[name])[0], floors[i]
            if cells[i][0] > LONGEST:
                break
        yield f"`{name}`", "`numpy.argsort`", cells


def grid() -> Grid:
    return Grid(list(SIZES), lines())
