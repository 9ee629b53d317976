import pytest

from jetsmith.support.threads import _cgroup_quotas, execution, thread_count


def test_omp_num_threads_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(), thread_count(3)) == (1, 3)


@pytest.mark.parametrize(
    ("files", "quotas"),
    [
        ({"cpu.max": "max 100000", "jobs/cpu.max": "250000 100000"}, [3]),
        ({"cpu/jobs/7/cpu.cfs_quota_us": "50000", "cpu/jobs/7/cpu.cfs_period_us": "100000"}, [1]),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_control_group_quotas(tmp_path, files, quotas):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/jobs/7\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _cgroup_quotas(tmp_path) == quotas


def test_an_unknown_instruction_set_is_named(monkeypatch):
    monkeypatch.setenv("JETSMITH_SIMD", "baselin")
    with pytest.raises(ValueError, match="did you mean 'baseline'"):
        execution()
