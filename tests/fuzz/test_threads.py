"""Every threaded kernel on enough work for four threads. `make races` runs these under TSan."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from jetsmith.jets.observables import CATALOGUE
from jetsmith.jets.spaces import Hdbscan
from toys import scattered, towers

RNG = np.random.default_rng(3)
LISTS = scattered(RNG, RNG.integers(0, 16, 1000), eta_range=0.6, phi_range=0.6)
LISTS["pt"] = 60 * LISTS.pt
TIED = towers(LISTS, cells=16, equal_pt=True)  # the native engine hands these to FastJet
NAMES = [name for name, entry in CATALOGUE.items() if not entry.uses & {"n", "charge"}]
EVENTS = Path(__file__).parents[1] / "stored" / "0.1" / "events.parquet"


def simulate(threads):
    [events] = js.read(EVENTS, fields=["truth"])
    many = events[np.arange(64) % len(events)]
    return js.simulate(many, pileup=1, pileup_file=EVENTS, threads=threads).particles.pt


def hdbscan(threads):
    points = np.random.default_rng(1).normal(size=(4000, 3))
    return Hdbscan().labels(np.arange(0, 4001, 100), points, np.ones(4000), threads=threads)


KERNELS = {
    "fastjet": lambda t: js.cluster(LISTS, radius=0.4, threads=t).pt,
    "native": lambda t: js.cluster(TIED, radius=0.4, engine="native", threads=t).pt,
    "areas": lambda t: js.cluster(LISTS, radius=0.4, subtract_rho=True, ghost_area=1, threads=t).pt,
    "voronoi": lambda t: (
        js.cluster(LISTS, algorithm="kt", radius=1, area="voronoi", threads=t).area
    ),
    "soft_killer": lambda t: js.soft_killer(LISTS, threads=t).pt,
    "ghosts": lambda t: js.ghost_associate(js.cluster(LISTS, radius=1), TIED, LISTS, threads=t).pt,
    "invalid": lambda t: js.drop_invalid(ak.with_field(LISTS, LISTS.eta, "pt"), threads=t)[0].pt,
    "trim": lambda t: js.trim(LISTS, threads=t).pt,
    "soft_drop": lambda t: js.soft_drop(TIED, threads=t).zg,
    "lund": lambda t: js.lund_plane(LISTS, threads=t).kt,
    "observe": lambda t: js.observe(LISTS, NAMES, radius=1, threads=t),
    "images": lambda t: js.images(LISTS, radius=1, pixels=4, rotate=True, threads=t),
    "hep_top_tagger": lambda t: js.hep_top_tagger(LISTS, threads=t).mass,
    "showers": lambda t: js.shower_deconstruction(LISTS, radius=1, max_subjets=4, threads=t),
    "distance": lambda t: js.emd.distance(LISTS, LISTS[::-1], radius=1, threads=t),
    "matrix": lambda t: js.emd.matrix(LISTS[:90], radius=1, threads=t),
    "histogram": lambda t: js.emd.histogram(
        LISTS[:90], radius=1, edges=[9, 99], threads=t
    ).values(),
    "nearest": lambda t: js.emd.nearest(LISTS[:90], radius=1, k=2, threads=t).distance,
    "simulate": simulate,
    "hdbscan": hdbscan,
}


@pytest.mark.parametrize("name", KERNELS)
def test_two_callers_with_threads_get_what_one_thread_does(name):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(KERNELS[name], [4, 3]))
    expected = ak.to_numpy(ak.ravel(KERNELS[name](1)))
    assert np.isfinite(expected).any()
    for result in results:
        np.testing.assert_array_equal(ak.to_numpy(ak.ravel(result)), expected)


def test_of_faults_on_several_threads_the_first_is_reported():
    broken = ak.with_field(LISTS, ak.where(LISTS.eta > 0.59, np.nan, LISTS.pt), "pt")
    first = np.flatnonzero(ak.any(LISTS.eta > 0.59, axis=1))[0]
    with pytest.raises(ValueError, match=rf"of \[{first}\] has no valid"):
        js.cluster(broken, radius=0.4, threads=4)
