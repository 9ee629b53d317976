"""The selection, the observables, and what each size of the study does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

RADIUS = 0.5
WINDOW = (475, 525)
MAX_ETA = 1.9
FORWARD_ETA = 0.65
TRACKER_ETA = 2.4

SIMULATION_TUNE, DATA_TUNE = "a14", "monash"

OBSERVABLES = {
    "multiplicity": "multiplicity",
    "n95": "N95",
    "ptd_squared": "pTD",
    "tau2": "τ2",
    "tau1": "τ1",
    "mass": "mass",
}
LEARNED = {
    "pfn_cls": "PFN, classification",
    "pfn_reg": "PFN, regression",
    "efn_cls": "EFN, classification",
    "efn_reg": "EFN, regression",
}
TITLES = OBSERVABLES | LEARNED
AXES = TITLES | {"mass": "mass [GeV]", "pt": "pT [GeV]", "eta": "η", "phi": "φ"}
METHODS = {"anchor": "anchor bins", "likelihood": "likelihood fit", "roc": "ROC fit"}
BENCHMARK = ("pfn_cls", "roc")


@dataclass(frozen=True)
class Plan:
    """What a size stands for.

    Attributes
    ----------
    hard_pt, bias
        The range of the hard partons' pT, and Pythia commands that weight events within it.
    reach
        The range of the jets' pT that is unfolded, and that the networks are trained in.
    most_jets
        A larger sample is thinned at random to about so many jets.
    unfolding, network
        Options of `jetsmith.omnifold` and of `jetsmith.train.fit`.
    emd_jets, emd_block
        The most jets whose distances are taken, and how many are paired with one another.
    """

    simulated_events: int
    data_events: int
    hard_pt: tuple[int, int]
    bias: tuple[str, ...]
    reach: tuple[int, int]
    most_jets: int
    iterations: int
    unfolding: Mapping[str, Any]
    network: Mapping[str, Any]
    trainings: int
    training_jets: int
    emd_jets: int
    emd_block: int
    emd_pt: tuple[int, int]


_TINY = {"particle_layers": [16, 16], "layers": [16], "epochs": 2, "batch_size": 64}
_SMALL = {"particle_layers": [32, 32, 32], "layers": [64, 64]}

PLANS = {
    "smoke": Plan(
        simulated_events=1500,
        data_events=500,
        hard_pt=(460, 600),
        bias=(),
        reach=(435, 565),
        most_jets=20_000,
        iterations=2,
        unfolding=_TINY | {"later_epochs": 0},
        network=_TINY,
        trainings=1,
        training_jets=5000,
        emd_jets=1000,
        emd_block=200,
        emd_pt=WINDOW,
    ),
    "standard": Plan(
        simulated_events=500_000,
        data_events=80_000,
        hard_pt=(460, 600),
        bias=(),
        reach=(435, 565),
        most_jets=1_500_000,
        iterations=4,
        unfolding=_SMALL | {"epochs": 3, "later_epochs": 0, "validation": 0.1},
        network=_SMALL | {"epochs": 4, "average": True, "batch_size": 512},
        trainings=3,
        training_jets=250_000,
        emd_jets=60_000,
        emd_block=500,
        emd_pt=(495, 505),
    ),
    "paper": Plan(
        simulated_events=15_000_000,
        data_events=9_000_000,
        hard_pt=(350, 800),
        bias=("PhaseSpace:bias2Selection = on", "PhaseSpace:bias2SelectionPow = 4"),
        reach=(375, 700),
        most_jets=50_000_000,
        iterations=4,
        unfolding={},
        network={"particle_layers": [100, 100, 128], "layers": [100, 100, 100]},
        trainings=10,
        training_jets=3_000_000,
        emd_jets=1_000_000,
        emd_block=5000,
        emd_pt=(495, 505),
    ),
}
