"""What a piece of work must say about itself to be spread, resumed and merged."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from jetsmith.execute.pools import Pool
    from jetsmith.execute.results import Results

MAX_SHARDS = 1_000_000

Result = Mapping[str, Any]
"""What one unit gives: NumPy arrays, Awkward arrays and JSON values, by name."""

Progress = Callable[[str, int, int], None]
"""Is told the stage, how much of it is done, and its total."""


@dataclass(frozen=True)
class Failure:
    """Returned for a unit that the output can do without. A resumed run tries it again."""

    message: str


@dataclass(frozen=True, slots=True)
class Unit:
    """The least work that is kept, usually a second's worth.

    `task` is a JSON value that tells the job what to compute, and `size` counts its events or
    pairs. A kept result is used again if the job's recipe and the unit's `key` (by default the
    task) are unchanged.
    """

    task: Any
    size: int = 1
    key: Any = None


@dataclass(frozen=True)
class Shard:
    """Share `index` of `count`, from 0. The shares are consecutive stretches of the work."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Read "I/N".

        >>> Shard.parse("3/10")
        Shard(index=3, count=10)
        """
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not int(match[1]) < int(match[2]) <= MAX_SHARDS:
            raise ValueError(
                f"a shard is written I/N, with I from 0 to N − 1 and N at most {MAX_SHARDS:,}, "
                f"not {text!r}"
            )
        return cls(int(match[1]), int(match[2]))

    def holds(self, position: int, total: int) -> bool:
        """Whether the point `position` of the range from 0 to `total` lies in this share."""
        return position * self.count // total == self.index

    def take(self, units: Sequence[Unit]) -> list[Unit]:
        """This share of `units`, by their sizes."""
        total = sum(max(unit.size, 1) for unit in units)
        taken, position = [], 0
        for unit in units:
            if self.holds(position, total):
                taken.append(unit)
            position += max(unit.size, 1)
        return taken


class Job(ABC):
    """Work that falls into units. The object is pickled once for each worker process."""

    kind: ClassVar[str]
    """The name by which `merge` finds this class again."""

    counts: ClassVar[str] = "events"
    """What the units' sizes count."""

    holds_gil: ClassVar[bool] = False
    """If so, local cores are used through processes, not threads."""

    units_at_once: ClassVar[int] = 8
    """The most that one process computes at a time. Further threads go to `compute`."""

    recipe: Mapping[str, Any]
    """JSON: all that a unit's result depends on, beside its key. Messages quote the names."""

    @property
    def description(self) -> Mapping[str, Any]:
        """JSON, equal in all shards: what `assemble` needs beside the results."""
        return self.recipe

    @abstractmethod
    def plan(self, shard: Shard, pool: "Pool") -> Sequence[Unit]:
        """The units of `shard` in the output's order, most simply `shard.take(all_units)`."""

    @abstractmethod
    def compute(self, task: Any, threads: int) -> Result | Failure:
        """Do one unit. Several threads may be in here at once."""

    @staticmethod
    @abstractmethod
    def assemble(description: Mapping[str, Any], results: "Results", path: Path) -> Any:
        """Write the output to `path`, and return a summary for the user to print."""
