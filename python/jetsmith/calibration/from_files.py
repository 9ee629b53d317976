"""Derives cuts from files of jets: what `jetsmith working-point` does."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from jetsmith.calibration.binned import Binned, efficiency
from jetsmith.calibration.binning import check_share
from jetsmith.calibration.cuts import Cuts
from jetsmith.calibration.spectra import sculpting
from jetsmith.calibration.two_variables import check_sides, optimize_cuts
from jetsmith.calibration.working_points import decorrelate, working_point
from jetsmith.io.paths import Inputs
from jetsmith.stats import Estimate
from jetsmith.stats.jet_rows import read_jets
from jetsmith.support.arrays import check_edges
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import Settings
from jetsmith.support.tables import aligned_rows


class CutSettings(Settings):
    efficiency: float
    score: Expression | None = None
    cut: tuple[str, ...] = ()
    decorrelate: Expression | None = None
    require: tuple[Expression, ...] = ()
    signal: Expression | None = None
    background: Expression | None = None
    select: tuple[Expression, ...] = ()
    pt: Expression = Field(default_factory=lambda: Expression("pt"))
    edges: tuple[float, ...] | None = None
    stored: str | None = None

    @property
    def sides(self) -> dict[str, str]:
        pairs = (text.partition(":") for text in self.cut)
        return {variable: side.strip().lower() or "auto" for variable, _, side in pairs}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        check_share(self.efficiency)
        if bool(self.score) == bool(self.cut):
            raise ValueError("give either one score, or two variables to cut on")
        if self.cut:
            check_sides(self.sides)
        if self.decorrelate and (self.cut or self.edges):
            raise ValueError("decorrelation takes one score, and chooses its own edges")
        if self.edges is not None:
            check_edges(self.edges, above=0)
        return self


@dataclass(frozen=True)
class FoundCuts:
    """The cuts, and what they keep of the jets that they were made from."""

    cuts: Cuts
    efficiencies: dict[str, Binned]
    sculpting: Estimate | None

    def __str__(self) -> str:
        edges = self.cuts.edges
        columns = {"pT": next(iter(self.efficiencies.values())).labels}
        if list(self.cuts.inputs) == ["pt"]:
            limits = self.cuts.limits(pt=np.sqrt(edges[1:] * edges[:-1]))
            columns |= {
                str(self.cuts.bounds[n]): [f"{x:.6g}" for x in v] for n, v in limits.items()
            }
        for name, kept in self.efficiencies.items():
            shown = kept if name == "signal" else kept.inverse()
            title = "signal efficiency" if name == "signal" else "background rejection"
            columns[title] = list(map(str, shown))
        lines = aligned_rows([list(columns), *zip(*columns.values(), strict=True)])
        if self.sculpting is not None:
            lines.append(f"Sculpting from 50 to 300 GeV: {self.sculpting}")
        return "\n".join(lines)


def cuts_from_files(files: Inputs, versus: Inputs | None, settings: CutSettings) -> FoundCuts:
    """The background is in `versus`, or else among `files` if a condition says which it is."""
    samples = _read(files, versus, settings)
    options: dict[str, Any] = {"pt": settings.pt, "require": settings.require}
    share, shape = settings.efficiency, None
    if settings.score is None:
        options["edges"] = settings.edges
        cuts = optimize_cuts(
            samples["signal"], samples["background"], settings.sides, share, **options
        )
    elif mass := settings.decorrelate:
        cuts = decorrelate(samples["background"], settings.score, share, mass=mass, **options)
        shape = sculpting(samples["background"], cuts, mass=mass)
    else:
        cuts = working_point(
            samples["signal"], settings.score, share, edges=settings.edges, **options
        )
    kept = {n: efficiency(j, cuts, edges=cuts.edges, by=settings.pt) for n, j in samples.items()}
    return FoundCuts(cuts, kept, shape)


def _read(files: Inputs, versus: Inputs | None, settings: CutSettings) -> dict[str, Any]:
    signal, background = settings.signal, settings.background
    if versus is not None or (signal and background):
        sources = {"signal": (files, signal), "background": (versus or files, background)}
    elif settings.decorrelate and not signal:
        sources = {"background": (files, background)}
    elif settings.decorrelate or settings.cut:
        raise ValueError("this needs a background: its files after vs, or conditions for both")
    elif background:
        raise ValueError("signal and background share their files, so each needs its condition")
    else:
        sources = {"signal": (files, signal)}
    used = [settings.pt, settings.score, settings.decorrelate, *settings.require]
    columns = [formula.text for formula in used if formula] + list(settings.sides)
    return {
        name: read_jets(
            paths,
            columns,
            select=[*settings.select, *filter(None, [label])],
            stored=settings.stored,
        )
        for name, (paths, label) in sources.items()
    }
