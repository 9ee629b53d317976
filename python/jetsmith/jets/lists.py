"""The one adapter between Awkward arrays of events or jets and the C++ kernels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import awkward as ak
import numpy as np
from awkward.contents import Content, IndexedArray, NumpyArray, RecordArray
from awkward.index import Index64
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.jets.coordinates import Coordinates, find_coordinates
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.nesting import (
    Nesting,
    Offsets,
    make_lists,
    offsets_of,
    open_lists,
    unnest,
)
from jetsmith.support.arrays import unmasked
from jetsmith.support.names import check_name
from jetsmith.support.threads import execution

Result = TypeVar("Result")


@dataclass(frozen=True)
class ParticleLists:
    """Flat lists of particles: list i is `records[index[offsets[i]:offsets[i + 1]]]`."""

    offsets: Offsets
    index: NDArray[np.int64] | None  # None stands for 0, 1, 2, ...
    records: RecordArray
    nesting: Nesting
    jets: Content | None = None  # one record per list, if the lists are jets' constituents
    behavior: Any = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def info(self) -> JetInfo:
        """What the jets, or else their particles, remember of their origin."""
        return read_info(self.records if self.jets is None else self.jets)

    @property
    def rows(self) -> NDArray[np.int64]:
        """The row in `records` of every particle, list after list."""
        return np.arange(self.offsets[-1]) if self.index is None else self.index

    @cached_property
    def coordinates(self) -> Coordinates:
        is_vector = str(self.records.parameter("__record__")).endswith("4D")
        return find_coordinates(self.records.fields, is_vector=is_vector)

    def column(self, field: str) -> NDArray[Any]:
        """One field for every row of `records`. Missing values become NaN."""
        content = self.records.content(check_name("particle field", field, self.records.fields))
        if isinstance(content, NumpyArray) and content.data.ndim == 1:
            values = np.asarray(content.data)
        else:
            values = ak.to_numpy(content, allow_missing=True)
        if values.ndim != 1 or values.dtype.kind not in "fiub":
            raise TypeError(f"the field {field!r} must hold one real number per particle")
        return unmasked(values)

    @cached_property
    def core(self) -> _core.Lists:
        """The same lists as the kernels take them."""
        found = self.coordinates
        momentum = [self.column(field) for field in found.fields]
        if found.longitudinal == "theta":
            with np.errstate(all="ignore"):
                momentum[2] = -np.log(np.tan(momentum[2].astype(np.float64) / 2))
        eta = found.longitudinal in ("eta", "theta")
        return _core.Lists(
            self.offsets, self.index, momentum, polar=found.polar, eta=eta, mass=found.mass
        )

    def compute(self, kernel: Callable[..., Result], *options: Any, threads: int | None) -> Result:
        """Call `kernel(lists, *options, execution)`, and explain any particle that it refuses."""
        try:
            return kernel(self.core, *options, execution(threads))
        except _core.InvalidParticle as error:
            raise self.invalid_particle(*error.args) from None

    def check_valid(self, threads: int | None) -> None:
        """Raise for the first particle without a four-momentum, as the kernels themselves do."""
        if len(invalid := self.compute(_core.find_invalid, threads=threads)):
            number = int(np.searchsorted(self.offsets, invalid[0], side="right")) - 1
            raise self.invalid_particle(number, int(invalid[0] - self.offsets[number]))

    def invalid_particle(self, number: int, particle: int) -> ValueError:
        place = "".join(f"[{i}]" for i in self.nesting.locate(number, len(self)))
        return ValueError(
            f"particle {particle} of {place or 'the list'} has no valid four-momentum "
            f"({self.describe(self.offsets[number] + particle)}); "
            "jetsmith.drop_invalid(particles) drops and counts such particles"
        )

    def describe(self, position: int) -> str:
        row = self.rows[position]
        return ", ".join(f"{f} = {self.column(f)[row]:.6g}" for f in self.coordinates.fields)

    def keep(self, wanted: NDArray[np.bool_]) -> "ParticleLists":
        """The same lists with only the wanted particles; one flag for each of `rows`."""
        kept_before = offsets_of(wanted)
        return replace(self, offsets=kept_before[self.offsets], index=self.rows[wanted])

    def derived_column(self, derive: Callable[..., NDArray[Any]], *fields: str) -> NDArray[Any]:
        """`derive(*columns)` for every row, computed only where the lists point."""
        if self.index is None:
            return derive(*map(self.column, fields))
        values = derive(*(self.column(field)[self.index] for field in fields))
        column = np.empty(len(self.records), values.dtype)
        column[self.index] = values
        return column

    def view(self, offsets: Offsets, rows: NDArray[np.int64]) -> Content:
        """New lists of these particles, with all their fields and without a copy."""
        return make_lists(offsets, IndexedArray(Index64(rows), self.records))


def flatten(array: Any) -> ParticleLists:
    """Take jets or bare lists of particles at any depth: sliced, masked, reordered or virtual.

    Missing particles are dropped. Missing lists are left out, and `nesting` puts them back.
    """
    items, nesting = unnest(array, _is_jets_or_lists)
    if items.is_record and not _is_jets(items) and (zipped := _zipped(items)) is not None:
        return flatten(nesting.restore(zipped))
    jets = items if _is_jets(items) else None
    if jets is not None:
        items, missing = unnest(_constituents(jets), _is_jets_or_lists)
        nesting = replace(nesting, layers=nesting.layers + missing.layers)
        if missing.layers:
            jets = ak.Array(jets)[~ak.is_none(_constituents(jets))].layout
            jets = unnest(jets, _is_jets)[0]
    lists = _open(items, nesting, jets, array)
    if lists.index is not None and lists.index.min(initial=0) < 0:
        lists = lists.keep(lists.index >= 0)
    return _without_missing_momenta(lists)


def flatten_objects(array: Any) -> ParticleLists:
    """Take the innermost lists of records, without looking into jets. A missing one has row −1."""
    items, nesting = unnest(array, _is_innermost)
    return _open(items, nesting, None, array)


def _open(items: Content, nesting: Nesting, jets: Content | None, array: Any) -> ParticleLists:
    if items.is_list:
        offsets, content = open_lists(items)
    else:  # one event or jet, given as a plain sequence of particles
        offsets, content = np.array([0, len(items)], np.int64), items
        nesting = Nesting(single=True)
    index = None
    if content.is_union:
        content = _merged(content)
    if content.is_option:
        content = content.to_IndexedOptionArray64()
    if content.is_indexed:
        index, content = np.asarray(content.index.data, dtype=np.int64), content.content
    behavior = getattr(array, "behavior", None)
    return ParticleLists(offsets, index, _as_records(content), nesting, jets, behavior)


def _without_missing_momenta(lists: ParticleLists) -> ParticleLists:
    records = lists.records
    for field in lists.coordinates.fields:
        if records.contents[records.field_to_index(field)].is_option:
            content = records.content(field)
            lists = lists.keep(np.asarray(content.mask_as_bool(valid_when=True))[lists.rows])
    return lists


def _as_records(content: Content) -> RecordArray:
    if content.is_record:
        return content
    if content.is_unknown:  # ak.Array([[], []]) has no type, but is plainly empty events
        empty = NumpyArray(np.empty(0))
        return RecordArray([empty] * 4, ["pt", "eta", "phi", "mass"])
    raise TypeError(
        "expected jets, or lists of particle records such as ak.zip({'pt': ..., 'eta': ..., "
        f"'phi': ..., 'mass': ...}}), but found {content.form.type}"
    )


def _is_jets(layout: Content) -> bool:
    """Selected jets stay behind their index, so that their other fields are not copied or read."""
    records = layout.content if isinstance(layout, IndexedArray) else layout
    return bool(records.is_record and "constituents" in records.fields)


def _constituents(jets: Content) -> Content:
    if jets.is_record:
        return jets.content("constituents")
    return IndexedArray.simplified(jets.index, jets.content.content("constituents"))


def _is_jets_or_lists(layout: Content) -> bool:
    if not layout.is_list:
        return _is_jets(layout)
    inner = layout.content
    while inner.is_option or inner.is_indexed:
        inner = inner.content
    return not inner.is_list and not _is_jets(inner)


def _is_innermost(layout: Content) -> bool:
    return bool(layout.is_list and layout.purelist_depth == 2)


def _zipped(records: RecordArray) -> Content | None:
    """Lists of particles from a record of lists, as uproot gives; None for plain particles."""
    if "particles" in records.fields:
        raise TypeError("these are events; pass events.particles, or jets made from them")
    depth = records.content(find_coordinates(records.fields).fields[0]).purelist_depth
    if depth == 1:
        return None
    columns = zip(records.fields, records.contents, strict=True)
    lists = {name: c[: len(records)] for name, c in columns if c.purelist_depth == depth}
    return ak.zip(lists, highlevel=False)


def _merged(union: Content) -> Content:
    """One record type for concatenated kinds of particles; a field that one lacks is missing."""
    kinds = [
        _as_records(unnest(kind, lambda layout: layout.is_record)[0]) for kind in union.contents
    ]
    spellings = {find_coordinates(kind.fields).fields for kind in kinds}
    if len(spellings) > 1:
        listed = " and ".join(sorted(f"({', '.join(fields)})" for fields in spellings))
        raise TypeError(f"these particles mix {listed}; give them the same momentum fields")
    return ak.merge_union_of_records(union, axis=0, highlevel=False)
