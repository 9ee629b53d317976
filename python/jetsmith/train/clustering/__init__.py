"""Trains learned jet clustering: L-GATr with object condensation."""

from jetsmith.train.clustering.events import truth_labels
from jetsmith.train.clustering.fitting import ClusteringFit, export_untrained, fit_clustering
from jetsmith.train.clustering.settings import ClusteringSettings

__all__ = [
    "ClusteringFit",
    "ClusteringSettings",
    "export_untrained",
    "fit_clustering",
    "truth_labels",
]
