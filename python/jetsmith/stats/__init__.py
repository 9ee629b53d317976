"""Measurements made from histograms and arrays, with NumPy and SciPy."""

from jetsmith.stats import topics
from jetsmith.stats.comparison import Comparison, compare, effective_size
from jetsmith.stats.curves import Roc, WorkingPoint, roc
from jetsmith.stats.dimension import Dimension, casimir_ratios, correlation_dimension
from jetsmith.stats.estimates import Estimate
from jetsmith.stats.evaluation import Evaluation, evaluate
from jetsmith.stats.significance import (
    binned_significance,
    cut_significance,
    fraction_precision,
    measure_fraction,
)
from jetsmith.stats.unmixing import PairDistribution, Unmixed, unmix_pairs

__all__ = [
    "Comparison",
    "Dimension",
    "Estimate",
    "Evaluation",
    "PairDistribution",
    "Roc",
    "Unmixed",
    "WorkingPoint",
    "binned_significance",
    "casimir_ratios",
    "compare",
    "correlation_dimension",
    "cut_significance",
    "effective_size",
    "evaluate",
    "fraction_precision",
    "measure_fraction",
    "roc",
    "topics",
    "unmix_pairs",
]
