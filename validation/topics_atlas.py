"""Prints the table and draws the figure of ATLAS's multiplicities in docs/validation/topics.md.

python validation/topics_atlas.py atlas-charged-multiplicity.csv docs/images/atlas-topics.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import jetsmith as js

TRIM = 0.02
SHOWN = "jet_pt 600 to 700"


def main(table: str, picture: str) -> None:
    outcomes = js.topics.measure(table, trim=TRIM).outcomes
    print("| jet pT (GeV) | f1, forward | f2, central | mean of topic 1 | mean of topic 2 |")
    print("|---" * 5 + "|")
    for name, outcome in outcomes.items():
        fit = outcome.fit
        cells = [
            *map(js.stats.Estimate, fit.fractions, fit.errors),
            *outcome.distributions["n"].means,
        ]
        if fit.problem:
            cells = ["too alike" if "too alike" in fit.problem else fit.problem, "", "", ""]
        print("|", " | ".join(map(str, [name.removeprefix("jet_pt "), *cells])), "|")

    figure = Figure((13, 3.9), layout="constrained")
    ratio, topics, fractions = figure.subplots(1, 3)
    js.plots.topic_ratio(outcomes[SHOWN].fit, ax=ratio).set(ylabel="ln(central / forward)")
    js.plots.topic_distributions(outcomes[SHOWN].distributions["n"], ax=topics)
    topics.set(xlabel="charged particles")
    for ax in (ratio, topics):
        ax.set_title(f"{SHOWN.removeprefix('jet_pt ')} GeV")
    low, high = np.array([name.split()[1::2] for name in outcomes], dtype=float).T
    values, errors = np.array(
        [(o.fit.fractions, o.fit.errors) for o in outcomes.values()]
    ).transpose(1, 2, 0)
    for own, error, label in zip(values, errors, ("forward", "central"), strict=True):
        fractions.errorbar((low + high) / 2, own, error, (high - low) / 2, fmt=".", label=label)
    fractions.set(xlabel="jet pT (GeV)", ylabel="fraction of topic 1")
    fractions.legend(frameon=False)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
