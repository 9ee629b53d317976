"""Trains learned jet clustering: L-GATr with object condensation."""

from jetsmith.train.clustering.events import truth_labels
from jetsmith.train.clustering.fitting import ClusteringFit, fit_clustering
from jetsmith.train.clustering.settings import ClusteringSettings

__all__ = [
    "ClusteringFit",
    "ClusteringSettings",
    "fit_clustering",
    "truth_labels",
]
