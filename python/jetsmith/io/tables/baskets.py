"""Decodes a TTree's baskets straight into flat arrays.

Going through `TBranch.array` costs about a millisecond of interpreter time per call, which
threads cannot share. It remains the path for everything but numbers and lists of numbers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import uproot
from uproot.interpretation.identify import UnknownInterpretation
from uproot.interpretation.objects import CannotBeAwkward

from jetsmith.io.columns import Array, Column, Jagged, from_layout, offsets_of, ranges

# A streamed TRefArray: byte count, version, TObject, empty name, size, lower bound, process.
_REFERENCES_HEADER = 27
_REFERENCES_SIZE_AT = 17


def decoder(branch: Any) -> Callable[[int], Column]:
    """Return a function from the number of a basket to its entries."""
    how = branch.interpretation
    if _is_number(how):
        return lambda number: _as_numbers(branch.basket(number).data, how.from_dtype)
    if isinstance(how, uproot.AsJagged) and _is_number(how.content):
        decode = partial(_lists, dtype=how.content.from_dtype, header=how.header_bytes)
    elif is_references(branch):
        decode = partial(_references)
    else:
        return partial(_through_uproot, branch)

    def decode_lists(number: int) -> Column:
        basket = branch.basket(number)
        if basket.byte_offsets is None:  # ROOT may leave them to be counted from another branch
            return _through_uproot(branch, number)
        return decode(basket.data, basket.byte_offsets.astype(np.int64))

    return decode_lists


def is_references(branch: Any) -> bool:
    return bool(branch.typename == "TRefArray[]")


def no_references() -> Jagged:
    return _references(np.empty(0, dtype=np.uint8), np.zeros(1, dtype=np.int64))


def depth_of(branch: Any) -> int | None:
    how = branch.interpretation
    if isinstance(how, UnknownInterpretation) or is_references(branch):
        return None
    try:
        return depth_of_form(how.awkward_form(branch.file))
    except CannotBeAwkward:
        return None


def depth_of_form(form: Any, *, through_records: bool = False) -> int | None:
    """Count the lists around an Awkward form's numbers; None if it holds something else."""
    depth = 0
    while not form.is_numpy:
        if form.parameter("__array__") in ("string", "bytestring"):
            return None
        if through_records and form.is_record and len(form.contents) == 1:
            form = form.contents[0]
        elif form.is_list or form.is_option:
            depth, form = depth + form.is_list, form.content
        else:
            return None
    return depth + len(form.inner_shape)


def _is_number(how: Any) -> bool:
    return type(how) is uproot.AsDtype and how.from_dtype.base.kind in "biuf"


def _through_uproot(branch: Any, number: int) -> Column:
    start, stop = branch.basket_entry_start_stop(number)
    column: Column = from_layout(branch.array(entry_start=start, entry_stop=stop).layout)
    return column


def _as_numbers(data: Array, dtype: np.dtype[Any]) -> Array:
    return data.view(dtype.base).reshape(-1, *dtype.shape)


def _lists(data: Array, edges: Array, *, dtype: np.dtype[Any], header: int) -> Jagged:
    if header:  # each std::vector starts with its version and size
        is_value = np.ones(len(data), dtype=bool)
        is_value[edges[:-1, None] + np.arange(header)] = False
        data, edges = data[is_value], edges - header * np.arange(len(edges))
    return Jagged(edges // dtype.itemsize, _as_numbers(data, dtype))


def _references(data: Array, edges: Array) -> Jagged:
    """Each entry's TRefArrays, as lists of the unique IDs that they point to."""
    found, position, ends = [edges[:0]], edges[:-1], edges[1:]
    # One step finds the next array of every entry, so the steps are as few as an event's jets.
    while (unfinished := position < ends).any():
        position, ends = position[unfinished], ends[unfinished]
        found.append(position)
        position = position + 4 + (_words(data, position) & 0x3FFFFFFF)
    starts = np.sort(np.concatenate(found))
    sizes = _words(data, starts + _REFERENCES_SIZE_AT)
    if not np.array_equal(_REFERENCES_HEADER + 4 * sizes, np.diff(starts, append=edges[-1])):
        raise ValueError("a TRefArray has an unexpected size")
    unique_ids = data[ranges(starts + _REFERENCES_HEADER, 4 * sizes)].view(">u4")
    return Jagged(np.searchsorted(starts, edges), Jagged(offsets_of(sizes), unique_ids))


def _words(data: Array, positions: Array) -> Array:
    return data[positions[:, None] + np.arange(4)].view(">u4").ravel().astype(np.int64)
