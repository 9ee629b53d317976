"""Dijets from Pythia through the CMS card, of which only the two leading jets are kept."""

from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.execute import Result
from jetsmith.io import event_ids, fingerprint_of
from jetsmith.io.kinematics import POLAR
from jetsmith.studies.quark_gluon.plan import RADIUS, Plan
from jetsmith.studies.stages import Stage, Study, Work, split_events

_EVENTS_PER_STAGE = 10_000
_EVENTS_PER_THREAD = 250  # at a time: a small process forks sooner
_SOFTEST_JET = 250
_MATCH = 0.25


def generate(study: Study, plan: Plan, name: str, tune: str, events: int) -> list[Stage]:
    """Stages that each hold the leading jets of some `events`; a larger sample reuses them."""
    options = {
        "tune": tune,
        "min_pt": plan.hard_pt[0],
        "max_pt": plan.hard_pt[1],
        "collision_energy": 7000,
        "commands": ["Check:event = off", *plan.bias],
    }
    return [
        study.stage(f"{name}-{number}", _leading_jets, options=options, seed=study.seed, **part)
        for number, part in split_events(events, _EVENTS_PER_STAGE)
    ]


def slim(jets: ak.Array) -> ak.Array:
    """The jets' momenta, and their constituents' momenta and species in single precision."""
    given = jets["constituents"]
    fields = {name: ak.values_astype(given[name], np.float32) for name in (*POLAR, "charge")}
    constituents = ak.zip(fields | {"pdg_id": given["pdg_id"]})
    own = {name: jets[name] for name in POLAR}
    return ak.to_packed(ak.zip(own | {"constituents": constituents}, depth_limit=jets.ndim))


def paired(source: Stage) -> ak.Array:
    """A row for each true jet with its measured one, and for each measured jet without a true."""
    events = source["events"]
    true, measured = events["true"], events["measured"]
    partner = js.match(measured, true, max_delta_r=_MATCH, unique=True)
    alone = ak.local_index(measured, axis=1)[ak.is_none(partner, axis=1)]
    nothing = ak.mask(alone, alone < 0)
    of_true = ak.concatenate([ak.local_index(true, axis=1), nothing], axis=1)
    matched = js.match(true, measured, max_delta_r=_MATCH, unique=True)
    of_measured = ak.concatenate([matched, alone], axis=1)
    counts = ak.to_numpy(ak.num(of_true))
    ids = event_ids(fingerprint_of(source.folder.name), np.arange(len(events)))
    rows = {
        "weight": np.repeat(ak.to_numpy(events["weight"]), counts),
        "event": np.repeat(ids, counts),
        "parton": ak.fill_none(ak.flatten(events["parton"][of_true]), 0),
        "true": ak.flatten(true[of_true]),
        "measured": ak.flatten(measured[of_measured]),
    }
    return ak.zip(rows, depth_limit=1)


def _leading_jets(
    work: Work, options: dict[str, Any], seed: int, first: int, events: int
) -> Result:
    def cluster(particles: ak.Array) -> ak.Array:
        return js.cluster(
            particles, radius=RADIUS, min_pt=_SOFTEST_JET, engine="native", threads=work.threads
        )

    parts, at_once = [], _EVENTS_PER_THREAD * work.threads
    for made in work.generate(
        "dijet", first=first, events=events, at_once=at_once, seed=seed, **options
    ):
        seen = js.simulate(made, card="cms", seed=seed, outputs=(), threads=work.threads)
        true = cluster(made["particles"])[:, :2]
        measured = js.sim.calibrate(cluster(seen["particles"]), card="cms")[:, :2]
        fields = {
            "weight": made["weight"],
            "true": slim(true),
            "parton": js.sim.label_jets(true, made)["parton"],
            "measured": slim(measured),
        }
        parts.append(ak.zip(fields, depth_limit=1))
    return {"events": ak.concatenate(parts)}
