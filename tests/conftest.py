import os
import signal
from pathlib import Path

import pytest

from jetsmith import _core

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_configure():
    # A background run ignores Ctrl-C, and so would the programs that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    # The longest files go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: item.path.parent.name not in ("studies", "train"))


@pytest.fixture(scope="session")
def public_data():
    """The folder of public test files, which lies beside the checkout."""
    if not PUBLIC_DATA.is_dir():
        reason = f"the public test files are not at {PUBLIC_DATA}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return PUBLIC_DATA


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def instruction_set(request, monkeypatch):
    """Runs a test once on each vector path."""
    if request.param not in _core.instruction_sets():
        pytest.skip(f"this processor has no {request.param}")
    monkeypatch.setenv("JETSMITH_SIMD", request.param)
    return request.param
