"""Jets from particles that have been given places in some other space, as a network gives them."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from jetsmith import _core
from jetsmith.jets.clustering import Clustering
from jetsmith.jets.definition import JetInfo, Radius
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import Offsets, make_lists, make_records, offsets_of, owners, ranges
from jetsmith.jets.records import jet_records, restore_jets
from jetsmith.support.settings import Settings
from jetsmith.support.threads import execution

Labels = NDArray[np.int32]
"""Each particle's cluster, counted within its event; −1 for none."""

INPUT_MIN_PT, INPUT_MAX_ABS_ETA = 0.5, 2.4


class Hdbscan(Settings):
    """HDBSCAN with ``min_samples = 1``, as the `hdbscan` package counts. It ignores pT.

    >>> points = np.array([[0.0], [0.1], [3.0], [3.2], [9.0]])
    >>> Hdbscan().labels(np.array([0, 5]), points).tolist()
    [0, 0, 1, 1, -1]
    """

    method: Literal["hdbscan"] = "hdbscan"
    min_cluster_size: int = Field(default=2, ge=2, le=10**6)
    epsilon: float = Field(default=0.3, ge=0)

    def labels(
        self,
        offsets: Offsets,
        coordinates: NDArray[Any],
        pt: NDArray[Any] | None = None,
        *,
        threads: int | None = None,
    ) -> Labels:
        """Cluster the rows of `coordinates` from each offset to the next."""
        how = execution(threads)
        return _core.hdbscan(offsets, coordinates, self.min_cluster_size, self.epsilon, how)


class MovedAntiKt(Settings):
    """Anti-kt on massless particles that keep their pT and point to their three coordinates.

    It is IRC safe if the coordinates are.
    """

    method: Literal["antikt"] = "antikt"
    radius: Radius = 0.8

    def labels(
        self,
        offsets: Offsets,
        coordinates: NDArray[Any],
        pt: NDArray[Any],
        *,
        threads: int | None = None,
    ) -> Labels:
        """Cluster the rows of `coordinates` from each offset to the next."""
        if coordinates.shape[1:] != (3,):
            raise ValueError(f"anti-kt needs three coordinates each, not {coordinates.shape[1:]}")
        x, y, z = np.asarray(coordinates, np.float64).T
        eta = np.arcsinh(z / np.maximum(np.hypot(x, y), 1e-30))
        moved = {"pt": pt, "eta": eta, "phi": np.arctan2(y, x), "mass": np.zeros(len(pt))}
        events = ak.Array(make_lists(offsets, make_records(moved, len(pt))))
        antikt = Clustering.parse({"radius": self.radius, "engine": "native"})
        jets = antikt.apply(events, threads=threads)
        members = flatten(jets)
        labels = np.full(len(pt), -1, np.int32)
        labels[members.rows] = ak.to_numpy(ak.ravel(ak.local_index(jets)))[owners(members.offsets)]
        return labels


Step = Annotated[Hdbscan | MovedAntiKt, Field(discriminator="method")]


def accepted(
    particles: Any,
    *,
    min_pt: float = INPUT_MIN_PT,
    max_abs_eta: float = INPUT_MAX_ABS_ETA,
    threads: int | None = None,
) -> ak.Array:
    """The particles with pT above `min_pt` and |η| below `max_abs_eta`: a model's inputs."""
    events = flatten(particles)
    kept, _ = accept(events, min_pt, max_abs_eta, threads)
    return events.nesting.restore(events.view(kept.offsets, kept.rows), behavior=events.behavior)


def accept(
    events: ParticleLists, min_pt: float, max_abs_eta: float, threads: int | None
) -> tuple[ParticleLists, NDArray[np.float64]]:
    """`accepted` for flat lists, with the `polar_rows` of what is left."""
    rows = polar_rows(events, threads)
    wanted = (rows[:, 0] > min_pt) & (np.abs(rows[:, 1]) < max_abs_eta)
    return events.keep(wanted), rows[wanted]


def polar_rows(events: ParticleLists, threads: int | None) -> NDArray[np.float64]:
    """A row of pT, η, φ and mass for each particle. Stored values stay, so that cuts are exact."""
    events.check_valid(threads)
    found = events.coordinates
    if found.polar and found.longitudinal == "eta" and found.mass:
        pt, phi, eta, mass = (events.column(field)[events.rows] for field in found.fields)
    else:
        singles = replace(events, offsets=np.arange(events.offsets[-1] + 1))
        columns = singles.compute(_core.sum_lists, threads=threads)[2]
        pt, phi, eta, mass = (columns[name] for name in ("pt", "phi", "eta", "mass"))
    return np.stack([pt, eta, phi, np.maximum(mass, 0)], axis=1, dtype=np.float64)


def four_momenta(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of E, px, py and pz from rows of pT, η, φ and mass."""
    pt, eta, phi, mass = rows.T
    pz = pt * np.sinh(eta)
    energy = np.sqrt(pt**2 + pz**2 + mass**2)
    return np.stack([energy, pt * np.cos(phi), pt * np.sin(phi), pz], axis=1)


def jets_from_labels(
    particles: Any,
    labels: ArrayLike,
    *,
    min_pt: float = 0.0,
    max_abs_eta: float | None = None,
    info: JetInfo | None = None,
    threads: int | None = None,
) -> ak.Array:
    """Sum the particles of an event that share a label into a jet; hardest first.

    `labels` is flat, with one integer for each particle. A negative one joins no jet.

    >>> particles = ak.zip({"pt": [[5.0, 7.0, 4.0, 9.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> jets_from_labels(particles, [1, 0, 1, -1]).constituents.pt.to_list()
    [[[5.0, 4.0], [7.0]]]
    """
    events = particles if isinstance(particles, ParticleLists) else flatten(particles)
    labels = np.asarray(labels)
    if labels.shape != (events.offsets[-1],) or (labels.size and labels.dtype.kind not in "iu"):
        raise ValueError(f"{events.offsets[-1]} particles need a flat array of as many integers")
    members = np.flatnonzero(labels >= 0)
    event = owners(events.offsets)
    members = members[np.lexsort((labels[members], event[members]))]
    changes = [np.diff(key[members].astype(np.int64), prepend=-1) != 0 for key in (event, labels)]
    starts = np.flatnonzero(changes[0] | changes[1])
    clusters = replace(events, offsets=np.append(starts, len(members)), index=events.rows[members])

    offsets, rows, columns = clusters.compute(_core.sum_lists, threads=threads)
    event = event[members[starts]]
    central = np.abs(columns["eta"]) < (math.inf if max_abs_eta is None else max_abs_eta)
    kept = np.flatnonzero((columns["pt"] >= min_pt) & central)
    kept = kept[np.lexsort((-columns["pt"][kept], event[kept]))]
    sizes = np.diff(offsets)[kept]
    ends, rows = offsets_of(sizes), rows[ranges(offsets[kept], sizes)]
    found = ends, rows, {name: column[kept] for name, column in columns.items()}
    jets = jet_records(found, events, info or events.info)
    per_event = np.searchsorted(event[kept], np.arange(len(events) + 1))
    return restore_jets(make_lists(per_event, jets), events)
