"""The closure of an unfolding, and its weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from jetsmith.plots.axes import axes_or_new, literal, picture
from jetsmith.stats import Comparison, compare, effective_size

if TYPE_CHECKING:
    from jetsmith.train import Unfolding

_PANEL = (4.6, 4.2)


def closure(
    simulated: ArrayLike,
    reference: ArrayLike,
    weights: Mapping[str, ArrayLike],
    *,
    reference_weights: ArrayLike | None = None,
    bins: int | ArrayLike = 20,
    label: str = "data",
    ax: Any = None,
) -> Any:
    """Draw a variable of the simulation under each of the named `weights`, against a reference.

    The ratio hangs below the axes that are returned, as ``ax.child_axes[0]``. Their x label shows
    beneath it.
    """
    found = {
        name: compare(simulated, reference, weights=(weight, reference_weights), bins=bins)
        for name, weight in weights.items()
    }
    return comparisons(found, label=label, ax=ax)


def comparisons(found: Mapping[str, Comparison], *, label: str = "data", ax: Any = None) -> Any:
    """Draw comparisons with one reference, such as an entry of `Unfolding.closure`."""
    if not found:
        raise ValueError("there is nothing to compare with the reference")
    ax = axes_or_new(ax, _PANEL)
    lower = ax.inset_axes((0, -0.36, 1, 0.33), sharex=ax)
    first = next(iter(found.values()))
    edges, widths, shares, errors = first.edges, np.diff(first.edges), first.shares, first.errors
    centers, divisor = edges[:-1] + widths / 2, np.where(shares[1] > 0, shares[1], np.nan)
    ax.errorbar(centers, shares[1] / widths, errors[1] / widths, fmt="k.", label=label, zorder=3)
    lower.bar(centers, 2 * errors[1] / divisor, widths, 1 - errors[1] / divisor, color="0.87")
    lower.use_sticky_edges = False
    lower.axhline(1, color="gray", linewidth=0.8)
    for name, one in found.items():
        text = f"{literal(name)}, χ²/ndf = {one.chi2:,.0f}/{one.ndf}"
        line = ax.stairs(one.shares[0] / widths, edges, baseline=None, label=text, linewidth=1.4)
        color = line.get_edgecolor()
        lower.errorbar(
            centers, one.shares[0] / divisor, one.errors[0] / divisor, fmt=".", color=color
        )
    ax.set(ylabel="density", xlim=(edges[0], edges[-1]), ylim=(0, 1.35 * ax.get_ylim()[1]))
    ax.tick_params(labelbottom=False)
    ax.xaxis.set_label_coords(0.5, -0.48)
    lower.set_ylabel(f"÷ {label}")
    ax.legend(frameon=False, fontsize=8)
    return ax


def unfolding_weights(result: "Unfolding", *, step: int = 2, ax: Any = None) -> Any:
    """Draw the factors on the prior weights after one step of each iteration."""
    if step not in (1, 2):
        raise ValueError(f"step must be 1 or 2, not {step!r}")
    ax = axes_or_new(ax, _PANEL)
    rows, among = (result.step1, result.has_reco) if step == 1 else (result.step2, result.has_truth)
    among = among & (result.prior != 0)
    factors = np.log(rows[:, among] / result.prior[among])
    edges = np.linspace(factors.min() - 0.1, factors.max() + 0.1, 61)
    for number, (factor, row) in enumerate(zip(factors, rows, strict=True), 1):
        text = f"iteration {number}, effective size {effective_size(row[result.has_truth]):,.0f}"
        ax.stairs(np.histogram(factor, edges)[0], edges, label=text)
    ax.set(xlabel=f"ln(weight ÷ prior), after step {step}", ylabel="events", yscale="log")
    ax.set_ylim(0.5, ax.get_ylim()[1] ** 1.35)
    ax.legend(frameon=False, fontsize=8)
    return ax


def save_unfolding(result: "Unfolding", path: Path) -> None:
    """Write each feature's closure at detector level, and the weights of both steps."""
    with picture(path, len(result.closure) + 2, columns=3, panel=_PANEL) as axes:
        for name, found in result.closure.items():
            comparisons(found, ax=next(axes)).set_xlabel(f"{literal(name)}, detector level")
        for step in (1, 2):
            unfolding_weights(result, step=step, ax=next(axes))
