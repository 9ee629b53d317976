"""Made-up quark and gluon jets: gluons have more particles, which lie farther out."""

import awkward as ak
import numpy as np

from jetsmith.jets.clustering import jets_from_constituents
from jetsmith.jets.definition import JetInfo
from toys import particles_of

INFO = JetInfo("antikt", 0.4, "generator")


def toy_jets(seed, count, quarks, *, pt=(100, 200), eta=None, sizes=(4, 7)):
    """Flat jets with a `parton` field. `quarks` is their chance of being one."""
    rng = np.random.default_rng(seed)
    is_quark = rng.random(count) < quarks
    counts = 1 + rng.poisson(np.where(is_quark, *sizes))
    jet = np.repeat(np.arange(count), counts)
    shares = rng.exponential(1, len(jet)) + 0.01
    axis = [rng.uniform(-2, 2, count) if eta is None else eta, rng.uniform(-np.pi, np.pi, count)]
    offsets = rng.normal(0, np.where(is_quark, 0.08, 0.1)[jet], (2, len(jet)))
    particles = particles_of(
        shares / np.bincount(jet, shares)[jet] * rng.uniform(*pt, count)[jet],
        *(np.array(axis)[:, jet] + offsets),
        pdg_id=rng.choice([211, -211, 22, 130], len(jet)),
    )
    jets = jets_from_constituents(ak.unflatten(particles, counts), info=INFO)
    return ak.with_field(jets, np.where(is_quark, 1, 21), "parton")
