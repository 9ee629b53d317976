import os
import pty
import signal
import subprocess
import sys

import pytest

from batch.kit import content, make_events, write_events
from command_line import invoke

PROGRAM = [sys.executable, "-m", "jetsmith.cli"]


@pytest.fixture
def jetsmith(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text("[jets]\nradius = 1.0\nmin_pt = 200\n")
    return invoke


def test_run_shards_and_merge(jetsmith, files, tmp_path):
    whole = jetsmith("run", "a.toml", *files, "-o", "whole.root")
    assert whole.exit_code == 0
    assert "from 98 events in 4 files" in whole.stdout
    jetsmith("run", "a.toml", *files, "-o", "jets.root", "--shard", "1/2")
    early = jetsmith("merge", "jets.root", "-o", "jets.root")
    assert (early.exit_code, early.stderr) == (1, "error: 1 of 2 shards are missing: 0\n")
    jetsmith("run", "a.toml", *files, "-o", "jets.root", "--shard", "0/2")
    assert jetsmith("merge", *tmp_path.glob("*.shard-*"), "-o", "jets.root").stdout == whole.stdout
    assert content(tmp_path / "jets.root") == content(tmp_path / "whole.root")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["b.toml", "x.root", "-o", "jets.root"], "b.toml does not exist"),
        (["a.toml", "-o", "jets.root"], "lists no files"),
        (["a.toml", "x.root", "-o", "jets.csv"], ".root or .parquet"),
        (["a.toml", "x.root", "-o", "jets.root"], "x.root: no such file"),
        (["a.toml", "x.root", "-o", "jets.root", "--skip-bad-files"], "no input could be read"),
        (["a.toml", "x.root", "-o", "jets.root", "--chunk-size", "0"], "positive integer"),
        (["a.toml", "x.root", "-o", "jets.root", "--threads", "0"], "threads"),
    ],
)
def test_a_users_error_is_a_message_and_a_failure(jetsmith, words, message):
    result = jetsmith("run", *words)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("error: ")
    assert message in result.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, jetsmith.cli as c; c.build_app(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "awkward", "pydantic", "rich.console"} & set(loaded.stdout.split())


@pytest.mark.parametrize("executor", [["--threads", "2"], ["--workers", "1"]])
def test_ctrl_c_on_a_terminal_keeps_the_work(jetsmith, tmp_path, executor):
    write_events(tmp_path / "long.root", make_events(5000, 1))
    words = ["run", "a.toml", "long.root", "-o", "jets.root", "--chunk-size", "1", *executor]
    reader, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [*PROGRAM, *words], stderr=terminal, env=environment, process_group=0
    ) as process:
        shown, journal = b"", tmp_path / "jets.root.unfinished" / "units"
        os.close(terminal)
        while b"of 5,000" not in shown or journal.stat().st_size < 10_000:
            shown += os.read(reader, 1 << 16)
        os.killpg(process.pid, signal.SIGINT)
        while b"next run" not in shown:
            shown += os.read(reader, 1 << 16)
    os.close(reader)
    assert process.returncode == 130
    assert b"left" in shown
    assert b"Traceback" not in shown
    assert journal.exists()
    assert not (tmp_path / "jets.root").exists()


def test_the_demo_runs_without_extras(tmp_path):
    extras = ["matplotlib", "pyarrow", "pythia8mc", "distributed", "h5py", "pyhepmc", "pandas"]
    code = f"import sys; sys.modules.update(dict.fromkeys({extras})); "
    code += "import jetsmith.cli as c; c.main()"
    shown = subprocess.run(
        [sys.executable, "-c", code, "demo"],
        capture_output=True,
        text=True,
        check=True,
        cwd=tmp_path,
    )
    assert "from 150 events" in shown.stdout
    tallest = max(shown.stdout.splitlines(), key=lambda line: line.count("█"))
    assert tallest.split()[0] in ("160", "170")  # the top quark's mass
    assert list(tmp_path.iterdir()) == []
