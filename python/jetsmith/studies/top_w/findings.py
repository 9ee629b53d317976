"""The paper's findings and our own aim, each tested on the test jets."""

from collections.abc import Iterator, Mapping

import numpy as np

from jetsmith import calibration
from jetsmith.calibration import Cuts
from jetsmith.stats import Estimate
from jetsmith.studies.findings import Finding
from jetsmith.studies.stages import Stage
from jetsmith.studies.top_w.performance import BASELINE, BASELINE_SIDES, HEPTOPTAGGER, Jets
from jetsmith.studies.top_w.shipped import VIEWS
from jetsmith.studies.top_w.targets import TARGETS

Bounds = tuple[float, float]

_ALIKE, _ABOUT_TWICE, _ABOVE_ONE = (0.9, 1.1), (1.6, 2.5), (1, np.inf)
_LEAST_GAIN, _WANTED_GAIN = 1.5, 2


def findings(
    test: Mapping[str, Jets],
    cuts: Mapping[str, Mapping[str, Cuts]],
    other_tops: Jets,
    judged: Mapping[tuple[str, str], Stage],
) -> list[Finding]:
    """`other_tops` are not the test's; cuts are optimised on them."""
    aims = [
        Finding(
            f"our top tagger leads, on {VIEWS[view]}",
            "jetsmith top / the better of BDT and DNN on the same constituents",
            Estimate(*stage["gain"]),
            (_LEAST_GAIN, np.inf),
            is_aim=True,
            stretch=_WANTED_GAIN,
        )
        for (name, view), stage in judged.items()
        if name == "top"
    ]
    return [
        *_trained(test["top"], cuts["top"], "top"),
        *_untrained(test["top"], other_tops),
        *_trained(test["w"], cuts["w"], "w"),
        *aims,
    ]


def _trained(jets: Jets, cuts: Mapping[str, Cuts], name: str) -> Iterator[Finding]:
    target = TARGETS[name]

    def finding(claim: str, one: str, other: str, bounds: Bounds, among: Jets = jets) -> Finding:
        measured = among.ratio(cuts[one], cuts[other], target.efficiency)
        return Finding(f"{target.title}: {claim}", f"{one} / {other}", measured, bounds)

    yield finding("BDT ≈ DNN", "BDT", "DNN", _ALIKE)
    gain = ("about twice the cuts", _ABOUT_TWICE) if name == "top" else ("a smaller gain", (1, 2))
    for model in ("BDT", "DNN"):
        yield finding(gain[0], model, BASELINE[name], gain[1])
    if name == "top":
        hard = jets.between(1500, np.inf)
        yield finding("TopoDNN leads above 1,500 GeV", "TopoDNN", "DNN", _ABOVE_ONE, hard)
    rival = jets.best_of({k: cuts[k] for k in ("BDT", "DNN", "DNN, longer steps")}, target)
    yield finding("ours leads even without tracks", f"jetsmith {name}", rival, _ABOVE_ONE)


def _untrained(test: Jets, others: Jets) -> Iterator[Finding]:
    """These two do not reach 80%, so they are compared at efficiencies that they do reach."""
    for low, high in TARGETS["top"].regions:
        jets = test.between(low, high)
        tagged = calibration.efficiency(jets.signal, HEPTOPTAGGER, by="true_pt", edges=[low, high])
        for label, score, wanted, efficiency in (
            ("shower deconstruction", "log_chi", 0.5, 0.5),
            ("HEPTopTagger", "htt_tag", "htt_tag", float(tagged.values[0])),
        ):
            if not 0 < efficiency < 1:
                continue
            signal, background = others.between(low, high)
            sides = BASELINE_SIDES["top"]
            cuts = calibration.optimize_cuts(signal, background, sides, efficiency, strict=False)
            claim = f"{label} lies between, {low:,g} to {high:,g} GeV, at {efficiency:.0%}"
            for ratio, one, other in (
                (f"{label} / {BASELINE['top']}", score, cuts),
                (f"DNN / {label}", "top_dnn", score),
            ):
                yield Finding(claim, ratio, jets.ratio(one, other, wanted), _ABOVE_ONE)
