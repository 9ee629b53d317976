"""Figures. They need the `plot` extra, and each function returns the axes that it drew on."""

from jetsmith.plots.calibration import binned, cuts, measurement, sculpting, template_fit
from jetsmith.plots.curves import roc, significance
from jetsmith.plots.emd import correlation_dimension, emd_flow
from jetsmith.plots.topics import (
    topic_degrees,
    topic_distributions,
    topic_fractions,
    topic_ratio,
    topic_roc_fit,
    topic_rocs,
    topic_slices,
)
from jetsmith.plots.unfolding import closure, comparisons, unfolding_weights

__all__ = [
    "binned",
    "closure",
    "comparisons",
    "correlation_dimension",
    "cuts",
    "emd_flow",
    "measurement",
    "roc",
    "sculpting",
    "significance",
    "template_fit",
    "topic_degrees",
    "topic_distributions",
    "topic_fractions",
    "topic_ratio",
    "topic_roc_fit",
    "topic_rocs",
    "topic_slices",
    "unfolding_weights",
]
