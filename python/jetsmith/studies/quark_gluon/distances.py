"""Energy mover's distances within and between two sets of jets, and the dimensions they give."""

from dataclasses import fields
from itertools import combinations_with_replacement
from typing import Any

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.emd.counts import PairCounts
from jetsmith.execute import Result
from jetsmith.studies.quark_gluon.plan import Plan
from jetsmith.studies.quark_gluon.samples import Column, Sample, first_by_lot
from jetsmith.studies.stages import Stage, Study, Work

EDGES = np.geomspace(12.5, 200, 9)
_TOTAL_PT = 500
_PAIRS = ("first", "between", "second")


def between_regions(
    study: Study, plan: Plan, simulation: Sample, unfolding: Stage | None
) -> list[PairCounts]:
    """Pairs of forward and central jets, with the unfolded weights or the simulation's own."""
    name = "emd-unfolded" if unfolding else "emd-simulation"
    given = {"pt": plan.emd_pt, "count": plan.emd_jets, "unfolding": unfolding}
    return _counts(study.stage(name, _pairs, simulation=simulation, by="region", **given))


def between_flavours(study: Study, plan: Plan, simulation: Sample) -> list[PairCounts]:
    """Pairs of jets labelled as quarks and gluons. With nothing to unmix, fewer jets do."""
    given = {"pt": plan.emd_pt, "count": plan.emd_jets // 2, "unfolding": None}
    return _counts(study.stage("emd-labelled", _pairs, simulation=simulation, by="parton", **given))


def _pairs(
    work: Work,
    simulation: Sample,
    by: str,
    pt: tuple[int, int],
    count: int,
    unfolding: Stage | None,
) -> Result:
    true = simulation.level("true")
    chosen = first_by_lot(true, true.inside(pt), count)
    jets = ak.drop_none(simulation.jets("true", chosen), axis=0)
    weights: Column = (unfolding["weights"] if unfolding else true["weight"])[chosen]
    own = true.where(chosen)
    sets = [own.is_forward, ~own.is_forward] if by == "region" else list(own.flavours.values())
    result = {}
    for pair, (one, other) in zip(_PAIRS, combinations_with_replacement(sets, 2), strict=True):
        second = {} if one is other else {"others": jets[other], "other_weights": weights[other]}
        options: dict[str, Any] = {"edges": EDGES, "total_pt": _TOTAL_PT, "rotate": True, **second}
        found = js.emd.histogram(jets[one], weights=weights[one], threads=work.threads, **options)
        result |= {f"{pair} {f.name}": getattr(found.metadata, f.name) for f in fields(PairCounts)}
    return result


def _counts(stage: Stage) -> list[PairCounts]:
    return [PairCounts(*(stage[f"{pair} {f.name}"] for f in fields(PairCounts))) for pair in _PAIRS]
