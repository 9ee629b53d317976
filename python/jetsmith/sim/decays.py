"""Top quarks and heavy bosons, each grouped with the quarks and leptons that it ends in."""

from typing import Any, NamedTuple

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.kinematics import polar_from_cartesian
from jetsmith.io.truth import DECAYED, STABLE, is_hard
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.sim.table import Rows, Table
from jetsmith.support.arrays import Flags

_BOSONS = (23, 24, 25)
_HEAVY = (6, *_BOSONS)
_LEPTONS = range(11, 17)
# Both are far above what a generator writes, and end the walk through a record with a loop.
_MOST_ANCESTORS, _MOST_NESTED_DECAYS = 1000, 10


class Groups(NamedTuple):
    """Rows of a record, each parent followed by its products, with their `group` and `primary`."""

    rows: Rows
    fields: dict[str, NDArray[Any]]


def group_decays(code: NDArray[Any], mother: Rows, is_product: Flags, offsets: Rows) -> Groups:
    """Take records end to end. `is_product` flags what the hard process and its decays put out.

    A group is `primary` unless it comes from another one, as the W of a top quark does.
    """
    is_heavy = np.isin(np.abs(code), _HEAVY)
    is_parent = np.zeros_like(is_heavy)
    is_parent[mother[is_product & (mother >= 0)]] = True
    is_parent &= is_heavy
    parents = np.flatnonzero(is_parent)
    ends = ancestors = np.flatnonzero(is_product & ~is_heavy)
    rows, roots = [parents], [parents]
    for _ in range(_MOST_NESTED_DECAYS):  # a top quark also ends in the products of its W boson
        ancestors = nearest_ancestor(ancestors, mother, is_parent)
        ends, ancestors = ends[ancestors >= 0], ancestors[ancestors >= 0]
        rows.append(ends)
        roots.append(ancestors)
    order = np.argsort(np.concatenate(roots), kind="stable")
    root = np.concatenate(roots)[order]
    first = offsets[np.searchsorted(offsets, root, side="right") - 1]
    group = np.searchsorted(parents, root) - np.searchsorted(parents, first)
    primary = nearest_ancestor(root, mother, is_parent) < 0
    return Groups(
        np.concatenate(rows)[order], {"group": group.astype(np.int32), "primary": primary}
    )


def nearest_ancestor(rows: Rows, mother: Rows, wanted: Flags) -> Rows:
    """The first wanted row above each of `rows`, or −1. A row without a mother has −1 for it."""
    ancestors: Rows = mother[rows]
    pending = np.arange(len(rows))
    for _ in range(_MOST_ANCESTORS):
        current = ancestors[pending]
        pending = pending[(current >= 0) & ~wanted[current]]
        if not len(pending):
            break
        ancestors[pending] = mother[ancestors[pending]]
    ancestors[pending] = -1
    return ancestors


def decays_in(truth: ak.Array) -> ak.Array:
    """The directions of the groups in a stored record that has Pythia's statuses."""
    table = Table(truth)
    code, status, place, event = table["pdg_id"], table["status"], table["mother"], table.event
    if np.any(place >= np.diff(table.offsets)[event]):
        raise ValueError("a mother lies outside its event; the generator record must come whole")
    mother = np.where(place >= 0, table.offsets[event] + place, -1)
    # A lepton that radiates nothing has lost its status from the hard process.
    is_lepton = np.isin(np.abs(code), _LEPTONS) & np.isin(status, (STABLE, DECAYED))
    is_product = (is_hard(status) | is_lepton & np.isin(np.abs(code[mother]), _BOSONS)) & (
        place >= 0
    )
    rows, fields = group_decays(code, mother, is_product, table.offsets)

    def momentum(name: str) -> NDArray[Any]:
        """A pruned record holds a parent only as it was before its recoil; sum its products."""
        sums = np.bincount(mother[is_product], table[name][is_product], table.size)
        return np.where(np.isin(np.abs(code[rows]), _HEAVY), sums[rows], table[name][rows])

    fields |= polar_from_cartesian(*map(momentum, ("px", "py", "pz"))) | {"pdg_id": code[rows]}
    offsets = np.searchsorted(event[rows], np.arange(table.events + 1))
    return ak.Array(make_lists(offsets, make_records(fields, len(rows))))
