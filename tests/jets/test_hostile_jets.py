"""Valid but senseless jets must give numbers or NaN, and the same ones in any company."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import jetsmith as js
from fuzz.kit import momenta
from jetsmith.jets.observables import CATALOGUE
from toys import from_vectors

NAMES = [name for name, entry in CATALOGUE.items() if not entry.uses & {"n", "charge"}]


def results(jets):
    values = js.observe(jets, [*NAMES, "tau32", "sqrt_d23"], radius=1.0)
    tops = js.hep_top_tagger(jets, preset="original", max_piece_mass=0, min_candidate_mass=0)
    showers = js.shower_deconstruction(jets, radius=1.0, splitting_scale=0)
    columns = [*(values[name] for name in values.fields), tops.mass, showers.log_background]
    return np.stack([column.to_numpy() for column in columns], axis=1)


@pytest.mark.parametrize("seed", [1, 2])
def test_hostile_jets(seed, instruction_set):
    rng = np.random.default_rng(seed)
    jets = from_vectors([momenta(rng, rng.integers(1, 14)) for _ in range(500)])
    found = results(jets)
    assert not np.isinf(found).any()
    assert_array_equal(results(jets[::-3]), found[::-3])
