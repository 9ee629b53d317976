"""The event selections of sections 6.1.1 and 6.2.1. Each gives an event's probe jet, or None."""

import math
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.support.angles import delta_phi, delta_r

RADIUS = 1.0


def lepton_plus_jets(events: ak.Array, threads: int) -> tuple[ak.Array, ak.Array]:
    """The events with one leptonic top quark and a b-tag, and the large jet opposite it."""
    electron_eta = abs(events.electrons.eta)
    electrons = events.electrons[(electron_eta < 1.37) | _within(electron_eta, 1.52, 2.47)]
    muons = events.muons[abs(events.muons.eta) < 2.5]
    leptons = ak.concatenate([kind[["pt", "eta", "phi"]] for kind in (electrons, muons)], axis=1)
    leptons = leptons[leptons.pt > 25]
    lepton = ak.firsts(leptons)
    transverse_mass = np.sqrt(
        2 * lepton.pt * events.met_pt * (1 - np.cos(lepton.phi - events.met_phi))
    )
    wanted = (ak.num(leptons) == 1) & (lepton.pt > 30) & (events.met_pt > 20)
    wanted = wanted & (events.met_pt + transverse_mass > 60)
    wanted = ak.fill_none(wanted & ak.any(events.track_jets.b_tag, axis=1), False)
    events, lepton = events[wanted], leptons[wanted][:, 0]

    # Pile-up is thinned out for the small jets, in place of an area correction and a vertex cut.
    small = js.cluster(
        events.particles,
        radius=0.4,
        min_pt=25,
        max_abs_eta=2.5,
        soft_killer=0.5,
        engine="native",
        threads=threads,
    )[["eta", "phi"]]
    close = ak.firsts(small[_within(delta_r(small, lepton), 0.2, 1.5)])
    probe = _leading_jet(events, threads, opposite=lepton, min_delta_phi=2.3)
    return _where(delta_r(probe, close) > 1.5, events, probe)


def multijet(events: ak.Array, threads: int) -> tuple[ak.Array, ak.Array]:
    """The events with a large jet, and the hardest one. Its threshold follows the calibration."""
    probe = _leading_jet(events, threads)
    return _where(~ak.is_none(probe), events, probe)


def photon_plus_jet(events: ak.Array, threads: int) -> tuple[ak.Array, ak.Array]:
    """The events with an isolated photon above 155 GeV, and the large jet opposite it."""
    photons = events.photons[(events.photons.pt > 155) & (abs(events.photons.eta) < 2.5)]
    wanted = ak.num(photons) > 0
    events, photon = events[wanted], photons[wanted][:, 0]
    probe = _leading_jet(events, threads, opposite=photon, min_delta_phi=math.pi / 2)
    return _where(~ak.is_none(probe), events, probe)


def _leading_jet(
    events: ak.Array, threads: int, *, opposite: ak.Array | None = None, min_delta_phi: float = 0
) -> ak.Array:
    jets = js.cluster(events.particles, radius=RADIUS, min_pt=170, engine="native", threads=threads)
    trimmed = js.trim(jets, radius=0.2, min_fraction=0.05, threads=threads)
    trimmed = ak.zip({name: trimmed[name] for name in ("pt", "eta", "phi", "mass")})
    wanted = (trimmed.pt > 170) & (abs(trimmed.eta) < 2)  # calibration may lift it over 200 GeV
    if opposite is not None:
        wanted = wanted & (abs(delta_phi(trimmed.phi, opposite["phi"])) > min_delta_phi)
    trimmed = trimmed[wanted]
    return ak.firsts(trimmed[ak.argsort(trimmed.pt, ascending=False)])


def _within(values: Any, low: float, high: float) -> Any:
    return (values > low) & (values < high)


def _where(wanted: ak.Array, events: ak.Array, probe: ak.Array) -> tuple[ak.Array, ak.Array]:
    wanted = ak.fill_none(wanted, False)
    return events[wanted], ak.drop_none(probe[wanted])
