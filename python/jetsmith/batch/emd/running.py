"""`jetsmith emd` as a function: from event files to one file of distances."""

import os
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.batch.analysis import AnalysisLike
from jetsmith.batch.emd.job import EmdJob
from jetsmith.batch.emd.selected import selected_jets
from jetsmith.batch.emd.settings import EmdTask
from jetsmith.batch.emd.tables import is_table
from jetsmith.emd.settings import EmdSettings
from jetsmith.execute import execute
from jetsmith.io.errors import Unsuitable
from jetsmith.io.paths import Inputs


def run_emd(
    inputs: Inputs,
    output: str | os.PathLike[str],
    settings: EmdSettings,
    task: EmdTask,
    *,
    others: Inputs | None = None,
    analysis: AnalysisLike | None = None,
    other_analysis: AnalysisLike | None = None,
    jets: str | None = None,
    skip_bad_files: bool = False,
    **how: Any,
) -> Any:
    """Compare the jets that `analysis` selects in `inputs`, and write the result to `output`.

    Parameters
    ----------
    others, other_analysis
        Either makes a second sample; the one left out is that of the first.
    analysis, jets, skip_bad_files
        As for `selected_jets`.
    **how
        The keywords of `jetsmith.execute.execute`.
    """
    is_table(output)  # refuses any other name before the work
    if Path(output).exists() and not how.get("overwrite") and not how.get("shard"):
        raise FileExistsError(f"{output} exists; --overwrite replaces it")  # before any reading
    sources = [(analysis, inputs)]
    if others or other_analysis:
        sources.append((other_analysis or analysis, others or inputs))
    options: dict[str, Any] = {"jets": jets, "skip_bad_files": skip_bad_files}
    options |= {key: how.get(key) for key in ("threads", "progress")}
    try:
        samples = [selected_jets(*source, **options) for source in sources]
    except Unsuitable as error:
        if analysis is None:
            error.add_note("Without --analysis, the files' own jets are taken.")
        raise
    provenance = {
        "inputs": [sample.inputs for sample in samples],
        "skipped": [sample.skipped for sample in samples],
        "analysis": [sample.analysis for sample in samples],
    }
    first, *second = (_choose(sample.jets, task.max_jets) for sample in samples)
    job = EmdJob(first, second[0] if second else None, settings, task, provenance)
    return execute(job, output, **how)


def _choose(jets: ak.Array | None, max_jets: int | None) -> ak.Array:
    if jets is None:
        raise ValueError(
            "no jet of the inputs passes the selection, so there is nothing to compare"
        )
    # Event ids are hashes, so the lowest are a random choice, whatever the order of the files.
    ranking = np.lexsort((ak.to_numpy(jets["jet_index"]), ak.to_numpy(jets["id"])))
    return jets[np.sort(ranking[:max_jets])]
