"""`jetsmith demo`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from jetsmith.cli import options

SAMPLE = Path(__file__).parents[2] / "data" / "demo.root"
_WIDTH = 22
_EIGHTHS = " ▏▎▍▌▋▊▉"


def command(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Keep the jets here.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the top quark in a small sample that comes with jetsmith."""
    from jetsmith.batch import run

    typer.echo("Boosted top quarks from Pythia: anti-kt jets with R = 1.0, trimming and τ32.\n")
    with TemporaryDirectory() as folder:
        summary: Any = run("demo", SAMPLE, output or Path(folder, "jets.root"), overwrite=overwrite)
    typer.echo(f"{summary}\n")
    typer.echo("\n".join(_side_by_side(list(summary.histograms.values()))))
    typer.echo(
        "\nTrimming takes away soft radiation and sharpens the top quark's peak. Jets that miss"
        "\nits b quark gather near the W's 80 GeV; asking for three prongs removes most of them."
        f"\n\nThe same by hand:  jetsmith run demo {quote(str(SAMPLE))} -o jets.root"
        "\nFor your own file:  jetsmith inspect FILE > analysis.toml"
    )


def _side_by_side(histograms: Sequence[Any]) -> Iterator[str]:
    """Histograms of one binning as bars on a common scale."""
    tallest = max(histogram.values().max() for histogram in histograms)
    titles = (histogram.axes[0].label.ljust(_WIDTH) for histogram in histograms)
    yield f"mass, GeV {' '.join(titles)}".rstrip()
    for row, edge in enumerate(histograms[0].axes[0].edges[:-1]):
        bars = (_bar(histogram.values()[row] / tallest) for histogram in histograms)
        yield f"{edge:8.0f} │{'│'.join(bars)}".rstrip()


def _bar(share: float) -> str:
    full, rest = divmod(round(8 * _WIDTH * share), 8)
    return ("█" * full + _EIGHTHS[rest]).rstrip().ljust(_WIDTH)
