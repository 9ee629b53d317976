import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from toys import particles_of


@pytest.fixture(scope="module")
def small(particles):
    return js.cluster(particles, radius=0.4, min_pt=10)


def test_ranges_then_leading(small):
    eta = abs(small["eta"])
    expected = small[(small.pt >= 15) & (small.pt < 450) & (eta >= 0.3) & (eta < 2)][:, :3]
    ranges = {"min_pt": 15, "max_pt": 450, "min_abs_eta": 0.3, "max_abs_eta": 2, "leading": 3}
    assert ak.array_equal(js.select(small, **ranges), expected)
    assert ak.array_equal(js.select(small[:, ::-1], **ranges), expected[:, ::-1])


def test_a_stored_value_on_the_limit():
    jets = particles_of([[30.0, 50.0]], 0.7, 2.2)
    assert js.select(jets, min_pt=30, max_pt=50).pt.to_list() == [[30.0]]


def test_matching_and_overlap_equal_all_pairs(jets, small):
    pairs = ak.cartesian([small, jets], nested=True)
    distance = pairs["0"].deltaR(pairs["1"])
    close = ak.fill_none(ak.min(distance, axis=2) < 0.5, False)
    expected = ak.mask(ak.argmin(distance, axis=2), close)
    assert js.match(small, jets, max_delta_r=0.5).to_list() == expected.to_list()
    assert ak.array_equal(js.remove_overlap(small, jets, min_delta_r=0.5), small[~close])


def test_unique_matching_serves_the_closest_pair_first():
    jets, partons = particles_of(1.0, [[0.0, 0.15]]), particles_of(1.0, [[0.1, -0.3]])
    assert js.match(jets, partons, max_delta_r=0.4).to_list() == [[0, 0]]
    assert js.match(jets, partons, max_delta_r=0.4, unique=True).to_list() == [[1, 0]]


def test_missing_objects_and_events_keep_their_places():
    jets = ak.mask(particles_of(1.0, [[0.0], [0.0], [0.0]]), [True, False, True])
    others = ak.zip({"px": [[-1.0, 1.0], [1.0], [1.0]], "py": 0.0, "pz": 0.0, "E": 1.0})
    others = ak.mask(ak.mask(others, others.px > 0), [True, True, False])
    assert js.match(jets, others, max_delta_r=0.4).to_list() == [[1], None, [None]]
    assert js.remove_overlap(jets, others, min_delta_r=0.4).pt.to_list() == [[], None, [1.0]]
    assert js.select(ak.pad_none(jets, 2)).pt.to_list() == [[1.0], None, [1.0]]


def test_bad_input_is_named(small):
    with pytest.raises(ValueError, match="different numbers of events"):
        js.match(small, small[1:], max_delta_r=0.4)
    with pytest.raises(ValueError, match="must be above min_pt"):
        js.select(small, min_pt=50, max_pt=20)
    with pytest.raises(ValueError, match="above 0"):
        js.match(small, small, max_delta_r=np.nan)
