"""Valid but senseless jets must give numbers or NaN, and the same ones in any company."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import jetsmith as js
from jetsmith.jets.observables import CATALOGUE
from toys import from_vectors

NAMES = [name for name, entry in CATALOGUE.items() if not entry.uses & {"n", "charge"}]


def hostile_jet(rng):
    count = rng.integers(1, 14)
    p = 60 * rng.normal(size=(count, 3))
    match rng.integers(5):
        case 0:  # momenta that cancel, coincide and tie
            p = 50.0 * rng.integers(-1, 2, size=(count, 3))
        case 1:
            p *= 10.0 ** rng.uniform(-110, 16, (count, 1))
        case 2:  # along the beam
            p[:, :2] *= 10.0 ** rng.uniform(-60, 0, (count, 1))
        case 3:
            p = np.abs(p[:, :1]) * [1, 2, 3]
    spacelike_or_heavy = rng.choice([1, 1, 1, 0.3, 5], count)
    return np.c_[p, np.linalg.norm(p, axis=1) * spacelike_or_heavy]


def results(jets):
    values = js.observe(jets, [*NAMES, "tau32", "sqrt_d23"], radius=1.0)
    tops = js.hep_top_tagger(jets, preset="original", max_piece_mass=0, min_candidate_mass=0)
    showers = js.shower_deconstruction(jets, radius=1.0, splitting_scale=0)
    columns = [*(values[name] for name in values.fields), tops.mass, showers.log_background]
    return np.stack([column.to_numpy() for column in columns], axis=1)


@pytest.mark.parametrize("seed", [1, 2])
def test_hostile_jets(seed, instruction_set):
    rng = np.random.default_rng(seed)
    jets = from_vectors([hostile_jet(rng) for _ in range(500)])
    found = results(jets)
    assert not np.isinf(found).any()
    assert_array_equal(results(jets[::-3]), found[::-3])
