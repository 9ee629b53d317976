"""Takes the outer lists and missing values off an array, and puts them back on a result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import (
    Content,
    IndexedOptionArray,
    ListOffsetArray,
    NumpyArray,
    RecordArray,
    RegularArray,
)
from awkward.index import Index64
from numpy.typing import ArrayLike, NDArray

Offsets = NDArray[np.int64]


@dataclass(frozen=True)
class Nesting:
    """What surrounded a flat sequence of items, outermost first."""

    layers: tuple[Callable[[Content], Content], ...] = ()
    single: bool = False  # the input was one item, not an array of them

    def restore(self, items: Content | NDArray[Any], *, behavior: Any = None) -> Any:
        """Arrange one value per item as the items were."""
        layout = items if isinstance(items, Content) else NumpyArray(items)
        for layer in reversed(self.layers):
            layout = layer(layout)
        if not self.single:
            return ak.Array(layout, behavior=behavior)
        item = layout[0]  # half the cost of indexing an ak.Array
        if isinstance(item, Content):
            return ak.Array(item, behavior=behavior)
        return ak.Record(item, behavior=behavior) if isinstance(item, ak.record.Record) else item

    def locate(self, item: int, count: int) -> list[int]:
        """Return the subscripts that lead to `item`, one of `count`, in the original array."""
        numbers = self.restore(np.arange(count))
        subscripts: list[int] = []
        while isinstance(numbers, ak.Array):
            found = ak.fill_none(numbers == item, False, axis=None)
            while found.ndim > 1:
                found = ak.any(found, axis=-1)
            subscripts.append(int(ak.argmax(found)))
            numbers = numbers[subscripts[-1]]
        return subscripts


def unnest(array: Any, is_item: Callable[[Content], bool]) -> tuple[Content, Nesting]:
    """Descend to the first node that `is_item` accepts, leaving missing items out."""
    layout = array.layout if isinstance(array, ak.Array | ak.Record) else array
    if not isinstance(layout, Content | ak.record.Record) or isinstance(layout, NumpyArray):
        if isinstance(array, Iterator):
            raise TypeError("expected an array, not an iterator; loop over the chunks of js.read")
        layout = ak.to_layout(array, allow_record=True, regulararray=True)
    single = isinstance(layout, ak.record.Record)
    if single:
        layout = layout.array[layout.at : layout.at + 1]
    layers: list[Callable[[Content], Content]] = []
    while not is_item(layout):
        if layout.is_option:
            layers.append(_missing(np.asarray(layout.mask_as_bool(valid_when=True))))
            layout = layout.project()
        elif layout.is_indexed:
            layout = layout.project()
        elif layout.is_list:
            offsets, content = open_lists(layout)
            layers.append(_lists(offsets, layout.size if layout.is_regular else None))
            layout = content
        else:
            break
    return layout, Nesting(tuple(layers), single)


def open_lists(lists: Content) -> tuple[Offsets, Content]:
    """Return offsets that start at zero, and exactly the content that they span."""
    packed = lists if isinstance(lists, ListOffsetArray) else lists.to_ListOffsetArray64(False)
    offsets, content = np.asarray(packed.offsets.data, dtype=np.int64), packed.content
    start, stop = int(offsets[0]), int(offsets[-1])
    if start or stop != content.length:
        content = content[start:stop]
    return offsets - start if start else offsets, content


def offsets_of(counts: ArrayLike) -> Offsets:
    """Where lists of these lengths begin, and where the last one ends."""
    counts = np.asarray(counts)
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.cumsum(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Join the ranges of `counts` integers from `starts`.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    offsets = offsets_of(counts)
    return np.asarray(np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1]))


def owners(offsets: Offsets) -> NDArray[np.int64]:
    """The list of each item."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def make_lists(offsets: Offsets, content: Content | NDArray[Any]) -> Content:
    inner = content if isinstance(content, Content) else NumpyArray(content)
    return ListOffsetArray(Index64(offsets), inner)


def make_records(fields: dict[str, Any], length: int, **parameters: Any) -> RecordArray:
    contents = [f if isinstance(f, Content) else NumpyArray(f) for f in fields.values()]
    return RecordArray(contents, list(fields), length=length, parameters=parameters or None)


def _lists(offsets: Offsets, size: int | None) -> Callable[[Content], Content]:
    if size is not None:
        return lambda content: RegularArray(content, size, zeros_length=len(offsets) - 1)
    return lambda content: make_lists(offsets, content)


def _missing(present: NDArray[np.bool_]) -> Callable[[Content], Content]:
    index = Index64(np.where(present, np.cumsum(present) - 1, -1))
    return lambda content: IndexedOptionArray.simplified(index, content)
