"""One HTML page of text, tables and figures, which needs no other file."""

import base64
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from os import PathLike
from typing import Any

from jetsmith.execute import whole_file
from jetsmith.stats import Estimate
from jetsmith.support.extras import require

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       color: #1a1a1a; background: white }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
figure { margin: 1.5rem 0; overflow-x: auto }
figcaption { color: #555; font-size: 0.9rem; margin-top: 0.4rem }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 0.92rem }
th, td { padding: 0.2rem 0.7rem; text-align: right; border-bottom: 1px solid #e2e2e2 }
td { white-space: nowrap }
th { border-bottom-color: #888 }
th:first-child, td:first-child { text-align: left }
"""
_TICKS = {"xtick.direction": "in", "ytick.direction": "in", "xtick.top": True, "ytick.right": True}
_DOTS_PER_INCH = 110


class Report:
    """A page that grows downwards. Whatever it is given stays text."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts: list[str] = []

    def section(self, heading: str) -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2>")

    def text(self, paragraph: str) -> None:
        self._parts.append(f"<p>{escape(paragraph)}</p>")

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Cells may be text, numbers or estimates. None and NaN show as a dash."""
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._captioned("<table>\n" + "\n".join(lines) + "\n</table>", caption)

    @contextmanager
    def figure(
        self,
        caption: str,
        rows: int = 1,
        columns: int = 1,
        *,
        panel: tuple[float, float] = (4.4, 3.5),
        **options: Any,
    ) -> Iterator[Any]:
        """Yield axes to draw on, as `Figure.subplots` gives them; each is `panel` inches large."""
        matplotlib = require("matplotlib", extra="plot")
        figures = require("matplotlib.figure", extra="plot")
        image = io.BytesIO()
        with matplotlib.rc_context({**_TICKS, "legend.frameon": False, "legend.fontsize": 8}):
            figure = figures.Figure((panel[0] * columns, panel[1] * rows), layout="constrained")
            yield figure.subplots(rows, columns, **options)
            figure.savefig(image, format="png", dpi=_DOTS_PER_INCH, bbox_inches="tight")
        data = base64.b64encode(image.getvalue()).decode()
        self._captioned(
            f'<img src="data:image/png;base64,{data}" alt="{escape(caption)}">', caption
        )

    def write(self, path: str | PathLike[str]) -> None:
        head = f'<meta charset="utf-8">\n<title>{self._title}</title>\n<style>{_STYLE}</style>'
        page = ['<!doctype html>\n<html lang="en">', head, f"<h1>{self._title}</h1>", *self._parts]
        with whole_file(path, overwrite=True) as draft:
            draft.write_text("\n".join(page) + "\n</html>\n", encoding="utf-8")

    def _captioned(self, content: str, caption: str) -> None:
        self._parts.append(f"<figure>{content}<figcaption>{escape(caption)}</figcaption></figure>")


def _row(tag: str, cells: Sequence[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_text(cell))}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: Any) -> str:
    value = cell.value if isinstance(cell, Estimate) else cell
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return f"{cell:,}" if type(cell) is int else str(cell)
