"""A training's state after each epoch, as plain arrays and JSON in one .npz file."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from jetsmith.execute.identity import differences
from jetsmith.support.formats import check_version

FORMAT_VERSION = 1

Arrays = dict[str, NDArray[Any]]


@dataclass
class State:
    """Each begun member's epochs and best parameters, and the last member as it is now."""

    history: list[list[dict[str, float]]] = field(default_factory=list)
    best: list[Arrays] = field(default_factory=list)
    current: Arrays = field(default_factory=dict)


class Checkpoint:
    """Without a folder it keeps nothing. `overwrite` lets it replace that of another training."""

    def __init__(
        self,
        folder: Path | None,
        recipe: dict[str, Any],
        *,
        overwrite: bool,
        name: str = "checkpoint",
    ) -> None:
        self._path = folder and folder / f"{name}.npz"
        self._recipe = {"format_version": FORMAT_VERSION} | recipe
        self._overwrite = overwrite

    def load(self) -> State:
        if self._path is None or not self._path.exists():
            return State()
        try:
            return self._read(self._path)
        except (ValueError, KeyError, EOFError, RuntimeError, BadZipFile) as error:
            if self._overwrite:
                return State()
            raise ValueError(
                f"cannot resume from {self._path}: {error}. "
                "--overwrite (in Python, overwrite=True) starts anew"
            ) from None

    def save(self, state: State) -> None:
        if self._path is None:
            return
        header = json.dumps({"recipe": self._recipe, "history": state.history})
        arrays: dict[str, Any] = {"header": np.array(header)}
        for group, members in [("current", state.current), *enumerate(state.best)]:
            arrays |= {f"{group}/{name}": values for name, values in members.items()}
        with self._path.with_suffix(".draft").open("wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        self._path.with_suffix(".draft").replace(self._path)

    def remove(self) -> None:
        if self._path is not None:
            self._path.unlink(missing_ok=True)
            self._path.with_suffix(".draft").unlink(missing_ok=True)

    def _read(self, path: Path) -> State:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(str(arrays.pop("header")))
        check_version(header["recipe"]["format_version"], FORMAT_VERSION, "it")
        if changed := differences(header["recipe"], self._recipe):
            raise ValueError(f"that training had other values for {', '.join(changed)}")
        groups: dict[str, Arrays] = {}
        for key, values in arrays.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = values
        best = [groups.get(str(member), {}) for member in range(len(header["history"]))]
        return State(header["history"], best, groups["current"])


def best_epoch(history: list[dict[str, float]]) -> str:
    """In words, for a training's summary."""
    losses = [epoch["validation_loss"] for epoch in history]
    return (
        f"best validation loss {min(losses):.5f} in epoch {np.argmin(losses) + 1} of {len(losses)}"
    )
