"""The events of a training, in memory: the particles that pass the cuts, and the partons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io import event_lots, fingerprint_of, read
from jetsmith.jets.lists import flatten
from jetsmith.jets.spaces import accept, four_momenta
from jetsmith.support.angles import delta_phi
from jetsmith.support.arrays import Indices
from jetsmith.tagging.learned.clusterer import charges_of
from jetsmith.train.clustering.settings import ClusteringSettings
from jetsmith.train.samples import Sample
from jetsmith.train.store import SPLIT_KEY

MOST_PARTICLES = 5000

_FIELDS = ("particles.*", "partons")


def truth_labels(momenta: NDArray[Any], partons: NDArray[Any], radius: float) -> Indices:
    """For each row of (E, px, py, pz), the nearest row of (η, φ) if it is within `radius`, or -1.

    >>> momenta = np.array([[1.0, -1, -0.1, 0], [1, 1, 0, 0], [1, 0, 1, 0]])
    >>> truth_labels(momenta, np.array([[0.5, 0.0], [0.0, 3.1]]), 0.8).tolist()
    [1, 0, -1]
    """
    if not len(partons):
        return np.full(len(momenta), -1)
    _, x, y, z = momenta.astype(np.float64).T[..., None]
    eta, phi = np.arcsinh(z / np.hypot(x, y)), np.arctan2(y, x)
    distances = np.hypot(eta - partons[:, 0], delta_phi(phi, partons[:, 1]))
    return np.where(distances.min(axis=1) <= radius, distances.argmin(axis=1), -1)


@dataclass(frozen=True, eq=False)
class Events:
    """One item for each event. `lot` is a number from 0 to 1 that is drawn from its id."""

    particles: NDArray[np.object_]  # rows of E, px, py, pz and charge
    partons: NDArray[np.object_]  # rows of η and φ
    sizes: Indices
    weights: NDArray[np.float64]
    lot: NDArray[np.float64]

    def split(self, validation: float) -> tuple[Indices, Indices]:
        """The training and the validation events."""
        parts = np.flatnonzero(self.lot >= validation), np.flatnonzero(self.lot < validation)
        for name, part in zip(("training", "validation"), parts, strict=True):
            if self.weights[part].sum() <= 0:
                raise ValueError(f"{len(self.lot)} events are too few to leave some for {name}")
        return parts

    def fingerprint(self) -> str:
        columns = (self.weights, self.lot, *self.particles, *self.partons)
        return fingerprint_of(*(fingerprint_of(column.tobytes()) for column in columns))


def load_events(
    samples: Mapping[str, Any], settings: ClusteringSettings, threads: int
) -> tuple[Events, dict[str, int]]:
    """The events that have a truth cluster, in the order of their lots, and each sample's count."""
    if not isinstance(samples, Mapping) or not samples:
        raise TypeError('samples go by name, as in {"qcd": "dijet.root"}')
    loaded = {}
    for name, source in samples.items():
        try:
            loaded[name] = _load_sample(source, settings, threads)
        except ValueError as error:
            raise ValueError(f"the sample {name}: {error}") from error
    events = _joined(list(loaded.values()))
    order = np.argsort(events.lot, kind="stable")
    return _chosen(events, order), {name: len(own.lot) for name, own in loaded.items()}


def _load_sample(source: Any, settings: ClusteringSettings, threads: int) -> Events:
    parts = [_convert(chunk, settings, threads) for chunk in _chunks(source, settings)]
    if not sum(len(part.lot) for part in parts):
        raise ValueError(f"no event has a particle within {settings.truth_radius} of a parton")
    events = _joined(parts)
    if not 0 < events.weights.mean() < np.inf:
        raise ValueError("its weights must be finite, and have a sum above 0")
    events.weights[:] /= events.weights.mean()
    return events


def _chunks(source: Any, settings: ClusteringSettings) -> Iterator[ak.Array]:
    if Sample(source).is_files:
        yield from read(source, fields=_FIELDS, **settings.input.model_dump(exclude_unset=True))
    elif isinstance(source, ak.Array) and {"particles", "partons"} <= set(source.fields):
        yield ak.drop_none(source, axis=0)
    else:
        raise ValueError("expected files, or an array of events with particles and partons")


def _convert(chunk: ak.Array, settings: ClusteringSettings, threads: int) -> Events:
    lists, targets = (flatten(ak.fill_none(chunk[n], [], axis=0)) for n in ("particles", "partons"))
    lists, rows = accept(lists, settings.input_min_pt, settings.input_max_abs_eta, threads)
    sizes = np.diff(lists.offsets)
    if sizes.max(initial=0) > MOST_PARTICLES:
        raise ValueError(
            f"an event has {sizes.max():,} particles, and training takes up to "
            f"{MOST_PARTICLES:,}; raise input_min_pt, and check that momenta are in GeV"
        )
    table = np.column_stack([four_momenta(rows), charges_of(lists)]).astype(np.float32)
    particles = _per_event(table, lists.offsets)
    targets, axes = accept(targets, 0.0, np.inf, threads)  # without pT there is no direction
    partons = _per_event(axes[:, 1:3], targets.offsets)
    given = {name: ak.to_numpy(chunk[name]) for name in ("id", "weight") if name in chunk.fields}
    weights = given.get("weight", np.ones(len(chunk))).astype(np.float64)
    lot = event_lots(given.get("id", np.arange(len(chunk))), SPLIT_KEY)
    has_object = [
        (truth_labels(own[:, :4], near, settings.truth_radius) >= 0).any()
        for own, near in zip(particles, partons, strict=True)
    ]
    events = Events(particles, partons, sizes, weights, lot)
    return _chosen(events, np.flatnonzero(np.array(has_object, bool) & (weights != 0)))


def _per_event(table: NDArray[Any], offsets: Indices) -> NDArray[np.object_]:
    return np.fromiter(np.split(table, offsets[1:-1]), object, len(offsets) - 1)


def _joined(parts: list[Events]) -> Events:
    return Events(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Events)))


def _chosen(events: Events, places: Indices) -> Events:
    return Events(*(getattr(events, field.name)[places] for field in fields(Events)))
