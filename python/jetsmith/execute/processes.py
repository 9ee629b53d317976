"""Local worker processes.

They are fresh interpreters, unlike those of `multiprocessing`: they neither inherit the caller's
threads nor run the caller's script again, and they end when the caller does, however it ends.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from jetsmith.execute.job import Job
from jetsmith.execute.pools import Pool

_ATTEMPTS = 2
_START = (
    "import sys; descriptor, *sys.path = sys.argv[1:]; "
    "from jetsmith.execute.processes import serve; serve(int(descriptor))"
)
# Otherwise glibc hands each unit's arrays back to the kernel, and the next faults them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


class ProcessPool(Pool):
    """Each thread here waits on one process, and replaces it if it dies."""

    def __init__(self, job: Job, workers: int, threads: int) -> None:
        self._setup = pickle.dumps((job, threads))
        self._count = workers
        self._executor = ThreadPoolExecutor(workers, "jetsmith")
        self._own = threading.local()
        self._workers: list[_Worker] = []
        self._starting = threading.Lock()
        self._closed = False

    @property
    def capacity(self) -> int:
        return self._count + 1

    def submit(self, function: Any, argument: Any) -> Any:
        return self._executor.submit(self._call, function, argument)

    def close(self, *, wait: bool) -> None:
        with self._starting:
            self._closed = True
        for worker in self._workers:
            worker.process.kill()
        self._executor.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.process.wait()
            worker.connection.close()

    def _call(self, function: Any, argument: Any) -> Any:
        for _ in range(_ATTEMPTS):
            worker = getattr(self._own, "worker", None)
            fresh = worker is None
            if worker is None:
                worker = self._own.worker = self._start()
            try:
                if fresh:
                    worker.connection.send_bytes(self._setup)
                worker.connection.send((function, argument))
                value, error, trace = worker.connection.recv()
            except (EOFError, OSError):
                self._own.worker = None
                status = worker.process.wait()
                continue
            if error is not None:
                raise error from ChildProcessError(f"in a worker process:\n{trace}")
            return value
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        hint = "; it may have run out of memory" * (status == -signal.SIGKILL)
        raise ChildProcessError(f"a worker process died twice on {argument} ({cause}){hint}")

    def _start(self) -> "_Worker":
        with self._starting:
            if self._closed:
                raise ChildProcessError("the workers have been stopped")
            self._workers.append(_Worker())
            return self._workers[-1]


class _Worker:
    def __init__(self) -> None:
        self.connection, far_end = Pipe()
        # The child inherits this thread's mask. Ctrl-C is for the driver, which then ends it.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _START, str(far_end.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                env={**_KEEP_MEMORY, **os.environ},
                pass_fds=[far_end.fileno()],
            )


def serve(descriptor: int) -> None:
    """A worker's life: answer calls until the driver hangs up."""
    with Connection(descriptor) as connection, suppress(EOFError, OSError):
        setup, job = connection.recv_bytes(), None
        while True:
            call = connection.recv_bytes()
            try:
                if job is None:
                    job, threads = pickle.loads(setup)
                    del setup
                function, argument = pickle.loads(call)
                answer = (function(job, argument, threads), None, None)
            except Exception as error:
                connection.send((None, _portable(error), traceback.format_exc()))
            else:
                connection.send(answer)


def _portable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
