"""Trains taggers and jet algorithms, and exports them to ONNX. It needs the `train` extra."""

from jetsmith.train.clustering import ClusteringFit, ClusteringSettings, fit_clustering
from jetsmith.train.fitting import fit
from jetsmith.train.model import HeldOut, Model
from jetsmith.train.samples import Sample
from jetsmith.train.selection import FeatureRanking, compare_features, select_features
from jetsmith.train.settings import TrainSettings
from jetsmith.train.training_file import run
from jetsmith.train.unfolding import Unfolding, omnifold, unfold

__all__ = [
    "ClusteringFit",
    "ClusteringSettings",
    "FeatureRanking",
    "HeldOut",
    "Model",
    "Sample",
    "TrainSettings",
    "Unfolding",
    "compare_features",
    "fit",
    "fit_clustering",
    "omnifold",
    "run",
    "select_features",
    "unfold",
]
