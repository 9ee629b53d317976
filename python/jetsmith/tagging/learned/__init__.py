"""Learned jet clustering: a network places the particles, and a clustering step groups them."""

from jetsmith.jets.spaces import Hdbscan, MovedAntiKt
from jetsmith.tagging.learned.clusterer import Clusterer, LearnedClustering
from jetsmith.tagging.learned.model import ClusterModel, write_clusterer

__all__ = [
    "ClusterModel",
    "Clusterer",
    "Hdbscan",
    "LearnedClustering",
    "MovedAntiKt",
    "write_clusterer",
]
