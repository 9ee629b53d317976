"""Changes of coordinates for whole columns, in float64."""

from collections.abc import Mapping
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
    return {"pt": pt, "eta": _eta(pt, pz), "phi": np.arctan2(py, px, dtype=np.float64)}


def _eta(pt: Array, pz: Array) -> Array:
    return np.asarray(np.arcsinh(np.divide(doubles(pz), pt, out=np.zeros(len(pt)), where=pt != 0)))


def polar_from_rapidity(pt: Array, rapidity: Array, phi: Array, mass: Array) -> dict[str, Array]:
    pt, mass = doubles(pt), doubles(mass)
    stretch = np.divide(np.hypot(pt, mass), pt, out=np.ones_like(pt), where=pt != 0)
    eta = np.arcsinh(stretch * np.sinh(doubles(rapidity)))
    return {"pt": pt, "eta": eta, "phi": wrapped(phi), "mass": mass}


def in_polar(stored: Mapping[str, Any]) -> dict[str, Array]:
    """The pt, eta, phi and mass of four-momenta. Those of them that are stored stay as they are."""
    found = find_coordinates(list(stored))
    first, second, along, fourth = (stored[name] for name in found.fields)
    pt, eta, phi, mass = first, along, second, fourth
    if not found.polar:
        px, py = doubles(first), doubles(second)
        pt, phi = np.hypot(px, py), np.arctan2(py, px)
    if found.longitudinal == "theta":
        eta = -np.log(np.tan(doubles(along) / 2))
    elif found.longitudinal != "eta":
        eta = _eta(pt, along)
    if not found.mass:  # rounding leaves some squared masses slightly negative
        mass = np.sqrt(np.maximum(doubles(fourth) ** 2 - (pt * np.cosh(doubles(eta))) ** 2, 0))
    return {"pt": pt, "eta": eta, "phi": phi, "mass": mass}


def as_jets(stored: Records) -> Records:
    """Give four-momenta in any coordinates the fields pt, eta, rapidity, phi and mass."""
    found = find_coordinates(list(stored.fields))
    pt, eta, phi, mass = map(doubles, in_polar(stored.fields).values())
    mass = np.maximum(mass, 0)
    rapidity = np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass))
    momentum = {"pt": pt, "eta": eta, "rapidity": rapidity, "phi": wrapped(phi), "mass": mass}
    others = {
        name: field
        for name, field in stored.fields.items()
        if name not in found.fields and name not in momentum
    }
    return Records(momentum | others, stored.info)
