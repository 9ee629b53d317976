"""Mass calibration, working points, decorrelation, and efficiencies measured in data."""

from jetsmith.calibration.binned import Binned, efficiency, rejection, response
from jetsmith.calibration.cuts import Cuts
from jetsmith.calibration.masses import (
    MassCalibration,
    combined_mass,
    derive_mass_calibration,
    sum_tracks,
    track_assisted_mass,
)
from jetsmith.calibration.measurements import Measurement, measure_efficiency, measure_rejection
from jetsmith.calibration.scale_factors import ScaleFactors
from jetsmith.calibration.spectra import mass_shapes, sculpting
from jetsmith.calibration.template_fit import TemplateFit, fit_efficiency
from jetsmith.calibration.two_variables import optimize_cuts, rank_pairs
from jetsmith.calibration.working_points import decorrelate, working_point
from jetsmith.stats.jet_rows import read_jets

__all__ = [
    "Binned",
    "Cuts",
    "MassCalibration",
    "Measurement",
    "ScaleFactors",
    "TemplateFit",
    "combined_mass",
    "decorrelate",
    "derive_mass_calibration",
    "efficiency",
    "fit_efficiency",
    "mass_shapes",
    "measure_efficiency",
    "measure_rejection",
    "optimize_cuts",
    "rank_pairs",
    "read_jets",
    "rejection",
    "response",
    "sculpting",
    "sum_tracks",
    "track_assisted_mass",
    "working_point",
]
