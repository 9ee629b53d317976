"""The topics' distributions of an observable, and its ROC curve between them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from jetsmith.stats.estimates import Estimate
from jetsmith.stats.topics.binning import quantile_bins
from jetsmith.stats.topics.checks import trend
from jetsmith.stats.topics.jets import JetPair, Pair
from jetsmith.stats.topics.tally import INNER, deviations, propagate
from jetsmith.stats.topics.unmixing import Unmixing
from jetsmith.support.arrays import Floats, check_edges

if TYPE_CHECKING:
    import hist

MAX_BINS = 1000

_USUAL_BINS = 40
_ROC_POINTS = 100
_SLOPE_POINTS = 4  # to each side
_TAIL = 5e-4  # the share that default edges leave out at each end


@dataclass(frozen=True, eq=False)
class Distributions:
    """Each topic's share in each bin. Noise can make a share negative.

    Attributes
    ----------
    edges
        Of the bins.
    values, mixtures
        (2, bins), for the topics and for the samples. Jets outside the edges, or with a NaN, count
        in the denominator.
    covariance
        Of the values: (2, bins, 2, bins).
    """

    edges: Floats
    values: Floats
    covariance: Floats
    mixtures: Floats

    @property
    def errors(self) -> Floats:
        """One standard deviation of each of `values`."""
        return deviations(self.covariance.reshape(self.values.size, -1)).reshape(2, -1)

    @property
    def means(self) -> list[Estimate]:
        """Each topic's mean over the centres of the finite bins."""
        finite = np.isfinite(self.edges[1:]) & np.isfinite(self.edges[:-1])
        edges = np.where(np.isfinite(self.edges), self.edges, 0)
        centres, means = finite * (edges[1:] + edges[:-1]) / 2, []
        for topic, values in enumerate(self.values):
            total = values @ finite or np.nan
            mean = values @ centres / total
            gradient = (finite * (centres - mean) / total)[None]
            error = deviations(propagate(gradient, self.covariance[topic, :, topic]))[0]
            means.append(Estimate(float(mean), float(error)))
        return means

    def to_hists(self) -> list["hist.Hist[Any]"]:
        """The two topics as `hist.Hist` objects."""
        import hist

        axis, storage = hist.axis.Variable(self.edges, flow=False), hist.storage.Weight()
        contents = np.stack([self.values, self.errors**2], axis=-1)
        return [hist.Hist(axis, storage=storage, data=own) for own in contents]


@dataclass(frozen=True, eq=False)
class TopicRoc:
    """The topics' efficiencies for cuts that favour topic 1. A NaN fails every cut.

    Attributes
    ----------
    thresholds, auc
        The cuts, and the area under the curve.
    keeps_below
        Whether the cut is ``value < threshold``, or else ``value >= threshold``.
    efficiencies, errors
        (2, thresholds), from the tightest cut to the loosest.
    band
        The error of topic 2's efficiency at a fixed efficiency of topic 1.
    """

    thresholds: Floats
    keeps_below: bool
    efficiencies: Floats
    errors: Floats
    band: Floats
    auc: Estimate


def distributions(unmixing: Unmixing, edges: Any) -> Distributions:
    if edges is None or np.ndim(edges) == 0:
        edges = _default_edges(unmixing.pair, edges)
    edges = check_edges(edges, most=MAX_BINS, finite=False)
    mixtures, topics, covariance = unmixing.topics(edges)
    return Distributions(
        edges, topics[:, INNER], covariance[:, INNER, :, INNER], mixtures[:, INNER]
    )


def topic_roc(unmixing: Unmixing) -> TopicRoc:
    binned = quantile_bins(unmixing.pair, _ROC_POINTS)
    keeps_below = trend(binned).value >= 0
    _, topics, covariance = unmixing.topics(binned.edges)
    # Each row says which bins pass a cut. A last one lets NaN pass too, to close the area.
    count = len(binned.edges)
    passing = np.tri(count, count + 2) if keeps_below else 1 - np.tri(count, count + 2)[::-1]
    passing[:, -1] = 0
    passing = np.r_[passing, np.ones((1, count + 2))]
    curve = topics @ passing.T
    joint = propagate(np.kron(np.eye(2), passing), covariance).reshape(curve.shape * 2)
    spans = _spans(curve, 1)
    # Moving a point changes the area by its displacement across the line of its neighbours.
    area_error = deviations(propagate(np.array([[spans[1], -spans[0]]]) / 2, joint))[0]
    auc = Estimate(float(np.trapezoid(curve[0], curve[1])), float(area_error))
    run, rise = _spans(curve, _SLOPE_POINTS)
    across = np.array([-rise / np.where(run > 0, run, np.nan), np.ones(count + 1)])
    band = np.sqrt(np.einsum("ai,aibi,bi->i", across, joint, across).clip(0))
    errors = deviations(joint.reshape(curve.size, -1)).reshape(curve.shape)
    thresholds = binned.edges if keeps_below else binned.edges[::-1]
    return TopicRoc(thresholds, keeps_below, curve[:, :-1], errors[:, :-1], band[:-1], auc)


def _spans(curve: Floats, points: int) -> Floats:
    """The step from the point so many before each one to that so many after."""
    padded = np.pad(curve, ((0, 0), (points, points)), "edge")
    return np.asarray(padded[:, 2 * points :] - padded[:, : -2 * points])


def _default_edges(pair: Pair, bins: Any) -> Floats:
    if bins is not None and not (1 <= bins <= MAX_BINS and bins % 1 == 0):
        raise ValueError(f"the number of bins must be from 1 to {MAX_BINS:,}, not {bins!r}")
    own = pair.finest()[0]
    if not isinstance(pair, JetPair):
        if bins is None and len(own) <= MAX_BINS + 1:
            return own
        bins = min(int(bins or _USUAL_BINS), len(own) - 1)
        return np.asarray(own[np.linspace(0, len(own) - 1, bins + 1).round().astype(np.intp)])
    values = own[:-1][np.abs(own[:-1]) < 1e299]
    bins = int(bins or _USUAL_BINS)
    low, high = quantile_bins(pair, 1, trim=_TAIL).edges.clip(values[0], values[-1])
    if not (values % 1).any():  # counts get bins of equally many whole numbers
        width = np.ceil((high - low + 1) / bins)
        return np.asarray(low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1))
    return np.linspace(low, np.nextafter(high, np.inf) if high > low else low + 1, bins + 1)
