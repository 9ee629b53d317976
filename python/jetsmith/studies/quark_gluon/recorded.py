"""CMS Open Data and their simulation, from files in the MOD layout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.io import event_ids, expand_inputs, fingerprint_of, open_source
from jetsmith.io.layouts.mod import MOD
from jetsmith.jets.definition import read_info
from jetsmith.studies.quark_gluon.generated import slim

_MEASURED = ["jets.constituents.pdg_id", "jets.constituents.charge"]
_TRUE = ["gen_jets.constituents.pdg_id", "gen_jets.constituents.charge", "gen_jets.hard_pid"]
_EVENT_BITS = np.uint64(40)


def checked_files(given: Sequence[str], *, simulated: bool) -> list[Path]:
    """The files that `given` stands for, each seen to hold what its role needs."""
    paths = [Path(file) for file in expand_inputs(given)]
    for path in paths:
        with open_source(str(path)) as source:
            if source.layout != MOD.name:
                raise ValueError(f"{path} is not in the MOD layout of the CMS Open Data")
            if simulated and "gen_jets" not in source.reader.jet_choices:
                raise ValueError(
                    f"{path} does not pair measured jets with generated ones, so it cannot be "
                    "the simulation; that needs MOD's SIM files"
                )
            empty = source.read(0, 0, _MEASURED + _TRUE * simulated)
        if read_info(empty["jets"]).inputs == "generator":
            raise ValueError(f"{path} holds only generated jets, so it cannot be the data")
    return paths


def paired(path: Path, *, simulated: bool) -> Iterator[ak.Array]:
    """Chunks of rows. A jet of too low a quality counts as not measured."""
    for chunk in js.read(path, fields=_MEASURED + _TRUE * simulated):
        run, event = (ak.to_numpy(chunk[name]).astype(np.uint64) for name in ("run", "event"))
        rows = {
            "weight": chunk["weight"],
            "event": event_ids(fingerprint_of(MOD.name), run << _EVENT_BITS ^ event),
            "measured": ak.firsts(slim(chunk["jets"])),
        }
        if simulated:
            rows["true"] = ak.firsts(slim(chunk["gen_jets"]))
            rows["parton"] = ak.fill_none(ak.firsts(chunk["gen_jets"]["hard_pid"]), 0)
        yield ak.zip(rows, depth_limit=1)
