"""Preprocessed jets in a scratch file, so that a sample may be larger than memory."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.io import event_lots
from jetsmith.support.arrays import Indices
from jetsmith.tagging import Description
from jetsmith.tagging.preprocessing import Block, Members, Tensors
from jetsmith.train.samples import Piece, Reader, Sample

SPLIT_KEY = "0" * 16  # of the lots that split events into training, validation and test


class Store:
    """The jets of some samples, ordered by their events' ids, whatever the order of the files.

    Attributes
    ----------
    sample, position
        The number of each jet's sample, and its place in that sample.
    weights, targets, events, pt, eta
        As given, for each jet.
    usable
        Whether the jet gets a score: it is in range, not empty, and its features are defined.
    lot
        A number from 0 to 1 that is drawn from the event's id. It rises along the store.
    sizes
        The number of particles and vertices.
    """

    def __init__(self, reader: Reader, samples: Mapping[str, Sample], folder: Path | None) -> None:
        self.names = list(samples)
        # The files have no names, so they vanish with their last mapping, even after a crash.
        with ExitStack() as stack:
            writer = _Writer(lambda: stack.enter_context(TemporaryFile(dir=folder)))
            for number, (name, sample) in enumerate(samples.items()):
                try:
                    writer.add(reader.pieces(sample), number)
                except ValueError as error:
                    raise ValueError(f"the sample {name}: {error}") from error
            self._block, labels = writer.finish(reader.description)
        lots = event_lots(labels["events"], SPLIT_KEY)
        self._places = order = np.lexsort((labels["pt"], labels["sample"], lots))
        self.lot = lots[order]
        self.sample, self.position = labels["sample"][order], labels["position"][order]
        self.weights, self.targets = labels["weights"][order], labels["targets"][order]
        self.events, self.usable = labels["events"][order], labels["usable"][order]
        self.pt, self.eta = labels["pt"][order], labels["eta"][order]
        counts = (members.counts[order] for members in self._block.members.values())
        self.sizes = sum(counts, np.zeros(len(order), dtype=np.int64))

    def __len__(self) -> int:
        return len(self._places)

    def tensors(self, chosen: Indices) -> Tensors:
        """The model's inputs for these jets, padded to the longest of them."""
        return self._block.tensors(self._places[chosen])

    def jet_features(self, chosen: Indices, most: int | None = None) -> NDArray[np.float32]:
        """The jet-level inputs alone, or the first `most` of them. There may be none."""
        table = self._block.features.get("features", np.empty((len(self), 0), np.float32))
        return np.asarray(table[self._places[chosen], :most])

    def reweighted(self, weights: NDArray[np.float64]) -> "Store":
        """The same jets with other weights. The features are shared."""
        other = copy.copy(self)
        other.weights = weights
        return other


class _Writer:
    """Joins blocks into one whose features lie on disk."""

    def __init__(self, new_file: Any) -> None:
        self._files: dict[str, IO[bytes]] = defaultdict(new_file)
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._labels: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._counts: dict[str, list[Indices]] = defaultdict(list)

    def add(self, pieces: Iterable[Piece], sample: int) -> None:
        for piece in pieces:
            block = piece.block
            for name, table in block.features.items():
                is_padded = block.description.inputs[name].is_padded
                self._files[name].write((table[:-1] if is_padded else table).tobytes())
                self._shapes[name] = table.shape[1:]
            for name, members in block.members.items():
                self._counts[name].append(members.counts)
            numbers = np.full(len(block.jets), sample, dtype=np.int32)
            for name, column in (piece.labels | {"sample": numbers}).items():
                self._labels[name].append(column)

    def finish(self, description: Description) -> tuple[Block, dict[str, NDArray[Any]]]:
        if not self._labels:
            raise ValueError("the files hold no jets")
        labels = {name: np.concatenate(self._labels.pop(name)) for name in list(self._labels)}
        features: Tensors = {}
        for name, file in self._files.items():
            file.write(bytes(4 * math.prod(self._shapes[name])))  # the row of padding
            file.flush()
            features[name] = np.asarray(np.memmap(file, np.float32, "r"))
            features[name] = features[name].reshape(-1, *self._shapes[name])
        members = {}
        for name, parts in self._counts.items():
            counts = np.concatenate(parts)
            members[name] = Members(np.cumsum(counts) - counts, counts, np.maximum(counts, 1))
        return Block(description, labels["position"], labels["usable"], members, features), labels
