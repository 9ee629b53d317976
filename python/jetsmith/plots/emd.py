"""The flow between two jets, and the correlation dimension against the scale."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jetsmith import stats
from jetsmith.emd import Flow
from jetsmith.plots.axes import axes_or_new
from jetsmith.support.angles import delta_phi
from jetsmith.support.extras import require

_LARGEST_MARKER = 500  # points²
_WIDEST_LINE = 5  # points


def emd_flow(flow: Flow, *, labels: tuple[str, str] = ("jet A", "jet B"), ax: Any = None) -> Any:
    """Draw two jets in the rapidity-azimuth plane, joined where pT moves.

    Parameters
    ----------
    flow
        A result of `jetsmith.emd.flow`. A marker's area follows its pT, and a line's width the
        square root of its flow.
    """
    ax = axes_or_new(ax, (5.5, 5.5))
    jets = (flow.first, flow.second)
    pts = np.concatenate([jet.pt for jet in jets])
    phis = np.concatenate([jet.phi for jet in jets])
    middle = phis[pts.argmax()] if pts.any() else 0.0
    # Jets on the seam at ±π are drawn in one piece, around the hardest particle.
    first, second = (
        np.column_stack([jet.rapidity, middle + delta_phi(jet.phi, middle)]) for jet in jets
    )
    for jet, points, label, color in zip(jets, (first, second), labels, ("C3", "C0"), strict=True):
        sizes = 2 + _LARGEST_MARKER * jet.pt / (pts.max(initial=0) or 1)
        ax.scatter(*points.T, s=sizes, color=color, alpha=0.6, linewidths=0, label=label)

    rows, columns = np.nonzero(flow.matrix)
    strength = np.sqrt(flow.matrix[rows, columns] / (flow.matrix.max(initial=0) or 1))
    lines = require("matplotlib.collections", extra="plot").LineCollection(
        np.stack([first[rows], second[columns]], axis=1),
        linewidths=0.2 + _WIDEST_LINE * strength,
        colors=(0, 0, 0, 0.55),
        capstyle="round",
    )
    ax.add_collection(lines)
    ax.set(xlabel="rapidity", ylabel="azimuth φ", title=f"EMD = {flow.distance:.4g}")
    ax.set_aspect("equal", adjustable="datalim")
    for handle in ax.legend().legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([60])
    return ax


def correlation_dimension(curves: Any, *, unit: str | None = "GeV", ax: Any = None) -> Any:
    """Draw the correlation dimension against the scale, with a band of one sigma.

    Parameters
    ----------
    curves
        A `Dimension` or what `jetsmith.stats.correlation_dimension` takes; a dictionary of those
        by label; or a result of `jetsmith.stats.unmix_pairs`.
    unit
        Of the scale; None for normalised jets.
    """
    ax = axes_or_new(ax, (6, 4.5))
    if isinstance(curves, stats.Unmixed):
        curves = curves._asdict()
    by_label = curves if isinstance(curves, Mapping) else {None: curves}
    top = 1.0
    for label, curve in by_label.items():
        dimension = (
            curve if isinstance(curve, stats.Dimension) else stats.correlation_dimension(curve)
        )
        scales, values, errors = dimension.scales, dimension.values, dimension.errors
        (line,) = ax.plot(scales, values, marker=".", markersize=4, label=label)
        ax.fill_between(
            scales, values - errors, values + errors, color=line.get_color(), alpha=0.25, lw=0
        )
        # The first bins hold few pairs; their wide bands must not flatten the rest.
        top = np.max(values + errors, initial=top, where=errors < 0.4 * values)
    xlabel = "scale Q" + (f" [{unit}]" if unit else "")
    ax.set(xscale="log", xlabel=xlabel, ylabel="correlation dimension", ylim=(0, 1.15 * top))
    ticker = require("matplotlib.ticker", extra="plot")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    if isinstance(curves, Mapping):
        ax.legend(frameon=False)
    return ax
