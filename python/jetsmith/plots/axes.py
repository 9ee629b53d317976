"""Where a figure is drawn."""

from typing import Any

from jetsmith.support.extras import require


def axes_or_new(ax: Any, size: tuple[float, float]) -> Any:
    """Return `ax`, or the axes of a new pyplot figure of this size in inches."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", extra="plot")
        _, ax = pyplot.subplots(figsize=size, layout="constrained")
        ax.tick_params(which="both", direction="in", top=True, right=True)
    return ax


def literal(name: str) -> str:
    """Matplotlib takes $ for mathematics, and hides a label that starts with _."""
    return name.replace("$", r"\$").lstrip("_")
