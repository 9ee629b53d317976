"""The report's first page: the samples, and the quark fractions beside the paper's."""

from typing import Any

from jetsmith.plots.report import Report
from jetsmith.stats import Estimate, effective_size
from jetsmith.studies.quark_gluon import extraction, paper
from jetsmith.studies.quark_gluon.plan import (
    BENCHMARK,
    DATA_TUNE,
    FORWARD_ETA,
    MAX_ETA,
    PLANS,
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
_COMPARED = (
    ("topics", "labels"),
    ("topics_unfolded", "labels_unfolded"),
    ("topics_unfolded", "labels_data"),
)
_LARGEST_ERROR, _ALLOWED_OFFSET = 0.06, 0.05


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
            "real collisions, Pythia 6 from 300 to 1800 GeV, and CMS's full simulation. Jets that "
            "radiation brings into the window from beyond our range are missing here."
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
        "no jet in the window."
    )
    _compare_settings(report, plan)
    return {"window": counts, "training_jets": training_jets}


def _compare_settings(report: Report, plan: Plan) -> None:
    def settings(own: Plan) -> dict[str, Any]:
        return {
            "pT range that is unfolded [GeV]": "{} to {}".format(*own.reach),
            "OmniFold's layers per particle": own.unfolding.get("particle_layers", "100 to 256"),
            "OmniFold's later iterations train": (
                "the last layer" if own.unfolding.get("later_epochs") == 0 else "all layers"
            ),
            "learned observables' layers per particle": own.network["particle_layers"],
            "trainings of each": own.trainings,
        }

    ours, printed = settings(plan), settings(PLANS["paper"])
    rows = [[name, value, printed[name]] for name, value in ours.items()]
    report.table("The networks at this size.", ["", "here", "paper"], rows)


def describe_fractions(
    report: Report, jets: dict[str, Jets], fits: dict[str, extraction.Fits], data: Sample
) -> dict[str, Any]:
    report.section("Quark fractions")
    benchmark = fits["unfolded"][BENCHMARK]
    measured = extraction.fit(data.level("measured").window(), "multiplicity", "roc")
    found: dict[str, Any] = {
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
        "out those of the data and the unfolding. "
        "A dash is a fit that gives no fractions.",
        ["", "forward", "central", "paper, forward", "paper, central"],
        [
            [title, *found[name], *paper.FRACTIONS.get(name, (None, None))]
            for name, title in _ROWS.items()
            if name in found
        ],
    )
    sizes = [
        effective_size(j["weight"]) for j in (jets["unfolded"], data.level("measured").window())
    ]
    report.text(
        f"In effective size, the unfolded jets are {sizes[0] / sizes[1]:.1f} times the data's. The "
        f"data's statistics may therefore add up to about {(sizes[0] / sizes[1]) ** 0.5:.1f} times "
        "the errors of the unfolded topics. Those of the simulation's topics are complete."
    )
    return found | {"closure": _closure(report, found)}


def _closure(report: Report, found: dict[str, Any]) -> dict[str, Any]:
    """Whether the topics' fractions are precise, and near those of the parton labels."""
    results, rows = {}, []
    for topics, labels in _COMPARED:
        if labels not in found or None in found[topics]:
            continue
        pairs = zip(found[topics], found[labels], strict=True)
        offsets = [Estimate(own.value - label.value, own.error) for own, label in pairs]
        closes = all(e < _LARGEST_ERROR and abs(v) < 2 * e + _ALLOWED_OFFSET for v, e in offsets)
        results[f"{topics} - {labels}"] = {"offsets": offsets, "closes": closes}
        rows.append([_ROWS[topics], _ROWS[labels], *offsets, "yes" if closes else "no"])
    if rows:
        report.table(
            "Topics less labels. The two are defined differently, and in the paper's simulation "
            f"topics lie 0.04 lower. A row closes if both errors are under {_LARGEST_ERROR}, and "
            f"both offsets within two errors plus {_ALLOWED_OFFSET}.",
            ["", "less", "forward", "central", "closes"],
            rows,
        )
    return results
