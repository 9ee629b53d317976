"""Whether quark jets, and gluon jets, look the same forward and central."""

from typing import Any

import numpy as np

import jetsmith as js
from jetsmith.plots.report import Report
from jetsmith.studies.quark_gluon.drawing import COLOURS, draw_density, panels
from jetsmith.studies.quark_gluon.plan import OBSERVABLES
from jetsmith.studies.quark_gluon.samples import Jets


def describe(report: Report, true: Jets, measured: Jets, unfolded: Jets) -> dict[str, Any]:
    """All three are the simulation's jets in the window."""
    report.section("Sample dependence")
    report.text(
        "Topics need each kind of jet to look the same in both regions. The parton labels of the "
        "simulation test that for true jets, for measured ones, and after unfolding."
    )
    _draw(report, true, "True jets by parton and region (the paper's Fig. 1).")
    _draw(report, measured, "The same for measured jets (Fig. 2).")
    levels = {"true": true, "measured": measured, "unfolded": unfolded}
    results = {level: _tests(jets) for level, jets in levels.items()}
    columns = [(level, flavour) for level in levels for flavour in true.flavours]
    report.table(
        "χ²/ndf between the forward and the central jets of one kind. It grows with the number "
        "of jets, unless the two are alike.",
        ["observable", *(f"{level} {flavour}" for level, flavour in columns)],
        [
            [title, *(_per_degree(results[level][name][flavour]) for level, flavour in columns)]
            for name, title in OBSERVABLES.items()
        ],
    )
    return results


def _tests(jets: Jets) -> dict[str, dict[str, dict[str, float]]]:
    quark, gluon = jets.flavours.values()
    labelled = jets.having(label=np.where(quark, "quark", "gluon")).where(quark | gluon)
    options = {f"{name}s": labelled.regions(name) for name in ("label", "weight", "event")}
    tests = {n: js.topics.independence(*labelled.regions(n), **options) for n in OBSERVABLES}
    return {
        name: {str(flavour): test._asdict() for flavour, test in by_flavour.items()}
        for name, by_flavour in tests.items()
    }


def _per_degree(test: dict[str, float]) -> float:
    return float(test["chi2"] / (test["ndf"] or np.nan))


def _draw(report: Report, jets: Jets, caption: str) -> None:
    regions = [("forward", jets.is_forward, "-"), ("central", ~jets.is_forward, "--")]
    for ax, name in panels(report, caption, OBSERVABLES):
        edges = jets.edges(name)
        for flavour, is_flavour in jets.flavours.items():
            for region, is_region, line in regions:
                style = {"color": COLOURS[flavour], "linestyle": line}
                own = jets.where(is_flavour & is_region)
                draw_density(ax, own, name, edges, label=f"{region} {flavour}", **style)
