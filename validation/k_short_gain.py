"""How much reconstructed K_S add to a strange tagger, under several readings of the paper.

    python validation/k_short_gain.py strange

It takes the Z events in the folder of `jetsmith study strange`. Each row trains the paper's BDT4
on half of the jets, and judges it on the others, and then the other way round.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.sim import strange

EVERY_K_SHORT = {"base": "cms", "v0": {"k_short_efficiency": 1.0}}


def of_the_jets_tracks(v0s: ak.Array, jets: ak.Array, events: ak.Array) -> ak.Array:
    """The V0s whose two daughters are both tracks of these jets."""
    tracks = jets.constituents[jets.constituents.charge != 0]
    mothers = events.truth.mother[ak.flatten(tracks.truth_index, axis=2)]
    v0, mother = ak.unzip(ak.cartesian([v0s.truth_index, mothers], nested=True))
    return v0s[ak.sum(v0 == mother, axis=2) == 2]


def readings(generated: ak.Array) -> dict[str, ak.Array]:
    events = js.simulate(generated, outputs=["v0s"], threads=1)
    every = js.simulate(generated, card=EVERY_K_SHORT, outputs=["v0s"], threads=1).v0s
    found = js.cluster(events.particles, radius=0.4, min_pt=20, engine="native", threads=1)

    def near_quarks(jets: ak.Array) -> ak.Array:
        return jets[~ak.is_none(js.match(jets, events.partons, max_delta_r=0.4), axis=1)][:, :1]

    jets = near_quarks(found)
    choices = {
        "no K_S (BDT3)": (jets, events.v0s[:, :0]),
        "the study: 40% of K_S": (jets, events.v0s),
        "40%, jets calibrated": (near_quarks(js.sim.calibrate(found)), events.v0s),
        "40%, the event's leading jet only": (near_quarks(found[:, :1]), events.v0s),
        "100% of K_S": (jets, every),
        "100%, both pions tracks of the jet": (jets, of_the_jets_tracks(every, jets, events)),
    }
    return {name: ak.flatten(strange.fractions(*chosen)) for name, chosen in choices.items()}


def tables(folder: Path, process: str) -> dict[str, np.ndarray]:
    files = sorted(folder.glob(f"stages/{process}-*/events.root"))
    parts = defaultdict(list)
    for events in js.read(files, fields=["truth", "partons"]):
        for name, shares in readings(events).items():
            parts[name].append(np.column_stack([shares[c].to_numpy() for c in strange.CHANNELS]))
    return {name: np.concatenate(rows) for name, rows in parts.items()}


def cross_validated(samples: dict[str, np.ndarray]) -> js.stats.Roc:
    scores = defaultdict(list)
    for half in (0, 1):
        learnt = {flavor: rows[half::2] for flavor, rows in samples.items()}
        model = js.train.fit(learnt, model="bdt", leaves=8, test=0, threads=1)
        for flavor, rows in samples.items():
            scores[flavor].append(model.predict(rows[1 - half :: 2]))
    return js.stats.roc(*map(np.concatenate, scores.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    signal, background = tables(folder, "z-ss"), tables(folder, "z-dd")
    print("| reading | strange / down jets with a K_S | AUC | R10 | R50 |\n|---|--:|--:|--:|--:|")
    for name in signal:
        samples = {"strange": signal[name], "down": background[name]}
        curve = cross_validated(samples)
        shares = " / ".join(f"{np.mean(rows[:, 3] > 0):.1%}" for rows in samples.values())
        cells = [name, shares, curve.auc, curve.rejection(0.1), curve.rejection(0.5)]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
