"""Turns what users give as inputs into a list of files."""

import glob
import os
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from jetsmith.io.errors import Unsuitable
from jetsmith.support.paths import located

Inputs: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LIST_SUFFIXES = (".txt", ".list", ".lst")
_HEPMC_START = b"HepMC::"


def is_url(path: str) -> bool:
    return "://" in path


def expand_inputs(inputs: Inputs) -> list[str]:
    """Return the files that paths, globs, list files and URLs stand for, in the order given.

    A glob's matches are sorted. A list file (.txt, .list or .lst) has one path, glob or URL on
    each line; relative ones start from its folder. A missing file stays in the list, so that
    opening it reports it. A file given twice is an error: its events would count twice.
    """
    if isinstance(inputs, Mapping):  # uproot's {file: tree}, whose trees would be ignored
        raise TypeError("give the files as a list, and name their tree with the option tree")
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    matches = [path for item in given for path in _matches(os.fspath(item))]
    files = [file for path in matches for file in (_listed(path) if _is_list(path) else [path])]
    if not files:
        raise Unsuitable("no input files were given")
    counts = Counter(file if is_url(file) else os.path.realpath(file) for file in files)
    file, count = counts.most_common(1)[0]
    if count > 1:
        raise Unsuitable(f"{file} is among the inputs {count} times")
    return files


def from_folder(folder: Path, pattern: str) -> str:
    """A path, glob or URL that a file in `folder` names, as seen from the working directory."""
    if is_url(pattern):
        return pattern
    plain = located(folder, pattern)
    is_glob = glob.has_magic(pattern) and not plain.exists()
    return str(located(Path(glob.escape(str(folder))), pattern) if is_glob else plain)


def _matches(pattern: str, folder: Path = Path()) -> list[str]:
    if is_url(pattern):
        return [pattern]
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path raises on an unknown user)
    if (folder / pattern).exists() or not glob.has_magic(pattern):
        return [str(folder / pattern)]
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (absolute patterns)
    if not found:
        raise Unsuitable(f"no file matches {folder / pattern}")
    return [str(folder / match) for match in sorted(found)]


def _is_list(path: str) -> bool:
    if is_url(path) or not path.lower().endswith(_LIST_SUFFIXES):
        return False
    try:
        with Path(path).open("rb") as file:
            return not file.read(256).removeprefix(BOM_UTF8).lstrip().startswith(_HEPMC_START)
    except OSError as error:
        raise Unsuitable(f"cannot read the list file {path}: {error.strerror}") from None


def _listed(path: str) -> list[str]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Unsuitable(f"the list file {path} is not UTF-8 text; save it as UTF-8")
    # Windows' "Copy as path" adds quotes, and its folders are separated by backslashes.
    lines = [line.strip().strip('"') for line in text.splitlines()]
    patterns = [line.replace("\\", "/") for line in lines if line and not line.startswith("#")]
    if not patterns:
        raise Unsuitable(f"the list file {path} names no files")
    return [file for pattern in patterns for file in _matches(pattern, Path(path).parent)]
