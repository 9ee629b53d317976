"""What `jetsmith.read` returns."""

from collections.abc import Generator, Iterator
from typing import NoReturn

import awkward as ak

_ADVICE = (
    "read gives chunks of events, one after another: loop with `for events in js.read(...)`, "
    "or take the first with `next(js.read(...))`"
)


class Chunks(Iterator[ak.Array]):
    """An iterator that says what it is when it is taken for the events themselves."""

    def __init__(self, chunks: Generator[ak.Array, None, None]) -> None:
        self._chunks = chunks

    def __next__(self) -> ak.Array:
        return next(self._chunks)

    def close(self) -> None:
        """Close the file that is being read."""
        self._chunks.close()

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"there is no {name!r} here; {_ADVICE}")

    def __getitem__(self, where: object) -> NoReturn:
        raise TypeError(_ADVICE)
