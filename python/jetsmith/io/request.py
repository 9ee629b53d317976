"""Resolves the dotted names that users ask for against what a file holds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from jetsmith.io.errors import Unsuitable
from jetsmith.io.kinematics import CARTESIAN, POLAR
from jetsmith.io.layouts import Fields
from jetsmith.support.names import unknown_name

ALWAYS_READ = ("entry", "id", "weight")
# These can have dozens of fields, so their bare name stands for the momentum alone.
_MOMENTUM_ONLY = ("particles", "jets", "jets.constituents")
_MOMENTUM = (*POLAR, *CARTESIAN, "rapidity")
_ABSENT = {
    "particles": "holds no particles to cluster",
    "jets": "holds no stored jets",
    "jets.constituents": "holds no constituents for these jets",
    "jets.vertices": "holds no secondary vertices for these jets",
    "truth": "holds no generator record with decay vertices",
    "partons": "does not mark the partons of the hard process",
}


@dataclass
class Request:
    collections: Fields = field(default_factory=dict)
    branches: list[str] = field(default_factory=list)


def resolve(names: Iterable[str], held: Fields, branches: Collection[str]) -> Request:
    """Sort `names` into collections with their fields, and event branches.

    >>> resolve(["jets.constituents.d0", "run"], {"jets": [], "jets.constituents": ["d0"]}, ["run"])
    Request(collections={'jets': [], 'jets.constituents': ['d0']}, branches=['run'])
    """
    chosen: dict[str, set[str]] = {}
    request = Request()
    for name in dict.fromkeys(names):
        collection, _, last = name.rpartition(".")
        if name in held:
            collection, fields = name, [] if name in _MOMENTUM_ONLY else held[name]
        elif collection in held and (last == "*" or last in held[collection] or last in _MOMENTUM):
            fields = held[collection] if last == "*" else [last]
        elif name in branches or name in ALWAYS_READ:
            request.branches += [] if name in ALWAYS_READ else [name]
            continue
        else:
            raise _unknown(name, held, branches)
        if "." in collection:
            chosen.setdefault(collection.partition(".")[0], set())
        chosen.setdefault(collection, set()).update(fields)
    # The file's order, so that the type of the result does not depend on that of the names.
    request.collections = {c: [f for f in held[c] if f in chosen[c]] for c in held if c in chosen}
    return request


def _unknown(name: str, held: Fields, branches: Collection[str]) -> Unsuitable:
    for collection, complaint in _ABSENT.items():
        if collection not in held and f"{name}.".startswith(f"{collection}."):
            return Unsuitable(f"the file {complaint}")
    collection, _, last = name.rpartition(".")
    if collection in held:
        inner = [c.rpartition(".")[2] for c in held if c.startswith(f"{collection}.")]
        return Unsuitable(str(unknown_name(f"{collection} field", last, held[collection] + inner)))
    return Unsuitable(str(unknown_name("branch", name, [*held, *branches])))
