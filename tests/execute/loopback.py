"""A real Dask scheduler and two worker processes, on the loopback interface only."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest


@contextmanager
def dask_client():
    distributed = pytest.importorskip("distributed")
    tests = str(Path(__file__).parents[1])
    with (
        mock.patch.dict(os.environ, PYTHONPATH=tests),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
