"""Reducibility factors and fractions, from ten observables by three methods."""

from typing import Any

import numpy as np

import jetsmith as js
from jetsmith.plots.report import Report
from jetsmith.stats import Estimate
from jetsmith.stats.topics import Fit
from jetsmith.studies.quark_gluon.drawing import COLOURS, draw_density, panels
from jetsmith.studies.quark_gluon.plan import BENCHMARK, LEARNED, METHODS, OBSERVABLES, TITLES
from jetsmith.studies.quark_gluon.samples import Column, Jets

Fits = dict[tuple[str, str], Fit]
"""By observable and method."""

_NAMES = (*OBSERVABLES, *LEARNED)
_BEST = ("multiplicity", "n95", "pfn_cls", "pfn_reg")


def fit(jets: Jets, name: str, method: str) -> Fit:
    """It has numbers even if it has a `problem`, so look at that first."""
    options = {"weights": jets.regions("weight"), "events": jets.regions("event")}
    return js.topics.fit(*jets.regions(name), method, force=True, **options)


def fit_all(jets: Jets, scores: dict[str, list[Column]]) -> Fits:
    """The errors of a learned observable include the spread of its trainings."""
    versions = {name: [jets[name]] for name in OBSERVABLES} | scores
    return {
        (name, method): js.topics.combine([fit(jets.having(x=x), "x", method) for x in values])
        for name, values in versions.items()
        for method in METHODS
    }


def fractions(found: Fit) -> list[Estimate | None]:
    return [None, None] if found.problem else list(map(Estimate, found.fractions, found.errors))


def describe(report: Report, jets: Jets, fits: Fits, *, is_unfolded: bool) -> dict[str, Any]:
    if is_unfolded:
        report.section("Topics of the unfolded jets")
        _draw_mixtures(report, jets)
        _draw_methods(report, fits)
    else:
        report.section("Topics of the simulation, without unfolding")
        report.text("This is the paper's appendix, whose Figs. 18 to 24 repeat Figs. 11 to 17.")
    labels = np.array([label.value for label in jets.quark_fractions()])
    _draw_results(report, fits, labels)
    report.table(
        "Quark fractions of the forward and the central jets. An observable that cannot isolate "
        "both kinds of jet gives fractions that lie too close together.",
        ["observable", *(f"{title}, f{n}" for title in METHODS.values() for n in (1, 2))],
        [[TITLES[n], *(f for m in METHODS for f in fractions(fits[n, m]))] for n in _NAMES],
    )
    problems = [[TITLES[n], METHODS[m], fit.problem] for (n, m), fit in fits.items() if fit.problem]
    if problems:
        report.table("Fits that give no fractions.", ["observable", "method", "reason"], problems)
    _draw_ellipses(report, fits, labels)
    return {name: {method: _as_json(fits[name, method]) for method in METHODS} for name in _NAMES}


def _as_json(found: Fit) -> dict[str, Any]:
    return {"problem": found.problem} if found.problem else found.as_json()


def _draw_mixtures(report: Report, jets: Jets) -> None:
    regions = {"forward": jets.where(jets.is_forward), "central": jets.where(~jets.is_forward)}
    for names, caption in (
        (OBSERVABLES, "Forward and central jets after unfolding (the paper's Fig. 6)."),
        (LEARNED, "The same for the learned observables, averaged over the trainings (Fig. 7)."),
    ):
        for ax, name in panels(report, caption, names):
            edges = jets.edges(name)
            for region, own in regions.items():
                draw_density(ax, own, name, edges, color=COLOURS[region], label=region)


def _draw_methods(report: Report, fits: Fits) -> None:
    anchor, likelihood, roc = (fits["multiplicity", method] for method in METHODS)
    caption = (
        "The three methods on the multiplicity (Figs. 8 to 10), and below, how the two fits depend "
        "on their degree. The first sample is the forward one."
    )
    with report.figure(caption, 2, 3, panel=(3.7, 3.1)) as axes:
        js.plots.topic_ratio(anchor, ax=axes[0, 0])
        js.plots.topic_ratio(likelihood, ax=axes[0, 1])
        js.plots.topic_roc_fit(roc, ax=axes[0, 2])
        for ax, title in zip(axes[0], METHODS.values(), strict=True):
            ax.set_title(title)
        axes[1, 0].set_axis_off()
        js.plots.topic_degrees(likelihood, ax=axes[1, 1])
        js.plots.topic_degrees(roc, ax=axes[1, 2])


def _draw_results(report: Report, fits: Fits, labels: Column) -> None:
    caption = (
        "Anchor values ln κ21 and −ln κ12, and quark fractions (Figs. 11 and 12). Dashed lines are "
        "what the parton labels give."
    )
    anchors = np.log([labels[1] / labels[0], (1 - labels[1]) / (1 - labels[0])])
    with report.figure(caption, 1, 2, panel=(5.5, 5.2), sharey=True) as (left, right):
        for number, (method, title) in enumerate(METHODS.items()):
            for place, name in enumerate(_NAMES):
                if (found := fits[name, method]).problem:
                    continue
                rows = np.full(2, place + 0.22 * (number - 1))
                style = {"fmt": "o", "color": f"C{number}", "markersize": 3.5}
                left.errorbar(found.anchors, rows, xerr=found.anchor_errors, **style)
                right.errorbar(found.fractions, rows, xerr=found.errors, **style)
            right.plot([], [], "o", color=f"C{number}", markersize=3.5, label=title)
        for ax, expected in ((left, anchors), (right, labels)):
            for value in expected:
                ax.axvline(value, color="gray", linestyle="--", linewidth=1)
        left.set_yticks(range(len(_NAMES)), [TITLES[name] for name in _NAMES])
        left.set(xlabel="anchor values", ylim=(len(_NAMES) - 0.5, -0.5))
        right.set(xlabel="quark fraction: central, forward", xlim=(0, 1))
        right.legend(loc="upper left")


def _draw_ellipses(report: Report, fits: Fits, labels: Column) -> None:
    observable, method = BENCHMARK
    groups = (
        {METHODS[each]: fits[observable, each] for each in METHODS},
        {TITLES[name]: fits[name, method] for name in _BEST},
    )
    caption = (
        "The two fractions' correlation: the PFN classifier by each method, and the best "
        "observables by the ROC fit (Fig. 13)."
    )
    with report.figure(caption, 1, 2) as axes:
        for ax, group in zip(axes, groups, strict=True):
            ax.plot(*labels, "k*", label="parton labels")
            js.plots.topic_fractions({k: fit for k, fit in group.items() if not fit.problem}, ax=ax)
            ax.set(xlabel="forward quark fraction", ylabel="central quark fraction")
