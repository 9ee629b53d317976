"""What a generator's record leaves for a detector to see, and the hard process that began it."""

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io.columns import Array, Jagged, Records, from_layout, to_layout
from jetsmith.io.kinematics import CARTESIAN, polar_from_cartesian
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.records import VECTOR_BEHAVIOR

STABLE, DECAYED = 1, 2
GENERATOR = JetInfo(inputs="generator")

# The hadrons with cτ above 10 mm: K_S and the weakly decaying hyperons, then π±, K± and K_L.
LONG_LIVED = (310, 3122, 3222, 3112, 3322, 3312, 3334, 211, 321, 130)

_NEUTRINOS = (12, 14, 16, 18)
_GRAVITONS = (39, 5000039)
_LIGHTEST_SUPERPARTNERS = (1000012, 1000014, 1000016, 1000022, 1000039)
_INVISIBLE = (*_NEUTRINOS, *_GRAVITONS, *_LIGHTEST_SUPERPARTNERS)
_DARK_MATTER = range(51, 61)
_HIDDEN_VALLEY = range(4_900_000, 5_000_000)

# Pythia 8's statuses for the hard process, which survive in HepMC, Delphes and NanoAOD files.
_RESONANCE, _OUTGOING = 22, 23


def is_invisible(pdg_id: Array) -> NDArray[np.bool_]:
    """Whether each code is a neutrino, dark matter, or another particle that leaves no trace.

    >>> is_invisible(np.array([-12, 22, 52, 4900211])).tolist()
    [True, False, True, True]
    """
    code = np.abs(pdg_id)
    invisible = np.isin(code, _INVISIBLE, kind="sort")
    for codes in (_DARK_MATTER, _HIDDEN_VALLEY):
        invisible |= (code >= codes.start) & (code < codes.stop)
    return invisible


def visible_particles(truth: ak.Array) -> ak.Array:
    """Return each event's visible final state, with K_S and hyperons in place of their decays.

    Parameters
    ----------
    truth
        Lists of px, py, pz, mass, pdg_id, charge, status and mother.

    Returns
    -------
    ak.Array
        Lists of pt, eta, phi, mass, pdg_id and charge, in the record's order. Particles along
        the beam, which have no η, are left out.
    """
    return ak.Array(to_layout(visible(from_layout(truth.layout))), behavior=VECTOR_BEHAVIOR)


def visible(truth: Jagged) -> Jagged:
    """`visible_particles` for flat columns."""
    record = truth.values.fields
    is_long_lived = np.isin(np.abs(record["pdg_id"]), LONG_LIVED, kind="sort")
    counts_as_stable = (record["status"] == DECAYED) & is_long_lived
    final = (record["status"] == STABLE) | counts_as_stable
    final &= ~_descends_from(counts_as_stable, truth) & ~is_invisible(record["pdg_id"])
    final &= (record["px"] != 0) | (record["py"] != 0)
    return _in_polar(truth, final, ("pdg_id", "charge"))


def is_hard(status: Array) -> NDArray[np.bool_]:
    """Whether each status marks a parton or a resonance of the hard process and its decays."""
    return np.isin(status, (_RESONANCE, _OUTGOING))


def leaves_hard_process(status: Jagged, mother: Array) -> NDArray[np.bool_]:
    """Flag the direct products of the hard process, or of its only resonance: t and t̄ of a Z′."""
    hard, events = is_hard(status.values), status.owners
    rows = np.flatnonzero(hard)
    # Walk up from each, past the copies that showers make, to the nearest hard ancestor or -1.
    ancestors = status.rows_at(events[rows], mother[rows])
    for _ in range(status.counts.max(initial=0)):
        walking = (ancestors >= 0) & ~hard[ancestors]
        if not walking.any():
            break
        ancestors[walking] = status.rows_at(events[rows[walking]], mother[ancestors[walking]])
    first = rows[ancestors < 0]
    alone = first[np.bincount(events[first])[events[first]] == 1]
    products = np.zeros_like(hard)
    products[np.setdiff1d(first, np.intersect1d(alone, ancestors))] = True
    products[rows[np.isin(ancestors, alone)]] = True
    return products


def hard_partons(truth: Jagged) -> Jagged:
    record = truth.values.fields
    wanted = leaves_hard_process(truth.holding(record["status"]), record["mother"])
    return _in_polar(truth, wanted, ("pdg_id",))


def _descends_from(ancestors: NDArray[np.bool_], truth: Jagged) -> NDArray[np.bool_]:
    mothers = truth.rows_at(truth.owners, truth.values.fields["mother"])
    # The spare last row stands for "no mother".
    marked = np.append(ancestors, False)
    descends = np.zeros(len(mothers), dtype=bool)
    while (children := marked[mothers] & ~descends).any():
        descends |= children
        marked[:-1] |= children
    return descends


def _in_polar(truth: Jagged, wanted: NDArray[np.bool_], others: tuple[str, ...]) -> Jagged:
    names = (*CARTESIAN[:3], "mass", *others)
    kept = truth.holding(Records({name: truth.values.fields[name] for name in names})).keep(wanted)
    px, py, pz, *rest = kept.values.fields.values()
    fields = polar_from_cartesian(px, py, pz) | dict(zip(names[3:], rest, strict=True))
    return kept.holding(Records(fields, GENERATOR))
