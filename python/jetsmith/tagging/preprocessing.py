"""From jets to the tensors that a description asks for. Training and inference share this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.nesting import offsets_of, ranges
from jetsmith.support.arrays import Indices
from jetsmith.support.names import check_name
from jetsmith.tagging.description import Collection, Description, Feature, Input
from jetsmith.tagging.scopes import JetScope, MemberScope, open_jets
from jetsmith.tagging.variables import Variables

Tensors = dict[str, NDArray[Any]]

# A block stays in the processor's cache, and bounds the memory that is used at one time.
_BLOCK_JETS = 4096
_BLOCK_MEMBERS = 1 << 15
_BLOCK_PIXELS = 1 << 21
# A sort key holds a jet's place in the block, a float32, and a member's place in the block.
_PLACE_BITS = 19


@dataclass(frozen=True)
class Members:
    """A collection within a block: jet i has the `counts[i]` feature rows from `starts[i]` on."""

    starts: Indices
    counts: Indices
    lengths: Indices  # with padding

    def take(self, chosen: Indices) -> "Members":
        return Members(self.starts[chosen], self.counts[chosen], self.lengths[chosen])

    def tensor(self, given: Input, features: Any) -> NDArray[Any]:
        if given.kind == "counts":
            return self.counts
        if given.kind == "jet_index":
            return np.repeat(np.arange(len(self.counts)), self.counts)
        if given.kind == "mask":
            return (self._padded_rows >= 0).astype(np.float32)
        if given.kind == "flat":
            return np.take(features, ranges(self.starts, self.counts), axis=0)
        values: NDArray[Any] = features.take(self._padded_rows, axis=0)
        return values.swapaxes(1, 2) if given.channels_lead else values

    @cached_property
    def _padded_rows(self) -> Indices:
        places = np.arange(self.lengths.max(initial=0))
        rows = self.starts[:, None] + places
        if self.counts.sum() < rows.size:
            rows[places >= self.counts[:, None]] = -1
        return rows


@dataclass(frozen=True)
class Block:
    """The transformed features of some jets, without padding."""

    description: Description
    jets: Indices  # their places among all the jets
    defined: NDArray[np.bool_]  # whether each jet's features are all numbers
    members: dict[str, Members]  # by collection
    features: Tensors  # by input; a padded input has a last row of padding

    def tensors(self, chosen: Indices) -> Tensors:
        """The model's inputs for the jets `jets[chosen]`, padded to the longest of them."""
        members = {name: found.take(chosen) for name, found in self.members.items()}
        tensors = {}
        for name, given in self.description.inputs.items():
            if given.collection is not None:
                tensors[name] = members[given.collection].tensor(given, self.features.get(name))
            elif given.kind == "image" and not given.channels_lead:
                tensors[name] = np.moveaxis(self.features[name][chosen], 1, -1)
            else:
                tensors[name] = self.features[name][chosen]
        return tensors


class Preprocessor:
    """Computes a description's inputs, a block of jets at a time.

    Examples
    --------
    >>> import awkward as ak
    >>> inputs = {"x": {"kind": "padded", "features": ["pt", {"value": "eta", "pad": -9}]}}
    >>> preprocessor = Preprocessor(Description.parse({"inputs": inputs}))
    >>> jets = ak.zip({"pt": [[3.0], [1.0, 2.0]], "eta": 0.5, "phi": 0.0, "mass": 0.0})
    >>> [block] = preprocessor.blocks(preprocessor.open(jets))
    >>> block.tensors(np.arange(2))["x"].tolist()
    [[[3.0, 0.5], [0.0, -9.0]], [[2.0, 0.5], [1.0, 0.5]]]
    """

    def __init__(self, description: Description) -> None:
        self.description = description
        self.variables = Variables(description)
        inputs = description.inputs.values()
        self._collections = {
            given.collection: description.collection(given.collection)
            for given in inputs
            if given.collection is not None
        }
        for name in description.collections:  # settings for one that no input uses would be lost
            check_name("collection", name, self._collections)
        images = [given.image for given in inputs if given.kind == "image"]
        self.pixels = sum(image.pixels**2 * len(image.channels) for image in images)

    def open(
        self, jets: Any, *, radius: float | None = None, threads: int | None = None
    ) -> JetScope:
        """Flatten jets, or bare lists of particles, of any nesting."""
        return open_jets(jets, self.variables, radius=radius, threads=threads)[0]

    def blocks(self, jets: JetScope, chosen: Indices | None = None) -> Iterator[Block]:
        """Yield blocks of jets of like size. There is always one, so that every name is checked."""
        chosen = np.arange(len(jets)) if chosen is None else chosen
        sizes = np.zeros(len(chosen), dtype=np.int64)
        for level in {collection.of for collection in self._collections.values()}:
            sizes += np.diff(jets.members(level).offsets)[chosen]
        order = np.argsort(sizes, kind="stable")
        least = max(1 / _BLOCK_JETS, self.pixels / _BLOCK_PIXELS)
        for part in split_by_cost(order, np.maximum(sizes[order] / _BLOCK_MEMBERS, least)):
            yield self._block(jets, chosen[part])

    def _block(self, jets: JetScope, chosen: Indices) -> Block:
        scopes = {name: _select(jets, chosen, found) for name, found in self._collections.items()}
        members = {name: _members(scopes[name].counts, c) for name, c in self._collections.items()}
        defined = np.ones(len(chosen), dtype=bool)
        features = {}
        for name, given in self.description.inputs.items():
            if given.kind == "image":
                features[name] = given.image.apply(jets.jets[chosen], threads=jets.threads)
            elif given.kind == "jet":
                features[name] = _table(given.features, partial(jets.at, chosen), len(chosen))[:-1]
                defined[_undefined(given.features, features[name])] = False
            elif given.features:
                scope, ends = scopes[given.of], np.cumsum(members[given.of].counts)
                features[name] = _table(given.features, scope, len(scope.rows))
                undefined = _undefined(given.features, features[name])
                defined[np.searchsorted(ends, undefined, side="right")] = False
        return Block(self.description, chosen, defined, members, features)


