"""The file that `jetsmith emd` writes: plain NumPy arrays in one .npz archive."""

import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith.emd.counts import PairCounts
from jetsmith.support.formats import check_version

FORMAT_VERSION = 1
_VERSION_KEY = "jetsmith_emd_format"


def save(path: Path, results: Mapping[str, Any], provenance: Mapping[str, Any]) -> None:
    """Write arrays by name; the one named "histogram" is a `PairCounts`."""
    arrays: dict[str, Any] = {
        _VERSION_KEY: FORMAT_VERSION,
        "provenance": json.dumps(provenance),
        **results,
    }
    if "histogram" in arrays:
        arrays |= asdict(arrays.pop("histogram"))
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read an .npz output of `jetsmith emd`.

    Returns
    -------
    dict
        "histogram" (a `hist.Hist`), or "matrix", or "index" and "distance"; for each jet its
        "file_index", "entry", "jet_index" and "weight", with the prefix "other_" for a second
        sample; and "provenance".
    """
    try:
        with Path(path).open("rb") as file:
            results: dict[str, Any] = dict(np.lib.npyio.NpzFile(file))
        version = int(results.pop(_VERSION_KEY))
    except (KeyError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is not a complete .npz output of jetsmith emd") from error
    check_version(version, FORMAT_VERSION, path)
    results["provenance"] = json.loads(results["provenance"].item())
    if "sums" in results:
        stored = {field.name: results.pop(field.name) for field in fields(PairCounts)}
        stored["total_weights"] = tuple(stored["total_weights"].tolist())
        stored["within"] = bool(stored["within"])
        results["histogram"] = PairCounts(**stored).to_hist()
    return results
