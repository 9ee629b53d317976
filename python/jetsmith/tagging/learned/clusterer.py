"""`Clusterer`: runs a clustering model on events."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from jetsmith.jets import spaces
from jetsmith.jets.clustering import LEARNED, Algorithm, Clustering
from jetsmith.jets.definition import Radius
from jetsmith.jets.irc import soft_particles
from jetsmith.jets.kinds import CHARGE_FIELDS, CODE_FIELDS, charge_of, find_field
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import make_lists, owners
from jetsmith.support.arrays import Floats
from jetsmith.support.settings import Settings
from jetsmith.support.threads import thread_count
from jetsmith.tagging.learned.model import (
    CHARGE,
    COORDINATES,
    DEFAULT_MODEL,
    MOMENTA,
    SHIPPED_CLUSTERERS,
    ClusterModel,
    read_clusterer,
    relative_to,
)
from jetsmith.tagging.runtime import Graph
from jetsmith.tagging.settings import external_weights, find_model
from jetsmith.tagging.validity import DEFAULT_PT_LIMIT

MAX_PARTICLES = 8000
"""In one event, after the input cuts. Attention needs time and memory as its square."""

_EVENTS_IN_A_TASK = 8
_GHOST_SEED = 0x6A0575  # no seed that a test of IRC safety would put its soft particles at
_MEDIAN_PT_IN_MEV = 100.0


class Clusterer:
    """A clustering model, ready to run. It can be called from several threads, and be pickled.

    Parameters
    ----------
    model
        A shipped model's name, an .onnx file, or a folder with one.
    **changes
        Keys of its `ClusterModel` to set otherwise, such as ``step=Hdbscan(epsilon=0.2)``.

    Attributes
    ----------
    description
        The `ClusterModel` in force.
    files
        The files that the jets depend on.
    """

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, **changes: Any) -> None:
        self._given = relative_to(os.fspath(model), Path.cwd()), changes
        path = find_model(self._given[0], SHIPPED_CLUSTERERS)
        self.files = [path, *external_weights(path)]
        self._graph, own = _load(path, *(_version_of(file) for file in self.files))
        self.description = described = ClusterModel.parse(dict(own) | changes)
        self._ghosts = soft_particles(
            described.ghosts,
            np.random.default_rng(_GHOST_SEED),
            pt=described.ghost_pt,
            max_abs_eta=described.input_max_abs_eta,
        )

    def __call__(
        self,
        particles: Any,
        *,
        min_pt: float = 0.0,
        max_abs_eta: float | None = None,
        threads: int | None = None,
    ) -> ak.Array:
        """Return each event's jets with pT ≥ `min_pt` and |η| < `max_abs_eta`, hardest first."""
        events, labels = self._for_each_particle(particles, threads, as_labels=True)
        info = replace(events.info, algorithm=LEARNED, radius=self.description.radius, grooming=[])
        return spaces.jets_from_labels(
            events, labels, min_pt=min_pt, max_abs_eta=max_abs_eta, info=info, threads=threads
        )

    def inputs(self, particles: Any, *, threads: int | None = None) -> ak.Array:
        """The particles that pass the model's input cuts."""
        cuts = self.description
        return spaces.accepted(
            particles, min_pt=cuts.input_min_pt, max_abs_eta=cuts.input_max_abs_eta, threads=threads
        )

    def coordinates(self, particles: Any, *, threads: int | None = None) -> ak.Array:
        """The place in the learned space of each of the `inputs`."""
        events, places = self._for_each_particle(particles, threads, as_labels=False)
        return events.nesting.restore(make_lists(events.offsets, places))

    def _for_each_particle(
        self, particles: Any, threads: int | None, *, as_labels: bool
    ) -> tuple[ParticleLists, NDArray[Any]]:
        """The inputs, and the label or the coordinates of each."""
        cuts = self.description
        given = flatten(particles)
        events, rows = spaces.accept(given, cuts.input_min_pt, cuts.input_max_abs_eta, threads)
        _check_events(events, rows[:, 0])
        charge = charges_of(events) if CHARGE in self._graph.inputs else np.zeros(len(rows))
        filled = np.flatnonzero(np.diff(events.offsets))
        if not len(filled):
            return events, np.zeros(0, np.int32) if as_labels else np.zeros((0, 3), np.float32)
        tasks = np.split(filled, range(_EVENTS_IN_A_TASK, len(filled), _EVENTS_IN_A_TASK))
        run = partial(self._run, events, rows, charge, as_labels)
        with ThreadPoolExecutor(min(thread_count(threads), len(tasks))) as pool:
            return events, np.concatenate(list(pool.map(run, tasks)))

    def _run(
        self,
        events: ParticleLists,
        rows: Floats,
        charge: Floats,
        as_labels: bool,
        numbers: NDArray[np.int64],
    ) -> NDArray[Any]:
        """Each event goes through alone, unpadded and sorted, so that nothing else can move a bit.

        Attention within one event already fills the processor, so batches would gain little.
        """
        results = []
        for number in numbers:
            own = slice(*events.offsets[number : number + 2])
            order = np.lexsort((charge[own], *rows[own].T[::-1]))
            polar = rows[own][order]
            try:
                result = self._place(spaces.four_momenta(polar), charge[own][order])
                if as_labels:
                    pt = np.append(polar[:, 0], [self.description.ghost_pt] * len(self._ghosts))
                    whole = np.array([0, len(pt)])
                    result = self.description.step.labels(whole, result, pt, threads=1)
            except ValueError as error:
                raise ValueError(f"{self.files[0]}, on {_name(events, number)}: {error}") from None
            results.append(result[np.argsort(order)])  # which leaves out the ghosts
        return np.concatenate(results)

    def _place(self, momenta: Floats, charge: Floats) -> NDArray[Any]:
        given = {
            MOMENTA: np.concatenate([momenta, self._ghosts]),
            CHARGE: np.concatenate([charge, np.zeros(len(self._ghosts))]),
        }
        ports = self._graph.inputs
        tensors = {name: given[name][None].astype(port.dtype) for name, port in ports.items()}
        places = self._graph.run(tensors, COORDINATES)
        if places.ndim != 3 or places.shape[:2] != (1, len(given[CHARGE])):
            raise ValueError(
                f"it returned the shape {places.shape} for {len(given[CHARGE])} inputs"
            )
        if not np.isfinite(places).all():
            raise ValueError("it returned coordinates that are NaN or infinite")
        return np.asarray(places[0])

    def __reduce__(self) -> tuple[Any, ...]:
        model, changes = self._given
        return partial(type(self), **changes), (model,)

    def __repr__(self) -> str:
        return f"<Clusterer {self.files[0]}: {self.description.step.method}>"


