"""Each public function of events or jets, with a peer or a floor. `calls` and `sizes` time them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import awkward as ak
import numpy as np
import uproot

import jetsmith as js
from harness import processor_time
from inputs import MOMENTUM, Events
from jetsmith.tagging.runtime import Graph

Work = Callable[[], Any]
MOMENTS = ["multiplicity", "ptd", "tau21", "tau32", "c2", "d2", "sqrt_d12", "qw", "planar_flow"]


@dataclass(frozen=True)
class Workload:
    """`ours` and `peer` prepare their input, and return the work to time."""

    name: str
    peer_name: str
    ours: Callable[[Any], Work]
    peer: Callable[[Events], Work]
    shared: Callable[[Any], Any] | None = None  # what of our result equals the peer's; no floor has
    takes_a_jet: bool = False
    most_events: int = 10**5

    def time_peer(self, events: Events, spend: float = 0.02) -> tuple[float, Any]:
        """Its seconds for one event, and its result."""
        return _time_peer(self.peer, events.once, spend)

    def check(self, result: Any, expected: Any, *, tied: bool = False) -> None:
        """Compares as many values as the shorter result has.

        Where distances are `tied`, the last bit of each side's own four-momenta decides some jets.
        """
        if self.shared:
            found, expected = flat(self.shared(result)), flat(expected)
            count = min(len(found), len(expected))
            agree = np.isclose(found[:count], expected[:count], 1e-7, 1e-9)
            assert count or len(found) == len(expected), self.name
            assert agree.sum() >= (0.7 if tied else 1) * count, self.name


@cache  # several workloads share one peer
def _time_peer(peer: Callable[[Events], Work], events: Events, spend: float) -> tuple[float, Any]:
    seconds, result = processor_time(peer(events), spend)
    return seconds / len(events), result


def flat(values: Any) -> np.ndarray:
    if isinstance(values, ak.Array):
        return ak.to_numpy(ak.flatten(ak.fill_none(values, -1), axis=None))
    return np.ravel(values)


def call(function: Callable[..., Any], *inputs: str, **options: Any) -> Callable[[Events], Work]:
    """`function` of the named attributes of the events."""
    return lambda events: partial(function, *(getattr(events, i) for i in inputs), **options)


def antikt(events: Events) -> Work:
    return partial(events.in_fastjet.bare_cluster, "antikt", 1.0, 5, 1)


def taus(events: Events) -> Work:
    theirs = events.jets_in_fastjet
    return lambda: [theirs.tau(n, "wta_kt", 1, 1) for n in (1, 2, 3)][-1]


def soft_drop(events: Events) -> Work:
    return partial(events.jets_in_fastjet.soft_dropped_pt, 0.1, 0)


def soft_killer(events: Events) -> Work:
    theirs = events.in_fastjet
    return lambda: theirs.soft_killer(2.5, 0.4).counts


def jets_of(method: str, *options: Any, **named: Any) -> Callable[[Events], Work]:
    """The pT of the jets that a method of the FastJet reference finds."""

    def prepare(events: Events) -> Work:
        find = partial(getattr(events.in_fastjet, method), *options, **named)
        return lambda: [row[0] for row in find().values]

    return prepare


def read(path: Path) -> ak.Array:
    first, *_ = js.read(path, fields=["particles"])
    return first.particles


def read_with_uproot(path: Path) -> ak.Array:
    with uproot.open(path) as file:
        return file["Events"].arrays([f"particles_{name}" for name in MOMENTUM]).particles_pt


def valid_by_mask(particles: ak.Array) -> ak.Array:
    return particles[np.isfinite(particles.pt + particles.eta + particles.phi + particles.mass)]


def nearest_by_pairs(jets: ak.Array, others: ak.Array) -> ak.Array:
    a, b = ak.unzip(ak.cartesian([jets[["eta", "phi"]], others[["eta", "phi"]]], nested=True))
    distance = np.hypot(a.eta - b.eta, (a.phi - b.phi + np.pi) % (2 * np.pi) - np.pi)
    return ak.argmin(ak.mask(distance, distance < 0.4), axis=-1)


def apart_by_pairs(jets: ak.Array, others: ak.Array) -> ak.Array:
    return jets[ak.is_none(nearest_by_pairs(jets, others), axis=1)].pt


def images_by_bincount(jets: ak.Array) -> np.ndarray:
    jets = ak.flatten(jets)
    parts = jets.constituents
    offsets = parts.eta - jets.eta, (parts.phi - jets.phi + np.pi) % (2 * np.pi) - np.pi
    row, column = (np.clip((flat(x) + 1) * 33 / 2, 0, 32).astype(int) for x in offsets)
    jet = np.repeat(np.arange(len(jets)), ak.num(parts))
    return np.bincount((jet * 33 + row) * 33 + column, flat(parts.pt), len(jets) * 33**2)


@cache
def tagger(name: str) -> js.Tagger:
    """A shipped model that scores every jet, even those outside its range."""
    anywhere = {"min_pt": 0, "max_pt": 1e4, "max_abs_eta": 20}
    return js.Tagger(name, trained_on=anywhere)


def scoring(name: str, jets: str) -> Workload:
    def bare_runs(events: Events) -> Work:
        with patch.object(Graph, "run", autospec=True, side_effect=Graph.run) as run:
            tagger(name)(getattr(events, jets))
        return lambda: [Graph.run(*batch.args) for batch in run.call_args_list]

    def ours(events: Events) -> Work:
        return partial(tagger(name), getattr(events, jets))

    return Workload(f'`Tagger("{name}")`', "ONNX Runtime alone", ours, bare_runs, None, True, 10**4)


def distances_by_pot(events: Events) -> Work:
    os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"
    import ot

    jets = ak.flatten(events.narrow_jets)
    points = [js.emd.flow(jet, jet, normalize=True).first for jet in jets]
    weights = [p.pt for p in points]
    places = [np.c_[p.rapidity, p.phi] / 0.4 for p in points]

    def solve(i: int) -> float:
        costs = np.linalg.norm(places[i][:, None] - places[-1], axis=2)
        return ot.emd2(weights[i], weights[-1], costs, numItermax=10**8)

    return lambda: [solve(i) for i in range(len(points))]


def with_the_package(particles: ak.Array) -> ak.Array:
    """What a user of the `fastjet` package writes for jets and their constituents."""
    import fastjet

    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 1.0)
    sequence = fastjet.ClusterSequence(particles, definition)
    sequence.constituent_index(5)
    jets = sequence.inclusive_jets(5)
    return ak.sort(np.hypot(jets["px"], jets["py"]), ascending=False)


def _pt(jets: Any) -> Any:
    return jets.pt


def _of_jets(name: str, peer_name: str, ours: Any, peer: Any, shared: Any = None) -> Workload:
    return Workload(name, peer_name, ours, peer, shared, takes_a_jet=True)


_ANTIKT = {"radius": 1.0, "min_pt": 5}
_PAIRED = ("jets", "hard_particles")
WORKLOADS = [
    Workload("`read`", "uproot", call(read, "file"), call(read_with_uproot, "file"), _pt),
    Workload("`simulate`", "bare FastJet", call(js.simulate, "whole", decays_in_flight=False),
             antikt, most_events=10**4),
    Workload("`cluster`", "bare FastJet", call(js.cluster, "particles", **_ANTIKT), antikt, _pt),
    Workload("`cluster`", "the `fastjet` package", call(js.cluster, "particles", **_ANTIKT),
             call(with_the_package, "as_cartesian"), _pt, most_events=64),
    Workload("`cluster`, native", "bare FastJet",
             call(js.cluster, "particles", engine="native", **_ANTIKT), antikt, _pt),
    Workload("`cluster`, 4 exclusive kt jets", "FastJet",
             call(js.cluster, "particles", algorithm="kt", radius=1.0, n_jets=4),
             jets_of("cluster", "kt", n_jets=4), _pt, most_events=64),
    Workload("`cluster`, ρ subtracted", "FastJet",
             call(js.cluster, "particles", radius=0.4, min_pt=10, max_abs_eta=2, subtract_rho=True),
             jets_of("subtract", "antikt", 0.4, 10, 2, 2.8, 2.5, 0.55), most_events=4),
    Workload("`cluster`, learned", "bare FastJet",
             call(js.cluster, "particles", algorithm="learned", min_pt=5), antikt, most_events=64),
    Workload("`ghost_associate`", "bare FastJet, no ghosts",
             call(js.ghost_associate, "jets", "tracks", "particles"), antikt),
    Workload("`soft_killer`", "SoftKiller", call(js.soft_killer, "particles"), soft_killer,
             lambda kept: ak.num(kept, axis=-1)),
    Workload("`median_density`", "SoftKiller", call(js.median_density, "particles"), soft_killer),
    Workload("`drop_invalid`", "Awkward mask", call(js.drop_invalid, "particles"),
             call(valid_by_mask, "particles")),
    Workload("`select`", "Awkward mask", call(js.select, "jets", min_pt=20, max_abs_eta=2),
             call(lambda jets: jets[(jets.pt >= 20) & (abs(jets.eta) < 2)].pt, "jets"), _pt),
    Workload("`match`", "`ak.cartesian`", call(js.match, *_PAIRED, max_delta_r=0.4),
             call(nearest_by_pairs, *_PAIRED), flat),
    Workload("`remove_overlap`", "`ak.cartesian`",
             call(js.remove_overlap, *_PAIRED, min_delta_r=0.4),
             call(apart_by_pairs, *_PAIRED), _pt),
    Workload("`sim.calibrate`", "Awkward sort", call(js.sim.calibrate, "jets"),
             call(lambda jets: jets[ak.argsort(jets.pt, ascending=False)], "jets")),
    _of_jets("`trim`", "Filter", call(js.trim, "jets"),
             lambda events: partial(events.jets_in_fastjet.trimmed_pt, 0.2, 0.05), _pt),
    _of_jets("`soft_drop`", "SoftDrop", call(js.soft_drop, "jets"), soft_drop, _pt),
    _of_jets("`lund_plane`", "SoftDrop", call(js.lund_plane, "jets"), soft_drop),
    _of_jets("`observe`, τ1 to τ3", "Nsubjettiness",
             call(js.observe, "jets", observables=["tau1", "tau2", "tau3"]), taus,
             lambda values: values.tau3),
    _of_jets("`observe`, D2", "EnergyCorrelator", call(js.observe, "jets", observables="d2"),
             lambda events: partial(events.jets_in_fastjet.correlation, "d2", 1)),
    _of_jets("`observe`, nine moments", "Nsubjettiness, τ1 to τ3",
             call(js.observe, "jets", observables=MOMENTS), taus),
    _of_jets("`hep_top_tagger`", "SoftDrop", call(js.hep_top_tagger, "jets"), soft_drop),
    _of_jets("`shower_deconstruction`", "SoftDrop", call(js.shower_deconstruction, "trimmed"),
             soft_drop),
    Workload("`images`", "Awkward and `bincount`", call(js.images, "jets"),
             call(images_by_bincount, "jets"), None, True, 10**4),
    _of_jets("`emd.distance`", "POT",
             call(js.emd.distance, "narrow_jets", "last_jet", normalize=True),
             distances_by_pot, flat),
    scoring("quark-gluon", "narrow_jets"),
    scoring("top", "trimmed"),
]  # fmt: skip
