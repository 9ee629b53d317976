"""`jetsmith working-point`."""

from typing import Annotated

from typer import Option, echo

from jetsmith.cli import options

_Efficiency = Annotated[
    float, Option(metavar="SHARE", help="Of the signal; with --decorrelate, of the background.")
]
_Score = Annotated[
    str | None, Option(metavar="FORMULA", help="A column that is larger for signal.")
]
_Cuts = Annotated[
    list[str] | None,
    Option(
        metavar="FORMULA:SIDE",
        help="Instead, twice: a variable, and above, below, auto or window. Needs a background.",
    ),
]
_Decorrelate = Annotated[
    str | None, Option(metavar="MASS", help="Keep the background's spectrum of this mass.")
]
_Require = Annotated[
    list[str] | None, Option(metavar="CONDITION", help="A fixed cut that is part of the tagger.")
]
_Background = Annotated[str | None, Option(metavar="CONDITION", help="Which jets are background.")]
_Pt = Annotated[str, Option("--pt", metavar="FORMULA", help="The column of pT.")]
_Edges = Annotated[
    str | None,
    Option(metavar="PT,PT,...", help="The bins of pT. [default: as fine as the sample allows]"),
]


def command(
    files: options.Samples,
    output: options.Output,
    efficiency: _Efficiency,
    score: _Score = None,
    cut: _Cuts = None,
    decorrelate: _Decorrelate = None,
    require: _Require = None,
    signal: options.Signal = None,
    background: _Background = None,
    select: options.Select = None,
    pt: _Pt = "pt",
    edges: _Edges = None,
    stored: options.Stored = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Derive cuts of constant efficiency in pT, as correctionlib JSON."""
    from jetsmith.calibration.from_files import CutSettings, cuts_from_files
    from jetsmith.plots.calibration import save_working_point

    first, versus = options.split_samples(files)
    given = options.given(efficiency=efficiency, score=score, cut=cut, decorrelate=decorrelate)
    given |= options.given(require=require, signal=signal, background=background, select=select)
    given |= options.given(pt=pt, edges=options.split_numbers(edges), stored=stored)
    settings = CutSettings.parse(given)
    with options.drafts(output, plot, overwrite=overwrite) as (draft, picture):
        found = cuts_from_files(first, versus, settings)
        echo(found)
        draft.write_bytes(found.cuts.to_bytes(output))
        if picture:
            save_working_point(found.cuts, found.efficiencies, picture)
