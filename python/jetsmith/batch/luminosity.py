"""Luminosity masks in CMS's JSON format: {"run": [[first block, last block], ...], ...}."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter, ValidationError

from jetsmith.support.text_files import read_text

_Number = Annotated[int, Field(ge=0, lt=2**32)]


class LumiMask:
    """The certified luminosity blocks. Ranges include both ends, and may overlap."""

    def __init__(self, path: Path) -> None:
        text = read_text(path)
        try:  # as pairs, since a mask that was joined by hand may name a run twice
            runs = TypeAdapter(list[tuple[_Number, list[tuple[_Number, _Number]]]]).validate_python(
                json.loads(text, object_pairs_hook=list)
            )
        except (ValueError, RecursionError) as error:
            cause = str(error)
            if isinstance(error, ValidationError):
                cause = "{msg}; it is {input!r:.60}".format(**error.errors()[0])
            raise ValueError(
                f'{path} is not a luminosity mask such as {{"273158": [[1, 1279]]}}: {cause}'
            ) from None
        ranges = [(run, *blocks) for run, listed in runs for blocks in listed]
        run, first, last = np.array(ranges, dtype=np.uint64).reshape(-1, 3).T
        if np.any(first > last):
            raise ValueError(f"{path}: a range of run {run[first > last][0]} ends before it begins")
        self._firsts = np.sort(_position(run, first))
        self._lasts = np.sort(_position(run, last))

    def accepts(self, run: NDArray[Any], block: NDArray[Any]) -> NDArray[np.bool_]:
        position = _position(run, block)
        begun = np.searchsorted(self._firsts, position, side="right")
        ended = np.searchsorted(self._lasts, position, side="left")
        return begun > ended


def _position(run: NDArray[Any], block: NDArray[Any]) -> NDArray[np.uint64]:
    return np.asarray(run.astype(np.uint64) << np.uint64(32) | block.astype(np.uint64))
