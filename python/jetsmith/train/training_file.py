"""The TOML file that `jetsmith train` takes: its options, and `[samples.NAME]` tables."""

from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from jetsmith.io.paths import from_folder
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import OneOrSeveral, Settings
from jetsmith.support.text_files import parse_toml, read_text
from jetsmith.tagging.learned.model import relative_to
from jetsmith.train.clustering import ClusteringFit, ClusteringSettings, fit_clustering
from jetsmith.train.fitting import fit
from jetsmith.train.model import Model
from jetsmith.train.samples import Sample
from jetsmith.train.settings import TrainSettings


class FilesTable(Settings):
    files: OneOrSeveral[str] = Field(min_length=1)

    def paths(self, folder: Path) -> list[str]:
        return [from_folder(folder, pattern) for pattern in self.files]


class SampleTable(FilesTable):
    select: OneOrSeveral[Expression] = ()
    weights: Expression | None = None


class TrainingFile(TrainSettings):
    samples: dict[str, SampleTable]


class ClusteringFile(ClusteringSettings):
    start: str | None = None
    samples: dict[str, FilesTable] = Field(min_length=1)


def run(
    training: str | PathLike[str], output: str | PathLike[str] | None, **options: Any
) -> Model | ClusteringFit:
    """Do what `jetsmith train` does: `fit` as a TOML file says. `options` override its keys.

    With ``objective = "clustering"`` it is `fit_clustering`.
    """
    path = Path(training)
    tables = parse_toml(read_text(path), path)
    if str(tables.get("objective")).lower() == "clustering":
        del tables["objective"]
        return _run_clustering(path, tables, output, options)
    samples = {
        name: Sample(
            table.paths(path.parent),
            select=table.select,
            weights=table.weights,
        )
        for name, table in TrainingFile.parse(tables, source=str(path)).samples.items()
    }
    del tables["samples"]
    return fit(samples, output, **tables | options)


def _run_clustering(
    path: Path, tables: dict[str, Any], output: str | PathLike[str] | None, options: dict[str, Any]
) -> ClusteringFit:
    given = ClusteringFile.parse(tables, source=str(path))
    if output is None:
        raise ValueError("learned clustering needs an output, which is the .onnx file to write")
    samples = {name: table.paths(path.parent) for name, table in given.samples.items()}
    del tables["samples"]
    tables["start"] = given.start and relative_to(given.start, path.parent)
    return fit_clustering(samples, output, **tables | options)
