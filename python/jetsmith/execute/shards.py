"""A shard is a finished journal with a manifest as its last record. `merge` assembles a set."""

import glob
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

from jetsmith.execute.identity import differences, digest, full_recipe
from jetsmith.execute.job import Job, Progress, Shard, Unit
from jetsmith.execute.journal import Record, read_records
from jetsmith.execute.results import Results
from jetsmith.execute.workspace import PathLike, whole_file

MANIFEST = digest("manifest")
_MOST_LISTED = 20


@dataclass(frozen=True)
class ShardWritten:
    """What a run of one shard returns in place of the job's summary."""

    path: Path
    shard: Shard

    def __str__(self) -> str:
        return (
            f"Shard {self.shard.index}/{self.shard.count} is in {self.path}. "
            f"When all {self.shard.count} are there, `jetsmith merge` makes the output."
        )


def shard_path(output: PathLike, shard: Shard) -> Path:
    """
    >>> str(shard_path("jets.root", Shard(3, 10)))
    'jets.root.shard-3-of-10'
    """
    return Path(f"{Path(output)}.shard-{shard.index}-of-{shard.count}")


def make_manifest(job: Job, shard: Shard, units: Sequence[Unit], keys: Sequence[bytes]) -> bytes:
    manifest = {
        "recipe": full_recipe(job),
        "description": job.description,
        "shard": [shard.index, shard.count],
        "units": [[unit.task, unit.size, key.hex()] for unit, key in zip(units, keys, strict=True)],
    }
    return json.dumps(manifest).encode()


def read_shard(path: Path) -> tuple[dict[str, Any], list[tuple[Unit, Record]]]:
    """A shard's manifest, and its units with their records."""
    with FileIO(path) as file:
        records = {record.key: record for record in read_records(path, file)}
    try:
        manifest = json.loads(records[MANIFEST].read())
        units = manifest["units"]
        stored = [(Unit(task, size), records[bytes.fromhex(key)]) for task, size, key in units]
    except KeyError:
        raise ValueError(f"the shard {path} is cut short; make it again with --overwrite") from None
    return manifest, stored


def merge(
    shards: Iterable[PathLike],
    output: PathLike,
    *,
    find_job: Callable[[str], type[Job]],
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Any:
    """Write what one run without shards would have written, and return its summary.

    Each of `shards` is a shard file, or the output that shards were aimed at. Missing, repeated
    and mismatched shards are refused. `find_job` gives the class for a job's `kind`.
    """
    paths = [path for given in shards for path in _find_shards(Path(given))]
    if not paths:
        raise ValueError("there are no shards to merge")
    if Path(output).resolve() in {path.resolve() for path in paths}:
        raise ValueError(f"the output {output} is one of the shards")
    first, stored = _read_set(paths)
    job = find_job(first["recipe"]["command"])
    with whole_file(output, overwrite=overwrite) as draft:
        return job.assemble(first["description"], Results(stored, progress), draft)


def _find_shards(given: Path) -> list[Path]:
    aimed_here = given.parent.glob(f"{glob.escape(given.name)}.shard-*-of-*[0-9]")
    if given.is_dir() and given.suffix == ".unfinished":
        return []  # matched by a wildcard; it is reported as a missing shard
    if found := sorted(aimed_here):
        return found
    if not given.is_file():
        raise FileNotFoundError(f"there is no shard {given}")
    return [given]


def _read_set(paths: Sequence[Path]) -> tuple[dict[str, Any], list[tuple[Unit, Record]]]:
    first, _ = read_shard(paths[0])
    count = first["shard"][1]
    found: dict[int, tuple[Path, list[tuple[Unit, Record]]]] = {}
    for path in paths:
        manifest, stored = read_shard(path)
        if changed := _mismatches(first, manifest):
            raise ValueError(
                f"{paths[0]} and {path} are not shards of one job: they differ in "
                + ", ".join(changed)
            )
        index = manifest["shard"][0]
        if index in found:
            raise ValueError(f"shard {index}/{count} is given twice: {found[index][0]} and {path}")
        found[index] = (path, stored)
    if missing := [index for index in range(count) if index not in found]:
        listed = ", ".join(map(str, missing[:_MOST_LISTED])) + ", …" * (len(missing) > _MOST_LISTED)
        raise ValueError(f"{len(missing)} of {count} shards are missing: {listed}")
    return first, [entry for index in range(count) for entry in found[index][1]]


def _mismatches(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    def compared(manifest: Mapping[str, Any]) -> dict[str, Any]:
        count = {"the number of shards": manifest["shard"][1]}
        return {**manifest["description"], **manifest["recipe"], **count}

    return differences(compared(first), compared(second))
