"""`generate`: Pythia events as Awkward arrays, on all cores."""

import os
from collections.abc import Collection, Iterator, Sequence
from numbers import Integral
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.io import event_ids
from jetsmith.io.truth import visible_particles
from jetsmith.jets.nesting import make_records
from jetsmith.jets.records import VECTOR_BEHAVIOR
from jetsmith.sim.forks import map_in_forks
from jetsmith.sim.generator import BLOCK, PROCESS_ONLY, generator_for
from jetsmith.sim.sample import WIDE_ETA, Sample
from jetsmith.support.threads import thread_count

MAX_EVENTS_IN_MEMORY = 1_000_000
_CROSS_SECTION_EVENTS = 10_000
SMALL_COLLECTIONS = ("particles", "partons", "decays")
COLLECTIONS = (*SMALL_COLLECTIONS, "final_partons", "truth")


def generate(
    process: str | os.PathLike[str],
    events: int,
    *,
    seed: int = 0,
    min_pt: float | None = None,
    max_pt: float | None = None,
    max_abs_eta: float | None = None,
    flat_pt: bool = False,
    mass: float | None = None,
    r_inv: float | None = None,
    leptons: int | None = None,
    showers: int = 1,
    collision_energy: float | None = None,
    tune: str | None = None,
    variation: str | None = None,
    commands: Sequence[str] = (),
    first: int = 0,
    truth: bool = True,
    workers: int | None = None,
) -> ak.Array:
    """Generate proton-proton collisions with Pythia 8.

    Event number k depends only on the options and the seed, never on `events`, `first` or
    `workers`: a shorter run is the start of a longer one.

    Parameters
    ----------
    process
        dijet, photon-jet, z-ss, z-dd, qcd-ss, qcd-dd, w, ww, top, ttbar, w-jets, svj, minbias, or
        the path of a Pythia command file.
    events
        How many events to make, up to a million. Each takes about 100 kB with its truth.
    seed
        Samples that differ in the seed, or in any other option, are independent.
    min_pt, max_pt, max_abs_eta
        Bounds on each outgoing parton or boson of the hard process.
    flat_pt
        Spread the events evenly from `min_pt` to `max_pt`. Weights restore the true spectrum,
        except for `w`, `ww` and `top`, which have none.
    mass
        The mass in GeV of the W′ or Z′ of `w`, `ww`, `top` and `svj`.
    r_inv
        The share of the dark hadrons of `svj` that stay invisible.
    leptons
        For `ttbar`: the number of electrons and muons from the two W bosons.
    showers
        For very central quarks: how many events in a row share one hard process.
    collision_energy
        √s in GeV; 13000 by default.
    tune
        monash (the default), a14, cuetp8m1 or 4c.
    variation
        fsr-up, fsr-down, isr-up, isr-down, no-mpi or vincia.
    commands
        Further Pythia commands.
    first
        The number of the first event, to make a long sample in pieces.
    truth
        False leaves out `truth` and `final_partons`, three quarters of the memory.
    workers
        How many processes to use; by default one for each core.

    Returns
    -------
    ak.Array
        Events with `entry`, `id`, `weight` and the collections `particles`, `partons`, `decays`,
        `final_partons` and `truth`.

    Examples
    --------
    >>> events = generate("top", 2, seed=1, min_pt=500)
    >>> abs(events.partons.pdg_id).to_list()
    [[6, 6], [6, 6]]
    """
    for name, count in (("events", events), ("first", first)):
        if not isinstance(count, Integral) or count < 0:
            raise ValueError(f"{name} must be a whole number, zero or more, not {count!r}")
    if events > MAX_EVENTS_IN_MEMORY:
        raise ValueError(
            f"one call makes at most {MAX_EVENTS_IN_MEMORY:,} events; go on with first=, "
            "or write a file with `jetsmith generate`"
        )
    sample = Sample.of(
        process,
        seed=seed,
        min_pt=min_pt,
        max_pt=max_pt,
        max_abs_eta=max_abs_eta,
        flat_pt=flat_pt,
        mass=mass,
        r_inv=r_inv,
        leptons=leptons,
        showers=showers,
        collision_energy=collision_energy,
        tune=tune,
        variation=variation,
        commands=commands,
    )
    keep = COLLECTIONS if truth else SMALL_COLLECTIONS
    return generate_range(sample, int(first), int(first + events), keep=keep, workers=workers)


def cross_section(process: str | os.PathLike[str], **options: Any) -> tuple[float, float]:
    """Return the leading-order cross section in pb, and its statistical error of under 1%.

    It takes the options of `generate` that describe the process, and includes their cuts and the
    branching ratios of forced decays.

    Examples
    --------
    >>> value, error = cross_section("ttbar")
    >>> 500 < value < 600
    True
    """
    sample = Sample.of(process, **options)
    if sample.is_very_central:
        raise ValueError(
            f"the cross section of {process} is known only for max_abs_eta ≥ {WIDE_ETA}"
        )
    if sample.flat_pt and sample.definition.resonance:
        raise ValueError(f"a flat {process} sample has no cross section")
    changes = {"flat_pt": False, "commands": (*sample.commands, *PROCESS_ONLY)}
    measure = generator_for(sample.model_copy(update=changes)).measure_cross_section
    (estimate,) = map_in_forks(measure, [_CROSS_SECTION_EVENTS], workers=1)
    return estimate


def generate_range(
    sample: Sample,
    start: int,
    stop: int,
    *,
    keep: Collection[str] = COLLECTIONS,
    workers: int | None = None,
) -> ak.Array:
    """The events from `start` up to `stop`, with the collections in `keep`."""
    if start == stop:  # one event gives the type
        return ak.to_packed(generate_range(sample, 0, 1, keep=keep, workers=workers)[:0])
    blocks = list(_blocks(sample, start, stop, keep, thread_count(workers)))
    return ak.concatenate([ak.Array(block) for block in blocks], behavior=VECTOR_BEHAVIOR)


def _blocks(
    sample: Sample, start: int, stop: int, keep: Collection[str], workers: int
) -> Iterator[ak.contents.Content]:
    generator = generator_for(sample)

    def run(block: int) -> ak.contents.Content:
        entries = np.arange(block * BLOCK, min((block + 1) * BLOCK, stop))
        record = generator.run_block(sample.fingerprint, block, len(entries))
        particles = visible_particles(ak.Array(record.collections["truth"])).layout
        collections = {"particles": particles, **record.collections}
        ids = event_ids(sample.fingerprint, entries)
        fields = {"entry": entries, "id": ids, "weight": record.weight}
        fields |= {name: collections[name] for name in COLLECTIONS if name in keep}
        return make_records(fields, len(entries))[max(0, start - block * BLOCK) :].to_packed()

    return map_in_forks(run, range(start // BLOCK, -(-stop // BLOCK)), workers=workers)
