"""The options that define a distance."""

from typing import Self, TypedDict

from pydantic import Field, model_validator

from jetsmith.jets.definition import JetInfo
from jetsmith.support.settings import Settings


class EmdSettings(Settings):
    """How jets are prepared and compared.

    Parameters
    ----------
    radius
        R. By default the jets' own.
    beta
        The power of ΔR / R. No root is taken of the result.
    normalize
        Rescale each jet to a scalar sum of pT of 1.
    total_pt
        Rescale each jet to this scalar sum of pT, in GeV.
    center
        Move each jet's pT centroid in rapidity and φ to the origin. Whole events are refused.
    rotate
        Also turn the principal axis onto φ, and reflect until both third moments are positive.
    """

    radius: float | None = Field(None, gt=0)
    beta: float = Field(1.0, gt=0)
    normalize: bool = False
    total_pt: float | None = Field(None, ge=1e-100, le=1e100)
    center: bool = True
    rotate: bool = False

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.normalize and self.total_pt is not None:
            raise ValueError("normalize is total_pt = 1; give only one of the two")
        if self.rotate and not self.center:
            raise ValueError("rotate turns a jet about its centroid, so it needs center")
        return self

    @property
    def common_pt(self) -> float | None:
        """The sum of pT that every jet is rescaled to, if any."""
        return 1.0 if self.normalize else self.total_pt

    def radius_for(self, *infos: JetInfo) -> float:
        """The given radius, or else the one that all these samples share."""
        radii = {info.radius_or(self.radius, needed_for="the EMD") for info in infos}
        if len(radii) > 1:
            raise ValueError(f"the EMD needs radius=: these jets have the radii {sorted(radii)}")
        return radii.pop()


class Options(TypedDict, total=False):
    """`EmdSettings`, as keywords."""

    radius: float | None
    beta: float
    normalize: bool
    total_pt: float | None
    center: bool
    rotate: bool
