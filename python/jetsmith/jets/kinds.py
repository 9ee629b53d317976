"""A particle's charge and kind, from its PDG code."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

KINDS = ("charged_hadron", "neutral_hadron", "photon", "electron", "muon")

# The spellings of each in jetsmith, CMS NanoAOD, Delphes and elsewhere.
CODE_FIELDS = ("pdg_id", "pdgId", "pdgid", "PID", "pid")
CHARGE_FIELDS = ("charge", "Charge")

_FIRST_NUCLEUS = 1_000_000_000


def find_field(spellings: Sequence[str], fields: Sequence[str]) -> str | None:
    return next((name for name in spellings if name in fields), None)


def charge_of(pdg_id: ArrayLike) -> NDArray[np.int8]:
    """Return the charge of leptons, hadrons, bosons and nuclei, in units of the proton's.

    Quark codes give 0: CMS uses 1 and 2 for forward-calorimeter deposits.

    >>> charge_of([211, -321, 11, 22, 3222, 3122, 1000020040]).tolist()
    [1, -1, -1, 0, 1, 0, 2]
    """
    codes = _as_codes(pdg_id)
    size = np.abs(codes)
    charges: NDArray[np.int8] = _charge_table()[size % 10_000]
    nuclei = size >= _FIRST_NUCLEUS
    if nuclei.any():
        charges = np.where(nuclei, size // 10_000 % 1000, charges).astype(np.int8)
    return np.where(codes < 0, -charges, charges)


def particle_kind(pdg_id: ArrayLike, charge: ArrayLike | None = None) -> NDArray[np.int8]:
    """Return each particle's place in `KINDS`. CMS's forward code 2 counts as a photon.

    >>> [KINDS[kind] for kind in particle_kind([-211, 130, 22, 13])]
    ['charged_hadron', 'neutral_hadron', 'photon', 'muon']
    """
    size = np.abs(_as_codes(pdg_id))
    charges = charge_of(pdg_id) if charge is None else np.asarray(charge)
    kinds: NDArray[np.int8] = (charges == 0).astype(np.int8)
    kinds[(size == 22) | (size == 2)] = KINDS.index("photon")
    kinds[size == 11] = KINDS.index("electron")
    kinds[size == 13] = KINDS.index("muon")
    return kinds


def _as_codes(pdg_id: ArrayLike) -> NDArray[Any]:
    codes = np.asarray(pdg_id)
    if codes.dtype.kind == "i" and codes.itemsize >= 4:
        return codes
    return np.asarray(np.nan_to_num(codes, posinf=0, neginf=0), np.int64)


@cache
def _charge_table() -> NDArray[np.int8]:
    """Charges by the last four digits of the code, which spell a hadron's quarks."""
    thirds = np.array([0, -1, 2, -1, 2, -1, 2, -1, 2, 0])
    codes = np.arange(10_000)
    first, second, third = (thirds[codes // place % 10] for place in (1000, 100, 10))
    # A positive meson code has its heavier quark if that is up-type, and else the antiquark.
    meson = np.where(second < 0, third - second, second - third)
    table = np.where(codes >= 1000, first + second + third, np.where(codes >= 100, meson, 0)) // 3
    table[(codes >= 1000) & (third == 0)] = 0  # diquarks
    table[(codes < 1000) & ((second == 0) | (third == 0))] = 0
    table[[11, 13, 15, 17]] = -1
    table[[24, 34, 37]] = 1
    charges: NDArray[np.int8] = table.astype(np.int8)
    return charges
