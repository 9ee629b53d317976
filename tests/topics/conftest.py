from types import SimpleNamespace

import numpy as np
import pytest


def _mixture(random, share, jets):
    quark = random.random(jets) < share
    return SimpleNamespace(
        quark=quark,
        score=random.beta(np.where(quark, 1, 3), np.where(quark, 3, 1)),
        count=random.poisson(np.where(quark, 30, 50)),
        width=random.normal(np.where(quark, 0, 1)),
        eta=random.random(jets) ** np.where(quark, 0.5, 1),
        weight=random.uniform(0.2, 2, jets),
    )


class Mixtures:
    """Two labelled samples; each attribute is the pair of their columns."""

    def __init__(self, seed, jets=40_000, shares=(0.8, 0.3)):
        random = np.random.default_rng(seed)
        self.samples = [_mixture(random, share, jets) for share in shares]

    def __getattr__(self, name):
        return tuple(getattr(sample, name) for sample in self.samples)


@pytest.fixture(scope="session")
def draw():
    return Mixtures


@pytest.fixture(scope="session")
def jets():
    return Mixtures(0)
