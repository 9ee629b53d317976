"""Results as bytes, and the stored results of a job in their order."""

import json
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import awkward as ak
import cramjam
import numpy as np
from numpy.typing import NDArray

from jetsmith.execute.job import Failure, Progress, Result, Unit
from jetsmith.execute.journal import Record

_INDEX_LENGTH = struct.Struct("<Q")


def encode(result: Result) -> bytes:
    """A JSON index, and then the arrays' buffers, compressed."""
    blocks: list[Any] = []

    def add(array: NDArray[Any]) -> list[Any]:
        if array.dtype.hasobject:
            raise TypeError("a result cannot hold arrays of Python objects")
        raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        blocks.append(raw)
        return [array.dtype.str, array.shape]

    index: dict[str, Any] = {}
    for name, value in result.items():
        if isinstance(value, np.ndarray):
            index[name] = {"numpy": add(value)}
        elif isinstance(value, ak.Array):
            form, length, buffers = ak.to_buffers(ak.to_packed(value))
            shapes = {key: add(buffer) for key, buffer in buffers.items()}
            index[name] = {"form": form.to_dict(), "length": length, "buffers": shapes}
        else:
            index[name] = {"value": value}
    text = json.dumps(index).encode()
    arrays: Any = cramjam.zstd.compress(b"".join(blocks), level=-1)
    return b"".join([_INDEX_LENGTH.pack(len(text)), text, arrays])


def _split(data: bytes) -> tuple[dict[str, Any], Any]:
    end = _INDEX_LENGTH.size + _INDEX_LENGTH.unpack_from(data)[0]
    return json.loads(data[_INDEX_LENGTH.size : end]), memoryview(data)[end:]


def decode(data: bytes) -> Result:
    """The inverse of `encode`. Awkward arrays come back without behaviours."""
    index, arrays = _split(data)
    whole = memoryview(cramjam.zstd.decompress(arrays))
    position = 0

    def take(dtype: str, shape: list[int]) -> NDArray[Any]:
        nonlocal position
        count = math.prod(shape)
        array = np.frombuffer(whole, dtype, count, position).reshape(shape).copy()  # now aligned
        position += array.nbytes
        return array

    result = {}
    for name, entry in index.items():
        if "numpy" in entry:
            result[name] = take(*entry["numpy"])
        elif "form" in entry:
            buffers = {key: take(*buffer) for key, buffer in entry["buffers"].items()}
            result[name] = ak.from_buffers(entry["form"], entry["length"], buffers)
        else:
            result[name] = entry["value"]
    return result


@dataclass(frozen=True)
class Results:
    """Iterating gives (unit, result) in the planned order, read from disk one at a time."""

    stored: Sequence[tuple[Unit, Record]]
    progress: Progress | None = None

    @property
    def units(self) -> list[Unit]:
        """Every planned unit, failed ones too."""
        return [unit for unit, _ in self.stored]

    def failures(self) -> list[tuple[Unit, Failure]]:
        """The units that iteration leaves out."""
        return [(u, Failure(r.read().decode())) for u, r in self.stored if r.failed]

    def without_arrays(self) -> Iterator[tuple[Unit, Result]]:
        """Like iteration, but quick: only the JSON values."""
        for unit, record in self.stored:
            if not record.failed:
                index, _ = _split(record.read())
                yield unit, {name: item["value"] for name, item in index.items() if "value" in item}

    def __iter__(self) -> Iterator[tuple[Unit, Result]]:
        for number, (unit, record) in enumerate(self.stored, 1):
            if not record.failed:
                yield unit, decode(record.read())
            if self.progress:
                self.progress("writing", number, len(self.stored))
