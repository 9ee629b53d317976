"""The changes to an event that an IRC-safe algorithm ignores: collinear splits and soft additions.

The functions on flat arrays serve a training loss, and `split` and `add_soft` apply them to events.
"""

from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.coordinates import MOMENTUM_SPELLINGS
from jetsmith.jets.kinds import CHARGE_FIELDS, CODE_FIELDS
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import Offsets, make_lists, offsets_of, owners
from jetsmith.jets.records import VECTOR_BEHAVIOR, momentum_records
from jetsmith.jets.spaces import INPUT_MAX_ABS_ETA, four_momenta, polar_rows
from jetsmith.support.arrays import Floats

Rows = NDArray[np.int64]

SOFT_COUNT, SOFT_PT = 500, 0.01
_PHOTON = 22
_MOST_ADDED = 10_000


def split_collinear(
    offsets: Offsets,
    pt: NDArray[Any],
    rng: np.random.Generator,
    *,
    hardest: int = 5,
    max_pieces: int = 5,
) -> tuple[Offsets, Rows, Floats]:
    """In each event, split 1 to `hardest` of the `hardest` particles into 2 to `max_pieces` pieces.

    Returns the new offsets, and each new particle's parent and share of its four-momentum. A
    parent's pieces are adjacent, and all ways to share are equally likely.
    """
    if not (1 <= hardest <= 100 and 2 <= max_pieces <= 100):
        raise ValueError(
            f"hardest must be from 1 to 100 and max_pieces from 2 to 100, "
            f"not {hardest} and {max_pieces}"
        )
    event = owners(offsets)
    candidates = _first_of_each(event, -pt, np.full(len(offsets) - 1, hardest))
    wanted = rng.integers(1, hardest + 1, len(offsets) - 1)
    chosen = candidates[_first_of_each(event[candidates], rng.random(len(candidates)), wanted)]
    pieces = np.ones(len(pt), np.int64)
    pieces[chosen] = rng.integers(2, max_pieces + 1, len(chosen))
    parents = np.repeat(np.arange(len(pt)), pieces)
    shares = np.ones(len(parents))
    is_piece = pieces[parents] > 1
    shares[is_piece] = rng.exponential(size=np.count_nonzero(is_piece))
    shares /= np.bincount(parents, shares)[parents]
    return offsets_of(pieces)[offsets], parents, shares


def _first_of_each(event: Rows, keys: NDArray[Any], counts: Rows) -> Rows:
    """The places of each event's `counts` smallest keys; `event` rises."""
    rank = np.arange(len(event)) - np.searchsorted(event, event)
    places: Rows = np.lexsort((keys, event))[rank < counts[event]]
    return places


def soft_particles(
    count: int,
    rng: np.random.Generator,
    *,
    pt: float = SOFT_PT,
    max_abs_eta: float = INPUT_MAX_ABS_ETA,
) -> Floats:
    """Rows of E, px, py and pz of massless particles, uniform in η and φ."""
    return four_momenta(_soft_rows(count, rng, pt, max_abs_eta))


def _soft_rows(count: int, rng: np.random.Generator, pt: float, max_abs_eta: float) -> Floats:
    if not (0 < pt < np.inf and 0 < max_abs_eta <= 20):
        raise ValueError(
            f"pt must be above 0 and max_abs_eta from 0 to 20, not {pt} and {max_abs_eta}"
        )
    eta, phi = (2 * rng.random((count, 2)) - 1).T
    return np.stack([np.full(count, pt), max_abs_eta * eta, np.pi * phi, np.zeros(count)], axis=1)


def split(particles: Any, *, seed: Any = 0, hardest: int = 5, max_pieces: int = 5) -> ak.Array:
    """Return the events with some of their hardest particles split, as `split_collinear` says.

    A particle's first piece keeps its charge and PDG code, and the others are neutral, with a
    photon's code. Other numeric fields are copied. `seed` may be a NumPy generator.

    >>> event = ak.zip({"pt": [[60.0]], "eta": 0.5, "phi": 1.0, "mass": 0.0})
    >>> pieces = split(event, max_pieces=2)
    >>> pieces.eta.to_list(), round(float(ak.sum(pieces.pt)), 9)
    ([[0.5, 0.5]], 60.0)
    """
    events, rows, others = _open(particles)
    offsets, parents, shares = split_collinear(
        events.offsets,
        rows[:, 0],
        np.random.default_rng(seed),
        hardest=hardest,
        max_pieces=max_pieces,
    )
    rows = rows[parents]
    rows[:, [0, 3]] *= shares[:, None]
    others = {name: column[parents] for name, column in others.items()}
    return _close(events, offsets, rows, others, np.diff(parents, prepend=-1) == 0)


def add_soft(
    particles: Any,
    *,
    seed: Any = 0,
    count: int = SOFT_COUNT,
    pt: float = SOFT_PT,
    max_abs_eta: float = INPUT_MAX_ABS_ETA,
) -> ak.Array:
    """Return the events with `count` photons of this `pt` after their particles.

    Their other numeric fields are 0. `seed` may be a NumPy generator.
    """
    if not 0 <= count <= _MOST_ADDED:
        raise ValueError(f"count must be from 0 to {_MOST_ADDED:,}, not {count}")
    events, rows, others = _open(particles)
    soft = _soft_rows(count * len(events), np.random.default_rng(seed), pt, max_abs_eta)
    places = np.repeat(events.offsets[1:], count)
    return _close(
        events,
        events.offsets + count * np.arange(len(events) + 1),
        np.insert(rows, places, soft, axis=0),
        {name: np.insert(column, places, 0) for name, column in others.items()},
        np.insert(np.zeros(len(rows), bool), places, True),
    )


def _open(particles: Any) -> tuple[ParticleLists, Floats, dict[str, NDArray[Any]]]:
    """The particles that have any pT, their `polar_rows`, and their other numeric fields."""
    events = flatten(particles)
    if events.jets is not None:
        raise TypeError("these are jets; pass the particles of their events")
    rows = polar_rows(events, None)
    events = events.keep(rows[:, 0] > 0)
    others = {
        name: events.column(name)[events.rows]
        for name, content in zip(events.records.fields, events.records.contents, strict=True)
        if name.lower() not in MOMENTUM_SPELLINGS
        and content.purelist_depth == 1
        and not (content.fields or content.purelist_parameter("__array__"))
    }
    return events, rows[rows[:, 0] > 0], others


def _close(
    events: ParticleLists,
    offsets: Offsets,
    rows: Floats,
    others: dict[str, NDArray[Any]],
    is_new: NDArray[np.bool_],
) -> ak.Array:
    for name in others.keys() & {*CHARGE_FIELDS, *CODE_FIELDS}:
        others[name][is_new] = _PHOTON if name in CODE_FIELDS else 0
    momentum = dict(zip(("pt", "eta", "phi", "mass"), rows.T.copy(), strict=True))
    records = momentum_records(momentum | others, events.info)
    return events.nesting.restore(make_lists(offsets, records), behavior=VECTOR_BEHAVIOR)
