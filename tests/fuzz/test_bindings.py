"""No argument of a function in `_core` crashes or hangs it, or makes it leave its arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.kit import (
    disguised,
    executions,
    fuzzer,
    generators,
    integer,
    list_sizes,
    may_refuse,
    momenta,
    number,
    spoiled,
)
from jetsmith import _core
from jetsmith.sim.card import load_card

OBSERVABLES = [name for name, *_ in _core.observable_catalogue()]
CARDS = [
    {"base": "cms"},
    {"base": "atlas", "inputs": "clusters"},
    {"base": "cms", "identification": {"method": "cherenkov"}, "pileup": {"mean": 2}},
    {"base": "cms", "identification": {"method": "tof"}, "solenoid": {"field": 0}},
]
CODES = [11, -13, 22, 111, 130, 211, -211, 310, 321, 2212, 3122, -3122, 3112, 0, 1000020040]


def offsets_of(rng, sizes):
    return disguised(rng, spoiled(rng, np.append(0, np.cumsum(sizes, dtype=np.int64)), 0.03))


def lists_of(rng, sizes=None):
    sizes = list_sizes(rng) if sizes is None else sizes
    px, py, pz, energy = np.concatenate([momenta(rng, size) for size in [0, *sizes]]).T
    polar, eta, mass = rng.random(3) < 0.3
    columns = [np.hypot(px, py), np.arctan2(py, px)] if polar else [px, py]
    columns += [rng.normal(0, rng.choice([0.3, 8]), len(pz)) if eta else pz, energy * (0.1**mass)]
    index = None
    if rng.integers(2):  # which may name a row twice
        index = disguised(rng, spoiled(rng, np.sort(rng.choice(len(px), len(px))), 0.03))
    columns = [disguised(rng, spoiled(rng, column, 0.03)) for column in columns]
    return _core.Lists(offsets_of(rng, sizes), index, columns, polar=polar, eta=eta, mass=mass)


def objects_of(rng, sizes):
    columns = rng.normal([[30], [0], [0]], [[20], [1], [2]], (3, sizes.sum())).round(1)
    return offsets_of(rng, sizes), *(disguised(rng, spoiled(rng, c, 0.3)) for c in columns)


def member(enumeration):
    return st.sampled_from(list(enumeration))


def maybe(strategy):
    return st.one_of(st.none(), st.none(), strategy)


def cluster(draw, rng, how):
    stops = {"n_jets": integer(1, 3), "dcut": number(100.0), "ycut": number(0.01)}
    stop = draw(maybe(st.sampled_from(list(stops))))
    area = draw(maybe(member(_core.AreaKind))) or _core.AreaKind.none
    options = _core.Clustering(
        algorithm=draw(member(_core.Algorithm)),
        radius=draw(number(0.4, 1.0, 1e-6, 7.0, 1000.0)),
        engine=draw(member(_core.Engine)),
        min_pt=draw(number(0.0, 20.0)),
        max_abs_eta=draw(number(np.inf, 2.0)),
        area=area,
        ghost_area=draw(number(1.0)),
        subtract_rho=grid(draw) if area != _core.AreaKind.none and rng.integers(2) else None,
        **{name: draw(value) if name == stop else None for name, value in stops.items()},
    )
    _core.cluster(lists_of(rng), options, how)


def grid(draw):
    return _core.Grid(draw(number(0.55, 3.0)), draw(number(2.5, 15.0, 0.01)))


def pileup(draw, rng, how):
    _core.median_densities(lists_of(rng), grid(draw), how)
    _core.soft_killer(lists_of(rng), grid(draw), how)


def groom(draw, rng, how):
    lists = lists_of(rng)
    _core.find_invalid(lists, how)
    _core.sum_lists(lists, how)
    _core.primary_lund_planes(lists, how)
    _core.trim(lists, draw(number(0.2, 1e-6, 1000.0)), draw(number(0.05, 1.0)), how)
    _core.soft_drop(lists, draw(number(0.1)), draw(number(0.0, 2.0)), draw(number(1.0)), how)


def observe(draw, rng, how):
    sizes = list_sizes(rng)
    options = integer(1, 2, 3, 20), number(1.0, 0.5, 2.0, 100.0), number(1.0, 0.0, 100.0)
    values = [*map(draw, options), draw(member(_core.Axes))]
    requests = [_core.Observable(name, *values) for name in rng.choice(OBSERVABLES, 12)]
    charges = disguised(rng, spoiled(rng, rng.integers(-1, 2, sizes.sum()) * 1.0, 0.3))
    _core.observe(lists_of(rng, sizes), requests, draw(number(1.0, 1e-6)), charges, how)


def top_taggers(draw, rng, how):
    lists = lists_of(rng, np.minimum(list_sizes(rng), 33))
    for kind, find in [
        (_core.Deconstruction, _core.deconstruct_showers),
        (_core.HepTopTagging, _core.hep_top_tagger),
    ]:
        options = kind()
        names = [name for name in vars(kind) if not name.startswith("_")]
        for name in rng.choice(names, 3):
            whole = isinstance(getattr(options, name), int)
            value = integer(3, 7) if whole else st.one_of(number(0.0, 0.3, 1e6), number(np.nan))
            setattr(options, name, draw(value))
        find(lists, options, how)


def images(draw, rng, how):
    sizes = list_sizes(rng)
    imaging = _core.Imaging(
        pixels=draw(integer(1, 2, 33)),
        width=draw(number(2.0, 1e-9)),
        channels=draw(integer(1, 3, 32)),
        center=draw(member(_core.ImageCenter)),
        rotate=draw(st.booleans()),
        flip=draw(st.booleans()),
        normalize=draw(member(_core.ImageNorm)),
    )
    bits = disguised(rng, rng.integers(2**32, size=sizes.sum() * rng.integers(2), dtype=np.uint32))
    _core.draw_images(lists_of(rng, sizes), imaging, bits, how)


def select_and_match(draw, rng, how):
    sizes = list_sizes(rng)
    others = rng.permutation(sizes)
    ranges = [draw(number(usual)) for usual in (10.0, np.inf, 0.0, 2.0)]
    _core.select(objects_of(rng, sizes), *ranges, draw(maybe(integer(1, 2))))
    limit, unique = draw(number(0.4)), draw(st.booleans())
    _core.match(objects_of(rng, sizes), objects_of(rng, others), limit, unique)
    _core.add_ghosts(lists_of(rng, sizes), lists_of(rng, others), draw(number(1e-20)), how)


def emd(draw, rng, how):
    sizes = np.minimum(list_sizes(rng), 70)[:5]
    center = draw(st.booleans())
    options = center, center and draw(st.booleans()), draw(maybe(number(1.0, 1e-100, 1e100)))
    first = second = _core.emd.prepare(lists_of(rng, sizes), *options, how)
    pairing = draw(member(_core.emd.Pairing))
    if pairing != _core.emd.Pairing.within:
        second = _core.emd.prepare(lists_of(rng, rng.permutation(sizes)), *options, how)
    metric = draw(number(0.4, 1e-6, 1000.0)), draw(number(1.0, 2.0, 0.5, 100.0))
    pairs = _core.emd.Comparison(first, second, pairing, *metric)
    _core.emd.distances(pairs, how)
    weights = spoiled(rng, rng.normal(size=len(sizes)), 0.3), spoiled(rng, sizes % 3, 0.05)
    edges = disguised(rng, spoiled(rng, np.geomspace(1e-3, 1e3, rng.integers(9)), 0.2))
    _core.emd.histogram(pairs, edges, weights, weights, draw(integer(3)), how)
    if pairing != _core.emd.Pairing.aligned:
        _core.emd.nearest(pairs, draw(integer(1, 2)), how)
    one, other = (sample.take(np.array([draw(integer(0, 1))])) for sample in (first, second))
    one.particles(draw(integer(0)))
    _core.emd.plan(_core.emd.Comparison(one, other, _core.emd.Pairing.aligned, *metric), how)


def hdbscan(draw, rng, how):
    sizes = list_sizes(rng)
    points = rng.normal(size=(sizes.sum(), rng.choice([0, 1, 2, 3, 3, 3, 64, 65])))
    points = points.round(rng.choice([0, 9])) * 10.0 ** rng.choice([0, 0, -160, -320, 99])
    options = draw(integer(2, 5)), draw(number(0.3, 0.0))
    _core.hdbscan(offsets_of(rng, sizes), spoiled(rng, points, 0.1)[:, ::-1], *options, how)


def record_of(rng, sizes):
    """Each particle's mother is anywhere in its event, so there are loops too."""
    count = sizes.sum()
    px, py, pz, _ = (momenta(rng, count) * rng.choice([1, 0.01])).clip(-1e13, 1e13).T
    vertices = rng.normal(size=(3, count)) * rng.choice([0, 1, 300, 1290, 1e4, 1e13], count)
    columns = dict(zip(("px", "py", "pz", "vx", "vy", "vz"), (px, py, pz, *vertices), strict=True))
    columns |= {
        "mass": rng.choice([0, 0.14, 0.498, -1, 1e12], count),
        "charge": rng.choice([-1, 0, 1, 1 / 3, 1e-300, 1e12], count),
        "pdg_id": rng.choice(CODES if rng.integers(2) else [211, -211, 2212, 3122], count),
        "status": rng.choice([1, 1, 1, 2, 4, 23], count),
        "mother": (rng.random(count) ** 3 * np.repeat(sizes + 1, sizes)).astype(int) - 1,
    }
    columns = {name: disguised(rng, spoiled(rng, c, 0.02)) for name, c in columns.items()}
    return columns | {"offsets": offsets_of(rng, sizes)}


def detector(draw, rng, how):
    sizes = np.minimum(list_sizes(rng), 33)[:4]
    card = _core.detector.Card(load_card(draw(st.sampled_from(CARDS))))
    ids = rng.integers(2**64, size=len(sizes), dtype=np.uint64)
    pool = record_of(rng, np.array([3, 0, 9]))
    _core.detector.simulate(record_of(rng, sizes), ids, card, draw(integer(1)), pool, how)


CALLS = [cluster, pileup, groom, observe, top_taggers, images, select_and_match, emd, hdbscan]


@pytest.mark.parametrize("call", [*CALLS, detector])
@pytest.mark.filterwarnings("ignore:.*encountered in cast")  # NumPy says so of NaN as an integer
@fuzzer(quick=12)
@given(data=st.data(), rng=generators, how=executions)
def test_bindings(call, data, rng, how):
    # pybind11 raises TypeError for an integer that is too large, and `take` IndexError.
    with may_refuse(TypeError, IndexError):
        call(data.draw, rng, how)
