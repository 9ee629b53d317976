"""`jetsmith generate` as units of work, so that it can be spread, resumed and merged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

import jetsmith
from jetsmith.execute import Job, Pool, Result, Results, Shard, Unit
from jetsmith.io import EventWriter
from jetsmith.sim.detector import Detector
from jetsmith.sim.generation import COLLECTIONS, SMALL_COLLECTIONS, generate_range
from jetsmith.sim.generator import BLOCK
from jetsmith.sim.sample import Sample
from jetsmith.support.extras import require

MAX_EVENTS = 100_000_000
_UNIT = 2 * BLOCK


@dataclass(frozen=True)
class Summary:
    process: str
    events: int
    sum_of_weights: float

    def __str__(self) -> str:
        return f"{self.events:,} {self.process} events, sum of weights {self.sum_of_weights:.6g}"


class GenerateJob(Job):
    kind = "generate"
    holds_gil = True

    def __init__(
        self,
        sample: Sample,
        events: int,
        *,
        first: int = 0,
        detector: Detector | None = None,
        truth: bool = True,
        compact: bool = False,
    ) -> None:
        if not 0 <= events <= MAX_EVENTS:
            raise ValueError(f"one output holds from 0 to {MAX_EVENTS:,} events, not {events:,}")
        require("pythia8mc", extra="generate")
        self._sample, self._events, self._detector = sample, events, detector
        self._first = first
        self._truth, self._compact = truth and not compact, compact
        self.recipe = {
            "sample": sample.model_dump(mode="json", exclude_defaults=True),
            "detector": detector and detector.recipe,
            "truth": self._truth,
            "compact": compact,
            "Pythia version": version("pythia8mc"),
        }

    @property
    def description(self) -> Mapping[str, Any]:
        start = {"first": self._first} if self._first else {}
        return {**self.recipe, "events": self._events, **start}

    def plan(self, shard: Shard, pool: Pool) -> Sequence[Unit]:
        # With no events, one empty unit still gives the file its columns.
        starts = range(self._first, self._first + max(self._events, 1), _UNIT)
        ranges = ([start, min(start + _UNIT, self._first + self._events)] for start in starts)
        return shard.take([Unit(task, task[1] - task[0]) for task in ranges])

    def compute(self, task: Any, threads: int) -> Result:
        keep = COLLECTIONS if self._truth or self._detector else SMALL_COLLECTIONS
        events = generate_range(self._sample, *task, keep=keep, workers=threads)
        if self._detector:
            events = self._detector.apply(events, threads=threads)
        if not self._truth:
            large = set(COLLECTIONS) - set(SMALL_COLLECTIONS)
            events = events[[name for name in events.fields if name not in large]]
        if self._compact:
            for name in (name for name in events.fields if events[name].ndim > 1):
                events[name] = ak.transform(_in_single_precision, events[name])
        return {"events": events}

    @staticmethod
    def assemble(description: Mapping[str, Any], results: Results, path: Path) -> Summary:
        sum_of_weights = 0.0
        with EventWriter(path, compression="lzma" if description["compact"] else "zstd") as writer:
            for _, result in results:
                writer.write(result["events"])
                sum_of_weights += float(ak.sum(result["events"]["weight"]))
            totals = {"sum_of_weights": sum_of_weights, "jetsmith version": jetsmith.__version__}
            writer.finish({**description, **totals})
        return Summary(description["sample"]["process"], description["events"], sum_of_weights)


def _in_single_precision(layout: Any, **_: Any) -> Any:
    if layout.is_numpy and layout.dtype == np.float64:
        return layout.copy(data=layout.data.astype(np.float32))
    return None
