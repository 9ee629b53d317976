"""The JSON that jetsmith's own files keep beside their table."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from jetsmith.io.errors import Unsuitable, blaming
from jetsmith.io.tables import Table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Description:
    kind: str  # "jets" or "events"
    provenance: dict[str, Any]
    # The fields of the rows, in order: None for a column, or a nested outline for a collection.
    fields: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def read_description(table: Table) -> Description | None:
    """Return None for a file that jetsmith did not write."""
    if table.description is None:
        return None
    with blaming(table.path):
        stored = json.loads(table.description)
        if stored["format_version"] > FORMAT_VERSION:
            raise Unsuitable(
                f"{table.path} has format version {stored['format_version']}, but this jetsmith "
                f"reads only up to version {FORMAT_VERSION}; upgrade jetsmith"
            )
        return Description(stored["kind"], stored["provenance"], stored["fields"])
