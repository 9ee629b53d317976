"""What the figures of several sections share."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from jetsmith.plots.report import Report
from jetsmith.studies.quark_gluon.plan import AXES
from jetsmith.studies.quark_gluon.samples import Column, Jets

COLOURS = {"quark": "C0", "gluon": "C3", "forward": "C4", "central": "C1"}


def panels(report: Report, caption: str, names: Collection[str]) -> Iterator[tuple[Any, str]]:
    """Two rows of axes, one for each observable. The first gets the legend."""
    with report.figure(caption, 2, len(names) // 2, panel=(3.7, 2.9)) as axes:
        for ax, name in zip(axes.flat, names, strict=True):
            yield ax, name
            ax.set(xlabel=AXES[name], ylabel="density")
            if legend := ax.get_legend():
                legend.remove()
        axes.flat[0].legend()


def draw_density(ax: Any, jets: Jets, name: str, edges: Column, **style: Any) -> None:
    sums, _ = np.histogram(jets[name], edges, weights=jets["weight"])
    ax.stairs(
        sums / np.diff(edges) / (jets["weight"].sum() or np.nan), edges, baseline=None, **style
    )
