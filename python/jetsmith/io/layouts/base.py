"""What every layout offers to a source."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

from jetsmith.io.columns import Jagged, zip_columns
from jetsmith.io.errors import Unsuitable
from jetsmith.io.settings import InputSettings
from jetsmith.io.tables import Chunk, Table
from jetsmith.jets.definition import JetInfo
from jetsmith.support.names import unknown_name

# From the dotted name of a collection to its fields other than the momentum.
Fields: TypeAlias = dict[str, list[str]]


class Layout(ABC):
    """Knows what the columns of one kind of file mean."""

    name: str
    chunk_size = 1000  # at most, if particles are read; large events make smaller chunks
    one_jet = False  # each entry is a jet, not an event
    # The branches that hold an event's weight, run, lumi and event, where the file has them.
    header_branches: ClassVar[Mapping[str, str]] = {}

    def __init__(self, table: Table, settings: InputSettings, stored: str | None) -> None:
        self.table = table
        self.settings = settings
        self.jet_name = _choose("stored jets", stored, self.jet_choices)
        named = settings.particles if isinstance(settings.particles, str) else None
        self.particle_name = _choose("particles", named, self.particle_choices)

    @staticmethod
    @abstractmethod
    def recognises(table: Table) -> bool: ...

    @cached_property
    def jet_choices(self) -> list[str]:
        """The collections that can be `events.jets`, the default first."""
        return []

    @cached_property
    def particle_choices(self) -> list[str]:
        """The collections that can be `events.particles`, the default first."""
        return []

    @cached_property
    def only_constituents(self) -> bool:
        """Whether the particles are just those of the stored jets."""
        return self.one_jet

    @abstractmethod
    def list_fields(self) -> Fields:
        """Everything that `read` can give."""

    @abstractmethod
    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        """One list of records per entry, in GeV, with at least the wanted fields.

        Jets may come in any coordinates and order, or as nothing but constituents.
        """

    def usual_fields(self, collection: str, held: list[str]) -> list[str]:
        """The fields to read when the user names none."""
        return held

    def usual_extras(self) -> list[str]:
        """What to read beside the particles or jets when the user names no fields."""
        return []

    def header(self, chunk: Chunk) -> dict[str, Any]:
        present = self.header_branches.items()
        return {field: chunk[branch] for field, branch in present if branch in self.table.names}

    @property
    def is_simulation(self) -> bool:
        """Whether the file is known to be simulated, although it has run numbers."""
        return False

    def is_per_event(self, name: str) -> bool:
        """Whether `event_branch` gives one number for each event."""
        return self.table.depth(name) == 0

    def event_branch(self, chunk: Chunk, name: str) -> Any:
        return chunk[name]

    def has(self, prefix: str, leaves: Iterable[str]) -> bool:
        return all(prefix + leaf in self.table.names for leaf in leaves)


class JetPerRow(Layout):
    """A file with one row per jet, perhaps at several levels: detector and generator.

    The chosen level is `jets`. Any other is a collection under its own name, row by row beside it.
    """

    chunk_size = 10_000
    one_jet = True

    @cached_property
    def jet_choices(self) -> list[str]:
        return ["jets"]

    @abstractmethod
    def level_fields(self, level: str) -> tuple[list[str], list[str] | None]:
        """The fields of a level's jets, and of their constituents if it has any."""

    @abstractmethod
    def read_level(
        self, level: str, chunk: Chunk, fields: list[str], particle_fields: list[str] | None
    ) -> Jagged: ...

    def list_fields(self) -> Fields:
        held: Fields = {}
        for name in self.jet_choices:
            held[name], particle_fields = self.level_fields(self._level(name))
            if particle_fields is not None:
                held[f"{name}.constituents"] = particle_fields
        return held

    def read(self, collection: str, chunk: Chunk, wanted: Fields) -> Jagged:
        particle_fields = wanted.get(f"{collection}.constituents")
        return self.read_level(self._level(collection), chunk, wanted[collection], particle_fields)

    def _level(self, collection: str) -> str:
        return self.jet_name if collection == "jets" else collection


def gather(
    chunk: Chunk,
    prefix: str,
    fields: Iterable[str],
    info: JetInfo | None,
    stored_as: Mapping[str, str] | None = None,
) -> Jagged:
    """Zip the branches `prefix + field` into lists of records."""
    leaves = stored_as or {}
    columns = {field: chunk[prefix + leaves.get(field, field)] for field in fields}
    lists: Jagged = zip_columns(columns, info)
    return lists


def renamed(leaves: Iterable[str], stored_as: Mapping[str, str], but: Collection[str]) -> list[str]:
    """The field names of stored `leaves`, without those in `but`."""
    field_of = {leaf: field for field, leaf in stored_as.items()}
    fields = (field_of.get(leaf, leaf) for leaf in leaves)
    return [field for field in fields if field not in but]


def _choose(kind: str, name: str | None, choices: list[str]) -> str:
    """Return `name` or the default; the empty string if the file has no such collections."""
    if name is None:
        return choices[0] if choices else ""
    if not choices:
        raise Unsuitable(f"there is no {name!r}: the file holds no {kind}")
    if name not in choices:
        raise Unsuitable(str(unknown_name(kind, name, choices)))
    return name
