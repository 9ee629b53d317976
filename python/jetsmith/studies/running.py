"""Runs a study by name, and writes its results and its report."""

import json
from collections.abc import Mapping
from importlib import import_module
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import jetsmith
from jetsmith.execute import Progress, whole_file
from jetsmith.plots.report import Report
from jetsmith.studies.stages import SIZES, Study
from jetsmith.support.extras import require
from jetsmith.support.json_values import plain_values
from jetsmith.support.names import check_name
from jetsmith.support.threads import thread_count

STUDIES = ("strange", "quark-gluon", "top-w", "clustering")
FORMAT_VERSION = 1

_SMOKE = "The size smoke only shows that every step runs: its samples are too small for physics."


def run(
    name: str,
    output: str | PathLike[str],
    *,
    size: str = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Run a study in the folder `output`, and return what it writes to results.json.

    The same call again does only the stages that are missing, and draws report.html anew.

    Parameters
    ----------
    name
        One of `STUDIES`.
    size
        smoke takes about a minute, standard up to four hours on two cores, and paper has the
        paper's sample sizes.
    **options
        Those of the study itself.
    """
    check_name("study", name, STUDIES)
    check_name("size", size, SIZES)
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}")
    # Whatever is not installed is reported now, and not after hours of generation.
    for module in ("matplotlib", "torch", "lgatr", "lightgbm", "onnxscript"):
        require(module, extra="study")
    script = import_module(f"jetsmith.studies.{name.replace('-', '_')}")
    for option in options:
        if option not in getattr(script, "OPTIONS", ()):
            raise ValueError(f"the study {name} has no option {option}")

    study = Study(Path(output), size, int(seed), thread_count(threads), progress)
    _refuse_other_results(
        study.folder / "results.json", {"study": name, "size": size, "seed": seed}
    )
    report = Report(script.TITLE)
    report.text(f"jetsmith {jetsmith.__version__}, size {size}, seed {seed}.")
    if size == "smoke":
        report.text(_SMOKE)
    results = {
        "format_version": FORMAT_VERSION,
        "study": name,
        "size": size,
        "seed": seed,
        "jetsmith_version": jetsmith.__version__,
        **script.run(study, report, **options),
        "processor_seconds": {stage.name: stage.seconds for stage in study.stages.values()},
    }
    plain: dict[str, Any] = plain_values(results)
    with whole_file(study.folder / "results.json", overwrite=True) as draft:
        draft.write_text(json.dumps(plain, indent=1, allow_nan=False) + "\n")
    report.write(study.folder / "report.html")
    return plain


def _refuse_other_results(path: Path, wanted: Mapping[str, Any]) -> None:
    """Hours of results must not give way to a smoke test, nor a user's own file to ours."""
    if not path.exists():
        return
    try:
        found = json.loads(path.read_bytes())
        found = {key: found[key] for key in wanted}
    except (ValueError, KeyError, TypeError):
        raise FileExistsError(f"{path} is not a study's; choose another folder") from None
    if found != wanted:
        held = ", ".join(f"{key} {value}" for key, value in found.items())
        raise FileExistsError(
            f"{path} holds other results ({held}); move it, or choose another folder"
        )
