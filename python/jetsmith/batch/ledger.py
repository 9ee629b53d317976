"""Adds up what was read and selected, for each input and each sample, before a row is written."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from jetsmith.execute import Failure, Result, Unit

_ZERO_MEANS_NONE = ("run", "lumi", "event", "parton", "contained", "pdg_id")


@dataclass
class InputTotals:
    path: str
    sample: str | None
    fingerprint: str | None = None
    entries: int = 0  # in the file
    next_entry: int = 0
    sum_of_weights: Fraction = Fraction(0)
    skipped: str | None = None  # why


@dataclass
class CutFlow:
    """Step by step: the events with their sum of weights, and the jets."""

    event_steps: list[str] = field(default_factory=list)
    events: Counter[int] = field(default_factory=Counter)
    weights: Counter[int] = field(default_factory=Counter)
    jet_steps: list[str] = field(default_factory=list)
    jets: Counter[int] = field(default_factory=Counter)

    def add(self, tally: Mapping[str, Any]) -> None:
        self.event_steps = [step for step, *_ in tally["events"]]
        self.jet_steps = [step for step, _ in tally["jets"]]
        for number, (_, events, weights) in enumerate(tally["events"]):
            self.events[number] += events
            self.weights[number] += Fraction(weights)  # type: ignore[assignment]
        for number, (_, jets) in enumerate(tally["jets"]):
            self.jets[number] += jets

    def as_json(self, scale: float) -> dict[str, Any]:
        events = [
            {"step": step, "events": self.events[i], "weighted": float(self.weights[i]) * scale}
            for i, step in enumerate(self.event_steps)
        ]
        jets = [{"step": step, "jets": self.jets[i]} for i, step in enumerate(self.jet_steps)]
        return {"events": events, "jets": jets}


class Ledger:
    """A file with any failed unit counts for nothing."""

    def __init__(
        self,
        description: Mapping[str, Any],
        results: Iterable[tuple[Unit, Result]],
        failures: Sequence[tuple[Unit, Failure]],
    ) -> None:
        self._cross_sections: dict[str, float | None] = description["samples"]
        self._luminosity: float = description["luminosity"]
        self.inputs = [InputTotals(path, sample) for path, sample in description["inputs"]]
        self.flows = {sample: CutFlow() for sample in dict.fromkeys(i.sample for i in self.inputs)}
        self.counts: Counter[str] = Counter()
        self.types: dict[str, np.dtype[Any]] = {}
        self.incomplete: set[str] = set()  # the columns that only some inputs have
        self.jet_info: dict[str, Any] = {}
        self._has_events = False
        self._definition: dict[str, tuple[Any, str]] = {}  # with the first input that has it
        for unit, failure in reversed(failures):
            self.inputs[unit.task["file"]].skipped = failure.message
        for unit, result in results:
            if not self.is_skipped(unit):
                self._add(unit.task, result)
        self._check_complete()
        for name in self.incomplete:
            if name.rpartition("[]")[2] not in ("", *_ZERO_MEANS_NONE):
                self.types[name] = np.promote_types(self.types[name], np.float32)
        self.scales = {sample: self._scale(sample) for sample in self.flows}

    def is_skipped(self, unit: Unit) -> bool:
        return self.inputs[unit.task["file"]].skipped is not None

    def _add(self, task: Mapping[str, Any], result: Result) -> None:
        totals = self.inputs[task["file"]]
        same_file = totals.fingerprint in (None, task["fingerprint"])
        if not same_file or task["start"] != totals.next_entry:
            raise ValueError(f"the shards read different versions of {totals.path}")
        totals.fingerprint, totals.entries = task["fingerprint"], task["entries"]
        totals.next_entry = task["stop"]
        if tally := result.get("tally"):
            totals.sum_of_weights += Fraction(tally["events"][0][2])
            self.flows[totals.sample].add(tally)
            self.counts.update(tally["counts"])
            self._unify(result["types"], tally["jet_info"], totals)

    def _unify(self, types: Mapping[str, str], info: dict[str, Any], totals: InputTotals) -> None:
        if not self._has_events:  # an empty file shapes the output only if all are empty
            self.types = {name: np.dtype(code) for name, code in types.items()}
            self.jet_info, self._has_events = info, totals.entries > 0
        if not totals.entries:
            return
        self.incomplete |= self.types.keys() ^ types.keys()
        self.types |= {n: np.promote_types(self.types.get(n, t), t) for n, t in types.items()}
        self.jet_info = {key: v for key, v in self.jet_info.items() if info[key] == v}
        for key in ("algorithm", "radius"):
            if info[key] is not None:
                value, path = self._definition.setdefault(key, (info[key], totals.path))
                if value != info[key]:
                    raise ValueError(
                        f"the jets of {path} have the {key} {value}, but those of {totals.path} "
                        f"{info[key]}; name one collection with stored, or run them apart"
                    )

    def _check_complete(self) -> None:
        for totals in self.inputs:
            whole = totals.fingerprint and totals.next_entry == totals.entries
            if not (whole or totals.skipped):
                raise ValueError(f"the shards do not cover all of {totals.path}; has it changed?")
        for sample in self.flows:
            reasons = [totals.skipped for totals in self.inputs if totals.sample == sample]
            if all(reasons):
                which = f" of the sample {sample}" if sample else ""
                raise ValueError(f"no input{which} could be read; the first was {reasons[0]}")

    def _scale(self, sample: str | None) -> float:
        """The factor that makes the weights of all events read add up to the expected number."""
        cross_section = self._cross_sections[sample] if sample else None
        flow = self.flows[sample]
        if cross_section is None or not flow.events[0]:
            return 1.0
        if flow.weights[0] <= 0:
            raise ValueError(
                f"the sample {sample} cannot be normalised: "
                f"its weights add up to {float(flow.weights[0]):g}"
            )
        return cross_section * self._luminosity / float(flow.weights[0])
