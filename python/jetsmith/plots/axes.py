"""Where a figure is drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jetsmith.support.extras import require
from jetsmith.support.names import check_name

PANEL = (5.5, 4.5)


def axes_or_new(ax: Any, size: tuple[float, float] = PANEL) -> Any:
    """Return `ax`, or the axes of a new pyplot figure of this size in inches."""
    if ax is None:
        pyplot = require("matplotlib.pyplot", extra="plot")
        _, ax = pyplot.subplots(figsize=size, layout="constrained")
        ax.tick_params(which="both", direction="in", top=True, right=True)
    return ax


def literal(name: str) -> str:
    """Matplotlib takes $ for mathematics, and hides a label that starts with _."""
    return name.replace("$", r"\$").lstrip("_")


def picture_format(path: Path) -> str:
    """The format that the extension names. Commands ask before their work, and not after it."""
    known = require("matplotlib.backend_bases", extra="plot").FigureCanvasBase.filetypes
    return check_name("extension of a picture", path.suffix[1:].lower() or "png", known)


@contextmanager
def picture(
    path: Path, count: int, *, columns: int, panel: tuple[float, float]
) -> Iterator[Iterator[Any]]:
    """Yield `count` axes, each `panel` inches large, and then write them to a file."""
    columns, rows = min(columns, count), -(-count // columns)
    figures = require("matplotlib.figure", extra="plot")
    figure = figures.Figure((panel[0] * columns, panel[1] * rows), layout="constrained")
    yield (figure.add_subplot(rows, columns, place + 1) for place in range(count))
    figure.savefig(path, dpi=120, format=picture_format(path))
