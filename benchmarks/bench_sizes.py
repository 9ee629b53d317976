"""Every function of events or jets on each kind of input, in processor time for one event."""

import numpy as np

from harness import Grid, processor_time
from inputs import Events, as_towers, dijets, in_precision, with_collisions, with_pile_up, z_decays
from workloads import WORKLOADS, Workload


def columns() -> dict[str, Events]:
    usual = dijets(64)
    return {
        "10⁵ e⁺e⁻ events": Events(z_decays()[:500], copies=200, min_pt=10),
        "dijets, float64": Events(in_precision(usual, np.float64), copies=8),
        "dijets, float32": Events(in_precision(usual, np.float32), copies=8),
        "as towers": Events(as_towers(usual), copies=4, tied=True),
        "10 × the particles": Events(with_pile_up(usual[:4], 5200), copies=4),
        "pile-up 140": Events(with_collisions(usual[:1], 140), copies=4),
    }


def cell(workload: Workload, events: Events) -> tuple[float, float]:
    events = events.at_most(workload.most_events)
    ours, result = processor_time(workload.ours(events))
    peer, expected = workload.time_peer(events)
    workload.check(result, expected, tied=events.tied)
    return ours / len(events), peer


def grid() -> Grid:
    kinds = columns()
    lines = ((w.name, w.peer_name, [cell(w, e) for e in kinds.values()]) for w in WORKLOADS)
    return Grid(list(kinds), lines)
