import re
import shlex
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from jetsmith.support import extras

ROOT = Path(__file__).parents[2]


def declare(monkeypatch, tmp_path, *requirements, installer="pip"):
    (tmp_path / "METADATA").write_text("".join(f"Requires-Dist: {r}\n" for r in requirements))
    (tmp_path / "INSTALLER").write_text(f"{installer}\n")
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))


def test_the_command_names_this_python_and_the_packages_of_the_extra(monkeypatch, tmp_path):
    declare(
        monkeypatch,
        tmp_path,
        "always",
        "usually; python_version >= '3'",
        "a[fast]>=1; extra == 'one'",
        "old; python_version < '3' and extra == 'one'",
        "a[fast]>=1; extra == 'two'",
        "b; extra == 'two'",
        "c; extra == 'three'",
        "jetsmith[one,two]; extra == 'both'",
    )
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(ModuleNotFoundError, match=r"^absent is not installed.*\[both\]") as error:
        extras.require("absent.part", extra="both")
    assert str(error.value).endswith("run: '/my env/python' -m pip install 'a[fast]>=1' b")


def test_an_environment_of_uv_has_no_pip(monkeypatch, tmp_path):
    declare(monkeypatch, tmp_path, "a; extra == 'one'", installer="uv")
    monkeypatch.setitem(sys.modules, "pip", None)
    command = shlex.split(extras.install_command("one"))
    assert command == ["uv", "pip", "install", "--python", sys.executable, "a"]


def test_the_code_and_the_manual_name_the_extras_that_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(project["optional-dependencies"])
    source = "".join(path.read_text() for path in (ROOT / "python").rglob("*.py"))
    assert set(re.findall(r'\bextra="(\w+)"\)(?<!extra="forbid"\))', source)) == declared - {"all"}
    table = (ROOT / "docs" / "install.md").read_text().split("## Extras")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.M)) == declared
