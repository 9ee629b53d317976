"""The paper's findings and our own aims, each tested on the test jets."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from jetsmith import calibration
from jetsmith.calibration import Cuts
from jetsmith.stats import Estimate
from jetsmith.studies.top_w.performance import BASELINE, HEPTOPTAGGER, Jets, fixed_mass_cut
from jetsmith.studies.top_w.targets import TARGETS

_SIGMAS = 2
_ALIKE, _ABOUT_TWICE, _ABOVE_ONE = (0.9, 1.1), (1.6, 2.5), (1, np.inf)


class Finding(NamedTuple):
    """A claim that a ratio of rejections lies within some bounds."""

    claim: str
    ratio: str
    measured: Estimate
    bounds: tuple[float, float]

    @property
    def verdict(self) -> str:
        (value, error), (low, high) = self.measured, self.bounds
        if not np.isfinite([value, error]).all():
            return "not measured"
        if low <= value <= high:
            return "holds"
        return (
            "within errors" if low - _SIGMAS * error < value < high + _SIGMAS * error else "fails"
        )


def findings(test: Mapping[str, Jets], cuts: Mapping[str, Mapping[str, Cuts]]) -> list[Finding]:
    return [
        *_trained(test["top"], cuts["top"], "top"),
        *_untrained(test["top"]),
        *_trained(test["w"], cuts["w"], "w"),
    ]


def _trained(jets: Jets, cuts: Mapping[str, Cuts], name: str) -> Iterator[Finding]:
    target, baseline = TARGETS[name], BASELINE[name]

    def finding(
        claim: str, one: str, other: str, bounds: tuple[float, float], among: Jets = jets
    ) -> Finding:
        measured = among.ratio(cuts[one], cuts[other], target.efficiency)
        return Finding(f"{target.title}: {claim}", f"{one} / {other}", measured, bounds)

    yield finding("BDT ≈ DNN", "BDT", "DNN", _ALIKE)
    for model in ("BDT", "DNN"):
        if name == "top":
            yield finding("about twice the cuts", model, baseline, _ABOUT_TWICE)
        else:
            yield finding("a smaller gain than twice", model, baseline, (1, 2))
    rival = max(
        ("BDT", "DNN"),
        key=lambda model: np.nan_to_num(jets.rejection(cuts[model], target.efficiency).value),
    )
    if name == "top":
        hard = jets.between(1500, np.inf)
        yield finding("TopoDNN leads above 1,500 GeV", "TopoDNN", "DNN", _ABOVE_ONE, hard)
        yield finding("our aim, 1.5 times the paper's best", "jetsmith top", rival, (1.5, np.inf))
    else:
        yield finding("our tagger leads", "jetsmith w", rival, _ABOVE_ONE)


def _untrained(jets: Jets) -> Iterator[Finding]:
    """These two reach only some efficiencies, so they are set against the others' ROC curves."""
    for low, high in TARGETS["top"].regions:
        among = jets.between(low, high)
        tagged = calibration.efficiency(among.signal, HEPTOPTAGGER, by="true_pt", edges=[low, high])
        for label, score, efficiency in (
            ("shower deconstruction", "log_chi", 0.5),
            ("HEPTopTagger", "htt_tag", float(tagged.values[0])),
        ):
            claim = f"{label} lies between, {low:,g} to {high:,g} GeV, at {efficiency:.0%}"
            for ratio, pair in (
                (f"{label} / τ32 with m > 60 GeV", (score, fixed_mass_cut("top"))),
                (f"DNN / {label}", ("top_dnn", score)),
            ):
                measured = (
                    among.ratio(*pair, efficiency) if efficiency > 0 else Estimate(np.nan, np.nan)
                )
                yield Finding(claim, ratio, measured, _ABOVE_ONE)
