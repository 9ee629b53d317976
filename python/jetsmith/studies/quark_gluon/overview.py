"""The report's first page: the samples, and the quark fractions beside the paper's."""

from typing import Any

import numpy as np

from jetsmith.plots.report import Report
from jetsmith.stats import Estimate
from jetsmith.studies.quark_gluon import extraction, paper
from jetsmith.studies.quark_gluon.plan import (
    BENCHMARK,
    DATA_TUNE,
    FORWARD_ETA,
    MAX_ETA,
    RADIUS,
    SIMULATION_TUNE,
    WINDOW,
    Plan,
)
from jetsmith.studies.quark_gluon.samples import Jets, Sample

_ROWS = {
    "labels": "simulation, parton labels",
    "labels_unfolded": "unfolded, parton labels",
    "topics_unfolded": "unfolded, topics",
    "topics": "simulation, topics",
    "labels_data": "truth of the data, parton labels",
    "topics_measured": "data as measured, topics of the multiplicity",
}


def describe_samples(
    report: Report, plan: Plan, simulation: Sample, data: Sample, training_jets: int
) -> dict[str, Any]:
    report.section("Samples")
    report.text(
        "This repeats “Disentangling Quarks and Gluons with CMS Open Data” (Komiske, Kryhin and "
        f"Thaler). The window holds anti-kt jets of R = {RADIUS} at 7 TeV, with a pT from "
        f"{WINDOW[0]} to {WINDOW[1]} GeV and |η| < {MAX_ETA}. Those beyond |η| = {FORWARD_ETA} "
        "are forward, and the others central."
    )
    if data.is_generated:
        report.text(
            f"The simulation is {plan.simulated_events:,} dijet events of Pythia 8's "
            f"{SIMULATION_TUNE} tune, and the pseudo-data are {plan.data_events:,} of its "
            f"{DATA_TUNE} tune. Both have hard partons of {plan.hard_pt[0]} to {plan.hard_pt[1]} "
            "GeV, and pass the same parametrised CMS detector without pile-up. The paper has "
            "real collisions, Pythia 6 from 300 to 1800 GeV, and CMS's full simulation."
        )
    counts = {}
    for name, sample in (("simulation", simulation), ("data", data)):
        for level in ("true", "measured")[not sample.has_truth :]:
            forward, central = map(len, sample.level(level).window().regions("pt"))
            counts[f"{name}, {level}"] = {"forward": forward, "central": central}
        if (share := sample.table["share"]) < 1:
            report.text(f"At this size, a random {share:.1%} of the {name} is used.")
    report.table(
        "Jets in the window. Topics are fitted to the simulation's true jets, with the unfolded "
        f"weights; the paper has {paper.WINDOW_JETS:,} of those.",
        ["jets", "forward", "central", "all"],
        [[name, *own.values(), sum(own.values())] for name, own in counts.items()],
    )
    report.text(
        f"The networks learn from {training_jets:,} true jets of the simulation, in events with "
        f"no jet in the window. Trainings of each: {plan.trainings}."
    )
    return {"window": counts, "training_jets": training_jets}


def describe_fractions(
    report: Report, jets: dict[str, Jets], fits: dict[str, extraction.Fits], data: Sample
) -> dict[str, Any]:
    report.section("Quark fractions")
    benchmark = fits["unfolded"][BENCHMARK]
    measured = extraction.fit(data.level("measured").window(), "multiplicity", "roc")
    found = {
        "labels": jets["prior"].quark_fractions(),
        "labels_unfolded": jets["unfolded"].quark_fractions(),
        "topics_unfolded": extraction.fractions(benchmark),
        "topics": extraction.fractions(fits["prior"][BENCHMARK]),
        "topics_measured": extraction.fractions(measured),
    }
    if data.has_truth:
        found["labels_data"] = data.level("true").window().quark_fractions()
    report.table(
        "The paper's Table I. Topics come from the ROC fit to the PFN classifier, unless the row "
        "says otherwise. Errors are of the simulation's statistics and the trainings, and leave "
        "out those of the data and the unfolding, as the paper's do. "
        "A dash is a fit that gives no fractions.",
        ["", "forward", "central", "paper, forward", "paper, central"],
        [
            [title, *found[name], *paper.FRACTIONS.get(name, (None, None))]
            for name, title in _ROWS.items()
            if name in found
        ],
    )
    if benchmark.problem:
        report.text(f"The unfolded jets give no fractions: {benchmark.problem}.")
    else:
        offsets = benchmark.fractions - [label.value for label in found["labels_unfolded"]]
        forward, central = map(Estimate, offsets, benchmark.errors)
        report.text(
            f"After unfolding, topics less labels is {forward} forward and {central} centrally, "
            f"at most {np.abs(offsets / benchmark.errors).max():.1f} standard deviations. The two "
            "need not agree: in the paper's simulation, topics lie 0.04 below labels."
        )
    return found
