"""Event generation with Pythia, and a fast detector simulation."""

from jetsmith.sim.generation import generate

__all__ = ["generate"]
