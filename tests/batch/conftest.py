import itertools

import pytest

import jetsmith as js
from batch.kit import make_events, read_rows, write_events


@pytest.fixture(scope="session")
def events():
    return [make_events(count, seed) for seed, count in enumerate([40, 25, 0, 33])]


@pytest.fixture(scope="session")
def files(events, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    return [write_events(folder / f"events{i}.root", chunk) for i, chunk in enumerate(events)]


@pytest.fixture
def run(tmp_path):
    """Runs an analysis into a new file. Gives the rows, and keeps `.summary` and `.output`."""
    numbers = itertools.count()

    def run(analysis, inputs, suffix=".root", **options):
        run.output = tmp_path / f"jets{next(numbers)}{suffix}"
        run.summary = js.run(analysis, inputs, run.output, **options)
        return read_rows(run.output)

    return run
