"""OmniFold on the particles of the jets, and how well the result matches at both levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import jetsmith as js
from jetsmith.execute import Result
from jetsmith.plots.report import Report
from jetsmith.studies.quark_gluon.plan import AXES, OBSERVABLES, TRACKER_ETA, Plan
from jetsmith.studies.quark_gluon.samples import Column, Jets, Sample
from jetsmith.studies.stages import Stage, Study, Work

_BINS = 20


def unfold(study: Study, plan: Plan, simulation: Sample, data: Sample) -> Stage:
    """`weights` for each row of the simulation, and those of every `step1` and `step2`."""
    return study.stage(
        "unfolding",
        _unfold,
        simulation=simulation,
        data=data,
        reach=plan.reach,
        iterations=plan.iterations,
        options={"seed": study.seed, **plan.unfolding},
    )


def _unfold(
    work: Work,
    simulation: Sample,
    data: Sample,
    reach: tuple[int, int],
    iterations: int,
    options: Mapping[str, Any],
) -> Result:
    true, recorded = simulation.level("true"), data.level("measured")
    is_seen = simulation.level("measured").inside(reach, TRACKER_ETA)
    # A true jet of the window stays even if it is measured out of reach, or not at all.
    used, chosen = is_seen | true.inside(), recorded.inside(reach, TRACKER_ETA)
    found = js.omnifold(
        simulation.jets("true", used),
        simulation.jets("measured", used),
        data.jets("measured", chosen),
        weights=true["weight"][used],
        data_weights=recorded["weight"][chosen],
        reco_mask=is_seen[used],
        events=true["event"][used],
        data_events=recorded["event"][chosen],
        iterations=iterations + 1,  # one more shows how much the result still moves
        kinds=True,
        output=work.folder / "weights.root",
        overwrite=True,
        threads=work.threads,
        progress=work.progress,
        **options,
    )
    steps = np.zeros((2, iterations + 1, len(true)), np.float32)
    steps[:, :, used] = found.step1, found.step2
    return {
        "weights": steps[1, iterations - 1].astype(np.float64),
        "step1": steps[0],
        "step2": steps[1],
        "jets": [int(used.sum()), int(chosen.sum())],
    }


def describe(
    report: Report, plan: Plan, simulation: Sample, data: Sample, unfolded: Stage
) -> dict[str, Any]:
    report.section("Unfolding")
    report.text(
        "OmniFold reweights {:,} simulated jets to {:,} jets of the data, ".format(
            *unfolded["jets"]
        )
        + f"measured between {plan.reach[0]} and {plan.reach[1]} GeV and within |η| < "
        f"{TRACKER_ETA}. The result is that of iteration {plan.iterations}."
    )
    trials = {"simulation": simulation.level("measured")["weight"]}
    trials |= {f"iteration {n + 1}": weights for n, weights in enumerate(unfolded["step2"])}
    final = {"simulation": trials["simulation"], "unfolded": unfolded["weights"]}
    _draw_weights(report, simulation.level("true"), unfolded)
    results: dict[str, Any] = {}
    for level in ("measured", "true")[: 1 + data.has_truth]:
        own, reference = simulation.level(level), data.level(level)
        _draw_closure(report, level, plan, own, reference, final)
        results[level] = _compare(report, level, plan, own, reference, trials)
    weights = unfolded["weights"][simulation.level("true").inside()]
    results["effective_jets"] = effective = js.stats.effective_size(weights)
    report.text(
        f"The window's {len(weights):,} weighted jets are worth {effective:,.0f} equal ones."
    )
    return results


def _compare(
    report: Report, level: str, plan: Plan, own: Jets, reference: Jets, trials: dict[str, Column]
) -> dict[str, Any]:
    """The χ² between the shapes in the window, for each set of weights."""
    inside, target = own.inside(), reference.window()
    chi2, ndf = {}, 0
    for trial, weights in trials.items():
        both = (weights[inside], target["weight"])
        found = [
            js.stats.compare(own[name][inside], target[name], weights=both, bins=_BINS)
            for name in OBSERVABLES
        ]
        chi2[trial] = [float(each.chi2) for each in found]
        ndf = sum(each.ndf for each in found)
    report.table(
        f"χ² between the {level} jets of the simulation and of the data, in the window, in up to "
        f"{_BINS} even bins. The sums have {ndf} degrees of freedom, and ignore that the "
        "observables are correlated.",
        ["weights", *OBSERVABLES.values(), "sum"],
        [[trial, *(round(v) for v in (*values, sum(values)))] for trial, values in chi2.items()],
    )
    before, after = sum(chi2["simulation"]), sum(chi2[f"iteration {plan.iterations}"])
    report.text(
        f"Unfolding takes χ²/ndf of the {level} jets from {before / ndf:.2f} to {after / ndf:.2f}. "
        f"The first is {before / after:.1f} times the second."
    )
    return {"chi2_before": before, "chi2_after": after, "ndf": ndf, "chi2_by_observable": chi2}


def _draw_closure(
    report: Report, level: str, plan: Plan, own: Jets, reference: Jets, weights: dict[str, Column]
) -> None:
    caption = {
        "measured": "Measured jets of the simulation against the data (the paper's Figs. 4 and 5).",
        "true": "True jets of the simulation against the true jets of the data's own events. "
        "The two share fluctuations, which can take χ²/ndf below 1.",
    }
    names = [*(("pt", "eta", "phi") if level == "measured" else ()), *OBSERVABLES]
    caption[level] += " All but the pT spectrum are in the window." * (level == "measured")
    with report.figure(caption[level], len(names) // 3, 3, panel=(3.7, 3.6)) as axes:
        for ax, name in zip(axes.flat, names, strict=True):
            bounds = (plan.reach, TRACKER_ETA) if name == "pt" else ()
            inside, target = own.inside(*bounds), reference.where(reference.inside(*bounds))
            js.plots.closure(
                own[name][inside],
                target[name],
                {label: values[inside] for label, values in weights.items()},
                reference_weights=target["weight"],
                bins=_BINS,
                label="data" if level == "measured" else "truth",
                ax=ax,
            )
            ax.set_xlabel(AXES[name])


def _draw_weights(report: Report, true: Jets, unfolded: Stage) -> None:
    inside = true.inside() & (true["weight"] != 0)
    prior = true["weight"][inside]
    caption = "The factors on the weights of the window's jets, at a fixed total (Fig. 3)."
    with report.figure(caption, 1, 2, sharey=True) as axes:
        for number, ax in enumerate(axes, 1):
            for iteration, weights in enumerate(unfolded[f"step{number}"][:, inside], 1):
                factors = weights / prior * (prior.sum() / weights.sum())
                counts, edges = np.histogram(factors, np.geomspace(0.1, 10, 61))
                ax.stairs(counts, edges, label=f"iteration {iteration}")
            ax.set(xscale="log", yscale="log", xlabel=f"factor after step {number}", ylabel="jets")
            ax.legend()
