"""Paths as users type them into their files."""

import os
from pathlib import Path


def located(folder: Path, name: str) -> Path:
    r"""The file that one in `folder` names. Windows' backslashes separate folders too.

    >>> str(located(Path("work"), r"models\top.onnx"))
    'work/models/top.onnx'
    """
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path raises on an unknown user)
    return located(folder, name.replace("\\", "/")) if "\\" in name and not path.exists() else path
