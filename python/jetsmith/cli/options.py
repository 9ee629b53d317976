"""The options that several commands share. They are the keywords of `execute`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Threads = Annotated[
    int | None,
    Option(metavar="N", help="Threads in this process, or in each worker. [default: all cores]"),
]
Workers = Annotated[int | None, Option(metavar="N", help="Compute in N local processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on the Dask cluster at this address.")
]
Shard = Annotated[
    str | None,
    Option(metavar="I/N", help="Do share I of N, counted from 0, for `jetsmith merge`."),
]
SkipBadFiles = Annotated[
    bool,
    Option("--skip-bad-files", help="Leave out unreadable inputs, and list them in the output."),
]
Samples = Annotated[
    list[str],
    Argument(metavar="FILE...", help='Files of jets. Those after "vs" are the background.'),
]
Signal = Annotated[str | None, Option(metavar="CONDITION", help="Which jets are signal.")]
Select = Annotated[list[str] | None, Option(metavar="CONDITION", help="A cut on all jets.")]
Stored = Annotated[str | None, Option(metavar="NAME", help="The files' collection of jets.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curves: .png, .pdf or .svg.")]

_VERSUS = "vs"


def split_samples(words: list[str]) -> tuple[list[str], list[str] | None]:
    """The files before and after the word `vs`; None if there is no second sample."""
    if _VERSUS not in words:
        return words, None
    middle = words.index(_VERSUS)
    first, second = words[:middle], words[middle + 1 :]
    if not first or not second or _VERSUS in second:
        raise ValueError(f"two samples are written FILE... {_VERSUS} FILE...")
    return first, second


def split_numbers(text: str | None) -> list[str] | None:
    """The items of "1,2,3" or "[1, 2, 3]", for the settings to validate."""
    return None if text is None else text.strip("[] ").replace(",", " ").split()
