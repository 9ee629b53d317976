"""The TOML file that `jetsmith train` takes: the options of `fit`, and `[samples.NAME]` tables."""

from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from jetsmith.io.paths import from_folder
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import OneOrSeveral, Settings
from jetsmith.support.text_files import parse_toml, read_text
from jetsmith.train.fitting import fit
from jetsmith.train.model import Model
from jetsmith.train.samples import Sample
from jetsmith.train.settings import TrainSettings


class SampleTable(Settings):
    files: OneOrSeveral[str] = Field(min_length=1)
    select: OneOrSeveral[Expression] = ()
    weights: Expression | None = None


class TrainingFile(TrainSettings):
    samples: dict[str, SampleTable]


def run(training: str | PathLike[str], output: str | PathLike[str] | None, **options: Any) -> Model:
    """Do what `jetsmith train` does: `fit` as a TOML file says. `options` override its keys."""
    path = Path(training)
    tables = parse_toml(read_text(path), path)
    samples = {
        name: Sample(
            [from_folder(path.parent, pattern) for pattern in table.files],
            select=table.select,
            weights=table.weights,
        )
        for name, table in TrainingFile.parse(tables, source=str(path)).samples.items()
    }
    del tables["samples"]
    return fit(samples, output, **tables | options)
