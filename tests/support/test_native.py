import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from jetsmith import _core

LIBRARIES = Path(find_spec("fastjet").origin).with_name("lib64")
REPORT = "; print(*{line.split()[-1] for line in open('/proc/self/maps') if 'libfastjet' in line})"


def folders_of_fastjet(*arguments, **environment):
    command = [sys.executable, *arguments[:-1], "-c", arguments[-1] + REPORT]
    loaded = subprocess.check_output(command, env=os.environ | environment, text=True)
    return {Path(path).parent for path in loaded.split()}


@pytest.mark.parametrize("statement", ["from jetsmith import _core", "import jetsmith._core"])
def test_another_fastjet_on_the_library_path_is_not_taken(tmp_path, statement):
    for name in ("libfastjet.so", "libfastjettools.so"):
        shutil.copy(LIBRARIES / name, tmp_path)
    assert folders_of_fastjet(statement, LD_LIBRARY_PATH=str(tmp_path)) == {LIBRARIES.resolve()}


def test_fastjet_may_be_in_another_site_packages(tmp_path):
    source, package = Path(find_spec("jetsmith").origin).parent, tmp_path / "jetsmith"
    shutil.copytree(source / "support", package / "support")
    shutil.copy(source / "__init__.py", package)
    shutil.copy(_core.__file__, package)
    path = f"{tmp_path}:{LIBRARIES.parents[1]}"
    found = folders_of_fastjet("-S", "from jetsmith import _core", PYTHONPATH=path)
    assert found == {LIBRARIES.resolve()}
