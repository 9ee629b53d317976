"""Every tagger's score for the calorimeter's jets, as tables of columns."""

from collections.abc import Collection
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

import jetsmith as js
from jetsmith.studies.stages import MODEL, Stage, Work
from jetsmith.studies.top_w import masses, reconstruction
from jetsmith.studies.top_w.samples import PARTS, is_in_part, load
from jetsmith.studies.top_w.targets import LEAST_CONSTITUENTS, LEAST_MASS, MOMENTS, TARGETS
from jetsmith.studies.top_w.training import Taggers

Table = dict[str, NDArray[Any]]

CALIBRATION = "calibration"  # its key among the taggers
# With the paper's 15 GeV, too many top jets have under three subjets for a cut to keep 80%.
FINER_SCALE = 10
MODELS = {
    "top": ("top_bdt", "top_dnn", "top_quick_dnn", "topodnn", "top"),
    "w": ("w_bdt", "w_dnn", "w_quick_dnn", "w"),
}

_LABELS = ("id", "true_pt", "true_trimmed_mass", "parton", "contained")


def tabulate(work: Work, jets: Stage, process: str, taggers: Taggers) -> Table:
    """One file's jets. Those of the training get their moments, and NaN for every score."""
    loaded = masses.calibrated(load([jets], process, "clusters", PARTS), taggers[CALIBRATION])
    table = {name: ak.to_numpy(loaded[name]) for name in _LABELS} | _moments(loaded, work.threads)
    table |= {f"is_{part}": is_in_part(loaded, process, part) for part in PARTS}
    for target in TARGETS.values() if process == "dijet" else [TARGETS[process]]:
        scored = target.wanted(loaded, process) & ~table["is_training"]
        table |= _spread(_scores(loaded[scored], [target.name], taggers, work.threads), scored)
    return table


def tag_events(events: ak.Array, taggers: Taggers, threads: int) -> Table:
    """The same columns for each event's hardest trimmed jet; NaN for an event without one."""
    clusters = events["particles"]
    jets = reconstruction.trimmed(reconstruction.large_jets(clusters, threads), threads)
    jets = js.select(jets, min_pt=1, leading=1)
    flat = reconstruction.flat_jets(
        jets,
        reconstruction.track_sums(jets, events["tracks"], clusters, threads),
        wide=reconstruction.wide_constituents(jets, clusters, threads),
    )
    flat = masses.calibrated(flat, taggers[CALIBRATION])
    table = _moments(flat, threads) | _scores(flat, TARGETS, taggers, threads)
    return _spread(table, ak.to_numpy(ak.num(jets)) > 0)


def score(model: Stage, jets: ak.Array, threads: int) -> NDArray[Any]:
    # TopoDNN is also judged below the range of its training, on the others' jets.
    wider = (
        {"trained_on": {"min_pt": TARGETS["top"].pt_range[0]}} if "topodnn" in model.name else {}
    )
    return np.asarray(ak.to_numpy(js.Tagger(model.folder / MODEL, **wider)(jets, threads=threads)))


def _moments(jets: ak.Array, threads: int) -> Table:
    names = {"pt": "calibrated_pt", "mass": "combined_mass"}
    kinematics = ("pt", "eta", "phi", "mass", "calo_mass", "ta_mass")
    table = {name: ak.to_numpy(jets[names.get(name, name)]) for name in kinematics}
    return table | _observed(jets, MOMENTS, threads)


def _scores(jets: ak.Array, targets: Collection[str], taggers: Taggers, threads: int) -> Table:
    table = {name: score(taggers[name], jets, threads) for t in targets for name in MODELS[t]}
    plain = reconstruction.without_em_fraction(jets)
    table |= {f"{name}_plain": score(taggers[name], plain, threads) for name in targets}
    is_heavy = ak.to_numpy(jets["combined_mass"]) > LEAST_MASS
    is_sparse = ak.to_numpy(ak.num(jets["constituents"])) < LEAST_CONSTITUENTS
    for name in table:
        if name.endswith(("_bdt", "_dnn")):  # the mass alone decides on jets unlike the training's
            table[name] = np.where(is_heavy, np.where(is_sparse, 1, table[name]), np.nan)
    if "top" in targets:
        table |= _observed(jets, ["log_chi"], threads)
        finer = js.shower_deconstruction(jets, splitting_scale=FINER_SCALE, threads=threads)
        table["log_chi_finer"] = ak.to_numpy(finer["log_chi"])
        table |= _observed(jets["wide"], ["htt_mass", "htt_pt", "htt_tag"], threads)
    return table


def _observed(jets: ak.Array, names: list[str], threads: int) -> Table:
    values = js.observe(jets, names, threads=threads)
    return {name: ak.to_numpy(values[name]) for name in names}


def _spread(table: Table, among: NDArray[np.bool_]) -> Table:
    spread = {name: np.full(len(among), np.nan) for name in table}
    for name, values in table.items():
        spread[name][among] = values
    return spread
