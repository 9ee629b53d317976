"""Finds the four-momentum among the fields of a record."""

from collections.abc import Sequence
from dataclasses import dataclass

# In order of preference. Beside pt or px, the geometric spellings (x, z, t, tau) stay what users
# mean by them, a vertex or a lifetime, unless the record declares itself a vector.
_POLAR = (("pt", "phi"), ("rho", "phi"))
_TRANSVERSE = (_POLAR[0], ("px", "py"), _POLAR[1], ("x", "y"))
_MASS = ("mass", "m", "tau")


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
    for pair in _TRANSVERSE:
        polar = pair in _POLAR
        # A mass is exact beside pT and η; an energy is what goes with px, py and pz.
        along = ("eta", "pz", "theta", "z") if polar else ("pz", "eta", "theta", "z")
        temporal = ("mass", "m", "energy", "e") if polar else ("energy", "e", "mass", "m")
        third = next((name for name in along if name in spelled), None)
        fourth = next((name for name in (*temporal, "tau", "t") if name in spelled), None)
        if third and fourth and all(name in spelled for name in pair):
            if not is_vector and pair[0] in ("pt", "px") and {third, fourth} & {"z", "t", "tau"}:
                continue
            names = (spelled[pair[0]], spelled[pair[1]], spelled[third], spelled[fourth])
            return Coordinates(names, polar, third, fourth in _MASS)
    raise TypeError(
        "particles need the fields (pt, eta, phi, mass) or (px, py, pz, E); "
        f"these have: {', '.join(fields) or 'none'}"
    )
