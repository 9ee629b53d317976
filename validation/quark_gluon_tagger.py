"""Trains the shipped quark-gluon tagger, and prints the tables of its model card.

    python validation/quark_gluon_tagger.py FOLDER [MODEL]

The samples and quark-gluon.onnx go to FOLDER. With MODEL, a path or a shipped model's name, that
one is judged on the same held-out jets and nothing is trained.
"""

import sys
from itertools import pairwise
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.studies.quark_gluon.generated import slim
from jetsmith.studies.stages import Study
from jetsmith.support.threads import thread_count

EVENTS = {"monash": 18_000, "a14": 2000}
EVENTS_PER_STAGE = 2000
LEVELS = ("generator", "cms", "atlas")
PT_EDGES = (50, 100, 200, 500, 1000, 2000)
# The events' weights are not used, so that each range of pT has about as much say.
BIAS = ["PhaseSpace:bias2Selection = on", "PhaseSpace:bias2SelectionPow = 5"]
TRAINING = {
    "model": "pfn",
    "particle_features": ["log(pt_fraction)", "drapidity", "dphi", "log(delta_r + 0.002)"],
    "features": ["log(pt)", "log(multiplicity)", "ptd", "log(width + 0.001)"],
    "particle_layers": [32, 32, 32],
    "layers": [64, 64],
    "reweight_pt": "gluon",
    "epochs": 40,
    "average": True,
    "patience": 4,
    "validation": 0.12,
    "test": 0,
    "trained_on": {
        "algorithm": "antikt",
        "radius": 0.4,
        "grooming": [],
        "min_pt": PT_EDGES[0],
        "max_pt": PT_EDGES[-1],
        "max_abs_eta": 2.5,
        "sample": "Pythia dijets at 13 TeV: generator particles, and the cms and atlas cards",
    },
}


def leading_jets(work, tune, first, events):
    options = {"tune": tune, "min_pt": 45, "max_pt": 2500, "commands": BIAS}
    made = js.generate("dijet", events, first=first, workers=work.threads, **options)
    found = {}
    for level in LEVELS:
        seen = made if level == "generator" else js.simulate(made, card=level, outputs=())
        jets = js.cluster(seen.particles, radius=0.4, min_pt=50, max_abs_eta=2.5)[:, :2]
        kept = slim(jets)  # which forget their kind of input, so that one model takes all three
        kept["parton"], kept["event"] = js.sim.label_jets(jets, made).parton, made.id
        found[level] = ak.flatten(kept)
    return found


def sample(study, tune):
    size = EVENTS_PER_STAGE
    stages = [
        study.stage(f"{tune}-{first // size}", leading_jets, tune=tune, first=first, events=size)
        for first in range(0, EVENTS[tune], size)
    ]
    return {level: ak.concatenate([stage[level] for stage in stages]) for level in LEVELS}


def flavours(jets):
    code = abs(jets.parton)
    return {"quark": jets[(code >= 1) & (code <= 3)], "gluon": jets[code == 21]}


def is_held_out(jets):
    return ak.to_numpy(jets.event) % np.uint64(4) == 0


def train(levels, path):
    jets = ak.concatenate([jets[~is_held_out(jets)] for jets in levels.values()])
    samples = {name: js.train.Sample(own, events=own.event) for name, own in flavours(jets).items()}
    print(js.train.fit(samples, path, overwrite=True, **TRAINING))


def cells(jets, tagger):
    """The tagger's AUC and rejection, and the AUC of the multiplicity."""
    both = flavours(jets).values()
    events = tuple(ak.to_numpy(own.event) for own in both)
    tagged = js.stats.roc(*(tagger(own) for own in both), events=events)
    counted = js.stats.roc(*(-ak.num(own.constituents) for own in both), events=events)
    sizes = " / ".join(f"{len(own):,}" for own in both)
    return f"{sizes} | {tagged.auc} | {tagged.rejection(0.5)} | {counted.auc}"


def main(folder, model=None):
    study = Study(Path(folder), "standard", threads=thread_count(None))
    monash, a14 = (sample(study, tune) for tune in EVENTS)
    if model is None:
        model = study.folder / "quark-gluon.onnx"
        train(monash, model)
    tagger = js.Tagger(model)
    held_out = {level: jets[is_held_out(jets)] for level, jets in monash.items()}
    for level, jets in held_out.items():
        for low, high in pairwise(PT_EDGES):
            inside = jets[(jets.pt >= low) & (jets.pt < high)]
            print(f"| {level} | {low}–{high} | {cells(inside, tagger)} |")
    for tune, jets in (("monash", held_out["cms"]), ("a14", a14["cms"])):
        inside = jets[(jets.pt >= 200) & (jets.pt < 1000)]
        print(f"| cms, {tune} | 200–1000 | {cells(inside, tagger)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
