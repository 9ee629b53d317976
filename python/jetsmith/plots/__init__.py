"""Figures. They need the `plot` extra, and each function returns the axes that it drew on."""

from jetsmith.plots.curves import roc, significance
from jetsmith.plots.emd import correlation_dimension, emd_flow

__all__ = ["correlation_dimension", "emd_flow", "roc", "significance"]
