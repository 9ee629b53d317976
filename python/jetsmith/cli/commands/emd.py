"""`jetsmith emd`."""

from typing import Annotated, Any

import typer

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


_Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Paths, globs, list files or URLs.")
]
_Analysis = Annotated[
    str | None,
    _option("Jets", "Defines and selects the jets, as for run. Without it: the files' own jets."),
]
_Jets = Annotated[
    str | None, _option("Jets", "Take the jets of this groomer of the analysis.", metavar="NAME")
]
_Others = Annotated[
    list[str] | None,
    _option("Jets", "Pair the jets with those of this input; may be repeated.", metavar="FILE"),
]
_OtherAnalysis = Annotated[
    str | None, _option("Jets", "Pair the jets with those that this analysis selects.")
]
_MaxJets = Annotated[
    int | None, _option("Jets", "Take N jets of each sample, at random.", metavar="N")
]
_Radius = Annotated[float | None, _option("Distance", "R. Without it: the jets' own.")]
_Beta = Annotated[float, _option("Distance", "The power of ΔR / R.")]
_Normalize = Annotated[bool, _option("Distance", "Rescale each jet to 1.", "--normalize")]
_TotalPt = Annotated[
    float | None, _option("Distance", "Rescale each jet to this sum of pT.", metavar="GEV")
]
_Center = Annotated[bool, _option("Distance", "Move each jet's pT centroid to the origin.")]
_Rotate = Annotated[bool, _option("Distance", "Align the jets' principal axes.", "--rotate")]
_Bins = Annotated[int | None, _option("Result", "Logarithmic bins; 60 unless given.", metavar="N")]
_Range = Annotated[
    tuple[float, float] | None,
    _option(
        "Result",
        "Of those bins. Without it: three decades up to the common pT, or to 1000 GeV.",
        "--range",
        metavar="LOW HIGH",
    ),
]
_Edges = Annotated[str | None, _option("Result", "Any other bins.", metavar="Q0,Q1,...")]
_Matrix = Annotated[bool, _option("Result", "Write every distance instead.", "--matrix")]
_Neighbours = Annotated[
    int | None, _option("Result", "Write each jet's K nearest jets instead.", metavar="K")
]


def command(
    files: _Files,
    output: options.Output,
    analysis: _Analysis = None,
    jets: _Jets = None,
    others: _Others = None,
    other_analysis: _OtherAnalysis = None,
    max_jets: _MaxJets = None,
    radius: _Radius = None,
    beta: _Beta = 1.0,
    normalize: _Normalize = False,
    total_pt: _TotalPt = None,
    center: _Center = True,
    rotate: _Rotate = False,
    bins: _Bins = None,
    bin_range: _Range = None,
    edges: _Edges = None,
    matrix: _Matrix = False,
    neighbours: _Neighbours = None,
    threads: options.Threads = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    shard: options.Shard = None,
    skip_bad_files: options.SkipBadFiles = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Histogram the energy mover's distances of all pairs of jets.

    The output is an .npz file for jetsmith.emd.load. After any failure, the same command again
    does only the pairs that are missing.
    """
    from jetsmith.batch.emd_running import run_emd
    from jetsmith.batch.emd_settings import EmdTask
    from jetsmith.emd import EmdSettings

    rescaling = {"normalize": normalize, "total_pt": total_pt}
    settings = EmdSettings.parse(
        {"radius": radius, "beta": beta, "center": center, "rotate": rotate, **rescaling}
    )
    listed = None if edges is None else edges.strip("[] ").replace(",", " ").split()
    binning = {"edges": listed, "bins": bins, "range": bin_range}
    task = EmdTask.parse(
        {"matrix": matrix, "neighbours": neighbours, "max_jets": max_jets, **binning}
    )
    with progress_bar() as progress:
        summary = run_emd(
            files,
            output,
            settings,
            task,
            others=others,
            analysis=analysis,
            other_analysis=other_analysis,
            jets=jets,
            skip_bad_files=skip_bad_files,
            threads=threads,
            workers=workers,
            scheduler=scheduler,
            shard=shard,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(summary)
