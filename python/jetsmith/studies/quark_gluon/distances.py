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
    given = {"pt": plan.emd_pt, "count": plan.emd_jets, "block": plan.emd_block}
    return _counts(study.stage(name, _pairs, sample=simulation, unfolding=unfolding, **given))


def between_flavours(study: Study, plan: Plan, simulation: Sample) -> list[PairCounts]:
    """Pairs of jets labelled as quarks and gluons. With nothing to unmix, fewer jets do."""
    given = {"pt": plan.emd_pt, "count": plan.emd_jets // 5, "block": plan.emd_block}
    return _counts(study.stage("emd-labelled", _pairs, sample=simulation, by_label=True, **given))


def _pairs(
    work: Work,
    sample: Sample,
    pt: tuple[int, int],
    count: int,
    block: int,
    unfolding: Stage | None = None,
    by_label: bool = False,
) -> Result:
    """The pairs within each `block` of so many jets, pooled."""
    true = sample.level("true")
    chosen = first_by_lot(true, true.inside(pt), count)
    jets, own = ak.drop_none(sample.jets("true", chosen), axis=0), true.where(chosen)
    weights = unfolding["weights"][chosen] if unfolding else own["weight"]

    def histogram(one: Column, other: Column) -> Any:
        second = {} if one is other else {"others": jets[other], "other_weights": weights[other]}
        options: dict[str, Any] = {"edges": EDGES, "total_pt": _TOTAL_PT, "rotate": True, **second}
        return js.emd.histogram(jets[one], weights=weights[one], threads=work.threads, **options)

    # Files may be sorted by the hard pT, but every block must be like every other.
    order = np.argsort(own["event"])
    sets = own.flavours.values() if by_label else (own.is_forward, ~own.is_forward)
    blocks = [np.array_split(order[inside[order]], -(-len(own) // block)) for inside in sets]
    result: dict[str, Any] = {}
    for pair, both in zip(_PAIRS, combinations_with_replacement(blocks, 2), strict=True):
        counts = js.emd.pool(map(histogram, *both)).metadata
        result |= {f"{pair} {f.name}": getattr(counts, f.name) for f in fields(PairCounts)}
    return result


def _counts(stage: Stage) -> list[PairCounts]:
    return [PairCounts(*(stage[f"{pair} {f.name}"] for f in fields(PairCounts))) for pair in _PAIRS]
