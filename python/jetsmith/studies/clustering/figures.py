"""The report's figures."""

from collections.abc import Sequence
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.plots.report import Report
from jetsmith.studies.clustering import samples, scoring
from jetsmith.studies.clustering.measuring import Results
from jetsmith.studies.stages import MODEL, Stage
from jetsmith.tagging.learned import Clusterer

_DISPLAYS, _SEARCHED = 3, 20
_SCORES = {"precision": "precision", "recall": "recall", "f1": "F1"}


def against_size(report: Report, results: Results) -> None:
    caption = (
        "The signal's scores against the size of the jets, as wider jets pass the threshold on "
        "pile-up alone. The line is anti-kt, marked with its radius."
    )
    scan, titles = results["antikt_by_radius"], {**_SCORES, "resolution": "pT resolution"}
    with report.figure(caption, 2, 2) as axes:
        for ax, (score, title) in zip(axes.flat, titles.items(), strict=True):
            points = [(row["constituents"], row[score].value) for row in scan]
            ax.plot(*zip(*points, strict=True), ".-", color="black", label="anti-kt")
            for row, point in zip(scan, points, strict=True):
                ax.annotate(row["radius"], point, (2, 4), textcoords="offset points", fontsize=7)
            for name, marker in (("default", "o"), ("safe", "s")):
                row = results["algorithms"][name][samples.SIGNAL]
                ax.errorbar(row["constituents"], *row[score], fmt=marker, label=name)
            ax.set(xlabel="particles in a jet", ylabel=title)
        axes.flat[0].legend()


def against_threshold(report: Report, results: Results) -> None:
    caption = "Figures 1e, 1f, 4 and 5. LGATr by its training sample, against the jets' least pT."
    with report.figure(caption, 2, 3, panel=(3.6, 3.0)) as axes:
        for row, (test, algorithms) in zip(axes, results.items(), strict=True):
            for ax, (score, title) in zip(row, _SCORES.items(), strict=True):
                for name, own in algorithms.items():
                    curve, label = own["curve"], samples.TRAINING.get(name, name)
                    style = {"color": "black", "linestyle": "--"} if name == "AK8" else {}
                    ax.plot(curve["min_pt"], curve[score], label=label, **style)
                ax.set(xlabel="least pT [GeV]", ylabel=title)
                ax.set_title(f"tested on {samples.TRAINING[test]}", fontsize=9)
        axes[0, 0].legend()


def grid(report: Report, points: Sequence[Results]) -> None:
    caption = "The default model across the signals, with jets above 100 GeV. Dashes are AK8."
    with report.figure(caption, 1, 2) as (left, right):
        for number, r_inv in enumerate(sorted({point["r_inv"] for point in points})):
            own = [point for point in points if point["r_inv"] == r_inv]
            masses = np.array([point["mass"] + 6 * (number - 1) for point in own])
            f1, gain = (np.array([point[key] for point in own]).T for key in ("f1", "gain"))
            left.errorbar(masses, *f1, fmt="o-", color=f"C{number}", label=f"r_inv = {r_inv}")
            left.plot(masses, f1[0] - gain[0], "--", color=f"C{number}")
            right.errorbar(masses, *gain, fmt="o-", color=f"C{number}")
        right.axhline(0, color="black", linewidth=0.8)
        left.set(xlabel="Z′ mass [GeV]", ylabel="F1")
        right.set(xlabel="Z′ mass [GeV]", ylabel="F1 − AK8's")
        left.legend()


def displays(report: Report, model: Stage, sample: Sequence[Stage], threads: int) -> None:
    events = next(samples.chunks(sample, "detector", _SEARCHED))
    particles = ak.with_field(events.particles, ak.local_index(events.particles), "number")
    found = [scoring.cluster(algorithm, particles, threads) for algorithm in (scoring.AK8, model)]
    found = [jets[jets.pt >= scoring.MIN_PT] for jets in found]
    places = Clusterer(model.folder / MODEL).coordinates(particles, threads=threads)
    shown = np.argsort(ak.to_numpy(ak.num(found[1])) == 0, kind="stable")[:_DISPLAYS]
    caption = (
        "Figures 1b and 1c. The first signal events with a learned jet over 100 GeV. Such jets are "
        "coloured, a dot's area is its pT, and the stars are the dark quarks. The default model's "
        "space lies around a cylinder, and is shown unrolled."
    )
    with report.figure(caption, len(shown), 3, panel=(3.4, 3.6)) as axes:
        for row, event in zip(axes, map(int, shown), strict=True):
            own, partons = particles[event], events.partons[event]
            for ax, jets, title in zip(row, found, ("AK8", "learned"), strict=False):
                _scatter(ax, own.eta, own.phi, own.pt, jets[event])
                ax.plot(
                    partons.eta, partons.phi, "*", color="black", markersize=11, fillstyle="none"
                )
                ax.set(title=title, xlabel="η", ylabel="φ", xlim=(-3, 3), ylim=(-3.3, 3.3))
            x, y, z = ak.to_numpy(places[event]).T
            _scatter(row[2], z, np.arctan2(y, x), own.pt, found[1][event])
            row[2].set(title="learned space", xlabel="z", ylabel="atan2(y, x)", ylim=(-3.3, 3.3))


def _scatter(ax: Any, x: Any, y: Any, pt: Any, jets: ak.Array) -> None:
    colours = np.full(len(pt), "silver")
    for number, jet in enumerate(jets):
        colours[ak.to_numpy(jet.constituents.number)] = f"C{number % 10}"
    ax.scatter(x, y, 5 * ak.to_numpy(pt), list(colours), alpha=0.6, linewidths=0)
