"""`jetsmith topics`."""

import json
from typing import Annotated, Any

from typer import Argument, Option, echo

from jetsmith.cli import options


def _text(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


_Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="Files of jets; CSV or HEPData YAML tables; or histograms, as FILE.root:NAME or UHI "
        'JSON. Those after "vs" are the second sample.',
    ),
]
_Observable = Annotated[
    str | None, _text("FORMULA", "What to fit. [default: a table's binned variable]")
]
_First = Annotated[
    str | None, _text("CONDITION", "The first sample's jets, or its name in a table.")
]
_Second = Annotated[
    str | None, _text("CONDITION", "The second sample's. [default: all other jets]")
]
_Method = Annotated[str, _text("NAME", "roc, likelihood or anchor.")]
_Bins = Annotated[int | None, _text("N", "Quantile bins. [default: more for more jets]")]
_Trim = Annotated[float, _text("SHARE", "Leave up to so much out of the fit at either end.")]
_Printed = Annotated[bool, Option("--printed", help="Fit as the paper does.")]
_Force = Annotated[bool, Option("--force", help="Give numbers even if they cannot be trusted.")]
_Bootstrap = Annotated[int, _text("N", "Check the errors with so many replicas.")]
_Seed = Annotated[int, _text("S", "Seeds the replicas.")]
_Show = Annotated[list[str] | None, _text("FORMULA", "A further observable to give the topics of.")]
_Slices = Annotated[str | None, _text("FORMULA", "Give the fractions in slices of this.")]
_SliceEdges = Annotated[str | None, _text("X0,X1,...", "The edges of the slices.")]
_Label = Annotated[str | None, _text("FORMULA", "Test sample independence for each true class.")]
_Error = Annotated[list[str] | None, _text("NAME", "A table's errors. [default: the statistical]")]
_Covariance = Annotated[
    list[str] | None, _text("FILE", "A covariance or correlation matrix; once for each sample.")
]
_Density = Annotated[bool | None, Option(help="Whether a table's values are divided by bin width.")]


def command(
    files: _Files,
    observable: _Observable = None,
    first: _First = None,
    second: _Second = None,
    method: _Method = "roc",
    bins: _Bins = None,
    trim: _Trim = 0.0,
    printed: _Printed = False,
    force: _Force = False,
    bootstrap: _Bootstrap = 0,
    seed: _Seed = 0,
    select: options.Select = None,
    show: _Show = None,
    slices: _Slices = None,
    slice_edges: _SliceEdges = None,
    label: _Label = None,
    stored: options.Stored = None,
    error: _Error = None,
    covariance: _Covariance = None,
    density: _Density = None,
    output: options.Json = None,
    plot: options.Plot = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Separate two mixtures, such as forward and central jets, into two topics without labels."""
    from jetsmith.plots.topics import save_topics
    from jetsmith.stats.topics import measure

    given = options.given(observable=observable, first=first, second=second)
    given |= options.given(method=method, bins=bins, trim=trim, printed=printed, force=force)
    given |= options.given(bootstrap=bootstrap, seed=seed)
    given |= options.given(select=select, show=show, label=label, stored=stored)
    given |= options.given(slices=slices, slice_edges=options.split_numbers(slice_edges))
    given |= options.given(error=error, covariance=covariance, density=density)
    with options.drafts(output, plot, overwrite=overwrite) as (numbers, picture):
        measurement = measure(*options.split_samples(files), **given)
        echo(measurement)
        if numbers:
            numbers.write_text(json.dumps(measurement.as_json()) + "\n")
        if picture:
            save_topics(measurement, picture)
