"""Working points from the tuning jets, and what they and the scores achieve on the test jets."""

from collections.abc import Mapping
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
        "jetsmith top": "top",
    },
    "w": {"BDT": "w_bdt", "DNN": "w_dnn", "jetsmith w": "w"},
}
BASELINE = {"top": "mass + τ32", "w": "mass + D2"}
HEPTOPTAGGER = "htt_tag == 1"

_BASELINE_SIDES = {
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

    def __iter__(self) -> Any:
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

    def ratio(self, score: Any, other: Any, efficiency: float) -> Estimate:
        """That of two rejections. Both come from the same jets, so its error is a bootstrap's."""
        value = self.rejection(score, efficiency).value / self.rejection(other, efficiency).value
        if not np.isfinite(value):
            return Estimate(np.nan, np.nan)
        rng = np.random.default_rng(0)
        events = [np.unique(table["id"], return_inverse=True)[1] for table in self]
        rankings = [_Ranking(*(_values(table, s) for table in self)) for s in (score, other)]
        ratios = []
        for _ in range(_REPLICAS):
            weights = [rng.poisson(size=numbers.max() + 1)[numbers] for numbers in events]
            first, second = (ranking.passing(*weights, efficiency) for ranking in rankings)
            ratios.append(second / first if first else np.nan)
        return Estimate(value, float(np.std(ratios, ddof=1)))


class _Ranking:
    """A score's order of the jets, for finding the background that passes under many weights."""

    def __init__(self, signal: NDArray[Any], background: NDArray[Any]) -> None:
        self._order, self._signal, self._background = np.argsort(-signal), signal, background

    def passing(self, signal: NDArray[Any], background: NDArray[Any], efficiency: float) -> float:
        place = np.searchsorted(np.cumsum(signal[self._order]), efficiency * signal.sum())
        return float(background[self._background >= self._signal[self._order[place]]].sum())


def working_points(work: Work, tables: dict[str, list[Stage]], name: str) -> dict[str, Any]:
    """Cuts of constant efficiency. Only the trained scores need jets that they have not seen."""
    target = TARGETS[name]
    unseen, every = Jets.of(tables, target, "tuning"), Jets.of(tables, target, "training", "tuning")
    cuts = {
        BASELINE[name]: calibration.optimize_cuts(
            *every.between(target.edges[0], np.inf),
            _BASELINE_SIDES[name],
            target.efficiency,
            strict=False,
        )
    }
    signal = unseen.between(target.edges[0], np.inf).signal
    for label, column in SCORES[name].items():
        cuts[label] = calibration.working_point(signal, column, target.efficiency, strict=False)
    return {label: found.as_json() for label, found in cuts.items()}


def pairs(work: Work, tables: dict[str, list[Stage]], name: str, most: int) -> dict[str, Any]:
    """The best cuts on up to `most` pairs of variables: section 5.1."""
    target = TARGETS[name]
    jets = Jets.of(tables, target, "training", "tuning").between(target.edges[0], np.inf)
    if name == "w":
        sides = [{"mass": "window", moment: "auto"} for moment in target.moments]
    else:
        known = {v: "above" if v in _SCALES else "auto" for v in ("mass", *target.moments)}
        sides = [dict(pair) for pair in combinations(known.items(), 2)]
    return {
        " + ".join(pair): calibration.optimize_cuts(
            *jets, pair, target.efficiency, strict=False
        ).as_json()
        for pair in sides[:most]
    }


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
