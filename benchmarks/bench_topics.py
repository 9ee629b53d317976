"""A topic fit beside the one sort that any ROC curve needs."""

from collections.abc import Iterator

import numpy as np

import jetsmith as js
from harness import Row, race

JETS = 3_000_000
FRACTIONS = (0.7, 0.5)


def rows() -> Iterator[Row]:
    random = np.random.default_rng(2024)
    quark = random.random((2, JETS // 2)) < np.array(FRACTIONS)[:, None]
    scores = random.normal(np.where(quark, 0, 2))
    counts = random.poisson(np.where(quark, 30, 50))
    weights = random.uniform(0.5, 1.5, quark.shape)
    for work, values, given in [
        ("scores", scores, None),
        ("weighted scores", scores, weights),
        ("weighted counts", counts, weights),
    ]:
        times = race(
            lambda values=values: np.argsort(values, axis=None),
            lambda values=values, given=given: js.topics.fit(*values, weights=given),
        )
        assert (abs(times.result.fractions - FRACTIONS) < 4 * times.result.errors).all()
        yield times.row(
            f"ROC fit of 3 million {work}", "numpy.argsort", JETS // 1000, "1,000 jets", 1 / 3
        )
