"""What the topics say of quark and gluon jets: distributions, tagging, rapidity and dimension."""

from dataclasses import asdict
from typing import Any

import numpy as np

import jetsmith as js
from jetsmith.emd.counts import PairCounts
from jetsmith.plots.report import Report
from jetsmith.stats import Dimension, Estimate, Unmixed
from jetsmith.stats.topics import Fit
from jetsmith.studies.quark_gluon import paper
from jetsmith.studies.quark_gluon.drawing import COLOURS, draw_density, panels
from jetsmith.studies.quark_gluon.plan import LEARNED, MAX_ETA, OBSERVABLES, TITLES
from jetsmith.studies.quark_gluon.samples import Jets

_TOPICS = ("quark topic", "gluon topic")
_TAGGERS = ("mass", "tau2", "multiplicity", "pfn_cls")
_ETA_EDGES = np.linspace(-MAX_ETA, MAX_ETA, 20)
_LABELLED = {"linestyle": "--", "linewidth": 1}
# A ratio's error is of first order, and means little once it is a large part of the value.
_MEASURED = 0.35


def describe(
    report: Report,
    jets: Jets,
    simulation: Jets,
    fit: Fit,
    pairs: list[PairCounts],
    labelled_pairs: list[PairCounts],
) -> dict[str, Any]:
    """The topics of `jets`, beside the parton labels of the `simulation`."""
    if not ((fit.kappas >= 0) & (fit.kappas < 1)).all():
        report.text(f"The PFN classifier gives no topics to show: {fit.problem}.")
        return {"problem": fit.problem}
    if fit.problem:
        report.text(f"The topics below are not to be trusted, as {fit.problem}.")
    _draw_distributions(report, jets, simulation, fit)
    unmixed = js.stats.unmix_pairs(
        *pairs, fractions=list(fit.fractions), fraction_errors=fit.covariance
    )
    return {
        "problem": fit.problem,
        "auc": _tagging(report, jets, fit),
        "rapidity": _rapidity(report, jets, simulation, fit),
        "dimension": _dimension(
            report, unmixed, js.stats.unmix_pairs(*labelled_pairs, fractions=(1, 0))
        ),
    }


def _draw_distributions(report: Report, jets: Jets, simulation: Jets, fit: Fit) -> None:
    caption = (
        "The topics, beside the simulation's jets by parton label (Fig. 14). The first sample is "
        "the forward one."
    )
    for ax, name in panels(report, caption, OBSERVABLES):
        edges = jets.edges(name)
        found = fit.distributions(*jets.regions(name), edges=edges)
        js.plots.topic_distributions(found, names=_TOPICS, ax=ax)
        for flavour, chosen in simulation.flavours.items():
            style = {"color": COLOURS[flavour], "label": f"{flavour} label", **_LABELLED}
            draw_density(ax, simulation.where(chosen), name, edges, **style)


def _tagging(report: Report, jets: Jets, fit: Fit) -> dict[str, Any]:
    curves = {name: fit.roc(*jets.regions(name)) for name in (*OBSERVABLES, *LEARNED)}
    caption = (
        "Cuts between the topics (Fig. 15). For the mass, leading logarithms give the slope 9/4 "
        "at the upper end."
    )
    with report.figure(caption, panel=(5.5, 4.5)) as ax:
        ax.plot([0.8, 1], [1 - 0.2 * paper.CASIMIR_RATIO, 1], "k--", label="slope 9/4")
        shown = {TITLES[name]: curves[name] for name in _TAGGERS}
        js.plots.topic_rocs(shown, names=_TOPICS, ax=ax)
    quarks, gluons = (jets.where(chosen) for chosen in jets.flavours.values())
    options = {f"{name}s": (quarks[name], gluons[name]) for name in ("weight", "event")}
    found = {}
    for name, curve in curves.items():
        sign = -1 if curve.keeps_below else 1
        labelled = js.stats.roc(sign * quarks[name], sign * gluons[name], **options)
        found[name] = {"topics": curve.auc, "labels": labelled.auc}
    report.table(
        "The area under each ROC curve: between the topics, and between the same jets by label.",
        ["observable", "topics", "labels"],
        [[TITLES[name], *own.values()] for name, own in found.items()],
    )
    return found


