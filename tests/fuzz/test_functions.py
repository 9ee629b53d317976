"""A public function returns a result or explains its refusal, whatever array it is given."""

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jetsmith as js
from fuzz.kit import (
    EXTREMES,
    LARGE_INTEGERS,
    disguised,
    fuzzer,
    generators,
    list_sizes,
    may_refuse,
    momenta,
    spoiled,
)
from jetsmith.jets.observables import CATALOGUE

NAMES = [name for name, entry in CATALOGUE.items() if "n" not in entry.uses]
ODD_VALUES = [*EXTREMES, *LARGE_INTEGERS, 10**30, None, True, "", "1", [], [1], {}, 1j]
TAGGER = js.Tagger("quark-gluon")

# Each with options that it accepts.
FUNCTIONS = {
    "cluster": (js.cluster, {"radius": 0.6, "min_pt": 1.0, "engine": "native", "threads": 2}),
    "areas": (js.cluster, {"radius": 0.6, "subtract_rho": True, "ghost_area": 1.0}),
    "ee": (js.cluster, {"algorithm": "ee_kt", "n_jets": 2}),
    "trim": (js.trim, {"radius": 0.2, "min_fraction": 0.05}),
    "soft_drop": (js.soft_drop, {"z_cut": 0.1, "beta": 1.0, "radius": 1.0}),
    "observe": (js.observe, {"observables": NAMES, "beta": 2.0, "kappa": 1.0, "radius": 1.0}),
    "images": (js.images, {"pixels": 5, "radius": 1.0, "channels": ["charged", [22]]}),
    "lund_plane": (js.lund_plane, {"threads": 1}),
    "drop_invalid": (js.drop_invalid, {"threads": 1}),
    "soft_killer": (js.soft_killer, {"cell_size": 0.4, "max_abs_rapidity": 2.5}),
    "median_density": (js.median_density, {"cell_size": 0.4, "max_abs_rapidity": 2.5}),
    "select": (js.select, {"min_pt": 5.0, "max_abs_eta": 2.0, "leading": 2}),
    "hep_top_tagger": (js.hep_top_tagger, {"n_filter": 5, "top_mass": 172.0}),
    "shower_deconstruction": (js.shower_deconstruction, {"radius": 1.0, "max_subjets": 4}),
    "tagger": (TAGGER, {"radius": 0.4}),
    "match": (lambda p, **o: js.match(p, p[::-1], **o), {"max_delta_r": 0.4, "unique": True}),
    "remove_overlap": (lambda p, **o: js.remove_overlap(p, p[::-1], **o), {"min_delta_r": 0.4}),
    "ghost_associate": (lambda p, **o: js.ghost_associate(js.cluster(p, **o), p, p), {"radius": 1}),
    "distance": (lambda p, **o: js.emd.distance(p, p[::-1], **o), {"radius": 1.0, "center": False}),
    "matrix": (js.emd.matrix, {"radius": 1.0, "beta": 2.0, "rotate": True, "total_pt": 1.0}),
    "nearest": (js.emd.nearest, {"radius": 1.0, "k": 1, "center": False}),
    "histogram": (js.emd.histogram, {"radius": 1.0, "edges": [1, 10], "weights": None}),
    "simulate": (
        lambda p, **o: js.simulate(ak.zip({"particles": p}, depth_limit=1), **o),
        {"decays_in_flight": False, "seed": 1, "pileup": 0},
    ),
}


def particles_of(rng):
    sizes = np.minimum(list_sizes(rng), 17)[:5]
    px, py, pz, energy = np.concatenate([momenta(rng, size) for size in [0, *sizes]]).T
    columns = {"px": px, "py": py, "pz": pz, "E": energy}
    if rng.integers(2):
        eta, phi = rng.normal(rng.normal(), 0.2, (2, len(px)))
        columns = {"pt": np.hypot(px, py), "eta": eta, "phi": phi, "mass": 0 * px}
    columns["pdg_id"] = rng.choice([22, 211, -321, 11, 0, 1000020040], len(px))
    for name, values in columns.items():
        odd = disguised(rng, spoiled(rng, values, 0.05))
        is_usable = len(odd) == len(values) and odd.dtype.isnative and odd.dtype.char not in "eg"
        columns[name] = odd if is_usable else values
    return ak.unflatten(ak.zip(columns, depth_limit=1), sizes.astype(np.int64))


def rearranged(rng, particles):
    match rng.integers(24):
        case 0:
            return ak.mask(particles, rng.random(len(particles)) < 0.6)
        case 1:
            return ak.pad_none(particles, 4, clip=bool(rng.integers(2)))
        case 2:
            return particles[rng.integers(len(particles) or 1, size=len(particles)), ::-1]
        case 3:
            return ak.unflatten(particles, [0, len(particles)])
        case 4:
            return ak.flatten(particles)
        case 5:
            return ak.zip({name: particles[name] for name in particles.fields}, depth_limit=1)
        case 6:
            return ak.concatenate([particles, ak.with_field(particles, 1, "extra")], axis=1)
        case 7:
            return particles[particles.fields[1:]]
        case 8:
            return ak.with_field(particles, "text", rng.choice(particles.fields))
        case 9:
            name = rng.choice(particles.fields)
            return ak.with_field(particles, ak.mask(particles[name], particles[name] > 1), name)
        case 10:
            return [[], [[]], [None], [[None]], [[1.0]], [[{}]], np.ones((2, 4))][rng.integers(7)]
        case 11 | 12 | 13 | 14:
            return js.cluster(particles, radius=0.4)
    return particles


@pytest.mark.parametrize("name", FUNCTIONS)
@fuzzer(quick=4, cost=3)
@given(rng=generators, data=st.data())
def test_functions(name, rng, data):
    function, options = FUNCTIONS[name]
    if rng.random() < 0.3:
        key = data.draw(st.sampled_from(list(options)))
        options = options | {key: data.draw(st.sampled_from(ODD_VALUES))}
    particles = particles_of(rng)
    with may_refuse(TypeError):
        function(rearranged(rng, particles), **options)


STATISTICS = {
    "roc": lambda a, b, v, w: js.stats.roc(a, b, weights=(v, w)).rejection(0.5),
    "compare": lambda a, b, v, w: js.stats.compare(a, b, weights=(v, w)).chi2,
    "topics": lambda a, b, v, w: js.topics.fit(a, b, weights=(v, w), method="anchor").errors,
    "working_point": lambda a, b, v, w: js.calibration.working_point(
        {"score": a, "pt": 100 + 10 * b, "weight": v}, "score", 0.5
    ),
}


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
@fuzzer(quick=3, cost=5)
@given(rng=generators)
def test_statistics(name, rng):
    count = rng.choice([0, 1, 2, 30, 600, 600, 600])
    values = rng.normal([[0], [0.5]], rng.choice([0, 1, 1, 1]), (2, count)).round(
        rng.choice([0, 9])
    )
    weights = rng.normal(rng.choice([0, 1, 1, 1]), rng.choice([0, 0.3]), (2, count))
    with may_refuse(TypeError):
        STATISTICS[name](*(disguised(rng, spoiled(rng, c, 0.2)) for c in (*values, *weights)))
