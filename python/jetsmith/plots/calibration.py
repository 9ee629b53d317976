"""Working points, sculpting, template fits and measured efficiencies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith import calibration
from jetsmith.calibration import Binned, Cuts, Measurement
from jetsmith.calibration.spectra import MASS_EDGES
from jetsmith.plots.axes import axes_or_new, literal, picture

_PT = "jet $p_T$ [GeV]"


def binned(
    series: Mapping[str, Binned], *, xlabel: str = _PT, ylabel: str = "", ax: Any = None
) -> Any:
    """Draw named efficiencies, rejections or responses as points with errors."""
    ax = axes_or_new(ax)
    for name, values in series.items():
        _points(ax, values, label=literal(name))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.legend(frameon=False)
    return ax


def cuts(cuts: Cuts, *, variable: str | None = None, ax: Any = None) -> Any:
    """Draw the cuts on one variable, by default the first: against pT, or against ρ at three pT."""
    ax = axes_or_new(ax)
    variable = variable or next(iter(cuts.bounds.values())).variable.text
    bounds = {n: bound for n, bound in cuts.bounds.items() if bound.variable.text == variable}
    if not bounds:
        raise ValueError(f"there is no cut on {variable!r} in {cuts}")
    has_rho = "rho" in cuts.inputs
    pt = np.geomspace(cuts.edges[0], cuts.edges[-1], 7 if has_rho else 200)
    rho = np.linspace(-8, -1, 200)
    for name, bound in bounds.items():
        for at in pt[1::2] if has_rho else ():
            ax.plot(rho, cuts.limits(rho=rho, pt=at)[name], label=f"$p_T$ = {at:.0f} GeV")
        if not has_rho:
            ax.plot(pt, cuts.limits(pt=pt)[name], label=literal(str(bound)))
    ax.set(
        xlabel=r"$\rho = \ln(m^2 / p_T^2)$" if has_rho else _PT,
        ylabel=f"cut on {literal(variable)}",
    )
    ax.legend(frameon=False)
    return ax


def sculpting(
    background: Any,
    taggers: Mapping[str, Any],
    *,
    mass: str = "mass",
    edges: Any = MASS_EDGES,
    ax: Any = None,
) -> Any:
    """Draw the background's mass spectrum before and after each named tagger, at equal area."""
    ax = axes_or_new(ax)
    options = {"mass": mass, "edges": edges}
    before = calibration.mass_shapes(background, "true", **options)[0]
    ax.stairs(before.values, before.edges, fill=True, color="0.85", label="all jets")
    for name, passed in taggers.items():
        shape = calibration.mass_shapes(background, passed, **options)[0]
        divergence = calibration.sculpting(background, passed, **options)
        _points(ax, shape, label=f"{literal(name)}, JSD {divergence}")
    ax.set(xlabel="jet mass [GeV]", ylabel="share of jets", xlim=before.edges[[0, -1]])
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])
    ax.legend(frameon=False)
    return ax


def template_fit(
    fit: calibration.TemplateFit, mass_edges: Any, *, passed: bool = True, ax: Any = None
) -> Any:
    """Draw the data that pass, or that fail, over the stack of fitted templates."""
    ax = axes_or_new(ax)
    half, edges = int(not passed), np.asarray(mass_edges, dtype=float)
    below = np.zeros(len(edges) - 1)
    for name, counts in reversed(fit.fitted.items()):
        ax.stairs(below + counts[half], edges, baseline=below, fill=True, label=literal(name))
        below = below + counts[half]
    data = Binned(edges, fit.data[half], np.sqrt(fit.data_variances[half]))
    _points(ax, data, color="black", label="data")
    ax.set(xlabel="jet mass [GeV]", ylabel="jets", xlim=edges[[0, -1]], ylim=(0, None))
    title = f"χ² / ndf = {fit.chi2:.1f} / {fit.degrees_of_freedom}"
    ax.legend(frameon=False, title=f"{'pass' if passed else 'fail'}; {title}")
    return ax


def measurement(
    result: Measurement, *, ratio: bool = False, xlabel: str | None = None, ax: Any = None
) -> Any:
    """Draw data and simulation, or with `ratio` the scale factor. A band has the whole error."""
    ax = axes_or_new(ax)
    data, simulated = result.efficiency, result.simulated_efficiency
    systematic, label = result.systematic, "signal efficiency"
    with np.errstate(all="ignore"):
        if ratio:
            data, systematic = result.scale_factor, systematic / simulated.values
            label = "scale factor"
            ax.axhline(1, color="gray", linestyle=":")
        elif result.is_rejection:
            data, simulated, label = data.inverse(), simulated.inverse(), "background rejection"
            systematic = systematic * data.values**2
    total = np.hypot(data.errors, systematic)
    shown = np.isfinite(data.values + total)
    widths = np.diff(data.edges)[shown]
    band = {"bottom": (data.values - total)[shown], "align": "edge", "color": "0.85"}
    ax.use_sticky_edges = False
    ax.bar(data.edges[:-1][shown], 2 * total[shown], widths, label="stat. ⊕ syst.", **band)
    if not ratio:
        _points(ax, simulated, color="C3", marker="s", fillstyle="none", label="simulation")
    _points(ax, data, color="black", label="data")
    by = result.by.text
    ax.set(xlabel=xlabel or (_PT if by == "pt" else literal(by)), ylabel=label)
    ax.legend(frameon=False)
    return ax


def save_working_point(tagger: Cuts, efficiencies: Mapping[str, Binned], path: Path) -> None:
    """Write each variable's cuts and the efficiencies side by side."""
    variables = list(dict.fromkeys(bound.variable.text for bound in tagger.bounds.values()))
    with picture(path, len(variables) + len(efficiencies), columns=4, panel=(4.5, 4)) as axes:
        for variable in variables:
            cuts(tagger, variable=variable, ax=next(axes))
        for name, values in efficiencies.items():
            binned({name: values}, ylabel="efficiency", ax=next(axes)).set_ylim(bottom=0)


def _points(ax: Any, series: Binned, **style: Any) -> None:
    shown = np.isfinite(series.values)
    half = np.diff(series.edges)[shown] / 2
    centers, errors = series.edges[:-1][shown] + half, np.nan_to_num(series.errors[shown])
    style = {"marker": "o", "markersize": 3.5, "linestyle": "none", "linewidth": 1} | style
    ax.errorbar(centers, series.values[shown], errors, half, **style)
