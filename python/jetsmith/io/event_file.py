"""jetsmith's own file of events, as `jetsmith generate` writes it."""

from jetsmith.io.writers import TableWriter


class EventWriter(TableWriter):
    """Writes chunks of events, which `jetsmith.read` gives back with the same types and ids.

    The fields of an event may be numbers, lists of numbers, or lists of records; a record's may
    be numbers, or lists of records again.
    """

    _kind = "events"
