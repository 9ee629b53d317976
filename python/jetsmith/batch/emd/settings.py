"""What `jetsmith emd` makes of the pairs."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from jetsmith.emd.histograms import MAX_BINS
from jetsmith.emd.settings import EmdSettings
from jetsmith.support.arrays import Floats, check_edges
from jetsmith.support.settings import Settings


class EmdTask(Settings):
    """A histogram, unless `matrix` or `neighbours` is given.

    Parameters
    ----------
    edges
        The histogram's edges. Without them, there are `bins` logarithmic bins (60) over `range`:
        by default the three decades below the pT that jets are rescaled to, or 1 to 1000 GeV.
    max_jets
        Use a random choice of this many jets of each sample.
    """

    edges: list[float] | None = None
    bins: int | None = Field(None, ge=1, le=MAX_BINS)
    range: tuple[float, float] | None = None
    matrix: bool = False
    neighbours: int | None = Field(None, ge=1)
    max_jets: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        choices = {
            "edges": self.edges is not None,
            "bins or range": self.bins or self.range,
            "matrix": self.matrix,
            "neighbours": self.neighbours,
        }
        if len(given := [name for name, chosen in choices.items() if chosen]) > 1:
            raise ValueError(f"{given[0]} and {given[1]} exclude each other")
        if self.range and not 0 < self.range[0] < self.range[1]:
            raise ValueError(f"logarithmic bins need 0 < low < high, not the range {self.range}")
        if self.edges is not None:
            check_edges(self.edges, most=MAX_BINS)
        return self

    @property
    def result(self) -> str:
        return "matrix" if self.matrix else "neighbours" if self.neighbours else "histogram"

    def bin_edges(self, settings: EmdSettings) -> Floats:
        top = settings.common_pt or 1000.0
        low, high = self.range or (top / 1000, top)
        return check_edges(
            self.edges or np.geomspace(low, high, (self.bins or 60) + 1), most=MAX_BINS
        )
