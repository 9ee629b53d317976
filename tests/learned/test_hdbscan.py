import numpy as np
import pytest
from hdbscan import HDBSCAN

from jetsmith.jets.spaces import Hdbscan


def blobs(rng, dimensions):
    """Clumps of many widths on a background, so that ε and the excess of mass both matter."""
    centres = rng.normal(0, rng.choice([0.3, 1, 3]), (rng.integers(1, 7), dimensions))
    clumps = [
        rng.normal(c, 10 ** rng.uniform(-2, 0), (rng.integers(2, 40), dimensions)) for c in centres
    ]
    return rng.permutation(np.vstack([*clumps, rng.uniform(-4, 4, (rng.integers(30), dimensions))]))


def by_first_appearance(labels):
    numbers = {-1: -1}
    return [numbers.setdefault(label, len(numbers) - 1) for label in labels]


def oracle(points, step):
    package = HDBSCAN(
        min_cluster_size=step.min_cluster_size,
        min_samples=1,
        cluster_selection_epsilon=step.epsilon,
        approx_min_span_tree=False,
        core_dist_n_jobs=1,
    )
    return by_first_appearance(package.fit(points).labels_)


def labels_of(sets, step=None, **options):
    offsets = np.cumsum([0, *map(len, sets)])
    labels = (step or Hdbscan()).labels(offsets, np.vstack(sets), **options)
    return [part.tolist() for part in np.split(labels, offsets[1:-1])]


@pytest.mark.parametrize(
    ("dimensions", "size", "epsilon"), [(3, 2, 0.3), (3, 2, 0), (2, 5, 0.1), (1, 3, 0.3), (7, 2, 1)]
)
def test_every_label_is_that_of_the_hdbscan_package(dimensions, size, epsilon):
    rng = np.random.default_rng(dimensions)
    sets = [blobs(rng, dimensions) for _ in range(40)]
    step = Hdbscan(min_cluster_size=size, epsilon=epsilon)
    assert labels_of(sets, step) == [oracle(points, step) for points in sets]


def test_coincident_points_stay_together_as_in_the_package():
    rng = np.random.default_rng(1)
    sets = [
        np.repeat(p, rng.integers(1, 5, len(p)), axis=0) for p in (blobs(rng, 3) for _ in range(10))
    ]
    assert labels_of(sets) == [oracle(points, Hdbscan()) for points in sets]


def test_ties_fall_alike_on_every_instruction_set_and_thread_count(instruction_set, monkeypatch):
    rng = np.random.default_rng(2)
    sets = [np.round(2 * blobs(rng, 3)) for _ in range(30)]
    labels = labels_of(sets, threads=2)
    monkeypatch.setenv("JETSMITH_SIMD", "baseline")
    assert labels == labels_of(sets, threads=1)


def test_sets_too_small_to_split_are_noise():
    sets = [np.arange(3.0 * size).reshape(size, 3) ** 2 for size in (0, 1, 2, 3, 0)] + [
        np.ones((9, 3))
    ]
    assert labels_of(sets) == [[-1] * len(points) for points in sets]


@pytest.mark.parametrize(
    ("offsets", "points", "message"),
    [
        ([0, 2], np.array([[0.0], [np.nan]]), "a coordinate must be"),
        ([0, 2], np.array([[0.0], [1e200]]), "a coordinate must be"),
        ([0, 3], np.zeros((2, 3)), "offsets must rise"),
        ([0, 2, 1, 2], np.zeros((2, 3)), "offsets must rise"),
        ([0, 2], np.zeros(2), "one row each"),
        ([0, 2], np.zeros((2, 0)), "from 1 to 64"),
        ([0, 50_001], np.zeros((50_001, 1)), "at most 50,000"),
    ],
)
def test_bad_points_are_refused(offsets, points, message):
    with pytest.raises(ValueError, match=message):
        Hdbscan().labels(np.array(offsets), points)
