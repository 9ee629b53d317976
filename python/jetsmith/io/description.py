"""The JSON that jetsmith's own files keep beside their table."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from jetsmith.io.errors import Unsuitable, blaming
from jetsmith.io.tables import Table
from jetsmith.support.formats import check_version

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Description:
    kind: str  # "jets", "events" or "pairs"
    provenance: dict[str, Any]
    # The fields of the rows, in order: None for a column, or a nested outline for a collection.
    fields: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def read_description(table: Table) -> Description | None:
    """Return None for a file that jetsmith did not write."""
    return parse_description(table.description, table.path)


def parse_description(text: str | bytes | None, path: str) -> Description | None:
    if text is None:
        return None
    with blaming(path):
        stored = json.loads(text)
        try:
            check_version(stored["format_version"], FORMAT_VERSION, path)
        except ValueError as error:  # the file is sound, so no job may skip it as broken
            raise Unsuitable(str(error)) from None
        return Description(stored["kind"], stored["provenance"], stored["fields"])
