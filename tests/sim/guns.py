"""Generator records made by hand, and a detector that measures them exactly."""

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.jets.kinds import charge_of

MASSES = {11: 0.000511, 13: 0.10566, 211: 0.13957, 321: 0.493677, 2212: 0.938272, 2112: 0.93957}
MASSES |= {111: 0.13498, 130: 0.497611, 310: 0.497611, 3122: 1.115683, 3112: 1.19745}

_FOUND = {"max_abs_eta": [2.5], "min_pt": [0.1], "values": [[1]], "fall_rate": 0}
_EXACT = {"constant": 0, "slope": 0}
_TRACKS = {"efficiency": _FOUND, "resolution": [{"max_abs_eta": 2.5}]}
_TOWERS = {"resolution": [], "min_energy": 0.05}
PERFECT = {
    "base": "cms",
    "tracker": dict.fromkeys(("hadron", "electron", "muon"), _TRACKS)
    | dict.fromkeys(("d0_resolution", "dz_resolution"), _EXACT),
    "ecal": _TOWERS,
    "hcal": _TOWERS,
    "v0": {"k_short_efficiency": 1, "lambda_efficiency": 1}
    | {f"{name}_resolution": _EXACT for name in ("xy", "z", "pt", "angle")},
}


def particle(code, pt, *, eta=0.03, phi=0.0, at=(0, 0, 0), status=1, mother=-1):
    return {
        "px": pt * np.cos(phi),
        "py": pt * np.sin(phi),
        "pz": pt * np.sinh(eta),
        "mass": MASSES.get(abs(code), 0.0),
        "pdg_id": code,
        "charge": float(charge_of([code])[0]),
        "status": status,
        "mother": mother,
    } | dict(zip(("vx", "vy", "vz"), map(float, at), strict=True))


def decay(code, pt, daughters, radius, *, eta=0.0):
    """A parent along x, and its two daughters, sent out sideways in its rest frame."""
    mass, first, second = (MASSES[abs(c)] for c in (code, *daughters))
    kick = np.sqrt((mass**2 - (first + second) ** 2) * (mass**2 - (first - second) ** 2)) / 2 / mass
    rows = [particle(code, pt, eta=eta, status=2)]
    for daughter, side in zip(daughters, (1, -1), strict=True):
        share = np.hypot(kick, MASSES[abs(daughter)]) / mass
        row = particle(
            daughter, share * pt, eta=eta, at=(radius, 0, radius * np.sinh(eta)), mother=0
        )
        rows.append(row | {"py": side * kick})
    return rows


def events_of(rows, copies=1):
    """The same record in every event; the events differ in their ids."""
    columns = {name: np.tile([row[name] for row in rows], copies) for name in rows[0]}
    truth = ak.unflatten(ak.zip(columns), len(rows))
    return ak.zip({"id": np.arange(copies, dtype=np.uint64), "truth": truth}, depth_limit=1)


def see(rows, **options):
    """What the perfect detector makes of one event."""
    return js.simulate(events_of(rows), **{"card": PERFECT, **options})[0]


def values(column):
    return ak.to_numpy(ak.flatten(column))
