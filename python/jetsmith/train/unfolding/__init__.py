"""OmniFold: weights for simulated events that make them follow the data at particle level."""

from jetsmith.train.unfolding.files import unfold
from jetsmith.train.unfolding.in_memory import omnifold
from jetsmith.train.unfolding.result import Unfolding

__all__ = ["Unfolding", "omnifold", "unfold"]
