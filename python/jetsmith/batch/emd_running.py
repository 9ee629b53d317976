"""`jetsmith emd` as a function: from event files to one file of distances."""

import os
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.batch.analysis import AnalysisLike, load_analysis
from jetsmith.batch.emd_job import EmdJob
from jetsmith.batch.emd_settings import EmdTask
from jetsmith.batch.selected import selected_jets
from jetsmith.emd.settings import EmdSettings
from jetsmith.execute import execute
from jetsmith.io import expand_inputs
from jetsmith.io.paths import Inputs
from jetsmith.jets.definition import read_info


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
    if Path(output).suffix.lower() != ".npz":
        raise ValueError(f"the output's name must end in .npz, unlike {output}")
    if Path(output).exists() and not how.get("overwrite") and not how.get("shard"):
        raise FileExistsError(f"{output} exists; --overwrite replaces it")  # before any reading
    sources = [(analysis, expand_inputs(inputs))]
    if others or other_analysis:
        sources.append((other_analysis or analysis, expand_inputs(others or inputs)))
    provenance = {
        "inputs": [files for _, files in sources],
        "analysis": [chosen and load_analysis(chosen).text for chosen, _ in sources],
    }
    options: dict[str, Any] = {"jets": jets, "skip_bad_files": skip_bad_files}
    first, *second = (
        _gather(list(selected_jets(*source, threads=how.get("threads"), **options)), task.max_jets)
        for source in sources
    )
    job = EmdJob(first, second[0] if second else None, settings, task, provenance)
    return execute(job, output, **how)


def _gather(chunks: list[ak.Array], max_jets: int | None) -> ak.Array:
    if not any(len(chunk) for chunk in chunks):
        raise ValueError(
            "no jet of the inputs passes the selection, so there is nothing to compare"
        )
    if len({repr(read_info(chunk)) for chunk in chunks}) > 1:
        raise ValueError("the inputs hold jets of different definitions")
    jets = ak.concatenate(chunks)
    # Event ids are hashes, so the lowest are a random choice, whatever the order of the files.
    ranking = np.lexsort((ak.to_numpy(jets["jet_index"]), ak.to_numpy(jets["id"])))
    return jets[np.sort(ranking[:max_jets])]
