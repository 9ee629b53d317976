"""The options that several commands share, and how their values are read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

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
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the result: .png, .pdf or .svg.")]

Json = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the numbers as JSON.")
]

# A word, not an option: a shell would hand an option only the first match of a glob.
_VERSUS = "vs"


def given(**values: Any) -> dict[str, Any]:
    """Those that were typed. The others keep the library's defaults."""
    return {name: value for name, value in values.items() if value not in (None, [])}


@contextmanager
def drafts(output: Path | None, plot: Path | None, *, overwrite: bool) -> Iterator[list[Any]]:
    """Yield a path to write each to, or None. What cannot be written is refused before the work."""
    from jetsmith.execute import whole_file

    if plot:
        from jetsmith.plots.axes import picture_format

        picture_format(plot)
    with ExitStack() as stack:
        yield [
            path and stack.enter_context(whole_file(path, overwrite=overwrite))
            for path in (output, plot)
        ]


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
