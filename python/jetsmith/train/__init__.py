"""Trains taggers and exports them to ONNX. Using it needs the `train` extra."""

from jetsmith.train.fitting import fit
from jetsmith.train.model import HeldOut, Model
from jetsmith.train.samples import Sample
from jetsmith.train.settings import TrainSettings
from jetsmith.train.training_file import run

__all__ = ["HeldOut", "Model", "Sample", "TrainSettings", "fit", "run"]