class LearnedClustering(Settings):
    """The options of `cluster` for ``algorithm="learned"``. It stands in for a `Clustering`."""

    algorithm: Algorithm = LEARNED
    model: str = DEFAULT_MODEL
    radius: Radius | None = None  # a model has its own, which this may only repeat
    min_pt: float = Field(default=0.0, ge=0)
    max_abs_eta: float | None = Field(default=None, gt=0)
    input_min_pt: float | None = Field(default=None, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _refuse_options_of_others(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            others = given.keys() & Clustering.model_fields.keys() - cls.model_fields.keys()
            if others:
                raise ValueError(f"learned clustering takes no {', '.join(sorted(others))}")
        return given

    @field_validator("model", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return os.fspath(given) if isinstance(given, os.PathLike) else given

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with a relative path starting from `folder`."""
        return self.model_copy(update={"model": relative_to(self.model, folder)})

    @cached_property
    def clusterer(self) -> Clusterer:
        changes = {} if self.input_min_pt is None else {"input_min_pt": self.input_min_pt}
        clusterer = Clusterer(self.model, **changes)
        if self.radius not in (None, own := clusterer.description.radius):
            raise ValueError(
                f"the model {self.model!r} has learned jets of radius {own:g}, and cannot make "
                f"others; leave out radius = {self.radius:g}"
            )
        return clusterer

    def inputs(self, particles: Any, *, threads: int | None = None) -> ak.Array:
        return self.clusterer.inputs(particles, threads=threads)

    def apply(self, particles: Any, *, threads: int | None = None) -> ak.Array:
        return self.clusterer(
            particles, min_pt=self.min_pt, max_abs_eta=self.max_abs_eta, threads=threads
        )


@lru_cache(maxsize=4)
def _load(path: Path, *versions: tuple[int, ...]) -> tuple[Graph, ClusterModel]:
    """Loading takes as long as dozens of events, and `cluster` is called chunk after chunk."""
    return read_clusterer(path)


def _version_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


def charges_of(events: ParticleLists) -> Floats:
    """From a charge field, or else from the PDG code. What is unknown counts as neutral."""
    if field := find_field(CHARGE_FIELDS, events.records.fields):
        charge = events.column(field)[events.rows]
    elif field := find_field(CODE_FIELDS, events.records.fields):
        charge = charge_of(events.column(field)[events.rows])
    else:
        charge = np.zeros(events.offsets[-1])
    return np.nan_to_num(charge.astype(np.float64), posinf=0, neginf=0)


def _check_events(events: ParticleLists, pt: Floats) -> None:
    sizes, event = np.diff(events.offsets), owners(events.offsets)
    if (sizes > MAX_PARTICLES).any():
        number = int(np.argmax(sizes > MAX_PARTICLES))
        raise ValueError(
            f"{_name(events, number)} has {sizes[number]:,} particles after the input cuts, and "
            f"learned clustering takes at most {MAX_PARTICLES:,}; raise input_min_pt"
        )
    totals = np.bincount(event, pt, len(sizes))
    hard = np.bincount(event, pt > _MEDIAN_PT_IN_MEV, len(sizes))
    if (in_mev := (totals > DEFAULT_PT_LIMIT) & (2 * hard > sizes)).any():
        number = int(np.argmax(in_mev))
        raise ValueError(
            f"the pT in {_name(events, number)} adds up to {totals[number]:.6g}, so the momenta "
            "seem to be in MeV; convert them to GeV"
        )


def _name(events: ParticleLists, number: int) -> str:
    place = "".join(f"[{i}]" for i in events.nesting.locate(number, len(events)))
    return f"event {place}" if place else "the event"
