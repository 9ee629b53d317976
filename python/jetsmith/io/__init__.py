"""Reads files into events, and writes tables of jets or events.

A `tables.Table` knows how a container stores named columns, a `layouts.Layout` knows what the
columns mean, and a `Source` joins the two and hands out chunks.
"""

from jetsmith.io.errors import BadFile
from jetsmith.io.identity import event_ids, event_lots, fingerprint_of
from jetsmith.io.paths import expand_inputs
from jetsmith.io.settings import InputSettings
from jetsmith.io.source import Source, open_source, read, read_provenance
from jetsmith.io.writers import EventWriter, TableWriter, format_of

__all__ = [
    "BadFile",
    "EventWriter",
    "InputSettings",
    "Source",
    "TableWriter",
    "event_ids",
    "event_lots",
    "expand_inputs",
    "fingerprint_of",
    "format_of",
    "open_source",
    "read",
    "read_provenance",
]
