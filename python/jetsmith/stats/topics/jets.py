"""Two mixtures that are given jet by jet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from jetsmith.stats.flat import as_two, flat_pair
from jetsmith.stats.topics.histograms import Histogram, HistogramPair
from jetsmith.stats.topics.tally import Tally, bin_numbers
from jetsmith.support.arrays import Floats, Indices

NAMES = ("first sample", "second sample")

# Quantile bins are put together from this many runs of each sample's sorted values.
_FINE_BINS = 4096
# Stands in for infinite values, so that an edge can lie above them.
_HUGE = 1e300


@dataclass(frozen=True, eq=False)
class Jets:
    """One sample. `events` numbers the events from 0, in common with the other sample."""

    values: Floats
    weights: Floats
    events: Indices | None

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != self.weights[0]).any())

    @cached_property
    def in_order(self) -> tuple[Floats, Floats]:
        """The values and weights by rising value, with NaN last."""
        if not self.is_weighted:
            return np.sort(self.values), self.weights
        order = np.argsort(self.values)
        return self.values[order], self.weights[order]

    def sums(self, edges: Floats, power: int = 1) -> Floats:
        """The sums of a power of the weights, in the bins of `bin_numbers`."""
        values, weights = self.in_order
        starts = np.r_[0, np.searchsorted(values, np.r_[edges, np.nan])]
        counts = np.diff(starts, append=len(values))
        if not self.is_weighted:
            return np.asarray(counts * weights[0] ** power)
        sums = np.zeros(len(starts))
        sums[counts > 0] = np.add.reduceat(
            weights**2 if power == 2 else weights, starts[counts > 0]
        )
        return sums

    def fine_edges(self) -> Floats:
        """Evenly ranked values, among which the two extreme ones get bins of their own."""
        values = self.in_order[0]
        values = values[: np.searchsorted(values, np.nan)]
        ranks = np.linspace(0, len(values) - 1, min(len(values), _FINE_BINS)).astype(np.intp)
        second = min(int(np.searchsorted(values, values[0], side="right")), len(values) - 1)
        return np.asarray(values[np.r_[ranks, second]])


@dataclass(frozen=True, eq=False)
class JetPair:
    """Two samples' values of one observable. `HistogramPair` has the same methods."""

    samples: tuple[Jets, Jets]

    @classmethod
    def of(cls, values: Any, weights: Any, events: Any) -> "JetPair":
        columns = flat_pair(values, weights, events, NAMES)
        for name, (own, weight, _) in zip(NAMES, columns, strict=True):
            if not weight.sum() > 0:
                raise ValueError(f"the {name}'s weights add up to {weight.sum():g}, not above 0")
            if np.isnan(own).all():
                raise ValueError(f"the {name}'s values are all NaN")
            own.clip(-_HUGE, _HUGE, out=own)
        return cls((Jets(*columns[0]), Jets(*columns[1])))

    @property
    def sizes(self) -> list[int]:
        return [len(jets.values) for jets in self.samples]

    @cached_property
    def effective_sizes(self) -> Floats:
        weights = [jets.weights for jets in self.samples]
        return np.array([own.sum() ** 2 / np.einsum("i,i", own, own) for own in weights])

    def with_columns_of(self, other: "JetPair", *names: str) -> "JetPair":
        first, second = (
            replace(own, **{name: getattr(theirs, name) for name in names})
            for own, theirs in zip(self.samples, other.samples, strict=True)
        )
        return JetPair((first, second))

    def finest(self) -> tuple[Floats, Floats]:
        """Edges that are fine enough for any quantile bins, and each sample's shares in them."""
        lower = np.unique(np.concatenate([jets.fine_edges() for jets in self.samples]))
        edges = np.r_[lower, np.nextafter(lower[-1], np.inf)]
        sums = np.array([jets.sums(edges) for jets in self.samples])
        return edges, sums[:, 1:-2] / sums.sum(axis=1, keepdims=True)

    def bins(self, edges: Floats) -> list[Indices]:
        return [bin_numbers(jets.values, edges) for jets in self.samples]

    def tally(self, edges: Floats) -> Tally:
        if self.samples[0].events is not None:
            return self.tally_bins(self.bins(edges), len(edges) + 2)
        return Tally.of_independent(
            *([s.sums(edges, power) for s in self.samples] for power in (1, 2))
        )

    def tally_bins(self, bins: list[Indices], size: int) -> Tally:
        """The tally of any numbers below `size`, one for each jet."""
        table = self._event_table(bins, size)
        covariance = (table.T @ table).toarray()
        return Tally(table.sum(axis=0).reshape(2, size), covariance.reshape(2, size, 2, size))

    def influences(self, edges: Floats, gradient: Floats) -> list[Floats]:
        """How far each jet's event moves quantities that have this gradient in `tally(edges)`."""
        table = self._event_table(self.bins(edges), len(edges) + 2)
        of_events = table @ gradient.reshape(len(gradient), -1).T
        return [of_events[events] for events in self._events]

    def covariance_with(self, influences: list[Floats], edges: Floats) -> Floats:
        """That of those quantities with the sums of `tally(edges)`."""
        return self.covariance_with_bins(influences, self.bins(edges), len(edges) + 2)

    def covariance_with_bins(
        self, influences: list[Floats], bins: list[Indices], size: int
    ) -> Floats:
        sums = [
            [np.bincount(numbers, jets.weights * column, size) for column in own.T]
            for jets, numbers, own in zip(self.samples, bins, influences, strict=True)
        ]
        return np.array(sums).swapaxes(0, 1)

    def resample(self, edges: Floats, random: np.random.Generator) -> Iterator[Floats]:
        """Endless replicas of the sums, in which each event occurs a Poisson number of times."""
        one_by_one = any(jets.is_weighted or jets.events is not None for jets in self.samples)
        if not one_by_one:
            weights = np.array([jets.weights[:1] for jets in self.samples])
            counts = np.rint(self.tally(edges).sums / weights)
            while True:
                yield random.poisson(counts) * weights
        table = self._event_table(self.bins(edges), len(edges) + 2)
        while True:
            yield (table.T @ random.poisson(1.0, table.shape[0])).reshape(2, -1)

    @cached_property
    def _events(self) -> list[Indices]:
        if self.samples[0].events is None:
            return np.split(np.arange(sum(self.sizes)), self.sizes[:1])
        return [np.asarray(jets.events) for jets in self.samples]

    def _event_table(self, bins: list[Indices], size: int) -> Any:
        """Each event's weight in the bins of the first sample, and then of the second."""
        events, places = np.concatenate(self._events), np.concatenate([bins[0], bins[1] + size])
        weights = np.concatenate([jets.weights for jets in self.samples])
        return scipy.sparse.csr_array(
            (weights, (events, places)), shape=(events.max() + 1, 2 * size)
        )


Pair = JetPair | HistogramPair


def make_pair(first: Any, second: Any, weights: Any = None, events: Any = None) -> Pair:
    """Two samples, from the values of their jets or from histograms."""
    one, other = Histogram.of(first), Histogram.of(second)
    if one is None and other is None:
        return JetPair.of((first, second), weights, events)
    if one is None or other is None:
        raise ValueError("give both samples as histograms, or both as the values of their jets")
    if any(given is not None for given in (*as_two("weights", weights), *as_two("events", events))):
        raise ValueError("weights and events belong to jets; histograms carry their own errors")
    return HistogramPair((one, other))
