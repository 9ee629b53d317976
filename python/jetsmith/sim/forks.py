"""Runs each job in a throw-away copy of this process.

A copy starts with Pythia ready, so no job pays for its initialisation, and nothing that one job
leaves in Pythia can reach another. Unlike `multiprocessing`, this imports no script a second time,
and works inside daemonic workers.
"""

import os
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NoReturn, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_QUOTED_LINES = 8


class PythiaError(ValueError):
    """Pythia refused or failed. On its way out of a fork, this gains Pythia's own messages."""


def map_in_forks(
    work: Callable[[Job], Result], jobs: Iterable[Job], *, workers: int
) -> Iterator[Result]:
    """Yield `work(job)` for each job in order, with up to `workers` of them running at once."""
    waiting = iter(jobs)
    started: list[_Fork[Result]] = []
    try:
        while True:
            running = [fork for fork in started if not fork.done]
            room = min(workers - len(running), 3 * workers - len(started))
            for job in islice(waiting, room):
                started.append(_Fork(work, job))
            if not started:
                return
            if started[0].done:
                yield started.pop(0).result()
                continue
            ready = wait([fork.pipe for fork in started if not fork.done])
            for fork in started:
                if fork.pipe in ready:
                    fork.collect()
    finally:
        for fork in started:
            fork.close()


class _Fork(Generic[Result]):
    def __init__(self, work: Callable[[Job], Result], job: Job) -> None:
        self.pipe, childs_end = Pipe(duplex=False)
        self.done = False
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115
        self._outcome: Result | Exception
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            # Python warns of other threads' locks. The copy needs only Pythia, NumPy and Awkward.
            self._pid = os.fork()
        if self._pid == 0:
            self._serve(work, job, childs_end)
        childs_end.close()

    def _serve(self, work: Callable[[Job], Result], job: Job, pipe: Connection) -> NoReturn:
        try:
            self.pipe.close()
            signal.set_wakeup_fd(-1)
            for stream in (1, 2):
                os.dup2(self._printed.fileno(), stream)
            try:
                outcome: Any = work(job)
            except Exception as error:
                outcome = error
            pipe.send(outcome)
        finally:
            os._exit(0)

    def collect(self) -> None:
        try:
            self._outcome = self.pipe.recv()
        except (EOFError, OSError):
            self._outcome = PythiaError("Pythia crashed, or was killed")
        if isinstance(self._outcome, PythiaError):
            self._printed.seek(0)
            lines = self._printed.read().decode(errors="replace").splitlines()
            messages = [line.strip() for line in lines if line.startswith(" PYTHIA")]
            self._outcome = ValueError("\n".join([str(self._outcome), *messages[-_QUOTED_LINES:]]))
        self.close()

    def result(self) -> Result:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def close(self) -> None:
        if not self.done:
            self.done = True
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
            self.pipe.close()
            self._printed.close()
