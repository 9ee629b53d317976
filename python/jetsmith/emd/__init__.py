"""The energy mover's distance (EMD) between jets.

For jets with particles i and j, and flows f that move the smaller of the two totals,

    EMD = min Σ f_ij (ΔR_ij / R)^β + |Σ pT − Σ pT′|.

Every function takes the options of `EmdSettings` as keywords.
"""

from jetsmith.emd.counts import PairCounts
from jetsmith.emd.distances import Flow, distance, flow, matrix, nearest
from jetsmith.emd.histograms import histogram, pool
from jetsmith.emd.settings import EmdSettings
from jetsmith.emd.storage import load

__all__ = [
    "EmdSettings",
    "Flow",
    "PairCounts",
    "distance",
    "flow",
    "histogram",
    "load",
    "matrix",
    "nearest",
    "pool",
]
