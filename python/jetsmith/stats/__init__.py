"""Measurements made from histograms and arrays, with NumPy and SciPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jetsmith.stats.comparison import Comparison, compare, effective_size
from jetsmith.stats.curves import Roc, WorkingPoint, roc
from jetsmith.stats.dimension import Dimension, casimir_ratios, correlation_dimension
from jetsmith.stats.estimates import Estimate, bootstrap, mean
from jetsmith.stats.evaluation import Evaluation, evaluate
from jetsmith.stats.finding import JetFinding, jet_finding
from jetsmith.stats.safety import IrcSafety, irc_safety
from jetsmith.stats.significance import (
    binned_significance,
    cut_significance,
    fraction_precision,
    measure_fraction,
)
from jetsmith.stats.unmixing import PairDistribution, Unmixed, unmix_pairs

if TYPE_CHECKING:
    from jetsmith.stats import topics

__all__ = [
    "Comparison",
    "Dimension",
    "Estimate",
    "Evaluation",
    "IrcSafety",
    "JetFinding",
    "PairDistribution",
    "Roc",
    "Unmixed",
    "WorkingPoint",
    "binned_significance",
    "bootstrap",
    "casimir_ratios",
    "compare",
    "correlation_dimension",
    "cut_significance",
    "effective_size",
    "evaluate",
    "fraction_precision",
    "irc_safety",
    "jet_finding",
    "mean",
    "measure_fraction",
    "roc",
    "topics",
    "unmix_pairs",
]


def __getattr__(name: str) -> Any:
    if name == "topics":  # large, and every batch job imports this package
        return import_module("jetsmith.stats.topics")
    raise AttributeError(f"module 'jetsmith.stats' has no attribute {name!r}")
