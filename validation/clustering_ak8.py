"""Traces the difference between our AK8 F1 for semi-visible jets and the clustering paper's.

python validation/clustering_ak8.py DIR/stages/test-700_07-0-*/events.root
"""

import sys

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.io.truth import is_invisible
from jetsmith.jets.spaces import accepted

EVENTS = 3000
NEUTRINOS = (12, 14, 16)


def score(particles, partons):
    jets = js.cluster(accepted(particles), radius=0.8, min_pt=30, threads=1)
    return jets, js.stats.jet_finding(jets, partons)


def main(path):
    fields = ["particles", "generator_particles", "partons", "truth"]
    events = next(js.read(path, fields=fields, chunk_size=EVENTS))
    jets, usual = score(events.particles, events.partons)
    print(f"{len(events)} events, F1 {usual.f1()}")
    for threshold in (95, 105, 110):
        print(f"threshold {threshold} GeV: {usual.f1(threshold).value - usual.f1().value:+.4f}")

    hard = jets[jets.pt >= 100]
    parton, jet = ak.unzip(ak.cartesian([events.partons, hard], nested=True))
    matched = ak.sum(ak.any(parton.deltaR(jet) <= 0.8, axis=2))
    shared = 2 * matched / (ak.count(hard.pt) + ak.count(events.partons.pt))
    print(f"one jet may match two partons: {shared - usual.f1().value:+.4f}")

    generated = ak.with_field(events, events.generator_particles, "particles")
    generated = ak.without_field(generated, "generator_particles")
    for pileup in (0, 25):
        particles = js.simulate(generated, card="cms", pileup=pileup, threads=1).particles
        print(f"pile-up {pileup}: {score(particles, events.partons)[1].f1_gain(usual)}")

    final = events.truth[events.truth.status == 1]
    codes = ak.to_numpy(ak.flatten(final.pdg_id))
    seen, neutrino = (
        ak.unflatten(flags, ak.num(final))
        for flags in (~is_invisible(codes), np.isin(abs(codes), NEUTRINOS))
    )
    without, kept = (score(final[mask], events.partons)[1] for mask in (seen, seen | neutrino))
    print(f"particle level, with neutrinos: {kept.f1_gain(without)}")


if __name__ == "__main__":
    main(sys.argv[1])
