"""The outcome of a fit, and the way to all that follows from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.stats.estimates import Estimate
from jetsmith.stats.topics import derived
from jetsmith.stats.topics.binning import Binned
from jetsmith.stats.topics.jets import JetPair, Pair, make_pair
from jetsmith.stats.topics.methods import Solution
from jetsmith.stats.topics.slices import Slices, fit_slices
from jetsmith.stats.topics.tally import deviations, propagate
from jetsmith.stats.topics.unmixing import Unmixing, fractions_of
from jetsmith.support.arrays import Floats
from jetsmith.support.json_values import plain_values


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` returns. Topic 1 is the one that the first sample is richer in.

    Attributes
    ----------
    method, printed
        As they were given.
    kappas, kappa_covariance
        (κ12, κ21): the most of the second sample that can be taken out of the first, and the
        reverse.
    degree_covariance
        The part of that covariance which is due to the choice of the degree.
    rising
        Whether topic 1 has the smaller values.
    problem
        Why there are no numbers, or None.
    notes
        What else the reader of the numbers should know.
    replicas
        (bootstrap, 2): each replica's fractions.
    """

    method: str
    printed: bool
    kappas: Floats
    kappa_covariance: Floats
    degree_covariance: Floats
    rising: bool
    binned: Binned
    pair: Pair
    solution: Solution | None = None
    gradient: Floats | None = None  # of the kappas in the bins' shares
    problem: str | None = None
    notes: tuple[str, ...] = ()
    replicas: Floats | None = None

    @property
    def fractions(self) -> Floats:
        """(f1, f2): the share of topic 1 in each sample."""
        return fractions_of(self.kappas)[0]

    @property
    def covariance(self) -> Floats:
        """Of the two `fractions`, which are strongly correlated."""
        return propagate(fractions_of(self.kappas)[1], self.kappa_covariance)

    @property
    def errors(self) -> Floats:
        """One standard deviation of each of the `fractions`."""
        return deviations(self.covariance)

    @property
    def degree_errors(self) -> Floats:
        """The part of `errors`, in quadrature, that is due to the choice of the degree."""
        return deviations(propagate(fractions_of(self.kappas)[1], self.degree_covariance))

    @property
    def bootstrap_errors(self) -> Floats:
        """Half the central 68% range of the replicas. It checks the rest of `errors`."""
        if self.replicas is None or np.isnan(self.replicas).all():
            return np.full(2, np.nan)
        low, high = np.nanpercentile(self.replicas, [15.865, 84.135], axis=0)
        return np.asarray((high - low) / 2)

    @property
    def kappa_errors(self) -> Floats:
        """One standard deviation of each of the `kappas`."""
        return deviations(self.kappa_covariance)

    @property
    def anchors(self) -> Floats:
        """(a21, a12) = (ln κ21, −ln κ12): the least and the greatest ln(p2 / p1)."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.kappas[::-1]) * [1, -1])

    @property
    def anchor_errors(self) -> Floats:
        """One standard deviation of each of the `anchors`."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray((self.kappa_errors / self.kappas)[::-1])

    @property
    def degree(self) -> int | None:
        """The K of Eq. 39 or 50 that has the most weight; None for anchor bins."""
        return self.solution.degree if self.solution else None

    @property
    def chi2(self) -> float:
        """Of the candidate fit with the most weight."""
        return self.solution.chi2 if self.solution else np.nan

    @property
    def ndf(self) -> int:
        """The degrees of freedom of `chi2`."""
        return self.solution.ndf if self.solution else 0

    def distributions(
        self, first: Any = None, second: Any = None, *, edges: Any = None, weights: Any = None
    ) -> derived.Distributions:
        """Each topic's distribution of any observable; by default, of the fitted one.

        Parameters
        ----------
        first, second
            Its values or histograms in the two mixtures. As many values as the fit had jets are
            taken to be of those jets, in their order: their weights and events apply, and so does
            their correlation with κ.
        edges
            Of the bins, or their number. Histograms keep their own by default.
        """
        return derived.distributions(self._unmixing(first, second, weights), edges)

    def roc(
        self, first: Any = None, second: Any = None, *, weights: Any = None
    ) -> derived.TopicRoc:
        """How well cuts on an observable tell the topics apart. See `distributions`."""
        return derived.topic_roc(self._unmixing(first, second, weights))

    def slices(
        self,
        first: Any = None,
        second: Any = None,
        *,
        by: tuple[Any, Any],
        edges: Any,
        weights: Any = None,
    ) -> Slices:
        """The share of topic 1 in slices of both samples together, such as of rapidity.

        Each slice's distribution of the observable is fitted with a sum of the two topics'.

        Parameters
        ----------
        first, second, weights
            The observable, as for `distributions`, but not histograms.
        by, edges
            The slicing variable for the same jets, and the edges of the slices.
        """
        return fit_slices(self._unmixing(first, second, weights), by, edges)

    def as_json(self) -> dict[str, Any]:
        """The numbers as plain values; NaN and infinity become None."""
        names = (
            "method printed problem notes fractions errors covariance degree_errors kappas "
            "kappa_covariance anchors anchor_errors rising degree chi2 ndf bootstrap_errors"
        )
        return dict(plain_values({name: getattr(self, name) for name in names.split()}))

    def __repr__(self) -> str:
        lines = [f"No fractions: {self.problem}."] if self.problem else []
        if not np.isnan(self.kappas).any():
            lines = [
                *self._numbers(),
                *([f"Not to be trusted: {self.problem}."] * bool(self.problem)),
            ]
        return "\n".join([*lines, *(f"Note: {note}." for note in self.notes)])

    def _numbers(self) -> list[str]:
        f1, f2 = map(Estimate, self.fractions, self.errors)
        k12, k21 = map(Estimate, self.kappas, self.kappa_errors)
        correlation = self.covariance[0, 1] / max(self.errors.prod(), 1e-300)
        side = "smaller" if self.rising else "larger"
        how = f"{self.method} method{' as printed' * self.printed}, {len(self.binned.sizes)} bins"
        if self.degree is not None:
            step = " and a step" * bool(self.solution and self.solution.step)
            how += f", degree {self.degree}{step}, χ²/ndf {self.chi2:.1f}/{self.ndf}"
        lines = [
            f"f1 = {f1}, f2 = {f2}, correlation {correlation:.2f}",
            f"κ12 = {k12}, κ21 = {k21}; topic 1 has the {side} values",
            how,
        ]
        if self.replicas is not None:
            lines.append("bootstrap errors {:.2g} and {:.2g}".format(*self.bootstrap_errors))
        return lines

    def _unmixing(self, first: Any, second: Any, weights: Any) -> Unmixing:
        if (first is None) != (second is None) or (first is None and weights is not None):
            raise ValueError("give the observable for both samples")
        own = self.pair
        pair = own if first is None else make_pair(first, second, weights)
        related = pair is own
        if isinstance(pair, JetPair) and isinstance(own, JetPair) and not related:
            related = pair.sizes == own.sizes
            if related:
                pair = pair.with_columns_of(own, "events", *(["weights"] * (weights is None)))
            elif weights is None and any(jets.is_weighted for jets in own.samples):
                raise ValueError(
                    f"the fit had {own.sizes} weighted jets and these are {pair.sizes}; give their "
                    "weights, or weights=(1, 1)"
                )
        influences = None
        if related and self.gradient is not None:
            in_shares = np.pad(self.gradient, ((0, 0), (0, 0), (1, 2)))
            influences = own.influences(
                self.binned.edges, self.binned.tally.gradient_in_sums(in_shares)
            )
        return Unmixing(self.kappas, self.kappa_covariance, pair, influences)
