"""The progress bar, and the library's notices."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up now, as the bar redirects it


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """Yield the `progress` argument of `execute`: None unless standard error is a terminal."""
    log, handler = logging.getLogger("jetsmith"), _Notices()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        if sys.stderr.isatty():
            with _bar() as report:
                yield report
        else:
            yield None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn(
            "{task.description}: {task.completed:,} of {task.total:,}", markup=False
        ),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=120,
    )

    def report(stage: str, done: int, total: int) -> None:
        if not bar.tasks or bar.tasks[0].description != stage:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(stage, total=total)
        bar.update(bar.task_ids[0], completed=done)

    with bar:
        yield report
