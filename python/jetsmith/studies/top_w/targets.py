"""What is tagged: which jets count as top quarks or W bosons, and where taggers are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_TRUE_PT = 2600
LEAST_MASS, LEAST_CONSTITUENTS = 40, 3  # of the jets that the BDT and the DNN are trained on


@dataclass(frozen=True)
class Target:
    name: str  # also that of its sample
    title: str
    pdg_id: int
    efficiency: float
    min_true_pt: float  # in training
    pt_range: tuple[float, float]  # of the trimmed jets that its models score
    edges: tuple[float, ...]  # in true pT
    regions: tuple[tuple[float, float], ...]  # of the ROC curves
    moments: tuple[str, ...]  # Table 1

    @property
    def judged(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]

    def wanted(self, jets: Any, process: str, *, contained: bool = True) -> NDArray[np.bool_]:
        """Which jets of its own sample are signal, or which dijets are background."""
        true_pt = np.asarray(jets["true_pt"])
        wanted = (true_pt > self.min_true_pt) & (true_pt < MAX_TRUE_PT)
        if process == self.name:
            wanted &= np.abs(np.asarray(jets["parton"])) == self.pdg_id
            wanted &= (np.asarray(jets["contained"]) == 1) | (not contained)
        return np.asarray(wanted)


_SHARED = ("e3", "c2", "d2", "tau1", "tau2", "tau21", "sqrt_d12")
TARGETS = {
    "top": Target(
        name="top",
        title="top quarks",
        pdg_id=6,
        efficiency=0.8,
        min_true_pt=280,
        pt_range=(250, 2800),
        edges=(350, 700, 1000, 1500, 2000, 2500),
        regions=((500, 1000), (1500, 2000)),
        moments=(*_SHARED, "tau3", "tau32", "sqrt_d23", "qw"),
    ),
    "w": Target(
        name="w",
        title="W bosons",
        pdg_id=24,
        efficiency=0.5,
        min_true_pt=180,
        pt_range=(150, 2800),
        edges=(200, 600, 1000, 1500, 2000, 2500),
        regions=((200, 500), (1000, 1500)),
        moments=(*_SHARED, "fox_wolfram_r2", "z_cut", "planar_flow", "a3", "aplanarity", "ktdr"),
    ),
}
MOMENTS = list(dict.fromkeys(name for target in TARGETS.values() for name in target.moments))