def split_by_cost(items: Indices, costs: NDArray[Any]) -> list[Indices]:
    """Cut `items` into runs whose costs add up to about 1."""
    runs = np.floor(np.cumsum(costs) - costs)
    return np.split(items, np.flatnonzero(np.diff(runs)) + 1)


def _select(jets: JetScope, chosen: Indices, collection: Collection) -> MemberScope:
    lists = jets.members(collection.of)
    starts = lists.offsets[chosen]
    counts = lists.offsets[chosen + 1] - starts
    places = ranges(starts, counts)
    rows = places if lists.index is None else lists.index.take(places)
    everything = MemberScope(jets, collection.of, chosen, counts, rows)

    order = _falling_order(collection.sort_by.evaluate(everything), counts)
    if collection.where is not None:
        passing = np.broadcast_to(collection.where.holds(everything), len(rows))[order]
        passed_before = offsets_of(passing)
        counts, order = np.diff(passed_before[np.cumsum(counts)], prepend=0), order[passing]
    if collection.max_length is not None and counts.max(initial=0) > collection.max_length:
        kept = np.minimum(counts, collection.max_length)
        counts, order = kept, order[ranges(np.cumsum(counts) - counts, kept)]
    return MemberScope(jets, collection.of, chosen, counts, rows.take(order))


def _falling_order(keys: NDArray[Any], counts: Indices) -> Indices:
    """Sort within each jet; ties keep their order, and NaN comes last.

    One vectorised sort of packed integers is several times faster than any argsort.
    """
    places = np.arange(counts.sum())
    if keys.ndim == 0:
        return places
    if len(places) > 1 << _PLACE_BITS:
        raise ValueError(f"a jet has {counts.max()} members, too many to sort")
    with np.errstate(over="ignore"):
        bits = np.fmin(np.float32(0) - keys.astype(np.float32), np.inf).view(np.int32)
    rising = bits ^ ((bits >> 31) & 0x7FFFFFFF)  # ordered as integers as they were as floats
    packed = np.repeat((np.arange(len(counts)) - _BLOCK_JETS // 2) << 32, counts) + rising
    packed = (packed << _PLACE_BITS) | places
    packed.sort()
    return np.asarray(packed & ((1 << _PLACE_BITS) - 1))


def _members(counts: Indices, collection: Collection) -> Members:
    return Members(np.cumsum(counts) - counts, counts, np.maximum(counts, collection.min_length))


def _table(
    features: Sequence[Feature], values_of: Callable[[str], NDArray[Any]], rows: int
) -> NDArray[np.float32]:
    """One column per feature, with a last row of padding."""
    table = np.empty((rows + 1, len(features)), dtype=np.float32)
    for column, feature in enumerate(features):
        try:
            values = feature.value.evaluate(values_of)
        except ValueError as error:
            raise ValueError(f"for the feature {feature.value.text!r}, {error}") from None
        with np.errstate(all="ignore"):
            table[:-1, column] = feature.transform(values)
        table[-1, column] = feature.pad
    return table


def _undefined(features: Sequence[Feature], table: NDArray[np.float32]) -> Indices:
    finite = np.isfinite(table)
    if finite.all():
        return np.empty(0, dtype=np.int64)
    allowed = np.array([feature.missing == "keep" for feature in features])
    return np.flatnonzero(~(finite | allowed).all(axis=1))
