"""Where units are computed, and how few of them are under way at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Self

from pydantic import Field, model_validator

from jetsmith.execute.job import Failure, Job, Progress
from jetsmith.execute.results import encode
from jetsmith.support.settings import Settings
from jetsmith.support.threads import MAX_THREADS


class Resources(Settings):
    """By default, threads in this process on every core that it may use."""

    threads: int | None = Field(None, ge=1, le=MAX_THREADS)  # for each worker, if there are any
    workers: int | None = Field(None, ge=1, le=MAX_THREADS)  # local processes
    scheduler: Any = None  # the address of a Dask scheduler, or a distributed.Client

    @model_validator(mode="after")
    def _one_executor(self) -> Self:
        if self.workers and self.scheduler is not None:
            raise ValueError("give workers or a scheduler, not both")
        return self


class Pool(ABC):
    """Calls `function(job, argument, threads)` somewhere. Use it in a `with` block."""

    progress: Progress | None = None

    @property
    @abstractmethod
    def capacity(self) -> int:
        """How many calls to keep under way."""

    @abstractmethod
    def submit(self, function: Any, argument: Any) -> Any:
        """Return a future."""

    @abstractmethod
    def close(self, *, wait: bool) -> None:
        """Drop the calls that have not begun."""

    def expect(self, calls: int) -> None:  # noqa: B027
        """Is told how many calls follow."""

    def result(self, future: Any) -> Any:
        return future.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(wait=kind is None or issubclass(kind, Exception))

    def map(
        self,
        function: Any,
        arguments: Sequence[Any],
        *,
        stage: str = "units",
        sizes: Sequence[int] | None = None,
    ) -> Iterator[tuple[int, Any]]:
        """Yield (position, value) as the calls end, and report their `sizes` as progress.

        `function` is a module-level function or a method taken from the job's class. After an
        error, the calls under way are still yielded, and then the earliest error is raised.
        """
        sizes = sizes or [1] * len(arguments)
        done, total = 0, sum(sizes)
        report = self.progress or (lambda *_: None)
        report(stage, done, total)
        for position, value in self._as_completed(function, arguments):
            yield position, value
            done += sizes[position]
            report(stage, done, total)

    def _as_completed(self, function: Any, arguments: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        self.expect(len(arguments))
        waiting = enumerate(arguments)
        ended: SimpleQueue[Any] = SimpleQueue()
        running: dict[Any, int] = {}
        errors: dict[int, Exception] = {}
        while True:
            room = max(0, self.capacity - len(running))
            for position, argument in islice(waiting, 0 if errors else room):
                future = self.submit(function, argument)
                running[future] = position
                future.add_done_callback(ended.put)
            if not running:
                break
            try:
                future = ended.get(timeout=1)
            except Empty:
                continue  # asking for the capacity notices a cluster that has grown, or gone
            position = running.pop(future)
            try:
                value = self.result(future)
            except Exception as error:
                errors[position] = error
            else:
                yield position, value
        if errors:
            raise errors[min(errors)]


class ThreadPool(Pool):
    """Whole units on threads. Even one runs aside, so that the caller hears Ctrl-C at once."""

    def __init__(self, job: Job, threads: int) -> None:
        self._job = job
        self._threads = threads
        self._lanes = threads // math.ceil(threads / job.units_at_once)  # few threads left over
        self._threads_per_call = 1
        self._executor = ThreadPoolExecutor(self._lanes, "jetsmith")

    @property
    def capacity(self) -> int:
        return self._lanes + 1

    def expect(self, calls: int) -> None:
        self._threads_per_call = self._threads // max(1, min(self._lanes, calls))

    def submit(self, function: Any, argument: Any) -> Any:
        return self._executor.submit(function, self._job, argument, self._threads_per_call)

    def close(self, *, wait: bool) -> None:
        self._executor.shutdown(wait=wait, cancel_futures=True)


def compute_encoded(job: Job, task: Any, threads: int) -> bytes | Failure:
    """Compress a result where it is computed, so that the driver only has to append it."""
    result = job.compute(task, threads)
    return result if isinstance(result, Failure) else encode(result)
