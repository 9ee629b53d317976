"""Which input belongs to which `[samples.NAME]` table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jetsmith.batch.settings import SampleTable
from jetsmith.io import expand_inputs
from jetsmith.io.paths import Inputs, from_folder, is_url


@dataclass(frozen=True)
class Input:
    path: str  # as the user gave it
    location: str  # the same from any working directory
    sample: str | None


def assign_inputs(
    given: Inputs | None, samples: Mapping[str, SampleTable], folder: Path
) -> list[Input]:
    """The `given` inputs, each with its sample; if none are given, all files of all samples.

    Inputs that no sample lists go to the sample without `files`.
    """
    listed: dict[str, Input] = {}
    for name, sample in samples.items():
        patterns = [from_folder(folder, pattern) for pattern in sample.files or ()]
        for path in expand_inputs(patterns) if patterns else ():
            found = listed.setdefault(_locate(path), Input(path, _locate(path), name))
            if found.sample != name:
                raise ValueError(f"{path} is in two samples, {found.sample} and {name}")
    open_sample = next((name for name, sample in samples.items() if sample.files is None), None)
    if given is None:
        if open_sample or not listed:
            wanted = f"the sample {open_sample}" if open_sample else "the analysis"
            raise ValueError(f"{wanted} lists no files, and none were given")
        return list(listed.values())
    inputs = []
    for path in expand_inputs(given):
        location = _locate(path)
        belongs_to = listed[location].sample if location in listed else open_sample
        if samples and belongs_to is None:
            raise ValueError(f"{path} is in none of the samples ({', '.join(samples)})")
        inputs.append(Input(path, location, belongs_to))
    return inputs


def _locate(path: str) -> str:
    return path if is_url(path) else str(Path(path).resolve())
