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
from jetsmith.studies.top_w.scoring import Table
from jetsmith.studies.top_w.targets import TARGETS, Target

# Each tagger's name in the report, and its column.
SCORES = {
    "top": {
        "shower deconstruction": "log_chi",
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
_REPLICAS = 100


class Jets:
    """The signal and the background of one target, in some parts of the samples."""

    def __init__(self, signal: Table, background: Table) -> None:
        self.signal, self.background = signal, background

    @classmethod
    def of(cls, tables: Mapping[str, list[Stage]], target: Target, *parts: str) -> "Jets":
        found = []
        for process in (target.name, "dijet"):
            stages = tables[process]
            table = {name: np.concatenate([stage[name] for stage in stages]) for name in stages[0]}
            in_parts = np.any([table[f"is_{part}"] for part in parts], axis=0)
            found.append(_where(table, in_parts & target.wanted(table, process)))
        return cls(*found)

    @classmethod
    def not_of_test(cls, tables: Mapping[str, list[Stage]], target: Target) -> "Jets":
        return cls.of(tables, target, "training", "tuning").between(target.edges[0], np.inf)

    def __iter__(self) -> Iterator[Table]:
        return iter((self.signal, self.background))

    def between(self, low: float, high: float) -> "Jets":
        return Jets(*(_where(t, (t["true_pt"] >= low) & (t["true_pt"] < high)) for t in self))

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
        """That of two rejections. Both come from the same jets, so its error is a bootstrap's.

        `efficiency` may name a column of 0 and 1, and is then the share of signal that has a 1.
        """

        def wanted(weights: NDArray[Any] | None = None) -> float:
            if isinstance(efficiency, str):
                return float(np.average(self.signal[efficiency] == 1, weights=weights))
            return efficiency

        value = self.rejection(score, wanted()).value / self.rejection(other, wanted()).value
        if not 0 < value < np.inf:
            return Estimate(np.nan, np.nan)
        rng = np.random.default_rng(0)
        events = [np.unique(table["id"], return_inverse=True)[1] for table in self]
        rankings = [_Ranking(*(_values(table, s) for table in self)) for s in (score, other)]
        ratios = []
        for _ in range(_REPLICAS):
            signal, background = (rng.poisson(size=ids.max() + 1)[ids] for ids in events)
            share = wanted(signal) if signal.any() else 1
            first, second = (ranking.passing(signal, background, share) for ranking in rankings)
            ratios.append(second / first if first else np.nan)
        return Estimate(value, float(np.std(ratios, ddof=1)))


class _Ranking:
    """A score's order of the jets, for finding the background that passes under many weights."""

    def __init__(self, signal: NDArray[Any], background: NDArray[Any]) -> None:
        self._order, self._signal, self._background = np.argsort(-signal), signal, background

    def passing(self, signal: NDArray[Any], background: NDArray[Any], efficiency: float) -> float:
        place = np.searchsorted(np.cumsum(signal[self._order]), efficiency * signal.sum() - 1e-6)
        return float(background[self._background >= self._signal[self._order[place]]].sum())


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
        require = "mass > 60" if column == "log_chi" else None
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


def _where(table: Table, wanted: NDArray[np.bool_]) -> Table:
    return {name: values[wanted] for name, values in table.items()}
