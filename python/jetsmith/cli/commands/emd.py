"""`jetsmith emd`."""

from typing import Annotated

from typer import Argument, Option, echo

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar

_Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help='Paths, globs, list files or URLs. Those after "vs" are a second sample.',
    ),
]
_Analysis = Annotated[
    str | None,
    Option(metavar="FILE", help="Defines and selects the jets. [default: the files' own jets]"),
]
_OtherAnalysis = Annotated[
    str | None, Option(metavar="FILE", help="Selects the jets of a second sample.")
]
_Jets = Annotated[str | None, Option(metavar="NAME", help="Take the jets of this groomer.")]
_MaxJets = Annotated[int | None, Option(metavar="N", help="Take N random jets of each sample.")]
_Radius = Annotated[float | None, Option(metavar="R", help="The R of ΔR / R. [default: the jets']")]
_Beta = Annotated[float, Option(metavar="POWER", help="The power of ΔR / R.")]
_Normalize = Annotated[bool, Option("--normalize", help="Rescale each jet to a sum of pT of 1.")]
_TotalPt = Annotated[
    float | None, Option(metavar="GEV", help="Rescale each jet to this sum of pT.")
]
_Center = Annotated[bool, Option(help="Move each jet's pT centroid to the origin.")]
_Rotate = Annotated[bool, Option("--rotate", help="Align the jets' principal axes.")]
_Bins = Annotated[int | None, Option(metavar="N", help="Logarithmic bins. [default: 60]")]
_Range = Annotated[
    tuple[float, float] | None,
    Option(
        "--range",
        metavar="LOW HIGH",
        help="The bins' range. [default: three decades up to the common pT, or to 1000 GeV]",
    ),
]
_Edges = Annotated[str | None, Option(metavar="Q0,Q1,...", help="Any other bins.")]
_Matrix = Annotated[bool, Option("--matrix", help="Write every distance instead.")]
_Neighbours = Annotated[
    int | None, Option(metavar="K", help="Write each jet's K nearest jets instead.")
]


def command(
    files: _Files,
    output: options.Output,
    analysis: _Analysis = None,
    jets: _Jets = None,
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

    The output is .npz, for jetsmith.emd.load, or else .root or .parquet. After any failure, the
    same command again does only the pairs that are missing.
    """
    from jetsmith.batch.emd.running import run_emd
    from jetsmith.batch.emd.settings import EmdTask
    from jetsmith.emd import EmdSettings

    rescaling = {"normalize": normalize, "total_pt": total_pt}
    settings = EmdSettings.parse(
        {"radius": radius, "beta": beta, "center": center, "rotate": rotate, **rescaling}
    )
    binning = {"edges": options.split_numbers(edges), "bins": bins, "range": bin_range}
    task = EmdTask.parse(
        {"matrix": matrix, "neighbours": neighbours, "max_jets": max_jets, **binning}
    )
    first, others = options.split_samples(files)
    with progress_bar() as progress:
        summary = run_emd(
            first,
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
    echo(summary)
