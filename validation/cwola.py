"""Compares training on mixtures of 80% and 20% quarks with training on the same jets' labels.

    for seed in 1 2; do
        jetsmith generate dijet -n 15000 --seed $seed --min-pt 500 --max-pt 550 \\
            --variation no-mpi --no-truth -o dijets$seed.root
    done
    jetsmith run examples/training_jets.toml dijets1.root dijets2.root -o jets.root
    python validation/cwola.py jets.root [MODEL ...]

Exits with 1 if an AUC is more than 0.01 below that with labels.
"""

import sys

import awkward as ak
import numpy as np

import jetsmith as js

FEATURES = ["multiplicity", "n95", "ptd", "tau1", "tau2", "mass / pt"]
MODELS = {"bdt": {"features": FEATURES}, "dense": {"features": FEATURES}, "pfn": {}}
PURITY = 0.8
TOLERANCE = 0.01


def flavours(jets: ak.Array) -> dict[str, ak.Array]:
    return {
        "quark": jets[(abs(jets.parton) >= 1) & (abs(jets.parton) <= 3)],
        "gluon": jets[jets.parton == 21],
    }


def sample(jets: ak.Array) -> js.train.Sample:
    return js.train.Sample(jets, events=jets.entry)


def main(path: str, *models: str) -> int:
    jets = ak.concatenate([ak.flatten(events.jets) for events in js.read(path)])
    held_out = flavours(jets[jets.entry % 5 == 0])
    quarks, gluons = flavours(jets[jets.entry % 5 != 0]).values()
    count = min(len(quarks), len(gluons))
    quarks, gluons = quarks[:count], gluons[:count]
    stays = np.arange(count) < PURITY * count
    trainings = {
        "labels": {"quark": quarks, "gluon": gluons},
        "cwola": {
            "rich": ak.concatenate([quarks[stays], gluons[~stays]]),
            "poor": ak.concatenate([quarks[~stays], gluons[stays]]),
        },
    }
    print(f"{count:,} jets in each sample; {sum(map(len, held_out.values())):,} to test on")
    gaps = []
    for name in models or MODELS:
        aucs = []
        for objective, samples in trainings.items():
            named = {key: sample(value) for key, value in samples.items()}
            model = js.train.fit(named, model=name, objective=objective, test=0, **MODELS[name])
            aucs.append(js.stats.roc(*map(model.predict, held_out.values())).auc)
        gaps.append(aucs[0].value - aucs[1].value)
        print(f"{name}: AUC {aucs[0]} with labels, {aucs[1]} without; gap {gaps[-1]:.4f}")
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
