"""The generator record as the detector's C++ takes it."""

from collections.abc import Collection

import awkward as ak
import numpy as np

from jetsmith.io.truth import STABLE, is_invisible
from jetsmith.jets.definition import read_info
from jetsmith.jets.kinds import charge_of
from jetsmith.jets.nesting import open_lists
from jetsmith.sim.table import Table
from jetsmith.support.arrays import Columns

VERTEX = ("vx", "vy", "vz")
_REQUIRED = ("px", "py", "pz", "pdg_id", "status")
_WITHOUT_DECAYS = "or set decays_in_flight to false, for Delphes' rules and no K_S"

NO_VERTICES = (
    "there is no generator record with decay vertices, which the detector needs for decays in "
    f"flight; use a generated sample or a HepMC file, {_WITHOUT_DECAYS}"
)

# In the order of the C++ enumeration.
_FAULTS = (
    "has a NaN, infinite or absurdly large momentum, mass, charge or vertex",
    "has a mother outside the event; the generator record must come whole",
    f"is a K_S without a decay vertex; write the events with their vertices, {_WITHOUT_DECAYS}",
    "is a K_S that the generator left undecayed, so the record lacks its decay vertices; let K_S "
    f"and hyperons decay (in Pythia, ParticleDecays:limitTau0 = off), {_WITHOUT_DECAYS}",
)


def bad_record(place: str, particle: int, fault: int) -> ValueError:
    return ValueError(f"{place}: particle {particle} of the generator record {_FAULTS[fault]}")


def truth_columns(events: ak.Array, *, needs_vertices: bool, invisible: Collection[int]) -> Columns:
    """Flat columns and `offsets`. The code of a particle that leaves no trace becomes 0."""
    if "truth" in events.fields:
        columns = _from_truth(events["truth"], needs_vertices=needs_vertices)
    elif needs_vertices:
        raise ValueError(f'{NO_VERTICES}. jetsmith.read gives it only with fields=["truth"]')
    else:
        columns = _from_particles(events)
    rows = len(columns["px"])
    codes = columns["pdg_id"]
    # The exact test is slow, and most particles are ordinary photons and hadrons.
    size = np.abs(codes)
    rare = np.flatnonzero(
        ((size < 100) & (size != 22)) | (size > 9999) | np.isin(size, [*invisible])
    )
    hidden = rare[is_invisible(codes[rare]) | np.isin(size[rare], [*invisible])]
    columns["pdg_id"] = codes.astype(np.int32)
    columns["pdg_id"][hidden] = 0
    if "charge" not in columns:
        columns["charge"] = charge_of(codes)
    for name, absent in {"mother": -1, "status": STABLE, **dict.fromkeys(VERTEX, 0.0)}.items():
        if name not in columns:
            columns[name] = np.full(rows, absent)
    return columns


def _from_truth(truth: ak.Array, *, needs_vertices: bool) -> Columns:
    if needs_vertices and not {"mother", *VERTEX} <= set(truth.fields):
        raise ValueError(NO_VERTICES)
    if lacking := [name for name in (*_REQUIRED, "mass") if name not in truth.fields]:
        raise ValueError(f"the generator record lacks {', '.join(lacking)}")
    if truth.layout.is_option:
        truth = ak.fill_none(truth, [], axis=0)
    offsets, records = open_lists(
        truth.layout.project() if truth.layout.is_indexed else truth.layout
    )
    columns = {"offsets": offsets}
    for name in (*_REQUIRED, "mass", "charge", "mother", *VERTEX):
        if name in truth.fields:
            # A missing particle keeps its place, with status 0, so that the mothers stay right.
            values = ak.to_numpy(records[name], allow_missing=True)
            columns[name] = np.ma.filled(values, -1 if name == "mother" else 0)
    return columns


def _from_particles(events: ak.Array) -> Columns:
    """Without a record, every particle starts from the origin."""
    name = "generator_particles" if "generator_particles" in events.fields else "particles"
    if name not in events.fields or "pdg_id" not in events[name].fields:
        raise ValueError("the detector needs a generator record, or particles with their pdg_id")
    table = Table(events[name])
    if read_info(events[name]).inputs not in (None, "generator"):
        raise ValueError("these particles have been through a detector already")
    fields = ["px", "py", "pz", "mass", "pdg_id", *(["charge"] if "charge" in table else [])]
    return {"offsets": table.offsets} | {field: table[field] for field in fields}
