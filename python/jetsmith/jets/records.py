"""Builds the records that users get: particles and jets with `vector`'s methods."""

from dataclasses import replace
from typing import Any

import awkward as ak
from awkward.contents import Content, RecordArray

from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.lists import ParticleLists
from jetsmith.jets.nesting import Offsets, make_records, unnest
from jetsmith.support.imports import import_vector


class _SharedBehavior(dict[Any, Any]):
    """Pickles by name, so that jets can go to other processes although `vector` uses lambdas."""

    def __reduce__(self) -> str:
        return "VECTOR_BEHAVIOR"


VECTOR_BEHAVIOR = _SharedBehavior(import_vector().backends.awkward.behavior)


def momentum_records(fields: dict[str, Any], info: JetInfo) -> RecordArray:
    """Flat particles or jets, from NumPy arrays or layouts of equal length.

    Give `VECTOR_BEHAVIOR` to the `ak.Array` that ends up holding them.
    """
    length = len(next(iter(fields.values())))
    return make_records(fields, length, __record__="Momentum4D", **info.as_parameters())


def jet_records(
    found: tuple[Offsets, Offsets, dict[str, Any]], source: ParticleLists, info: JetInfo
) -> RecordArray:
    """Flat jets from a kernel's offsets, rows and columns; `source` is its input."""
    offsets, rows, columns = found
    return momentum_records(columns | {"constituents": source.view(offsets, rows)}, info)


def restore_jets(jets: Content, source: ParticleLists) -> ak.Array:
    """Nest one item per list of `source`; constituents keep whatever methods they came with."""
    behavior: dict[Any, Any] = VECTOR_BEHAVIOR
    if source.behavior and source.behavior is not behavior:
        behavior = {**behavior, **source.behavior}
    return source.nesting.restore(jets, behavior=behavior)


def with_info(array: ak.Array, **changes: Any) -> ak.Array:
    """Return jets or particles that remember other `JetInfo` values."""
    records, nesting = unnest(array, _is_record)
    parameters = records.parameters | replace(read_info(records), **changes).as_parameters()
    return nesting.restore(records.copy(parameters=parameters), behavior=array.behavior)


def _is_record(layout: Content) -> bool:
    return bool(layout.is_record)
