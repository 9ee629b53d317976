"""One call on one jet or one event of a chunk, as in a Python loop, in processor time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import awkward as ak

from harness import Grid, processor_time
from inputs import Events, dijets
from workloads import WORKLOADS, Workload

CALLS = 8  # each on another event


@dataclass(frozen=True)
class Picked:
    """Has the attributes of `Events`, for one event of the chunk or for its first jet."""

    chunk: Events
    index: tuple[int, ...]
    alone: Events  # that event, as the peer gets it

    def __getattr__(self, name: str) -> Any:
        if name in ("file", "last_jet"):
            return getattr(self.alone, name)
        return getattr(self.chunk, name)[self.index]


def cell(workload: Workload, picks: list[Picked]) -> tuple[float, float]:
    calls = [workload.ours(picked) for picked in picks]
    ours, results = processor_time(lambda: [work() for work in calls])
    peer = 0.0
    for picked, result in zip(picks, results, strict=True):
        seconds, expected = workload.time_peer(picked.alone, spend=0.002)
        workload.check(result, expected)
        peer += seconds / (len(picked.alone.jets[0]) if len(picked.index) == 2 else 1)
    return ours / CALLS, peer / CALLS


def lines() -> Iterator[tuple[str, str, list[Any]]]:
    chunk = Events(dijets(1000))
    singles = [Events(ak.to_packed(chunk.distinct[i : i + 1])) for i in range(CALLS)]
    jets = [Picked(chunk, (i, 0), alone) for i, alone in enumerate(singles)]
    events = [Picked(chunk, (i,), alone) for i, alone in enumerate(singles)]
    for workload in WORKLOADS:
        one_jet = cell(workload, jets) if workload.takes_a_jet else None
        yield workload.name, workload.peer_name, [one_jet, cell(workload, events)]


def grid() -> Grid:
    return Grid(["one jet", "one event"], lines())
