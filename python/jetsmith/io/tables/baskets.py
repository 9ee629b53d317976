"""Decodes a TTree's baskets straight into flat arrays.

uproot finds the baskets, but its general machinery spends as long in the interpreter, which
threads cannot share, as a usual 32 kB basket takes to decompress. It remains the path for
everything but numbers, lists of numbers and Delphes's references.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import deflate
import numpy as np
import uproot
from uproot.interpretation.identify import UnknownInterpretation
from uproot.interpretation.objects import CannotBeAwkward
from uproot.source.chunk import Chunk
from uproot.source.cursor import Cursor

from jetsmith.io.columns import Array, Column, Jagged, from_layout
from jetsmith.io.tables.base import Blocks
from jetsmith.jets.nesting import offsets_of, ranges

# A streamed TRefArray: byte count, version, TObject, empty name, size, lower bound, process.
_REFERENCES_HEADER = 27
_REFERENCES_SIZE_AT = 17
# A basket's key starts with its sizes, and ends with where its values stop and its offsets begin.
_KEY_START = struct.Struct(">ihiIh")
_KEY_END = struct.Struct(">ib")
_ZLIB_HEADER_BYTES = 9
_LARGEST_PIECE = (1 << 24) - 1  # a larger basket is compressed in several pieces

Fetch: TypeAlias = Callable[[list[tuple[int, int]]], list[bytes]]


def open_blocks(branch: Any, fetch: Fetch) -> Blocks:
    """`fetch` returns the bytes of the file in each range."""
    return Blocks(branch.entry_offsets, _Baskets(branch, fetch).decode)


class _Baskets:
    def __init__(self, branch: Any, fetch: Fetch) -> None:
        self._branch, self._fetch = branch, fetch
        self._edges = branch.entry_offsets
        # Any further baskets were never flushed, and lie inside the tree's own record.
        self._flushed = branch.member("fWriteBasket")
        starts = branch.member("fBasketSeek")[: self._flushed].astype(np.int64)
        stops = starts + branch.member("fBasketBytes")[: self._flushed]
        self._ranges = list(zip(starts.tolist(), stops.tolist(), strict=True))
        how = branch.interpretation
        self._is_jagged = isinstance(how, uproot.AsJagged)
        self._header = how.header_bytes if self._is_jagged else 0
        self._dtype = _dtype_of(how)

    def decode(self, numbers: Sequence[int]) -> list[Column]:
        if self._dtype is None and not is_references(self._branch):
            return [self._through_uproot(number) for number in numbers]
        stored = self._fetch([self._ranges[n] for n in numbers if n < self._flushed])
        baskets = [_unpack(basket) for basket in stored]
        for number in numbers[len(stored) :]:
            basket = self._branch.basket(number)
            baskets.append((basket.data, basket.byte_offsets))
        return [self._entries(n, *basket) for n, basket in zip(numbers, baskets, strict=True)]

    def _entries(self, number: int, data: Array, edges: Array | None) -> Column:
        if self._dtype is None:
            return _references(data, np.asarray(edges, dtype=np.int64))
        if not self._is_jagged:
            return _as_numbers(data, self._dtype)
        if edges is None:  # ROOT may leave the offsets to be worked out from the counter
            counts = self._counter.read(self._edges[number], self._edges[number + 1])
            lists = Jagged.from_counts(np.asarray(counts), _as_numbers(data, self._dtype))
        else:
            lists = _lists(data, edges.astype(np.int64), self._dtype, self._header)
        if lists.offsets[0] or lists.offsets[-1] != len(lists.values) or lists.counts.min() < 0:
            raise ValueError(f"the lists of {self._branch.name} do not fit their values")
        return lists

    @cached_property
    def _counter(self) -> Blocks:
        return open_blocks(self._branch.count_branch, self._fetch)

    def _through_uproot(self, number: int) -> Column:
        start, stop = self._edges[number : number + 2]
        column: Column = from_layout(self._branch.array(entry_start=start, entry_stop=stop).layout)
        return column


def _unpack(basket: bytes) -> tuple[Array, Array | None]:
    """Return a stored basket's values as bytes, and where each entry starts, if it says."""
    stored_size, _, size, _, key_size = _KEY_START.unpack_from(basket)
    if stored_size != len(basket):
        raise ValueError("a basket is not where the tree says")
    body = memoryview(basket)[key_size:]
    if len(body) == size:
        data = np.frombuffer(body, dtype=np.uint8)
    elif basket.startswith(b"ZL", key_size) and size <= _LARGEST_PIECE:
        # libdeflate is about half again as fast as zlib.
        data = np.frombuffer(deflate.zlib_decompress(body[_ZLIB_HEADER_BYTES:], size), np.uint8)
    else:
        chunk = Chunk.wrap(None, np.frombuffer(body, dtype=np.uint8))
        data = uproot.compression.decompress(chunk, Cursor(0), {}, len(body), size).raw_data
    border = _KEY_END.unpack_from(basket, key_size - _KEY_END.size)[0] - key_size
    if border == size:
        return data, None
    edges = data[border + 4 :].view(">i4") - key_size
    edges[-1] = border
    return data[:border], edges


def is_references(branch: Any) -> bool:
    return bool(branch.typename == "TRefArray[]")


def no_entries(branch: Any) -> Column:
    """An empty column of the branch's type."""
    nothing, edges = np.empty(0, dtype=np.uint8), np.zeros(1, dtype=np.int64)
    if is_references(branch):
        return _references(nothing, edges)
    if (dtype := _dtype_of(branch.interpretation)) is None:
        column: Column = from_layout(branch.array(entry_stop=0).layout)
        return column
    column = _as_numbers(nothing, dtype.newbyteorder("="))
    return Jagged(edges, column) if isinstance(branch.interpretation, uproot.AsJagged) else column


def depth_of(branch: Any) -> int | None:
    how = branch.interpretation
    if (dtype := _dtype_of(how)) is not None:
        return isinstance(how, uproot.AsJagged) + len(dtype.shape)
    if isinstance(how, UnknownInterpretation) or is_references(branch):
        return None
    try:
        return _depth_of_form(how.awkward_form(branch.file))
    except CannotBeAwkward:
        return None


def _depth_of_form(form: Any) -> int | None:
    """Count the lists around an Awkward form's numbers; None if it holds something else."""
    depth = 0
    while not form.is_numpy:
        if not form.is_list or form.parameter("__array__") in ("string", "bytestring"):
            return None
        depth, form = depth + 1, form.content
    return depth + len(form.inner_shape)


def _dtype_of(how: Any) -> np.dtype[Any] | None:
    """The stored type, if an interpretation is of plain numbers or lists of them."""
    items = how.content if isinstance(how, uproot.AsJagged) else how
    is_number = type(items) is uproot.AsDtype and items.from_dtype.base.kind in "biuf"
    return items.from_dtype if is_number else None


def _as_numbers(data: Array, dtype: np.dtype[Any]) -> Array:
    return data.view(dtype.base).reshape(-1, *dtype.shape)


def _lists(data: Array, edges: Array, dtype: np.dtype[Any], header: int) -> Jagged:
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
