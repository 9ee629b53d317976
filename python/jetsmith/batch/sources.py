"""Keeps the inputs that are being read open, since opening one can cost more than a chunk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from jetsmith.io import InputSettings, Source, open_source


@dataclass
class _Slot:
    users: int = 0
    source: Source | None = None
    opening: threading.Lock = field(default_factory=threading.Lock)


class OpenSources:
    """Threads share a source. It is closed once it is idle and another input is asked for."""

    def __init__(self, settings: InputSettings, stored: str | bool) -> None:
        self._settings, self._stored = settings, stored
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenSources, (self._settings, self._stored)

    def __del__(self) -> None:
        self.close()

    @contextmanager
    def use(self, location: str) -> Iterator[Source]:
        with self._lock:
            slot = self._slots.setdefault(location, _Slot())
            slot.users += 1
        try:
            self.close()
            with slot.opening:
                if slot.source is None:
                    slot.source = open_source(location, self._settings, stored=self._stored)
            yield slot.source
        finally:
            with self._lock:
                slot.users -= 1

    def close(self) -> None:
        """Close the sources that no thread is using."""
        with self._lock:
            idle = [self._slots.pop(key) for key, s in list(self._slots.items()) if not s.users]
        for slot in idle:
            if slot.source is not None:
                slot.source.close()
