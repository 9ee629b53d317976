"""The inputs of a jet algorithm at detector, particle and parton level."""

import awkward as ak

from jetsmith.io.truth import is_invisible
from jetsmith.jets.definition import read_info
from jetsmith.jets.lists import flatten
from jetsmith.support.names import check_name

LEVELS = ("detector", "particle", "parton")


def particles_at(events: ak.Array, level: str) -> ak.Array:
    """Return the visible particles of generated events at one level.

    Parameters
    ----------
    level
        "detector" for what `simulate` made; "particle" for the generator's final state; "parton"
        for the event after the shower, without neutrinos and dark matter.
    """
    check_name("level", level, LEVELS)
    if level == "parton":
        partons = flatten(_collection(events, "final_partons", level))
        seen = partons.keep(~is_invisible(partons.column("pdg_id")[partons.rows]))
        visible = partons.view(seen.offsets, seen.rows)
        return partons.nesting.restore(visible, behavior=partons.behavior)
    if level == "particle" and "generator_particles" in events.fields:
        return events["generator_particles"]
    particles = _collection(events, "particles", level)
    is_generated = read_info(particles).inputs == "generator"
    if level == "detector" and is_generated:
        raise ValueError("these events have not been through a detector; call jetsmith.simulate")
    if level == "particle" and not is_generated:
        return _collection(events, "generator_particles", level)
    return particles


def _collection(events: ak.Array, name: str, level: str) -> ak.Array:
    if name not in events.fields:
        raise ValueError(
            f"the {level} level needs {name}, which these events lack; if their file has it, "
            "name it in the fields of jetsmith.read"
        )
    return events[name]
