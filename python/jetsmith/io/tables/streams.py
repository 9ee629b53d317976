"""Random access to compressed streams, which can only be read forwards."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from threading import Lock
from typing import IO

_MOST_IDLE = 32


class Streams:
    """Serves each range from the open stream that stands closest before it.

    Threads ask for ranges nearly, but not quite, in order. One stream would then start over from
    the beginning time and again; this way there is at most one for each thread.
    """

    def __init__(self, open_stream: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        self._open_stream = open_stream
        self._idle: list[tuple[IO[bytes], ExitStack]] = []
        self._lock = Lock()

    def read(self, start: int, stop: int) -> bytes:
        stream, resources = self._take(start)
        with resources:
            stream.seek(start)
            data = stream.read(stop - start)
            if len(data) != stop - start:
                raise EOFError("the data end early")
            with self._lock:
                self._idle.append((stream, resources.pop_all()))
        return data

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def _take(self, start: int) -> tuple[IO[bytes], ExitStack]:
        with self._lock:
            behind = [idle for idle in self._idle if idle[0].tell() <= start]
            if behind or len(self._idle) >= _MOST_IDLE:
                nearest = max(behind or self._idle, key=lambda idle: idle[0].tell())
                self._idle.remove(nearest)
                return nearest
        resources = ExitStack()
        return resources.enter_context(self._open_stream()), resources
