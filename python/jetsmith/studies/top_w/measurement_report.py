"""The report's section on the measurements in pseudo-data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith import plots
from jetsmith.calibration import Measurement
from jetsmith.plots.report import Report
from jetsmith.stats import Estimate

_KINDS = {"top": "top", "w": "W"}
_PAPER_UNCERTAINTY = {"top": 0.15, "w": 0.5}  # of the efficiency, section 6.1.2

_SAMPLES = (
    "The selections are those of sections 6.1.1 and 6.2.1, with 12 to 36 collisions of pile-up. "
    "The pseudo-data are Pythia with the Monash tune, and the simulation has A14, so scale factors "
    "need not be 1. Both are at leading order, and their errors are those of the generated events. "
    "The top quarks have pT above 350 GeV, which leaves few soft W jets, and W + jets is the only "
    "process beside tt̄. All taggers, HEPTopTagger too, are fitted in the trimmed jet's mass, "
    "and TopoDNN is measured from 350 GeV, where the paper starts at 450."
)
_VARIATIONS = (
    "Each fit is repeated with the jet energy scale moved by ±2%, with 3% more smearing, with half "
    "as much W + jets again and, above the size smoke, with more final-state radiation. The first "
    "two change pT and mass, and leave the scores alone. The last is an independent sample, so its "
    "shift holds a statistical part. For the rejection, the subtracted signal is varied by 25%, "
    "and the jets are weighted to a nearly flat spectrum."
)


@dataclass(frozen=True)
class Measured:
    """One tagger's measurements, each against "pt" and "mu" and over "all"."""

    efficiency: Mapping[str, Measurement]
    true_efficiency: Estimate
    rejections: Mapping[str, Mapping[str, Measurement]]
    scale_factor_file: str | None

    @property
    def pull(self) -> float:
        """Of the fit against the truth. They share their jets, so it is narrower than 1."""
        value, error = self.efficiency["all"].efficiency[0]
        return float(np.divide(value - self.true_efficiency.value, error or np.nan))


def describe(report: Report, found: Mapping[tuple[str, str], Measured]) -> dict[str, Any]:
    """Add the section, and return its numbers."""
    report.section("Measurements in pseudo-data")
    report.text(_SAMPLES)
    report.text(_VARIATIONS)
    named = {f"{_KINDS[kind]}: {name}": measured for (kind, name), measured in found.items()}
    _efficiency_table(report, found)
    report.text(_verdict([measured.pull for measured in found.values()]))
    report.text(_files(named))
    _rejection_table(report, named)
    for kind in _KINDS:
        if names := [name for of, name in found if of == kind]:
            _draw_fit(report, f"{_KINDS[kind]}: {names[0]}", found[kind, names[0]])
    for name, measured in named.items():
        _draw_measurements(report, name, measured)
    results: dict[str, Any] = {}
    for (kind, name), measured in found.items():
        results.setdefault(kind, {})[name] = {
            "true_efficiency": measured.true_efficiency,
            "scale_factor_file": measured.scale_factor_file,
            "lepton + jets": _numbers(measured.efficiency),
            **{topology: _numbers(each) for topology, each in measured.rejections.items()},
        }
    return results


def _efficiency_table(report: Report, found: Mapping[tuple[str, str], Measured]) -> None:
    rows = []
    for (kind, name), measured in found.items():
        result = measured.efficiency["all"]
        fitted, fit = result.efficiency[0], result.fits[0]
        total = np.hypot(fitted.error, result.systematic[0]) / fitted.value
        rows.append(
            [
                f"{_KINDS[kind]}: {name}",
                *(fitted, float(result.systematic[0]), measured.true_efficiency),
                *(result.simulated_efficiency[0], result.scale_factor[0]),
                fit and f"{fit.chi2:.0f} / {fit.degrees_of_freedom}",
                f"{total:.0%} ({_PAPER_UNCERTAINTY[kind]:.0%})" if np.isfinite(total) else None,
            ]
        )
    header = ["tagger", "fitted", "syst.", "true", "simulated", "scale factor", "χ² / ndf"]
    report.table(
        "Signal efficiency in lepton + jets events. The true one is counted in the pseudo-data "
        "from their labels. The paper's uncertainty is that of a typical bin, and comes mostly "
        "from comparing generators.",
        [*header, "uncertainty (paper)"],
        rows,
    )


def _verdict(pulls: list[float]) -> str:
    fitted = [abs(pull) for pull in pulls if np.isfinite(pull)]
    if not fitted:
        return "The samples are too small for any fit."
    return (
        f"{sum(pull < 2 for pull in fitted)} of {len(fitted)} fitted efficiencies lie within two "
        f"statistical errors of the true one; the furthest is {max(fitted):.1f} away. Fit and "
        "truth share their jets, so this is a milder test than one on independent samples."
    )


def _files(named: Mapping[str, Measured]) -> str:
    written = [each.scale_factor_file for each in named.values() if each.scale_factor_file]
    missing = [name for name, each in named.items() if not each.scale_factor_file]
    sentences = [f"Scale factors against pT are in {', '.join(written)}."] if written else []
    if missing:
        sentences.append(
            f"A bin or a variation has no fit, so there are none for {'; '.join(missing)}."
        )
    return " ".join(sentences)


def _rejection_table(report: Report, named: Mapping[str, Measured]) -> None:
    topologies = next(iter(named.values())).rejections
    rows = []
    for name, measured in named.items():
        results = [each["all"] for each in measured.rejections.values()]
        rows.append([name, *(r[0] for m in results for r in (m.rejection, m.simulated_rejection))])
    report.table(
        "Background rejection, after subtracting real W and top jets from the pseudo-data.",
        ["tagger", *(f"{t}, {role}" for t in topologies for role in ("data", "simulation"))],
        rows,
    )


def _draw_fit(report: Report, name: str, measured: Measured) -> None:
    result = measured.efficiency["all"]
    if fit := result.fits[0]:
        caption = f"{name}. The template fit, as in Fig. 16. The outer bins hold the overflow."
        with report.figure(caption, 1, 2) as axes:
            for ax, passed in zip(axes, (True, False), strict=True):
                plots.template_fit(fit, result.mass_edges, passed=passed, ax=ax)


def _draw_measurements(report: Report, name: str, measured: Measured) -> None:
    columns = {"lepton + jets": measured.efficiency, **measured.rejections}
    caption = f"{name}. Against pT and pile-up, as in Figs. 17 to 23 and 33 to 39."
    with report.figure(caption, 2, len(columns), panel=(3.2, 2.5), sharey="col") as axes:
        for (upper, lower), (title, results) in zip(axes.T, columns.items(), strict=True):
            plots.measurement(results["pt"], ax=upper).set_title(title, fontsize=10)
            plots.measurement(results["mu"], xlabel="μ", ax=lower).get_legend().remove()
            upper.set_ylim(0, 1.4 * upper.get_ylim()[1])


def _numbers(results: Mapping[str, Measurement]) -> dict[str, Any]:
    return {
        by: {
            "edges": result.efficiency.edges,
            "efficiency": list(result.efficiency),
            "simulated_efficiency": list(result.simulated_efficiency),
            "scale_factor": list(result.scale_factor),
            "systematic_shifts": result.shifts,
        }
        for by, result in results.items()
    }
