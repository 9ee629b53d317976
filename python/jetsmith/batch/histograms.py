"""The `[histograms.NAME]` tables: filled a chunk at a time, and added up exactly."""

import math
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from jetsmith.batch.exact import ExactSums, Terms, sum_by_bin
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import Settings

MAX_BINS = 1_000_000

Lookup = Callable[[str], NDArray[Any]]


class Axis(Settings):
    """`bins` over a `range`, evenly in the value or its logarithm; or else `edges`."""

    value: Expression
    bins: int | None = Field(None, ge=1, le=MAX_BINS)
    range: tuple[float, float] | None = None
    log: bool = False
    edges: tuple[float, ...] | None = Field(None, min_length=2, max_length=MAX_BINS + 1)
    label: str | None = None

    @model_validator(mode="after")
    def _check_binning(self) -> Self:
        regular = [self.bins is not None, self.range is not None]
        if (not all(regular)) if self.edges is None else (any(regular) or self.log):
            raise ValueError("give either bins and range, or edges")
        if self.log and self.range and min(self.range) <= 0:
            raise ValueError("a logarithmic range must be positive")
        if not np.all(np.diff(self.bin_edges()) > 0):
            raise ValueError("the bin edges must rise")
        return self

    def bin_edges(self) -> NDArray[np.float64]:
        if self.range is None or self.bins is None:
            return np.array(self.edges)
        space = np.geomspace if self.log else np.linspace
        return space(self.range[0], self.range[1], self.bins + 1)

    @property
    def extent(self) -> int:
        """The number of bins, with underflow and overflow."""
        return (self.bins or len(self.edges or ()) - 1) + 2

    def as_hist_axis(self, name: str) -> Any:
        from hist import axis

        label = self.label or self.value.text
        if self.range is not None and self.bins is not None and not self.log:
            return axis.Regular(self.bins, *self.range, name=name, label=label)
        return axis.Variable(self.bin_edges(), name=name, label=label)


class HistogramSettings(Axis):
    """The table is the x axis. It is filled for each selected jet, or each selected event."""

    y: Axis | None = None
    per: Literal["jet", "event"] = "jet"
    select: Expression | None = None
    weight: Expression | None = None  # a further factor

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if math.prod(axis.extent - 2 for axis in self.axes) > MAX_BINS:
            raise ValueError(f"a histogram may have {MAX_BINS:,} bins")
        return self

    @property
    def axes(self) -> list[Axis]:
        return [self] if self.y is None else [self, self.y]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.extent for axis in self.axes)

    @property
    def expressions(self) -> list[Expression]:
        return [axis.value for axis in self.axes] + [e for e in (self.select, self.weight) if e]

    def fill(
        self, lookup: Lookup, weights: NDArray[np.float64], wanted: NDArray[np.bool_]
    ) -> tuple[Terms, int]:
        """Return the sums of weights and of their squares, and how many entries were NaN."""
        wanted = wanted.copy()
        if self.select:
            wanted &= self.select.holds(lookup)
        if self.weight:
            weights = weights * self.weight.evaluate(lookup)
        selected = np.count_nonzero(wanted)
        bins = np.zeros(len(weights), dtype=np.int64)
        for axis in self.axes:
            values = axis.value.evaluate(lookup)
            wanted &= ~np.isnan(values)
            bins = bins * axis.extent + np.searchsorted(axis.bin_edges(), values, side="right")
        bins, weights = bins[wanted], weights[wanted]
        if not np.all(np.abs(weights) < 1e150):
            raise ValueError(
                f"the weight '{self.weight or 'weight'}' is not finite for every entry"
            )
        both = sum_by_bin(
            np.concatenate([2 * bins, 2 * bins + 1]), np.concatenate([weights, weights**2])
        )
        return both, int(selected - len(bins))

    def empty_sums(self) -> ExactSums:
        return ExactSums(2 * math.prod(self.shape))

    def as_hist(self, sums: ExactSums, scale: float) -> Any:
        """A `hist.Hist` of the totals, with every weight multiplied by `scale`."""
        from hist import Hist, storage

        axes = [axis.as_hist_axis(name) for axis, name in zip(self.axes, "xy", strict=False)]
        histogram: Any = Hist(*axes, storage=storage.Weight())
        histogram.view(flow=True)[...] = sums.values().reshape(*self.shape, 2) * [scale, scale**2]
        return histogram
