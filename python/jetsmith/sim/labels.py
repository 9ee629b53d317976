"""Truth labels for jets, from the small collections `partons` and `decays`."""

from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.definition import read_info
from jetsmith.sim.decays import decays_in
from jetsmith.sim.table import Table, pairs, smallest_of_each

FIELDS = ("partons", "decays")
"""What `label_jets` reads of the events."""

CONTAINMENT = 0.75
"""The share of the jet radius within which all decay products must lie."""

_HEAVIEST_LIGHT_QUARK = 5


def label_jets(jets: ak.Array, events: ak.Array, *, radius: float | None = None) -> ak.Array:
    """Label each jet with the parton that made it.

    Parameters
    ----------
    jets
        A list of jets for each event.
    events
        Generated events, or anything with their `partons` and perhaps `decays` or `truth`.
    radius
        By default the jets' own.

    Returns
    -------
    ak.Array
        Records shaped like `jets`. `parton` is the PDG code of the top quark or boson that the jet
        contains, else that of the nearest hard parton within `radius`, else 0. `contained` is 1 if
        a top quark or boson of the hard process decays to quarks, and it and all of them lie within
        0.75 `radius` of the jet in (η, φ); it is left out if the events have neither `decays`
        nor `truth`.

    Examples
    --------
    >>> import jetsmith as js
    >>> events = js.generate("w", 2, seed=1, min_pt=800)
    >>> jets = js.cluster(events.particles, radius=1.0, min_pt=600)
    >>> label_jets(jets, events).contained.to_list()
    [[1, 1], [1, 1]]
    """
    radius = read_info(jets).radius_or(radius, needed_for="labelling")
    if "partons" not in events.fields:
        raise ValueError("these events have no partons to label jets with")
    table = Table(jets)
    partons = Table(events["partons"])
    jet, parton, distance = _distances(table, partons)
    near = distance < radius
    jet, parton = jet[near], parton[near]
    nearest = smallest_of_each(jet, distance[near])
    codes = np.zeros(table.size, np.int32)
    codes[jet[nearest]] = partons["pdg_id"][parton[nearest]]
    if "decays" in events.fields:
        decays = events["decays"]
    elif "truth" in events.fields and "mother" in events["truth"].fields:
        decays = decays_in(events["truth"])
    else:
        return table.like({"parton": codes})
    inside = _contained_codes(table, Table(decays), radius, None)
    codes = np.where(inside != 0, inside, codes)
    return table.like({"parton": codes, "contained": (inside != 0).astype(np.int32)})


def contains(
    jets: ak.Array, decays: ak.Array, pdg_id: int, *, radius: float | None = None
) -> ak.Array:
    """Whether each jet contains a hadronic decay of this particle, such as a top quark's W."""
    radius = read_info(jets).radius_or(radius, needed_for="labelling")
    table = Table(jets)
    return table.like(_contained_codes(table, Table(decays), radius, abs(pdg_id)) != 0)


def _contained_codes(
    jets: Table, decays: Table, radius: float, species: int | None
) -> NDArray[np.int32]:
    """For each jet, the code of the hardest decay that it contains, or 0."""
    codes = np.zeros(jets.size, np.int32)
    jet, row, distance = _distances(jets, decays)
    if not len(jet):
        return codes
    code, group = decays["pdg_id"][row], decays["group"][row]
    is_parent = np.r_[True, (np.diff(jet) != 0) | (np.diff(group) != 0)]
    fits = (distance < CONTAINMENT * radius) & (is_parent | (np.abs(code) <= _HEAVIEST_LIGHT_QUARK))
    parents = np.flatnonzero(is_parent)
    wanted = decays["primary"][row] != 0 if species is None else np.abs(code) == species
    found = parents[
        np.logical_and.reduceat(fits & wanted[parents][np.cumsum(is_parent) - 1], parents)
    ]
    found = found[smallest_of_each(jet[found], -decays["pt"][row[found]])]
    codes[jet[found]] = code[found]
    return codes


def _distances(jets: Table, others: Table) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    jet, other = pairs(jets, others)
    return jet, other, jets.delta_r(jet, others, other)
