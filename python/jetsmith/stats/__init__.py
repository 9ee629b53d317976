"""Measurements made from histograms and arrays, with NumPy and SciPy."""

from jetsmith.stats.dimension import Dimension, correlation_dimension
from jetsmith.stats.unmixing import PairDistribution, Unmixed, unmix_pairs

__all__ = ["Dimension", "PairDistribution", "Unmixed", "correlation_dimension", "unmix_pairs"]