def _rapidity(report: Report, jets: Jets, simulation: Jets, fit: Fit) -> dict[str, Any]:
    slices = fit.slices(*jets.regions("multiplicity"), by=jets.regions("eta"), edges=_ETA_EDGES)
    quarks, gluons = (
        np.histogram(simulation["eta"], _ETA_EDGES, weights=simulation["weight"] * chosen)[0]
        for chosen in simulation.flavours.values()
    )
    labels = quarks / np.where(quarks + gluons, quarks + gluons, np.nan)
    caption = (
        "The topics' shares in slices of η, from a fit of the multiplicity in each (Fig. 16). "
        f"That all slices mix the same two topics: {slices.independence}."
    )
    with report.figure(caption, panel=(5.5, 4)) as ax:
        for flavour, share in (("quark", labels), ("gluon", 1 - labels)):
            style = {"color": COLOURS[flavour], "label": f"{flavour} label", **_LABELLED}
            ax.stairs(share, _ETA_EDGES, baseline=None, **style)
        js.plots.topic_slices(slices, names=_TOPICS, ax=ax).set_xlabel("η")
    return {
        "edges": _ETA_EDGES,
        "quark_topic": list(map(Estimate, slices.fractions, slices.errors)),
        "quark_label": labels,
        "independence": slices.independence._asdict(),
    }


def _dimension(report: Report, topics: Unmixed, labels: Unmixed) -> dict[str, Any]:
    found = {"topics": _dimensions(topics), "labels": _dimensions(labels)}
    expected = {"gg / qq": paper.CASIMIR_RATIO, "(gg + qq) / 2qg": 1}
    caption = (
        "Correlation dimensions of pairs of quark and gluon jets, and their ratios against the "
        "strongly ordered limit (Fig. 17). Dashed lines and open points are of the parton labels."
    )
    with report.figure(caption, 1, 3, panel=(3.7, 3.4)) as (left, *others):
        js.plots.correlation_dimension(topics, ax=left)
        for number, name in enumerate(labels._fields):
            curve = found["labels"][name]
            left.plot(curve.scales, curve.values, color=f"C{number}", **_LABELLED)
        for ax, (name, value) in zip(others, expected.items(), strict=True):
            for (source, own), shift in zip(found.items(), (1, 1.05), strict=True):
                face = "k" if source == "topics" else "white"
                style = {"fmt": "ko", "markerfacecolor": face, "markersize": 4, "label": source}
                ax.errorbar(shift * own[name].scales, own[name].values, own[name].errors, **style)
            ax.axhline(value, color="C3", label="strongly ordered")
            ax.set(xscale="log", xlabel=left.get_xlabel(), ylabel=name, ylim=(0, 2 * value))
            ax.sharex(left)
            ax.legend(loc="lower left")
    _tabulate(report, found)
    return {source: {n: asdict(d) for n, d in own.items()} for source, own in found.items()}


def _dimensions(unmixed: Unmixed) -> dict[str, Dimension]:
    found = {name: js.stats.correlation_dimension(own) for name, own in unmixed._asdict().items()}
    found["gg / qq"], found["(gg + qq) / 2qg"] = js.stats.casimir_ratios(unmixed)
    return found


def _tabulate(report: Report, found: dict[str, dict[str, Dimension]]) -> None:
    ratio = found["topics"]["gg / qq"]
    columns = found["topics"] | {"gg / qq, labels": found["labels"]["gg / qq"]}
    cells = (
        [
            Estimate(*cell) if np.isfinite(cell).all() else None
            for cell in zip(own.values, own.errors, strict=True)
        ]
        for own in columns.values()
    )
    rows = zip((f"{scale:.0f}" for scale in ratio.scales), *cells, strict=True)
    report.table("The same as numbers. Rows are correlated.", ["Q [GeV]", *columns], rows)
    measured = ratio.errors < _MEASURED * ratio.values
    near = np.abs(ratio.values - paper.CASIMIR_RATIO) < 2 * ratio.errors
    report.text(
        f"The topics' dim_gg / dim_qq is known to better than {_MEASURED:.0%} in {measured.sum()} "
        f"of {len(measured)} bins. In {(measured & near).sum()} of those it lies within two "
        "standard deviations of 9/4."
    )
