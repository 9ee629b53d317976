"""`jetsmith topics`."""

import json
from contextlib import ExitStack
from pathlib import Path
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
_Second = Annotated[str | None, _text("CONDITION", "The second's. [default: all other jets]")]
_Method = Annotated[str, _text("NAME", "roc, likelihood or anchor.")]
_Bins = Annotated[int | None, _text("N", "Quantile bins. [default: more for more jets]")]
_Trim = Annotated[float, _text("SHARE", "Leave up to so much out of the fit at either end.")]
_Printed = Annotated[bool, Option("--printed", help="Fit as the paper does.")]
_Force = Annotated[bool, Option("--force", help="Give numbers even if they cannot be trusted.")]
_Bootstrap = Annotated[int, _text("N", "Check the errors with so many replicas.")]
_Seed = Annotated[int, _text("S", "Of the replicas.")]
_Select = Annotated[list[str] | None, _text("CONDITION", "A cut on all jets.")]
_Show = Annotated[list[str] | None, _text("FORMULA", "A further observable to give the topics of.")]
_Slices = Annotated[str | None, _text("FORMULA", "Give the fractions in slices of this.")]
_SliceEdges = Annotated[str | None, _text("X0,X1,...", "The edges of the slices.")]
_Label = Annotated[str | None, _text("FORMULA", "Test sample independence for each true class.")]
_Stored = Annotated[str | None, _text("NAME", "The files' collection of jets.")]
_Error = Annotated[list[str] | None, _text("NAME", "A table's errors. [default: the statistical]")]
_Covariance = Annotated[
    list[str] | None, _text("FILE", "A covariance or correlation matrix; once for each sample.")
]
_Density = Annotated[bool | None, Option(help="Whether a table's values are divided by bin width.")]
_Json = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write fractions and topics as JSON."),
]
_Plot = Annotated[Path | None, _text("FILE", "Draw the fits and topics: .png, .pdf or .svg.")]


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
    select: _Select = None,
    show: _Show = None,
    slices: _Slices = None,
    slice_edges: _SliceEdges = None,
    label: _Label = None,
    stored: _Stored = None,
    error: _Error = None,
    covariance: _Covariance = None,
    density: _Density = None,
    output: _Json = None,
    plot: _Plot = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Separate two mixtures, such as forward and central jets, into two topics without labels."""
    from jetsmith.execute import whole_file
    from jetsmith.plots.topics import save_topics
    from jetsmith.stats.topics import measure

    samples = {"observable": observable, "first": first, "second": second}
    fitting = {"method": method, "bins": bins, "trim": trim, "printed": printed, "force": force}
    jets = {"select": select, "show": show, "slices": slices, "label": label, "stored": stored}
    tables = {"error": error, "covariance": covariance, "density": density}
    others = {
        "bootstrap": bootstrap,
        "seed": seed,
        "slice_edges": options.split_numbers(slice_edges),
    }
    given: dict[str, Any] = {**samples, **fitting, **jets, **tables, **others}
    with ExitStack() as outputs:
        numbers, picture = (
            path and outputs.enter_context(whole_file(path, overwrite=overwrite))
            for path in (output, plot)
        )
        chosen = {key: value for key, value in given.items() if value is not None}
        measurement = measure(*options.split_samples(files), **chosen)
        echo(measurement)
        if numbers:
            numbers.write_text(json.dumps(measurement.as_json()) + "\n")
        if picture:
            save_topics(measurement, picture)
