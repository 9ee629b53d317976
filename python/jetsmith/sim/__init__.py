"""Event generation with Pythia, a fast detector simulation, and truth labels."""

from jetsmith.jets.ghosts import ghost_associate
from jetsmith.sim import labels, strange
from jetsmith.sim.card import Card, load_card
from jetsmith.sim.detector import DETECTOR_OUTPUTS, Detector, DetectorSettings, calibrate, simulate
from jetsmith.sim.generation import cross_section, generate
from jetsmith.sim.labels import label_jets
from jetsmith.sim.levels import particles_at

__all__ = [
    "DETECTOR_OUTPUTS",
    "Card",
    "Detector",
    "DetectorSettings",
    "calibrate",
    "cross_section",
    "generate",
    "ghost_associate",
    "label_jets",
    "labels",
    "load_card",
    "particles_at",
    "simulate",
    "strange",
]
