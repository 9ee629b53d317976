"""Units on a dask.distributed cluster. Results come back to the driver, which alone writes."""

import pickle
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from typing import Any

import jetsmith
from jetsmith.execute.job import Job
from jetsmith.execute.pools import Pool
from jetsmith.support.extras import require

require("distributed", extra="dask")
import distributed  # noqa: E402

_LEAST_CAPACITY = 32  # gives an adaptive cluster without workers a reason to grow
_SECONDS_BETWEEN_COUNTS = 2.0


class DaskPool(Pool):
    def __init__(self, job: Job, scheduler: Any, threads: int) -> None:
        self._owns_client = not isinstance(scheduler, distributed.Client)
        self._client = _connect(scheduler) if self._owns_client else scheduler
        self._name = f"jetsmith-{job.kind}-{uuid.uuid4().hex}"
        self._futures: set[Any] = set()
        self._capacity, self._counted_at = _LEAST_CAPACITY, -_SECONDS_BETWEEN_COUNTS
        # Unlike scattered data, a plugin reaches workers that join later, and outlives lost ones.
        try:
            self._client.register_plugin(_JobPlugin(job, threads), name=self._name)
        except BaseException:
            self.close(wait=False)
            raise

    @property
    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            try:
                threads = sum(self._client.nthreads().values())
            except (OSError, RuntimeError, AttributeError) as error:  # as a closing client raises
                raise ConnectionError("the connection to the Dask scheduler is lost") from error
            self._capacity = max(_LEAST_CAPACITY, 3 * threads)
            self._counted_at = time.monotonic()
        return self._capacity

    def submit(self, function: Any, argument: Any) -> Any:
        # Pickled, since Dask would look for keys and tasks inside the argument.
        call = pickle.dumps((function, argument))
        future = self._client.submit(_compute, self._name, call, pure=False)
        self._futures.add(future)
        return future

    def result(self, future: Any) -> Any:
        try:
            return future.result()
        except distributed.KilledWorker as error:
            raise ChildProcessError(f"several Dask workers died on one unit: {error}") from None
        except CancelledError as error:
            raise ConnectionError(f"the Dask scheduler dropped the work: {error}") from None
        finally:
            self._futures.discard(future)
            future.release()

    def close(self, *, wait: bool) -> None:
        if self._client.status == "running":
            with suppress(OSError, KeyError, ValueError):  # the scheduler or the plugin is gone
                self._client.cancel(list(self._futures))
                self._client.unregister_worker_plugin(self._name)
        if self._owns_client:
            self._client.close()


class _JobPlugin(distributed.WorkerPlugin):
    def __init__(self, job: Job, threads: int) -> None:
        self.pickled_job = pickle.dumps(job)
        self.threads = threads
        self.version = jetsmith.__version__

    @cached_property
    def job(self) -> Any:
        if self.version != jetsmith.__version__:
            raise ValueError(
                f"a Dask worker has jetsmith {jetsmith.__version__}, the driver {self.version}"
            )
        return pickle.loads(self.pickled_job)


def _compute(name: str, call: bytes) -> Any:
    plugin: Any = distributed.get_worker().plugins[name]
    function, argument = pickle.loads(call)
    return function(plugin.job, argument, plugin.threads)


def _connect(scheduler: Any) -> Any:
    try:
        return distributed.Client(scheduler, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}") from error
