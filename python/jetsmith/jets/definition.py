"""What jets and particles remember of their origin. It travels in the Awkward type."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import awkward as ak
from awkward.contents import Content
from pydantic import Field

Radius = Annotated[float, Field(gt=0, le=1000)]

_PARAMETER = "jetsmith"


@dataclass(frozen=True)
class JetInfo:
    """None means unknown. Particles carry only `inputs`, which their jets inherit."""

    algorithm: str | None = None
    radius: float | None = None
    inputs: Literal["generator", "energy_flow", "clusters"] | None = None
    grooming: list[dict[str, Any]] = field(default_factory=list)  # each step's method and options

    def as_parameters(self) -> dict[str, Any]:
        """The parameters of a record type that remembers this."""
        return {_PARAMETER: vars(self) | {"grooming": [dict(step) for step in self.grooming]}}

    def radius_or(self, radius: float | None, *, needed_for: str) -> float:
        """The radius that the caller gave, or else the jets' own."""
        chosen = self.radius if radius is None else radius
        if chosen is None:
            raise ValueError(f"{needed_for} needs radius=: these jets do not carry their own")
        return float(chosen)


def read_info(jets_or_particles: Any) -> JetInfo:
    """Return what the outermost records of an array remember."""
    layout = jets_or_particles
    if not isinstance(layout, Content):
        layout = ak.to_layout(layout, allow_record=True)
    return JetInfo(**(layout.purelist_parameter(_PARAMETER) or {}))
