"""Writes generated events as HepMC3, through the HepMC library itself."""

from collections.abc import Iterable
from pathlib import Path

import awkward as ak
import numpy as np
import pyhepmc

_PROTON, _BEAM, _PROTON_MASS = 2212, 4, 0.938272


def write_hepmc(chunks: Iterable[ak.Array], path: Path, *, beam_energy: float = 6500) -> None:
    beams = dict.fromkeys(("px", "py", "vx", "vy", "vz", "vt"), (0.0, 0.0))
    beams |= {"pz": (beam_energy, -beam_energy), "energy": (beam_energy,) * 2}
    beams |= {"mass": (_PROTON_MASS,) * 2, "pdg_id": (_PROTON,) * 2, "status": (_BEAM,) * 2}
    with pyhepmc.open(path, "w") as file:
        for event in (event for chunk in chunks for event in chunk):
            rows = {
                name: np.r_[first, event.truth[name].to_numpy()] for name, first in beams.items()
            }
            mothers = event.truth.mother.to_numpy()[:, None]
            parents = np.r_[[(-1, -1)] * 2, np.where(mothers < 0, (0, 1), mothers + 2)]
            record = pyhepmc.GenEvent()
            record.from_hepevt(
                int(event.entry),
                *(rows[name] for name in ("px", "py", "pz", "energy", "mass", "pdg_id", "status")),
                parents=parents.astype(np.int32),
                **{name: rows[name] for name in ("vx", "vy", "vz", "vt")},
                fortran=False,
            )
            record.weights = [1.0]
            file.write(record)
