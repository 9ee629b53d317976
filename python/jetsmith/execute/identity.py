"""Tells whether two runs are the same work."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import jetsmith
from jetsmith.execute.job import Job


def digest(value: Any) -> bytes:
    """Sixteen bytes that stand for a JSON value. The order of keys counts, as columns have one."""
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=16).digest()


def full_recipe(job: Job) -> dict[str, Any]:
    """The job's recipe, with what every result depends on."""
    return {"command": job.kind, "jetsmith version": jetsmith.__version__, **job.recipe}


def differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """The names whose values differ.

    >>> differences({"seed": 1, "process": "w"}, {"seed": 2, "process": "w"})
    ['seed']
    """
    return [
        name for name in {**first, **second} if digest(first.get(name)) != digest(second.get(name))
    ]
