"""Finds the four-momentum among the fields of a record."""

from collections.abc import Sequence
from dataclasses import dataclass

# Beside pt or px these stay what users mean by them, a vertex, a lifetime or a density, unless
# the record declares itself a vector.
_GEOMETRIC = ("x", "y", "z", "t", "rho", "tau")
_MASS = ("mass", "m", "tau")

# In order of preference: a mass is exact beside pT and η, and an energy goes with px, py and pz.
_POLAR = (("eta", "pz", "theta", "z"), ("mass", "m", "energy", "e", "tau", "t"))
_CARTESIAN = (("pz", "z", "eta", "theta"), ("energy", "e", "mass", "m", "t", "tau"))
_SYSTEMS = (
    (("pt", "phi"), *_POLAR),
    (("px", "py"), *_CARTESIAN),
    (("rho", "phi"), *_POLAR),
    (("x", "y"), *_CARTESIAN),
)
MOMENTUM_SPELLINGS = frozenset(name for system in _SYSTEMS for names in system for name in names)


@dataclass(frozen=True)
class Coordinates:
    """The names of the four fields that make the momentum, and what they hold."""

    fields: tuple[str, str, str, str]
    polar: bool
    longitudinal: str
    mass: bool


def find_coordinates(fields: Sequence[str], *, is_vector: bool = False) -> Coordinates:
    """Recognise any spelling that `vector` accepts, in any letter case.

    >>> find_coordinates(["x", "y", "z", "t", "px", "py", "pz", "E"]).fields
    ('px', 'py', 'pz', 'E')
    """
    spelled = {name.lower(): name for name in fields} | {name: name for name in fields}
    if not is_vector and ("pt" in spelled or "px" in spelled):
        spelled = {name: field for name, field in spelled.items() if name not in _GEOMETRIC}
    for pair, along, temporal in _SYSTEMS:
        third = next((name for name in along if name in spelled), None)
        fourth = next((name for name in temporal if name in spelled), None)
        if third and fourth and all(name in spelled for name in pair):
            names = (spelled[pair[0]], spelled[pair[1]], spelled[third], spelled[fourth])
            return Coordinates(names, "phi" in pair, third, fourth in _MASS)
    raise TypeError(
        "particles need the fields (pt, eta, phi, mass) or (px, py, pz, E); "
        f"these have: {', '.join(fields) or 'none'}"
    )
