"""The jets that an analysis selects, in memory, for work that needs them all at once."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.batch.analysis import MOMENTUM, AnalysisLike, load_analysis
from jetsmith.batch.assembly import describe
from jetsmith.batch.corrections import NOMINAL
from jetsmith.batch.job import AnalysisJob
from jetsmith.batch.ledger import Ledger
from jetsmith.batch.pipeline import AnalysedChunk
from jetsmith.batch.samples import assign_inputs
from jetsmith.batch.table import number_columns
from jetsmith.execute import Failure, Progress, Result, Shard
from jetsmith.execute.pools import ThreadPool
from jetsmith.io.kinematics import in_polar
from jetsmith.io.paths import Inputs
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists
from jetsmith.jets.records import VECTOR_BEHAVIOR, momentum_records
from jetsmith.support.names import check_name
from jetsmith.support.threads import thread_count


@dataclass(frozen=True)
class Selected:
    """Flat `jets`, or None if there are none; the `inputs`; and why any were `skipped`, by path.

    The jets have the momenta of their constituents, the normalised `weight`, the event's `id`, and
    the `file`, `entry` and `jet_index` that `jetsmith.run` would write.
    """

    jets: ak.Array | None
    analysis: str
    inputs: list[str]
    skipped: dict[str, str]


class _JetsJob(AnalysisJob):
    groomer: str | None = None
    needs_constituents = True

    def result_of(self, chunk: AnalysedChunk) -> Result:
        rows = chunk.rows
        wanted = rows.selected[NOMINAL]
        jets = chunk.jets(self.groomer)[wanted]
        lists = flatten(jets)
        particles = {field: lists.column(field)[lists.rows] for field in lists.coordinates.fields}
        fields: dict[str, Any] = number_columns(jets, MOMENTUM)
        if self.groomer is None:
            fields |= {name: rows.lookup()(name)[wanted] for name in MOMENTUM}
        fields |= {
            "weight": rows.events.weights[rows.event[wanted]],
            "id": rows.events.lookup("id")[rows.event[wanted]],
            "entry": rows.events.lookup("entry")[rows.event[wanted]],
            "jet_index": rows.positions()[wanted],
        }
        found = {"fields": fields, "particles": particles, "offsets": lists.offsets}
        return {"tally": chunk.tally(), "types": {}, "info": lists.info, **found}


def selected_jets(
    analysis: AnalysisLike | None,
    inputs: Inputs | None,
    *,
    jets: str | None = None,
    threads: int | None = None,
    skip_bad_files: bool = False,
    progress: Progress | None = None,
) -> Selected:
    """Return the jets that an analysis selects.

    Parameters
    ----------
    analysis, inputs, threads, skip_bad_files, progress
        As for `jetsmith.run`. Without an analysis, all of the files' own jets are taken.
    jets
        The name of a `[groom.NAME]` table, to get its jets instead of the ungroomed ones.
    """
    loaded = load_analysis({"jets": {"stored": True}} if analysis is None else analysis)
    files = assign_inputs(inputs, loaded.settings.samples, loaded.folder)
    job = _JetsJob(loaded, files, skip_bad_files=skip_bad_files)
    job.groomer = jets and check_name("groomer", jets, loaded.groomers)
    with closing(job.sources), ThreadPool(job, thread_count(threads)) as pool:
        pool.progress = progress
        units = job.plan(Shard(), pool)
        tasks, sizes = [unit.task for unit in units], [unit.size for unit in units]
        outcomes = dict(pool.map(_JetsJob.compute, tasks, stage=job.counts, sizes=sizes))
    pairs = [(unit, outcomes[position]) for position, unit in enumerate(units)]
    results = [pair for pair in pairs if not isinstance(pair[1], Failure)]
    failures = [pair for pair in pairs if isinstance(pair[1], Failure)]
    ledger = Ledger(describe(loaded, files), results, failures)
    skipped = {totals.path: totals.skipped for totals in ledger.inputs if totals.skipped}
    for reason in skipped.values():
        logging.getLogger("jetsmith").warning(f"Skipped {reason}")
    filled = [(u.task["file"], r) for u, r in results if u.size and not ledger.is_skipped(u)]
    return Selected(_joined(filled, ledger), loaded.text, [given.path for given in files], skipped)


def _joined(results: Sequence[tuple[int, Result]], ledger: Ledger) -> ak.Array | None:
    """One array from each unit's result and its file's number."""
    is_mixed = len({tuple(result["particles"]) for _, result in results}) > 1
    chunks = []
    for file, result in results:
        fields, particles = result["fields"], result["particles"]
        records = momentum_records(in_polar(particles) if is_mixed else particles, JetInfo())
        fields["constituents"] = make_lists(result["offsets"], records)
        fields["weight"] = fields["weight"] * ledger.scales[ledger.inputs[file].sample]
        fields["file"] = np.full(len(fields["weight"]), file)
        info = JetInfo(**{k: v for k, v in asdict(result["info"]).items() if k in ledger.jet_info})
        chunks.append(ak.Array(momentum_records(fields, info), behavior=VECTOR_BEHAVIOR))
    return ak.concatenate(chunks) if any(map(len, chunks)) else None
