"""The `[input]` table of an analysis, which is also the options of `jetsmith.read`."""

from difflib import get_close_matches
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from jetsmith.jets.clustering import Algorithm
from jetsmith.jets.coordinates import find_coordinates
from jetsmith.jets.kinds import CHARGE_FIELDS, CODE_FIELDS
from jetsmith.support.names import check_name
from jetsmith.support.settings import Settings

_GEV = {"GeV": 1.0, "MeV": 1e-3, "TeV": 1e3}
_OWN_SPELLING = dict.fromkeys(CODE_FIELDS, "pdg_id") | dict.fromkeys(CHARGE_FIELDS, "charge")


class InputSettings(Settings):
    """How to read files. Known layouts need none of these.

    Attributes
    ----------
    tree
        The TTree or RNTuple, if a file holds several and none has a usual name.
    particles
        Another collection of a known layout, such as "Tower" or "GenCands"; or a column mapping
        from particle fields to branches. A mapping without a mass gives massless particles.
    jets, constituents
        Column mappings for stored jets. Constituents alone are summed to jets.
    units
        Of the mapped momenta.
    weight, run, lumi, event
        Branches to use instead of the layout's own.
    inputs, algorithm, radius
        What the particles are and how stored jets were made, where the file does not say.
    recluster
        Allow `particles` from a file that holds only its jets' constituents.
    drop_invalid
        Drop particles with NaN, infinite or negative momenta, and count them in `dropped`.
    puppi
        Weight PFNano's momenta. By default, yes, except in stored jets made without PUPPI.
    keep_species
        Give Delphes's tracks their true species, which no detector measures.
    correct_jets, min_quality, drop_pileup
        For MOD files: apply the jet energy correction; keep jets of at least this quality; leave
        out constituents from pile-up vertices.
    """

    tree: str | None = None
    particles: str | dict[str, str] | None = None
    jets: dict[str, str] | None = None
    constituents: dict[str, str] | None = None
    units: str | None = None
    weight: str | None = None
    run: str | None = None
    lumi: str | None = None
    event: str | None = None
    inputs: Literal["generator", "energy_flow", "clusters"] | None = None
    algorithm: Algorithm | None = None
    radius: float | None = Field(default=None, gt=0)
    recluster: bool = False
    drop_invalid: bool = False
    puppi: bool | None = None
    keep_species: bool = False
    correct_jets: bool = True
    min_quality: int = Field(default=2, ge=0, le=3)
    drop_pileup: bool = False

    @property
    def mappings(self) -> dict[str, dict[str, str]]:
        """The column mappings that were given, by the collection that each makes."""
        given = {
            "particles": self.particles,
            "jets": self.jets,
            "jets.constituents": self.constituents,
        }
        return {name: mapping for name, mapping in given.items() if isinstance(mapping, dict)}

    @property
    def to_gev(self) -> float:
        return _GEV[self.units or "GeV"]

    @field_validator("units")
    @classmethod
    def _spell_units(cls, units: str | None) -> str | None:
        spelled = {name.lower(): name for name in _GEV}
        return units and check_name("unit", spelled.get(units.lower(), units), _GEV)

    @field_validator("particles", "jets", "constituents")
    @classmethod
    def _check_mapping(cls, mapping: Any) -> Any:
        if not isinstance(mapping, dict):
            return mapping
        try:
            find_coordinates([*mapping, "mass"])
        except TypeError:
            raise ValueError(
                "a mapping needs the keys pt, eta, phi or px, py, pz; "
                f"this one has: {', '.join(mapping) or 'none'}"
            ) from None
        # Unknown keys are carried along, so a slip here would leave the particles massless.
        if not {"mass", "m", "energy", "e"} & set(map(str.lower, mapping)):
            for key in mapping:
                if meant := get_close_matches(key.lower(), ("mass", "energy"), 1, cutoff=0.75):
                    raise ValueError(f"did you mean {meant[0]!r} by {key!r}?")
        return {_OWN_SPELLING.get(key, key): branch for key, branch in mapping.items()}

    @model_validator(mode="after")
    def _units_need_a_mapping(self) -> Self:
        if self.units and not self.mappings:
            raise ValueError("units go with a column mapping; known layouts have their own")
        return self
