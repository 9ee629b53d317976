import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from oracle import cartesian, renumbered


@pytest.fixture(scope="session")
def particles():
    """Generated dijet events, as js.generate gives them."""
    return js.generate("dijet", 150, seed=11, min_pt=400, truth=False).particles


@pytest.fixture(scope="session")
def events(particles):
    """The same as Cartesian momenta, numbered for the comparison with FastJet."""
    return cartesian(particles)


@pytest.fixture(scope="session")
def jets(particles):
    return js.cluster(particles, radius=1.0, min_pt=100)


@pytest.fixture(scope="session")
def flat_jets(events):
    """Bare lists of constituents, from a single particle up."""
    return renumbered(ak.flatten(js.cluster(events[:60], radius=1.0, min_pt=3)))


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def top_events():
    """Generated pairs of hadronic top quarks."""
    return js.generate("top", 100, seed=12, min_pt=400, max_pt=800)
