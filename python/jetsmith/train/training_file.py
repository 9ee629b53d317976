"""The TOML file that `jetsmith train` takes: the options of `fit`, and `[samples.NAME]` tables."""

import glob
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jetsmith.io.paths import is_url
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import Settings
from jetsmith.support.text_files import parse_toml, read_text
from jetsmith.train.fitting import fit
from jetsmith.train.model import Model
from jetsmith.train.samples import Sample
from jetsmith.train.settings import TrainSettings

_OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class SampleTable(Settings):
    files: Annotated[tuple[str, ...], _OneOrSeveral, Field(min_length=1)]
    select: Annotated[tuple[Expression, ...], _OneOrSeveral] = ()
    weights: Expression | None = None


class TrainingFile(TrainSettings):
    samples: dict[str, SampleTable]


def run(training: str | PathLike[str], output: str | PathLike[str] | None, **options: Any) -> Model:
    """Do what `jetsmith train` does: `fit` as a TOML file says. `options` override its keys."""
    path = Path(training)
    tables = parse_toml(read_text(path), path)
    samples = {
        name: Sample(
            [_from_folder(path.parent, pattern) for pattern in table.files],
            select=table.select,
            weights=table.weights,
        )
        for name, table in TrainingFile.parse(tables, source=str(path)).samples.items()
    }
    del tables["samples"]
    return fit(samples, output, **tables | options)


def _from_folder(folder: Path, pattern: str) -> str:
    if is_url(pattern) or pattern.startswith("~"):
        return pattern
    is_glob = glob.has_magic(pattern) and not (folder / pattern).exists()
    return str(Path(glob.escape(str(folder)) if is_glob else folder) / pattern)
