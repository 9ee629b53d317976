"""The report's tables and the sentences that go with them, from the results."""

from collections.abc import Mapping
from typing import Any

from jetsmith.plots.report import Report
from jetsmith.studies.strange import paper, samples
from jetsmith.studies.strange.summary import AUC_TOLERANCE, R50_TOLERANCE
from jetsmith.studies.strange.taggers import TITLES

Results = Mapping[str, Any]

_MERITS = dict(zip(paper.FIGURES_OF_MERIT, ("AUC", "ACC", "R10", "R50"), strict=True))


def headline(report: Report, results: Results) -> None:
    rows = {
        f"{TITLES[name]} ({sample.upper()})": row["agrees"]
        for sample, table in results["table_2"].items()
        for name, row in table.items()
        if "agrees" in row
    }
    others = ", ".join(name for name, agrees in rows.items() if not agrees)
    report.text(
        f"{sum(rows.values())} of the {len(rows)} rows of the paper's Table 2 are matched, within "
        f"{AUC_TOLERANCE} in AUC and {R50_TOLERANCE:.0%} in R50. Not matched: {others or 'none'}. "
        "K_S are found with the paper's stated efficiency of 40%. With 100%, the Z sample's "
        + " and ".join(
            f"{TITLES[name]} is {'' if row['agrees'] else 'not '}matched"
            for name, row in results["with_every_k_short"].items()
        )
        + "."
    )
    gains, z = results["auc_gain_of_pfn"]["z"], results["table_2"]["z"]
    r10, printed = z["pfn_identified"]["r10"], z["cnn4"]["paper"]["r10"]
    report.text(
        f"On the Z sample, a particle flow network (PFN) gains {gains['cnn4']} in AUC over CNN4, "
        f"and {gains['bdt4']} over BDT4. With K/π identification its R10 is {r10}, or "
        f"{r10.value / printed:.1f} times the paper's {printed} for CNN4. Both rest on an ideal "
        "tracker: tracks made up to 50 cm from the beam are found as well as prompt ones, so the "
        "PFN sees traces of most K_S → π⁺π⁻ where CNN4 is given 40%; and no V0 is fake."
    )


def sample_sizes(report: Report, results: Results) -> None:
    size = samples.SIZES[results["size"]]
    report.text(
        "Each event gives its leading anti-kt jet (R = 0.4, above 20 GeV) within 0.4 of a quark, "
        "and both quarks have |η| < 0.05. Pythia makes the hard process, where the paper has "
        "MadGraph, and jetsmith's detector with the paper's decays in flight stands for its "
        "modified Delphes. Jets are not calibrated, and K_S vertices are smeared."
        + f" In the QCD sample, {size.showers} events share each hard process."
        * (size.showers > 1)
    )
    rows = [
        [
            f"{samples.TITLES[sample]}, {flavor}",
            size.events[sample],
            found["jets"],
            found["with_k_short"],
            paper.JETS_WITH_K_SHORT[flavor] if sample == "z" else None,
        ]
        for sample, flavors in results["samples"].items()
        for flavor, found in flavors.items()
    ]
    header = ["sample", "events", "jets", "share with a K_S", "paper"]
    report.table("The paper has a million events of each. A K_S counts at any pT.", header, rows)


def table_2(report: Report, results: Results) -> None:
    report.text(
        "The cuts are judged on all jets, and the trained taggers on the 40% of the events that "
        "they never saw. R10 and R50 are 1 / ε_D at ε_S = 0.1 and 0.5. The PFN goes beyond the "
        "paper: it takes every constituent with its impact parameters, and the K_S and Λ vertices. "
        "Its K/π identification is an idealised Cherenkov detector, 3σ at 30 GeV."
    )
    trained = " and ".join(f"{count:,}" for count in results["training_jets"].values())
    report.text(
        f"The taggers learn from half of the events: {trained} jets, where the paper has up to two "
        f"million. The CNNs take at most {samples.SIZES[results['size']].cnn_epochs} epochs. The "
        "paper does not say how they are padded; here the first two convolutions are not."
    )
    header = ["tagger", *(text for merit in _MERITS.values() for text in (merit, "paper"))]
    shown = {f"Table 2. {samples.TITLES[s]}.": table for s, table in results["table_2"].items()}
    shown["The Z sample, if every K_S in the window is found."] = results["with_every_k_short"]
    for caption, table in shown.items():
        rows = [
            [TITLES[name], *(c for m in _MERITS for c in (row[m], row.get("paper", {}).get(m)))]
            for name, row in table.items()
        ]
        report.table(caption, header, rows)


def applications(report: Report, results: Results) -> None:
    found = results["applications"]
    columns = {
        "ratio_at_2_percent": "ε_S / ε_D at ε_S = 0.02",
        "binned_significance": "two-bin S / √B at ε_S = 0.5",
        "precision": "least σ(f_S) √N",
        "at_efficiency": "at ε_S",
        "decays_for_10_percent": "N for 10% on |Vcs / Vcd|",
    }
    rows = [[TITLES[name], *(own[key] for key in columns)] for name, own in found.items()]
    rows.append(["CNN4, paper", paper.RATIO_AT_2_PERCENT, paper.BINNED_SIGNIFICANCE, *[None] * 3])
    caption = (
        "The Z sample's taggers in a search, and in W decays with a perfectly tagged charm jet, "
        "without background or systematic errors."
    )
    report.table(caption, ["tagger", *columns.values()], rows)
    rows = [
        [TITLES[name], own["measured"]["jets"], own["measured"]["true_share"], *point.values()]
        for name, own in found.items()
        for point in own["measured"]["points"]
    ]
    report.table(
        "A mock measurement of W → cs. Half of the test jets give the efficiencies, with the "
        "calibration error; a mixture of the other half is measured with Eq. 6.3.",
        ["tagger", "jets", "true f_S", "ε_S", "measured f_S", "calibration error"],
        rows,
    )


def shipped_models(report: Report, results: Results) -> None:
    counts = ", ".join(f"{n} {count:,}" for n, count in results["shipped"]["training_jets"].items())
    report.text(
        "The folder models/ holds the models of the analysis strange, as this run trained them. "
        "They are judged on held-out quark jets of 20 to 500 GeV and |η| < 2.4. Delphes' rules "
        "stand for a detector without decays in flight, V0s or impact parameters. The "
        f"models learn from different numbers of jets: {counts}."
    )
    columns = ("cut1", "cut1_plus", "bdt4", "cnn4", "strange")
    for merit in ("auc", "r10"):
        rows = [
            [region, *(found.get(name, {}).get(merit) for name in columns)]
            for region, found in results["shipped"]["figures"].items()
        ]
        report.table(f"{_MERITS[merit]} of the analysis's columns.", ["jets", *columns], rows)
