"""Working points from the tuning jets, and what they and the scores achieve on the test jets."""

from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith import calibration, stats
from jetsmith.calibration import Binned, Cuts
from jetsmith.stats import Estimate
from jetsmith.studies.stages import Stage, Work
from jetsmith.studies.top_w.scoring import FINER_SCALE, Table
from jetsmith.studies.top_w.targets import TARGETS, Target
from jetsmith.support.arrays import join_rows, take_rows

FINER = f"shower deconstruction, {FINER_SCALE} GeV"
# Each tagger's name in the report, and its column.
SCORES = {
    "top": {
        "shower deconstruction": "log_chi",
        FINER: "log_chi_finer",
        "TopoDNN": "topodnn",
        "BDT": "top_bdt",
        "DNN": "top_dnn",
        "DNN, longer steps": "top_quick_dnn",
        "jetsmith top, momenta only": "top_plain",
        "jetsmith top": "top",
    },
    "w": {
        "BDT": "w_bdt",
        "DNN": "w_dnn",
        "DNN, longer steps": "w_quick_dnn",
        "jetsmith w, momenta only": "w_plain",
        "jetsmith w": "w",
    },
}
BASELINE = {"top": "mass + τ32", "w": "mass + D2"}
HEPTOPTAGGER = "htt_tag == 1"
BASELINE_SIDES = {
    "top": {"mass": "above", "tau32": "below"},
    "w": {"mass": "window", "d2": "below"},
}
_SCALES = ("mass", "sqrt_d12", "sqrt_d23", "qw", "e3", "tau1", "tau2")  # larger for top quarks


class Jets:
    """The signal and the background of one target, in some parts of the samples."""

    def __init__(self, signal: Table, background: Table) -> None:
        self.signal, self.background = signal, background

    @classmethod
    def of(cls, tables: Mapping[str, list[Stage]], target: Target, *parts: str) -> "Jets":
        found = []
        for process in (target.name, "dijet"):
            table = join_rows(tables[process])
            table["event_id"] = table["id"]
            in_parts = np.any([table[f"is_{part}"] for part in parts], axis=0)
            found.append(take_rows(table, in_parts & target.wanted(table, process)))
        return cls(*found)

    @classmethod
    def not_of_test(cls, tables: Mapping[str, list[Stage]], target: Target) -> "Jets":
        return cls.of(tables, target, "training", "tuning").between(target.edges[0], np.inf)

    def __iter__(self) -> Iterator[Table]:
        return iter((self.signal, self.background))

    def between(self, low: float, high: float) -> "Jets":
        return Jets(*(take_rows(t, (t["true_pt"] >= low) & (t["true_pt"] < high)) for t in self))

    def roc(self, score: Any) -> stats.Roc:
        """That of a column, of the margin of `Cuts`, or of a function of a table."""
        scores = [_values(table, score) for table in self]
        return stats.roc(*scores, events=(self.signal["id"], self.background["id"]))

    def rejection(self, score: Any, efficiency: float) -> Estimate:
        if not all(len(table["id"]) for table in self):
            return Estimate(np.nan, np.nan)
        return self.roc(score).rejection(efficiency)

    def binned_rejection(self, score: Any, target: Target) -> Binned:
        found = [
            self.between(*ends).rejection(score, target.efficiency)
            for ends in pairwise(target.edges)
        ]
        return Binned(np.array(target.edges, dtype=float), *np.array(found).T)

    def best_of(self, scores: Mapping[str, Any], target: Target) -> str:
        rejections = {k: self.rejection(s, target.efficiency).value for k, s in scores.items()}
        return max(rejections, key=lambda label: np.nan_to_num(rejections[label]))

    def ratio(self, score: Any, other: Any, efficiency: float | str) -> Estimate:
        """That of two rejections. `efficiency` may name a column of 0 and 1, to take its own."""
        if not all(len(table["id"]) for table in self):
            return Estimate(np.nan, np.nan)
        wanted = self.signal[efficiency] == 1 if isinstance(efficiency, str) else efficiency
        return self.roc(score).rejection_ratio(self.roc(other), wanted)


def working_points(work: Work, tables: dict[str, list[Stage]], name: str) -> dict[str, Any]:
    """Cuts of constant efficiency. Only the trained scores need jets that they have not seen."""
    target = TARGETS[name]
    options: dict[str, Any] = {"efficiency": target.efficiency, "strict": False}
    every, sides = Jets.not_of_test(tables, target), BASELINE_SIDES[name]
    cuts = {
        BASELINE[name]: calibration.optimize_cuts(every.signal, every.background, sides, **options)
    }
    signal = Jets.of(tables, target, "tuning").between(target.edges[0], np.inf).signal
    for label, column in SCORES[name].items():
        require = "mass > 60" if column.startswith("log_chi") else None
        cuts[label] = calibration.working_point(signal, column, require=require, **options)
    return {label: found.as_json() for label, found in cuts.items()}


def pairs(work: Work, tables: dict[str, list[Stage]], name: str, most: int) -> dict[str, Any]:
    """The best cuts on up to `most` pairs of variables: section 5.1."""
    target = TARGETS[name]
    jets = Jets.not_of_test(tables, target)
    if name == "w":
        sides = [{"mass": "window", moment: "auto"} for moment in target.moments]
    else:
        known = {v: "above" if v in _SCALES else "auto" for v in ("mass", *target.moments)}
        sides = [dict(pair) for pair in combinations(known.items(), 2)]
    found = {}
    for pair in sides[:most]:
        cuts = calibration.optimize_cuts(
            jets.signal, jets.background, pair, target.efficiency, strict=False
        )
        found[" + ".join(pair)] = cuts.as_json()
    return found


def as_cuts(stage: Stage) -> dict[str, Cuts]:
    return {label: Cuts(document) for label, document in stage.items()}


def fixed_mass_cut(name: str) -> Any:
    """The paper's simplest tagger, which gives its two-variable ROC curve."""

    def score(table: Table) -> NDArray[Any]:
        mass = table["mass"]
        if name == "top":
            return np.where(mass > 60, -table["tau32"], np.nan)
        return np.where((mass > 60) & (mass < 100), -table["d2"], np.nan)

    return score


def _values(table: Table, score: Any) -> NDArray[Any]:
    if isinstance(score, Cuts):
        return np.asarray(score.margin(table))
    return table[score] if isinstance(score, str) else np.asarray(score(table))
