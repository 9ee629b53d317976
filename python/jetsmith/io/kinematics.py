"""Changes of coordinates for whole columns, in float64."""

from typing import Any

import numpy as np

from jetsmith.io.columns import Array, Records
from jetsmith.jets.coordinates import find_coordinates

POLAR = ("pt", "eta", "phi", "mass")
CARTESIAN = ("px", "py", "pz", "energy")


def doubles(values: Any) -> Array:
    return np.asarray(values, dtype=np.float64)


def wrapped(phi: Array) -> Array:
    """Bring angles into [-π, π], leaving those inside untouched."""
    phi = doubles(phi)
    return np.where(np.abs(phi) <= np.pi, phi, np.remainder(phi + np.pi, 2 * np.pi) - np.pi)


def polar_from_cartesian(px: Array, py: Array, pz: Array) -> dict[str, Array]:
    pt = np.hypot(px, py, dtype=np.float64)
    eta = np.arcsinh(np.divide(pz, pt, out=np.zeros_like(pt), where=pt != 0))
    return {"pt": pt, "eta": eta, "phi": np.arctan2(py, px, dtype=np.float64)}


def polar_from_rapidity(pt: Array, rapidity: Array, phi: Array, mass: Array) -> dict[str, Array]:
    pt, mass = doubles(pt), doubles(mass)
    stretch = np.divide(np.hypot(pt, mass), pt, out=np.ones_like(pt), where=pt != 0)
    eta = np.arcsinh(stretch * np.sinh(doubles(rapidity)))
    return {"pt": pt, "eta": eta, "phi": wrapped(phi), "mass": mass}


def as_jets(stored: Records) -> Records:
    """Give four-momenta in any coordinates the fields pt, eta, rapidity, phi and mass."""
    found = find_coordinates(list(stored.fields))
    first, second, along, fourth = (doubles(stored.fields[name]) for name in found.fields)
    pt, phi = (
        (first, second) if found.polar else (np.hypot(first, second), np.arctan2(second, first))
    )
    if found.longitudinal == "theta":
        eta = -np.log(np.tan(along / 2))
    else:
        eta = along if found.longitudinal == "eta" else np.arcsinh(along / pt)
    # Rounding leaves some masses slightly negative.
    if found.mass:
        mass = np.maximum(fourth, 0)
    else:
        mass = np.sqrt(np.maximum(fourth**2 - (pt * np.cosh(eta)) ** 2, 0))
    rapidity = np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass))
    momentum = {"pt": pt, "eta": eta, "rapidity": rapidity, "phi": wrapped(phi), "mass": mass}
    others = {
        name: field
        for name, field in stored.fields.items()
        if name not in found.fields and name not in momentum
    }
    return Records(momentum | others, stored.info)
