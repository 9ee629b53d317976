import pytest

from execute.loopback import dask_client
from execute.toy_job import Squares
from jetsmith.execute import execute


@pytest.fixture(scope="module")
def client():
    with dask_client() as client:
        yield client


def test_units_spread_over_the_workers_and_leave_nothing_on_them(tmp_path, client):
    job = Squares(tmp_path / "marks", 50, pause=0.005)
    execute(job, tmp_path / "out", scheduler=client.scheduler.address)
    assert (tmp_path / "out").read_bytes() == job.expected()
    assert len(job.processes()) == 2
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in plugins.values() for name in names if "jetsmith" in name]


def test_an_error_reaches_the_driver_and_another_executor_resumes(tmp_path, client):
    with pytest.raises(ValueError, match="unit 3 is bad"):
        execute(Squares(tmp_path / "a", faults={3: "raise"}), tmp_path / "out", scheduler=client)
    job = Squares(tmp_path / "b")
    execute(job, tmp_path / "out")
    assert ((tmp_path / "out").read_bytes(), job.computed()) == (job.expected(), [3])


def test_a_killed_worker_costs_nothing(tmp_path, client):
    job = Squares(tmp_path / "marks", 50, faults={20: "die once"})
    execute(job, tmp_path / "out", scheduler=client)
    assert (tmp_path / "out").read_bytes() == job.expected()
    assert job.computed().count(20) == 2
