"""`jetsmith evaluate`."""

import json
from typing import Annotated

from typer import Option, echo

from jetsmith.cli import options

_Scores = Annotated[
    list[str],
    Option(metavar="FORMULA", help="A column that is larger for signal. May be repeated."),
]
_Background = Annotated[
    str | None, Option(metavar="CONDITION", help="Which jets are background. [default: all others]")
]
_Efficiencies = Annotated[
    list[float] | None,
    Option(metavar="SHARE", help="Signal efficiency of a working point. [default: 0.1 and 0.5]"),
]
_Fraction = Annotated[
    float | None, Option(metavar="SHARE", help="Say how well this share of signal is measurable.")
]
_Data = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Measure the share of signal in this file, or quoted glob."),
]


def command(
    files: options.Samples,
    score: _Scores,
    signal: options.Signal = None,
    background: _Background = None,
    select: options.Select = None,
    efficiency: _Efficiencies = None,
    fraction: _Fraction = None,
    data: _Data = None,
    stored: options.Stored = None,
    output: options.Json = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Print the AUC, rejection and significance of scores, with uncertainties."""
    from jetsmith.plots.curves import save_performance
    from jetsmith.stats import evaluate

    first, versus = options.split_samples(files)
    jets = options.given(signal=signal, background=background, select=select, stored=stored)
    wanted = options.given(efficiencies=efficiency, fraction=fraction, data=data)
    with options.drafts(output, plot, overwrite=overwrite) as (figures, picture):
        evaluation = evaluate(first, score, versus=versus, **jets, **wanted)
        echo(evaluation)
        if figures:
            figures.write_text(json.dumps(evaluation.as_json(), indent=2) + "\n")
        if picture:
            save_performance(evaluation.curves, picture)
