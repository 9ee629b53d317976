"""`omnifold`: unfolds arrays or jets, whose two simulated levels are paired row by row."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.execute import Progress
from jetsmith.jets.nesting import Nesting, unnest
from jetsmith.support.arrays import Indices
from jetsmith.tagging.scopes import open_jets
from jetsmith.tagging.variables import Variables
from jetsmith.train.samples import Sample, per_jet
from jetsmith.train.settings import TrainSettings
from jetsmith.train.unfolding.problem import Paired, Problem
from jetsmith.train.unfolding.result import Unfolding
from jetsmith.train.unfolding.settings import UnfoldSettings
from jetsmith.train.unfolding.solving import solve


def omnifold(
    truth: Any,
    reco: Any,
    data: Any,
    *,
    weights: Any = None,
    data_weights: Any = None,
    truth_mask: Any = None,
    reco_mask: Any = None,
    data_mask: Any = None,
    events: Any = None,
    data_events: Any = None,
    output: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Unfolding:
    """Unfold `data` by reweighting a simulation (arXiv:1911.09107).

    Parameters
    ----------
    truth, reco
        The same simulated events at particle and at detector level: arrays of shape (events,
        features), or jets. Lists of jets must be lined up, as `match` does; each jet then counts
        as an event, and the result is flat.
    data
        What was measured, in the form of `reco`.
    weights, data_weights
        The prior weights of the simulation, and the data's. They may be negative.
    truth_mask, reco_mask, data_mask
        False where an event fails the selection at that level. So does one that is None, masked
        or NaN throughout. Its values are never looked at.
    events, data_events
        Integer ids of the collisions, whose jets stay together in validation and bootstrap.
    output
        A .root or .parquet file for the weights. With it, the same call goes on after any failure.
    **options
        Those of `UnfoldSettings`, such as `iterations`, `ensemble`, `replicas` and `seed`; and
        those of a training, such as `model` and `features`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> truth, nature = rng.normal(0, 1, 10_000), rng.normal(0.5, 1, 10_000)
    >>> reco, data = rng.normal(truth, 0.5), rng.normal(nature, 0.5)
    >>> result = omnifold(truth, reco, data, model="bdt", iterations=3)
    >>> print(f"{np.average(truth, weights=result.weights):.1f}")
    0.5
    """
    settings = UnfoldSettings.from_options(options)
    truth, reco, data = _as_array(truth, "truth"), _as_array(reco, "reco"), _as_array(data, "data")
    first = settings.training(1, of_jets=isinstance(reco, ak.Array))
    second = settings.training(2, of_jets=isinstance(truth, ak.Array))
    if _form(reco) != _form(data):
        raise ValueError(f"reco and data must be alike, not {_form(reco)} and {_form(data)}")
    problem = paired_by_row(
        Rows.of(truth, second).labelled(weights, events, "").masked(truth_mask, "truth_mask"),
        Rows.of(reco, first).masked(reco_mask, "reco_mask"),
        Rows.of(data, first)
        .labelled(data_weights, data_events, "data_")
        .masked(data_mask, "data_mask"),
        (first, second),
    )
    result = solve(
        problem, settings, output, threads=threads, overwrite=overwrite, progress=progress
    )
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


@dataclass(frozen=True, eq=False)
class Rows:
    """A flat sample. Each row has a place among the `items`, which is -1 if it has no part."""

    items: Any
    places: Indices
    counts: Indices | None  # of the rows in each list, if they came in lists
    weights: NDArray[np.float64]
    events: NDArray[np.uint64]

    @classmethod
    def of(cls, source: NDArray[Any] | ak.Array, training: TrainSettings) -> "Rows":
        counts = None
        if isinstance(source, np.ndarray):
            places = np.where(np.isnan(source).all(axis=1), -1, np.arange(len(source)))
        else:
            variables = Variables(training.describe())
            jets, nesting, _ = open_jets(source, variables, radius=None, threads=1)
            source, found = jets.jets, nesting.restore(np.arange(len(jets)))
            if not isinstance(found, ak.Array) or found.ndim > 2:
                raise ValueError("a sample is a flat array of jets, or a list for each event")
            if found.ndim == 2:
                counts = ak.to_numpy(ak.fill_none(ak.num(found), 0))
            places = ak.to_numpy(ak.flatten(ak.fill_none(found, -1), axis=None))
        lists = np.arange(len(places) if counts is None else len(counts), dtype=np.uint64)
        events = lists if counts is None else np.repeat(lists, counts)
        return cls(source, places, counts, np.ones(len(places)), events)

    def labelled(self, weights: Any, events: Any, prefix: str) -> "Rows":
        rows = self
        if weights is not None:
            found = self._column(weights, f"{prefix}weights", "biuf", "numbers")
            rows = replace(rows, weights=found.astype(np.float64))
        if events is not None:
            found = self._column(events, f"{prefix}events", "iu", "integers")
            rows = replace(rows, events=found.astype(np.uint64))
        return rows

    def masked(self, mask: Any, name: str) -> "Rows":
        if mask is None:
            return self
        if isinstance(mask, ak.Array | np.ma.MaskedArray):
            mask = ak.fill_none(mask, False)
        passing = self._column(mask, name, "biuf", "true or false")
        if not np.isin(passing, (0, 1)).all():
            raise ValueError(f"{name} must be true or false for each event")
        return replace(self, places=np.where(passing, self.places, -1))

    def passing(self, labels: "Rows") -> Paired:
        """The rows that take part, with the weights and events that `labels` has for them."""
        rows = np.flatnonzero(self.places >= 0)
        items = self.items if len(rows) == len(self.items) else self.items[self.places[rows]]
        return Paired(Sample(items, weights=labels.weights[rows], events=labels.events[rows]), rows)

    def _column(self, values: Any, name: str, kinds: str, wanted: str) -> NDArray[Any]:
        nesting, count = Nesting(), len(self.places)
        if self.counts is not None:
            lists = ak.unflatten(np.arange(count), self.counts)
            nesting = unnest(lists, lambda layout: bool(layout.is_numpy))[1]
        if isinstance(values, str):
            raise ValueError(f"{name} must be an array, not the text {values!r}")
        is_ready = isinstance(values, ak.Array | list) or np.isscalar(values)
        found = per_jet(values if is_ready else np.asarray(values), name, nesting, count)
        if count and found.dtype.kind not in kinds:
            raise ValueError(f"{name} must be {wanted}, not {found.dtype}")
        return found


def paired_by_row(
    truth: Rows, reco: Rows, data: Rows, trainings: tuple[TrainSettings, TrainSettings]
) -> Problem:
    """The prior weights and the events are those of `truth`."""
    if len(truth.places) != len(reco.places):
        raise ValueError(
            f"truth has {len(truth.places):,} rows and reco {len(reco.places):,}, but they must be "
            "the same events; keep those that fail at one level, and mark them with a mask"
        )
    if not (
        truth.counts is None or reco.counts is None or np.array_equal(truth.counts, reco.counts)
    ):
        raise ValueError("truth and reco have lists of other lengths; line them up with js.match")
    for name, rows in (("truth", truth), ("reco", reco), ("data", data)):
        if not (rows.places >= 0).any():
            raise ValueError(f"{name} has no events that pass")
    levels = truth.passing(truth), reco.passing(truth), data.passing(data).sample
    return Problem(*levels, truth.weights, truth.events, trainings)


def _as_array(source: Any, name: str) -> NDArray[np.float32] | ak.Array:
    """Jets as they are; and numbers as a table, with NaN for whatever is missing."""
    if isinstance(source, str | os.PathLike):
        raise TypeError(f"{name} must be an array or jets; js.train.unfold reads files")
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = ak.Array(source)
    if isinstance(source, ak.Array) and source.fields:
        return source
    try:
        numbers = ak.to_numpy(source) if isinstance(source, ak.Array) else source
        table = np.ma.filled(np.ma.asarray(numbers, dtype=np.float32), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is neither jets nor a table of numbers: {error}") from None
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise ValueError(f"{name} must have the shape (events, features), not {table.shape}")
    if table.ndim == 2 and 0 < len(table) < table.shape[1]:
        raise ValueError(
            f"{name} has the shape {table.shape}, so more features than events; is it transposed?"
        )
    return np.asarray(table[:, None] if table.ndim == 1 else table)


def _form(source: NDArray[Any] | ak.Array) -> str:
    return "jets" if isinstance(source, ak.Array) else f"an array of width {source.shape[1]}"
