"""A study's stages: function calls whose results are kept on disk."""

import dataclasses
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import awkward as ak
import numpy as np
from pydantic import BaseModel

from jetsmith.execute import Progress, Result, execute, whole_file
from jetsmith.execute.identity import digest
from jetsmith.execute.results import decode, encode
from jetsmith.sim import Detector, DetectorSettings, generate
from jetsmith.sim.job import GenerateJob
from jetsmith.sim.sample import Sample

SIZES = ("smoke", "standard", "paper")
EVENTS, MODEL = "events.root", "model.onnx"  # in a stage's folder
EVENTS_PER_FILE = 10_000
_RESULT = "result"
_SECONDS = "processor seconds"
_log = logging.getLogger("jetsmith")

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Work:
    """What a stage's function is given: a folder of its own, which outlives an interruption."""

    folder: Path
    threads: int
    progress: Progress | None

    def generate(
        self, process: str, *, first: int, events: int, at_once: int, **options: Any
    ) -> Iterator[ak.Array]:
        """Yield events of `jetsmith.generate`, for a stage that keeps only a little of each."""
        for done in range(0, events, at_once):
            count = min(at_once, events - done)
            yield generate(process, count, first=first + done, workers=self.threads, **options)
            if self.progress:
                self.progress("generating", done + count, events)


@dataclass(frozen=True, eq=False)
class Stage(Mapping[str, Any]):
    """A finished stage: the files in its folder and, by name, what its function returned."""

    name: str
    folder: Path

    @cached_property
    def _result(self) -> Result:
        return decode((self.folder / _RESULT).read_bytes())

    @property
    def seconds(self) -> float:
        """The processor time of the attempt that finished it."""
        return float((self.folder / _SECONDS).read_text())

    def afresh(self) -> "Stage":
        """A stage keeps what it has read. What this copy reads is freed with it."""
        return Stage(self.name, self.folder)

    def __getitem__(self, name: str) -> Any:
        return self._result[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._result)

    def __len__(self) -> int:
        return len(self._result)


@dataclass
class Study:
    """The folder of one study, and how it was asked for."""

    folder: Path
    size: str
    seed: int = 0
    threads: int = 1
    progress: Progress | None = None
    stages: dict[Path, Stage] = field(default_factory=dict)

    def by_size(self, smoke: Choice, standard: Choice, paper: Choice) -> Choice:
        """The one of these that belongs to the study's size."""
        return (smoke, standard, paper)[SIZES.index(self.size)]

    def output(self, name: str) -> Path:
        """The path of a file for users, such as "models/top.onnx". Its folder is made."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def publish(self, file: Path, name: str) -> None:
        """Copy a stage's file to `output(name)`."""
        with whole_file(self.output(name), overwrite=True) as draft:
            shutil.copyfile(file, draft)

    def stage(self, name: str, function: Callable[..., Result | None], /, **given: Any) -> Stage:
        """Call `function(work, **given)`, unless an earlier run has done so.

        Its result must depend on `given` alone: JSON values, settings, dataclasses, paths of input
        files and other stages. A change in those gives a new folder, so nothing is overwritten. It
        may return NumPy arrays, Awkward arrays and JSON values, by name.
        """
        folder = self.folder / "stages" / f"{name}-{digest(_identity(given)).hex()[:12]}"
        if not (folder / _RESULT).exists():
            _log.info(f"Stage {name}")
            folder.mkdir(parents=True, exist_ok=True)
            start = _processor_seconds()
            with whole_file(folder / _RESULT) as draft:
                result = function(Work(folder, self.threads, self.progress), **given)
                draft.write_bytes(encode(result or {}))
                (folder / _SECONDS).write_text(f"{_processor_seconds() - start:.1f}\n")
        return self.stages.setdefault(folder, Stage(name, folder))

    def generate(
        self,
        name: str,
        process: str,
        events: int,
        *,
        detector: Mapping[str, Any] | None = None,
        truth: bool = True,
        **options: Any,
    ) -> list[Stage]:
        """Generate a sample as stages that each hold a file `EVENTS`; a larger one reuses them.

        `options` are those of `jetsmith.generate`, and `detector` those of `jetsmith.simulate`.
        """
        sample = Sample.of(process, seed=self.seed, **options)
        simulation = detector and DetectorSettings.parse({"seed": self.seed, **detector})
        common = {"sample": sample, "detector": simulation, "truth": truth}
        return [
            self.stage(f"{name}-{number}", _generate, **part, **common)
            for number, part in split_events(events, EVENTS_PER_FILE)
        ]


def split_events(events: int, per_stage: int) -> Iterator[tuple[int, dict[str, int]]]:
    """Each stage's number, with its `first` event and how many `events` it has.

    >>> list(split_events(5, 3))
    [(0, {'first': 0, 'events': 3}), (1, {'first': 3, 'events': 2})]
    """
    for number, first in enumerate(range(0, events, per_stage)):
        yield number, {"first": first, "events": min(per_stage, events - first)}


def _generate(
    work: Work, sample: Sample, detector: DetectorSettings | None, **options: Any
) -> None:
    job = GenerateJob(sample, detector=Detector(detector) if detector else None, **options)
    execute(job, work.folder / EVENTS, threads=work.threads, overwrite=True, progress=work.progress)


def _identity(value: Any) -> Any:
    """A JSON value that changes when `value` does, wherever the study's folder is moved."""
    match value:
        case Stage():
            return value.folder.name
        case Path():
            return [str(value.resolve()), value.stat().st_size, value.stat().st_mtime_ns]
        case BaseModel():
            return value.model_dump(mode="json", exclude_defaults=True)
        case Mapping():
            return {name: _identity(item) for name, item in value.items()}
        case list() | tuple():
            return [_identity(item) for item in value]
        case np.ndarray() | np.generic():
            return value.tolist()
        case _ if dataclasses.is_dataclass(value):
            return {f.name: _identity(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return value


def _processor_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
