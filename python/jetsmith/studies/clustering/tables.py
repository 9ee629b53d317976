"""The report's tables and verdicts."""

import math

from jetsmith.plots.report import Report
from jetsmith.sim.levels import LEVELS
from jetsmith.studies.clustering import paper, samples, scoring
from jetsmith.studies.clustering.measuring import Results
from jetsmith.studies.findings import Finding, tabulate

_ABOVE_ZERO = (0, math.inf)


def findings(report: Report, results: Results) -> list[Results]:
    shipped, rows = results["shipped"], results["table_1"]["rows"]
    aims = [
        Finding(
            "the default model beats AK8 by the paper's margin",
            "F1 − AK8's",
            shipped["algorithms"]["default"][samples.SIGNAL]["gain"],
            (paper.GAIN, math.inf),
            is_aim=True,
            stretch=2 * paper.GAIN,
        ),
        Finding(
            "the safe model is about as good",
            "F1 − the default's",
            shipped["safe_minus_default"],
            (-0.02, 0.02),
            is_aim=True,
        ),
        Finding(
            "splits and soft additions seldom move its jets",
            "share of events",
            results["safety"]["safe"]["both"],
            (-math.inf, 0.01),
            is_aim=True,
        ),
        Finding(
            f"the default model beats anti-kt at its best radius, {shipped['best_radius']:g}",
            "F1 − that one's",
            shipped["default_minus_best_antikt"],
            _ABOVE_ZERO,
        ),
    ]
    gains = {
        f"{name} beats AK8": rows[name]["detector"]["gain"] for name in list(paper.TABLE_1)[2:]
    }
    for name, title in samples.TRAINING.items():
        gain = results["by_training_sample"][samples.SIGNAL][name]["gain"]
        gains[f"LGATr trained on {title} beats AK8"] = gain
    claims = [Finding(claim, "F1 − AK8's", gain, _ABOVE_ZERO) for claim, gain in gains.items()]
    caption = "Jets above 100 GeV at detector level, for m = 700 GeV and r_inv = 0.7."
    return tabulate(report, caption, aims + claims)


def shipped(report: Report, results: Results) -> None:
    columns = {
        "precision": "precision",
        "recall": "recall",
        "F1": "f1",
        "F1 − AK8's": "gain",
        "response": "response",
        "resolution": "resolution",
        "particles in a jet": "constituents",
    }
    visible = {"visible response": "visible_response", "visible resolution": "visible_resolution"}
    titles = {"best anti-kt": f"anti-kt, R = {results['best_radius']:g}"}
    for sample, count in results["events"].items():
        shown = columns | (visible if sample == samples.SIGNAL else {})
        report.table(
            f"{count:,} test events of {samples.TRAINING[sample]}, with jets above 100 GeV. The "
            "response is the median of a matched jet's pT over its parton's, and the resolution is "
            "half the central 68% of that ratio, over the median. The visible ones divide by the "
            "particle-level pT within 0.8 of the parton instead, which has no pile-up.",
            ["algorithm", *shown],
            (
                [titles.get(name, name), *(row[sample][key] for key in shown.values())]
                for name, row in results["algorithms"].items()
            ),
        )


def table_1(report: Report, results: Results) -> None:
    report.table(
        "AK8's F1 on all test events. The generator's release, the detector simulation and the "
        "pile-up sample are not the paper's, and its code lets one jet match two partons.",
        ["level", "ours", "the paper's"],
        zip(LEVELS, results["ak8_on_all_events"].values(), paper.TABLE_1["AK8"], strict=True),
    )
    rows = []
    for name, row in results["rows"].items():
        cells = [name]
        for number, level in enumerate(LEVELS):
            printed = [paper.TABLE_1.get(n, (math.nan,) * 3)[number] for n in (name, "AK8")]
            cells += [row[level]["f1"], row[level]["gain"], round(printed[0] - printed[1], 3)]
        rows.append(cells)
    report.table(
        f"Table 1. F1 on {results['events']:,} test events, and its paired gain over AK8. The four "
        "LGATr models were trained on QCD.",
        ["", *(title for level in LEVELS for title in (f"{level}: F1", "gain", "the paper's"))],
        rows,
    )


def training(report: Report, results: Results) -> None:
    report.table(
        "The training spent. The variants with ghosts go on from LGATr. The paper's base model saw "
        "a million events, in a day and a half on a GPU.",
        ["model", "events shown", "processor minutes, with reading and export"],
        ([name, own["passes"], own["seconds"] / 60] for name, own in results.items()),
    )


def safety(report: Report, results: Results) -> None:
    report.table(
        "The per cent of signal events in which the pT of a jet above 100 GeV changes by over 1%, "
        "when 1 to 5 of the hardest particles split, when 500 of 0.01 GeV are added, and when both "
        "happen. The changes come after the input cuts.",
        ["algorithm", "events", *scoring.CHANGES],
        (
            [name, row["events"], *(row[c].times(100) for c in scoring.CHANGES)]
            for name, row in results.items()
        ),
    )
