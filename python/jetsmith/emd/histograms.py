"""Histograms of the distances of all pairs, in memory that grows only with the jets."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.emd.counts import PairCounts
from jetsmith.emd.samples import Comparison, Sample
from jetsmith.emd.settings import EmdSettings, Options
from jetsmith.support.arrays import Floats, check_edges
from jetsmith.support.threads import execution

if TYPE_CHECKING:
    import hist

GROUPS = 256
MAX_BINS = 100_000
_FEWEST_EVENTS = 20

Weights = tuple[Floats, NDArray[np.int32]]
"""Each jet's weight, and the group in which it is resampled."""


def histogram(
    jets: Any,
    others: Any = None,
    *,
    edges: Any,
    weights: Any = None,
    other_weights: Any = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> "hist.Hist[Any]":
    """Count every unordered pair of `jets` once, or every pair of a jet and one of `others`.

    The counts are exactly those of `matrix`, though most pairs are left as soon as their bin is
    proven. A bin holds its lower edge.

    Parameters
    ----------
    jets, others
        Jets, or bare lists of particles.
    edges
        The rising bin edges, or a `hist` axis.
    weights, other_weights
        One for each event, or shaped like the jets. A pair counts with the product of its two.
    **options
        See `EmdSettings`.

    Returns
    -------
    hist.Hist
        With underflow and overflow. Pairs that share a jet are correlated, so the variances come
        from resampling the jets. Its `metadata` is the `PairCounts` that `jetsmith.stats` uses.

    Examples
    --------
    >>> import awkward as ak
    >>> jets = ak.zip({"pt": [[10.0], [30.0], [35.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> histogram(jets, edges=[1, 10, 100], radius=0.4).values()
    array([1., 2.])
    """
    if others is None and other_weights is not None:
        raise ValueError("other_weights belong to others, which were not given")
    bin_edges = check_edges(edges, most=MAX_BINS)
    both = Comparison(jets, others, EmdSettings.parse(options), threads)
    first = _weigh(both.first, weights, "weights")
    second = first if both.within else _weigh(both.second, other_weights, "other_weights")
    return count_pairs(both, bin_edges, first, second, threads).to_hist()


def pool(histograms: Iterable[Any]) -> "hist.Hist[Any]":
    """Add the histograms of separate blocks of like jets, and keep their uncertainties.

    Errors mostly follow the number of jets, and time follows the number of pairs. So the pairs
    within many small blocks measure a distribution better than as many pairs of one large block.

    Examples
    --------
    >>> import awkward as ak
    >>> jets = ak.zip({"pt": [[10.0], [12.0], [30.0], [50.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> pool(histogram(jets[n : n + 2], edges=[1, 10, 100], radius=0.4) for n in (0, 2)).values()
    array([1., 1.])
    """
    blocks = [PairCounts.of(given) for given in histograms]
    if not blocks:
        raise ValueError("there are no histograms to pool")
    edges, within = blocks[0].edges, blocks[0].within
    if any(block.within != within or not np.array_equal(block.edges, edges) for block in blocks):
        raise ValueError(
            "histograms to pool must have the same edges, and be all within one sample or all "
            "between two"
        )
    sums, squares, by_group, totals = (
        np.sum([getattr(block, name) for block in blocks], axis=0)
        for name in ("sums", "squares", "by_group", "total_weights")
    )
    return PairCounts(edges, sums, squares, by_group, tuple(totals.tolist()), within).to_hist()


def count_pairs(
    both: Comparison, edges: Floats, first: Weights, second: Weights, threads: int | None
) -> PairCounts:
    sums, squares, by_group = _core.emd.histogram(
        both.all_pairs(), edges, first, second, GROUPS, execution(threads)
    )
    totals = float(first[0].sum()), float(second[0].sum())
    return PairCounts(edges, sums, squares, by_group.reshape(GROUPS, -1), totals, both.within)


def _weigh(sample: Sample, weights: Any, name: str) -> Weights:
    values = np.ones(len(sample)) if weights is None else sample.per_jet(weights, name)
    # The jets of an event are correlated and stay together, unless too few events would be left.
    events = sample.per_jet(np.arange(len(sample.numbers)), "events").astype(np.int64)
    units = events if len(np.unique(events)) >= _FEWEST_EVENTS else np.arange(len(sample))
    # Drawn at random, since a sorted sample dealt out in turn would understate the spread.
    draws = np.random.default_rng(0).integers(GROUPS, size=units.max(initial=0) + 1, dtype=np.int32)
    return values, draws[units]
