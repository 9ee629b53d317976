"""Quark and gluon jets without labels, after Komiske, Kryhin and Thaler.

Forward and central jets are unfolded with OmniFold, and then taken apart into two topics.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jetsmith.plots.report import Report
from jetsmith.studies.quark_gluon import (
    dependence,
    distances,
    extraction,
    flavours,
    learned,
    overview,
    samples,
    unfolding,
)
from jetsmith.studies.quark_gluon.plan import BENCHMARK, PLANS
from jetsmith.studies.stages import Study

TITLE = "Quark and gluon jets without labels"
OPTIONS = ("data", "simulation")


def run(
    study: Study, report: Report, data: Sequence[str] = (), simulation: Sequence[str] = ()
) -> dict[str, Any]:
    """`data` and `simulation` are MOD files; without them, both samples are generated."""
    if bool(data) != bool(simulation):
        raise ValueError("data and simulation go together: give MOD files for both, or for neither")
    plan = PLANS[study.size]
    simulated, recorded = (
        samples.read(study, plan, simulation, data) if data else samples.generate(study, plan)
    )
    unfolded = unfolding.unfold(study, plan, simulated, recorded)
    scores, training_jets = learned.train(study, plan, simulated)
    labelled_pairs = distances.between_flavours(study, plan, simulated)

    true = simulated.level("true")
    prior = true.window().having(**{name: np.mean(own, axis=0) for name, own in scores.items()})
    jets = {"unfolded": prior.having(weight=unfolded["weights"][true.inside()]), "prior": prior}
    fits = {name: extraction.fit_all(own, scores) for name, own in jets.items()}
    measured = simulated.level("measured").window()
    results = {
        "samples": overview.describe_samples(report, plan, simulated, recorded, training_jets),
        "fractions": overview.describe_fractions(report, jets, fits, recorded),
        "unfolding": unfolding.describe(report, plan, simulated, recorded, unfolded),
        "sample_dependence": dependence.describe(report, prior, measured, jets["unfolded"]),
    }
    for name, weights in (("unfolded", unfolded), ("prior", None)):
        pairs = distances.between_regions(study, plan, simulated, weights)
        benchmark = fits[name][BENCHMARK]
        results[name] = {
            "fits": extraction.describe(report, jets[name], fits[name], is_unfolded=bool(weights)),
            **flavours.describe(report, jets[name], prior, benchmark, pairs, labelled_pairs),
        }
    return results
