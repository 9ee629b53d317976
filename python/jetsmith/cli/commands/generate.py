"""`jetsmith generate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jetsmith.cli import options
from jetsmith.cli.progress import progress_bar


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


_PROCESSES = (
    "dijet, photon-jet, z-ss, z-dd, qcd-ss, qcd-dd, w, ww, top, ttbar, w-jets, svj, minbias, "
    "or a Pythia command file."
)
_VARIATIONS = "fsr-up, fsr-down, isr-up, isr-down, no-mpi or vincia."
Number = float | None
Name = str | None


def command(
    process: Annotated[str, typer.Argument(metavar="PROCESS", help=_PROCESSES)],
    events: Annotated[int, typer.Option("--events", "-n", metavar="N", help="How many events.")],
    output: options.Output,
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds Pythia and the detector.")] = 0,
    min_pt: Annotated[Number, _option("GEV", "Least pT of each hard parton or boson.")] = None,
    max_pt: Annotated[Number, _option("GEV", "Greatest pT of each.")] = None,
    max_abs_eta: Annotated[Number, _option("ETA", "Greatest |η| of each.")] = None,
    flat_pt: Annotated[bool, _option("", "Spread the events evenly in pT.", "--flat-pt")] = False,
    mass: Annotated[Number, _option("GEV", "The W′ or Z′ mass of w, ww, top and svj.")] = None,
    r_inv: Annotated[Number, _option("R", "The invisible share of svj's dark hadrons.")] = None,
    leptons: Annotated[int | None, _option("N", "Electrons and muons in each ttbar event.")] = None,
    showers: Annotated[int, _option("N", "Events that share a very central hard process.")] = 1,
    collision_energy: Annotated[Number, _option("GEV", "√s. [default: 13000]")] = None,
    tune: Annotated[Name, _option("NAME", "monash, a14, cuetp8m1 or 4c. [default: monash]")] = None,
    variation: Annotated[Name, _option("NAME", _VARIATIONS)] = None,
    commands: Annotated[
        list[str] | None, _option("LINE", "A further Pythia command; repeatable.", "--command")
    ] = None,
    detector: Annotated[
        Name, _option("CARD", "Simulate a detector: cms, atlas or a TOML file.")
    ] = None,
    pileup: Annotated[Number, _option("MEAN", "Further collisions in each event.")] = None,
    pileup_file: Annotated[Path | None, _option("FILE", "Events to draw pile-up from.")] = None,
    identification: Annotated[
        Name, _option("METHOD", "Tell kaons from pions: cherenkov or time-of-flight.")
    ] = None,
    truth: Annotated[bool, typer.Option(help="Keep the generator record.")] = True,
    compact: Annotated[
        bool, typer.Option("--compact", help="Smallest file: no record, and single precision.")
    ] = False,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    shard: options.Shard = None,
) -> None:
    """Generate events with Pythia, with or without a detector simulation."""
    from jetsmith.execute import execute
    from jetsmith.io import format_of
    from jetsmith.sim.job import GenerateJob
    from jetsmith.sim.sample import Sample

    format_of(output)
    bounds = {"min_pt": min_pt, "max_pt": max_pt, "max_abs_eta": max_abs_eta, "flat_pt": flat_pt}
    model = {"mass": mass, "r_inv": r_inv, "leptons": leptons, "commands": commands or ()}
    beams = {"collision_energy": collision_energy, "tune": tune, "variation": variation}
    sample = Sample.of(process, seed=seed, showers=showers, **bounds, **model, **beams)
    extras = {"pileup": pileup, "pileup_file": pileup_file, "identification": identification}
    simulation = _load_detector(detector, seed, collision_energy, extras)
    job = GenerateJob(sample, events, detector=simulation, truth=truth, compact=compact)
    cores: dict[str, Any] = {"threads": threads, "workers": workers, "scheduler": scheduler}
    with progress_bar() as progress:
        summary = execute(job, output, shard=shard, overwrite=overwrite, progress=progress, **cores)
    typer.echo(summary if shard else f"Wrote {output}: {summary}")


def _load_detector(card: str | None, seed: int, energy: Number, extras: dict[str, Any]) -> Any:
    from jetsmith.sim import Detector, DetectorSettings

    if card is not None:
        # Pile-up comes from the same beams as the hard collision.
        tables = {"base": card, "pileup": {"collision_energy": energy}} if energy else card
        settings = DetectorSettings.parse({"card": tables, "seed": seed, **extras})
        return Detector(settings.relative_to(Path.cwd()))  # workers may run in another folder
    for name, value in extras.items():
        if value is not None:
            raise ValueError(f"--{name.replace('_', '-')} needs --detector")
    return None
