"""Checks the wheel and the sdist in dist/, then installs and uses jetsmith as a stranger would.

`make installs` builds the two and runs this. Each route gets a clean venv outside the checkout.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def built(pattern):
    (path,) = (ROOT / "dist").glob(pattern)
    return path


def source_files():
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return {name for name in listed if (ROOT / name).is_file()}


def compare(path, held, wanted):
    if held != wanted:
        sys.exit(f"{path.name} lacks {sorted(wanted - held)} and adds {sorted(held - wanted)}")
    print(f"{path.name}: {len(held)} files, {path.stat().st_size / 1e6:.1f} MB")


def check_sdist(path, sources):
    with tarfile.open(path) as archive:
        held = {member.name.partition("/")[2] for member in archive if member.isfile()}
    compare(path, held, sources | {"PKG-INFO"})


def check_wheel(path, sources):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)
    (module,) = (name for name in names if name.startswith("jetsmith/_core."))
    held = {name for name in names if ".dist-info/" not in name and not name.endswith("/")}
    wanted = {name.removeprefix("python/") for name in sources if name.startswith("python/")}
    compare(path, held, wanted | {module})


def install_and_use(requirement, flags):
    print(f"pip install {requirement}", flush=True)
    hidden = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    # A cached wheel would hide a build that fails, so sources are always compiled.
    uncached = [] if str(requirement).endswith(".whl") else ["--no-cache-dir"]
    with TemporaryDirectory(prefix="jetsmith-") as folder:
        venv.create(folder, with_pip="--add-extras" in flags)
        python = Path(folder, "bin", "python")
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
        for command in (
            [*pip, "--no-compile", *uncached, requirement],
            [python, ROOT / "validation" / "installed.py", *flags],
        ):
            subprocess.run(command, cwd=folder, env=environment, check=True)


def main():
    routes = {"wheel": built("*.whl"), "sdist": built("*.tar.gz"), "git": f"git+{ROOT.as_uri()}"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="+", choices=routes, help="git takes the last commit")
    parser.add_argument("--add-extras", action="store_true", help="install and use each extra too")
    options = parser.parse_args()
    sources = source_files()
    check_wheel(routes["wheel"], sources)
    check_sdist(routes["sdist"], sources)
    for route in options.routes:
        install_and_use(routes[route], ["--add-extras"] * options.add_extras)


if __name__ == "__main__":
    main()
