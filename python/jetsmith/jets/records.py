"""Builds the records that users get: particles and jets with `vector`'s methods."""

from dataclasses import replace
from typing import Any

import awkward as ak
from awkward.contents import Content, RecordArray
from vector.backends.awkward import behavior as VECTOR_BEHAVIOR

from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.nesting import make_records, unnest

__all__ = ["VECTOR_BEHAVIOR", "momentum_records", "with_info"]


def momentum_records(fields: dict[str, Any], info: JetInfo) -> RecordArray:
    """Flat particles or jets, from NumPy arrays or layouts of equal length.

    Give `VECTOR_BEHAVIOR` to the `ak.Array` that ends up holding them.
    """
    length = len(next(iter(fields.values())))
    return make_records(fields, length, __record__="Momentum4D", **info.as_parameters())


def with_info(array: ak.Array, **changes: Any) -> ak.Array:
    """Return jets or particles that remember other `JetInfo` values."""
    records, nesting = unnest(array, _is_record)
    parameters = records.parameters | replace(read_info(records), **changes).as_parameters()
    return nesting.restore(records.copy(parameters=parameters), behavior=array.behavior)


def _is_record(layout: Content) -> bool:
    return bool(layout.is_record)
