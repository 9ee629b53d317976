"""The energy and mass calibration of the calorimeter's jets."""

from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.calibration import MassCalibration
from jetsmith.studies.stages import Stage, Work
from jetsmith.studies.top_w.samples import Samples, load

_RECONSTRUCTED = ("pt", "eta", "mass", "track_pt", "track_mass")


def derive(work: Work, samples: Samples) -> dict[str, Any]:
    """From the training jets of every process, so that all masses occur."""
    jets = ak.concatenate(
        [load(stages, name, "clusters", ["training"]) for name, stages in samples.items()]
    )
    truth = {name: jets[f"true_trimmed_{name}"] for name in ("pt", "eta", "mass")}
    reco = {name: jets[name] for name in _RECONSTRUCTED}
    return {"calibration": js.calibration.derive_mass_calibration(reco, truth).as_json()}


def calibrated(jets: ak.Array, calibration: Stage) -> ak.Array:
    """The same jets with `calibrated_pt`, `combined_mass`, `calo_mass` and `ta_mass`."""
    reco = {name: ak.to_numpy(jets[name]) for name in _RECONSTRUCTED}
    found = MassCalibration(calibration["calibration"]).apply(reco)
    names = {"pt": "calibrated_pt", "mass": "combined_mass"}
    for name, values in found.items():
        jets = ak.with_field(jets, np.asarray(values), names.get(name, name))
    return jets
