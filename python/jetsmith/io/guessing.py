"""Proposes a column mapping for a table of an unknown layout, for the user to check."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from jetsmith.io.columns import Jagged
from jetsmith.io.tables import Table

_FIELDS = {
    **{name: name for name in ("pt", "eta", "phi", "px", "py", "pz", "mass", "energy", "charge")},
    "m": "mass",
    "e": "energy",
    "pdgid": "pdg_id",
    "pdg_id": "pdg_id",
    "pid": "pdg_id",
}
_ENDING = re.compile(f"(.*?)({'|'.join(_FIELDS)})", re.IGNORECASE | re.DOTALL)
_DIRECTIONS = (("pt", "eta", "phi"), ("px", "py", "pz"))
# In GeV, typical particles are far softer than this, and typical jets too; in MeV, far harder.
_MEV_ABOVE = {"particles": 100, "jets": 10_000}


def guess_settings(table: Table) -> dict[str, Any]:
    """Return an `[input]` table for the most numerous four-momenta; empty if there are none."""
    mappings = find_momenta(table)
    if not mappings:
        return {}
    sample = next(table.samples(), None)
    pts = {
        prefix: np.abs(_values(sample[next(iter(mapping.values()))])) if sample else np.empty(0)
        for prefix, mapping in mappings.items()
    }
    prefix = max(pts, key=lambda name: len(pts[name]))
    mapping, pt = mappings[prefix], pts[prefix][pts[prefix] > 0]
    kind = _kind(prefix, table.depth(next(iter(mapping.values()))))
    is_mev = len(pt) and np.median(pt) > _MEV_ABOVE.get(kind, _MEV_ABOVE["particles"])
    settings: dict[str, Any] = {"units": "MeV" if is_mev else "GeV"}
    weights = [name for name in table.names if "weight" in name.lower() and table.depth(name) == 0]
    if len(weights) == 1:
        settings["weight"] = weights[0]
    return settings | {kind: mapping}


def find_momenta(table: Table) -> dict[str, dict[str, str]]:
    """Groups of branches whose names differ only in a coordinate at the end, by their prefix."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.names:
        if (match := _ENDING.fullmatch(name)) and table.depth(name) in (0, 1, 2):
            groups[match[1]][_FIELDS[match[2].lower()]] = name
    mappings = {}
    for prefix, found in groups.items():
        if direction := next((d for d in _DIRECTIONS if found.keys() >= set(d)), None):
            fourths = ("mass", "energy") if "pt" in direction else ("energy", "mass")
            fourth = next((field for field in fourths if field in found), "")
            fields = (*direction, fourth, "pdg_id", "charge")
            mappings[prefix] = {field: found[field] for field in fields if field in found}
    return mappings


def _kind(prefix: str, depth: int | None) -> str:
    if depth == 2 or re.search("const", prefix, re.IGNORECASE):
        return "constituents"
    return (
        "jets" if depth == 0 or re.search(r"jets?[\W_]?$", prefix, re.IGNORECASE) else "particles"
    )


def _values(column: Any) -> Any:
    return _values(column.values) if isinstance(column, Jagged) else column.ravel()
