"""What every container of columns offers to the layouts."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from threading import Lock
from typing import Any

from jetsmith.io.columns import Column, join, size_in_bytes
from jetsmith.io.errors import BadFile, blaming

# Where jetsmith's own files keep their description, as JSON.
DESCRIPTION_KEY = "jetsmith"

_SHARED_BLOCKS = 4
_SAMPLE_ENTRIES = 16


class Table(ABC):
    """An open file of named columns. Any thread may read from it."""

    path: str
    container: str
    entries: int
    fingerprint: str
    names: Collection[str]
    description: str | None = None
    is_unclosed = False  # it lacks the mark that ends its format, so entries may be missing

    @abstractmethod
    def read(self, name: str, start: int, stop: int) -> Mapping[str, Any]:
        """Return the column `name`, along with any others that came with it at no cost."""

    @abstractmethod
    def close(self) -> None: ...

    def depth(self, name: str) -> int | None:
        """How many lists deep a column's numbers lie in each entry; None if it has no numbers."""
        return 0

    def after(self, prefix: str) -> list[str]:
        """The rest of the name of each numeric column that starts with `prefix`."""
        found = [name for name in self.names if name.startswith(prefix)]
        return [name.removeprefix(prefix) for name in found if self.depth(name) is not None]

    def entry_bytes(self, names: Collection[str]) -> int:
        """About how much memory one entry of these columns takes."""
        sample = Chunk(self, 0, min(self.entries, _SAMPLE_ENTRIES))
        return sum(size_in_bytes(sample[name]) for name in names) // max(1, len(sample))

    def block_edges(self, name: str) -> Sequence[int]:
        """The entries at which a column's compressed blocks start, and its end."""
        return [0, self.entries]

    def samples(self, size: int = 100, limit: int = 100_000) -> Iterator["Chunk"]:
        """The first entries in growing chunks, for questions that only the content can answer."""
        start = 0
        while start < min(self.entries, limit):
            stop = min(start + size, self.entries)
            yield Chunk(self, start, stop)
            start, size = stop, min(2 * size, 2000)


class Chunk:
    """A range of entries, whose columns are read on first use."""

    def __init__(self, table: Table, start: int, stop: int) -> None:
        self.table, self.start, self.stop = table, start, stop
        self._columns: dict[str, Any] = {}

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def names_read(self) -> list[str]:
        return list(self._columns)

    def __getitem__(self, name: str) -> Any:
        if name not in self._columns:
            with blaming(self.table.path):
                self._columns.update(self.table.read(name, self.start, self.stop))
            if len(self._columns[name]) != len(self):
                raise BadFile(self.table.path, f"the column {name!r} ends before the file does")
        return self._columns[name]


class Blocks:
    """Reads ranges of a column that is compressed in blocks: baskets, clusters or row groups.

    A block that reaches beyond the range is kept for the neighbouring chunks, so that the time
    to read a file does not depend on the size of the chunks.
    """

    def __init__(
        self, edges: Sequence[int], decode: Callable[[Sequence[int]], list[Column]]
    ) -> None:
        self._edges = edges
        self._decode = decode
        self._shared: dict[int, _SharedBlock] = {}
        self._lock = Lock()

    def read(self, start: int, stop: int) -> Column:
        """`start` must be less than `stop`."""
        edges = self._edges
        touched = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        numbers = [number for number in touched if edges[number] < edges[number + 1]]
        whole = [n for n in numbers if start <= edges[n] and edges[n + 1] <= stop]
        decoded = dict(zip(whole, self._decode(whole), strict=True))
        for number in (numbers[0], numbers[-1]):
            if number not in decoded:
                first, last = edges[number : number + 2]
                inside = slice(max(start, first) - first, min(stop, last) - first)
                decoded[number] = self._share(number, inside.stop - inside.start)[inside]
        parts = [decoded[number] for number in numbers]
        column: Column = join(parts)
        return column

    def _share(self, number: int, wanted: int) -> Column:
        with self._lock:
            size = self._edges[number + 1] - self._edges[number]
            block = self._shared.setdefault(number, _SharedBlock(size))
            block.unread -= wanted
            if block.unread <= 0:
                del self._shared[number]
            elif len(self._shared) > _SHARED_BLOCKS:
                del self._shared[next(iter(self._shared))]
        with block.lock:
            if block.column is None:
                (block.column,) = self._decode([number])
            return block.column


class _SharedBlock:
    def __init__(self, entries: int) -> None:
        self.unread = entries
        self.column: Column | None = None
        self.lock = Lock()
