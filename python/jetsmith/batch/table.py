"""A chunk's output rows as flat NumPy arrays, and the way back to what the writers take.

A column of lists is `NAME[]`, the lengths, with `NAME[]FIELD` for the values (`NAME[]value` if
they are plain numbers). Images are such lists of their lit pixels, so that the memory they take
follows the number of particles, whatever their size.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import awkward as ak
import numpy as np
from awkward.contents import NumpyArray
from numpy.typing import NDArray

from jetsmith.jets.nesting import make_lists, make_records, offsets_of
from jetsmith.support.arrays import Columns, unmasked
from jetsmith.support.names import check_name

IMAGE_BYTES_AT_ONCE = 8_000_000


def list_columns(name: str, lengths: NDArray[Any], fields: Mapping[str, NDArray[Any]]) -> Columns:
    return {f"{name}[]": lengths} | {f"{name}[]{field}": v for field, v in fields.items()}


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """A flat Awkward array as NumPy, with NaN for missing values."""
    if values.ndim != 1 or values.fields:
        raise ValueError(
            f"{name} is not one number but {values.type.content}; "
            "to count or cut on a collection, give it an [objects.NAME] table"
        )
    numbers = ak.to_numpy(values, allow_missing=True)
    if numbers.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold numbers, not {values.type.content}")
    return unmasked(numbers)


def number_columns(records: ak.Array, names: Iterable[str], prefix: str = "") -> Columns:
    """Fields of flat records. Most are plain arrays, and need none of Awkward's slow checks."""
    columns = {}
    layout = records.layout
    for name in names:
        check_name("field", name, layout.fields)
        content = layout.content(name) if layout.is_record else None
        if isinstance(content, NumpyArray) and content.data.ndim == 1:
            columns[prefix + name] = np.asarray(content.data)
        else:
            columns[prefix + name] = as_numbers(records[name], name)
    return columns


def copied_columns(name: str, values: ak.Array) -> Columns:
    """A stored branch: numbers, or lists of numbers or of flat records."""
    if values.ndim == 1 and not values.fields:
        return {name: as_numbers(values, name)}
    if values.ndim != 2:
        raise ValueError(f"cannot copy {name}: it holds {values.type.content}")
    items = ak.flatten(values)
    fields = {field: items[field] for field in items.fields} or {"value": items}
    flat = {field: as_numbers(v, name) for field, v in fields.items() if v.ndim == 1}
    return list_columns(name, ak.to_numpy(ak.num(values)), flat)


def check_written_names(columns: Columns) -> None:
    """In the file, `NAME[]` becomes `nNAME` and `NAME[]FIELD` becomes `NAME_FIELD`."""
    written = Counter(
        f"n{name[:-2]}" if name.endswith("[]") else name.replace("[]", "_") for name in columns
    )
    for name, count in written.items():
        if count > 1:
            raise ValueError(f"{name} comes with a copied collection, so do not copy it as well")


def placeholder(name: str, dtype: np.dtype[Any], given: Columns) -> NDArray[Any]:
    """A column that other inputs have: NaN, or 0 for a number or code that means "none"."""
    lists, mark, field = name.partition("[]")
    count = int(given.get(lists + mark, np.empty(0)).sum()) if field else len(given["entry"])
    return np.full(count, np.nan if dtype.kind == "f" else 0, dtype)


def pieces_to_write(
    columns: Columns, image_shapes: Mapping[str, Sequence[int]]
) -> Iterator[dict[str, Any]]:
    """Yield all rows, at least once, in pieces whose images fit in little memory."""
    rows = len(columns["entry"])
    bytes_per_row = 4 * sum(math.prod(shape) for shape in image_shapes.values())
    step = max(1, IMAGE_BYTES_AT_ONCE // bytes_per_row if bytes_per_row else rows)
    nested = _nested(columns)
    for start in range(0, max(rows, 1), step):
        piece = {name: values[start : start + step] for name, values in nested.items()}
        yield piece | {
            name: _dense(piece[name], shape)
            for name, shape in image_shapes.items()
            if name in piece
        }


def _nested(columns: Columns) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for name, values in columns.items():
        if name.endswith("[]"):
            fields = {key[len(name) :]: v for key, v in columns.items() if key.startswith(name)}
            del fields[""]
            offsets = offsets_of(values)
            plain = list(fields) == ["value"]
            items = fields["value"] if plain else make_records(fields, int(offsets[-1]))
            nested[name[:-2]] = ak.Array(make_lists(offsets, items))
        elif "[]" not in name:
            nested[name] = values
    return nested


def _dense(lit: ak.Array, shape: Sequence[int]) -> NDArray[np.float32]:
    images = np.zeros((len(lit), math.prod(shape)), dtype=np.float32)
    rows = np.repeat(np.arange(len(lit)), ak.to_numpy(ak.num(lit)))
    pixels = ak.flatten(lit)
    images[rows, ak.to_numpy(pixels["pixel"])] = ak.to_numpy(pixels["value"])
    return images.reshape(len(lit), *shape)
