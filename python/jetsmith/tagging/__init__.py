"""Runs ONNX models on jets. A model's description drives the preprocessing, in training too."""

from jetsmith.tagging import learned
from jetsmith.tagging.description import Description
from jetsmith.tagging.preprocessing import Preprocessor
from jetsmith.tagging.settings import TaggerSettings
from jetsmith.tagging.tagger import Scores, Tagger

__all__ = ["Description", "Preprocessor", "Scores", "Tagger", "TaggerSettings", "learned"]
