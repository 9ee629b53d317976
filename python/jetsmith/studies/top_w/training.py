"""The trained taggers: the paper's on the calorimeter's jets, and the models that ship."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

import jetsmith as js
from jetsmith.jets.definition import read_info
from jetsmith.jets.records import with_info
from jetsmith.studies.stages import MODEL, Stage, Study, Work
from jetsmith.studies.top_w import masses
from jetsmith.studies.top_w.reconstruction import without_em_fraction
from jetsmith.studies.top_w.resimulation import resimulate
from jetsmith.studies.top_w.samples import MAX_ABS_ETA, PILEUP, PLAIN_CLUSTERS, Samples, load
from jetsmith.studies.top_w.targets import LEAST_CONSTITUENTS, LEAST_MASS, TARGETS, Target

COMBINED = {"input_mass": "stored.combined_mass", "input_pt": "stored.calibrated_pt"}
ANY_INPUTS = ("clusters", PLAIN_CLUSTERS, "generator", "energy_flow")
R08 = ("energy_flow_r08",)
# The appendix's network learns as much in a tenth of the time with larger and longer steps.
QUICK_DNN: dict[str, Any] = {
    "batch_size": 1000,
    "learning_rate": 0.01,
    "schedule": "cosine",
    "l1": 1e-5,
    "epochs": 30,
}

Taggers = Mapping[str, Stage]

_TOPODNN_MIN_PT = 450
_PLAIN_COPIES = 2  # so many of the resimulations are also shown without EM fractions
_PT_BINS, _ETA_EDGES = 12, (0.4, 0.8, 1.3)
_ABOUT = (
    "Pythia 8 (A14) at 13 TeV, flat in pT: {} against dijets. Clusters are the atlas card's with "
    f"a pile-up of {PILEUP}, and energy flow is the cms card's without pile-up."
)


@dataclass(frozen=True)
class Training:
    target: str
    options: Mapping[str, Any]
    views: Sequence[str] = ("clusters",)

    @property
    def resimulated(self) -> bool:
        """Whether it also gets the clusters of `resimulate`."""
        return self.options["preset"] == "top" and "clusters" in self.views


def _of_paper(target: str, model: str, **options: Any) -> Training:
    return Training(target, {"preset": f"{target}_{model}", "define": COMBINED, **options})


def _shipped(target: str, views: Sequence[str], suffix: str) -> dict[str, Training]:
    best: dict[str, Any] = {"preset": target, "ensemble": 1}
    if len(views) > 1:  # an epoch already shows each event several times
        best["epochs"] = 7
    if target == "top":
        best |= {"batch_size": 512, "weight_decay": 0.1} if len(views) > 1 else {"ensemble": 2}
    dnn = {"preset": f"{target}_dnn", **QUICK_DNN, "epochs": 30 // min(len(views), 2)}
    return {
        f"{target}{suffix}": Training(target, best, views),
        f"{target}-dnn{suffix}": Training(target, dnn, [v for v in views if v != PLAIN_CLUSTERS]),
    }


OF_PAPER = {f"{t}_{model}": _of_paper(t, model) for t in TARGETS for model in ("bdt", "dnn")}
OF_PAPER |= {f"{t}_quick_dnn": _of_paper(t, "dnn", **QUICK_DNN) for t in TARGETS}
OF_PAPER["topodnn"] = Training("top", {"preset": "topodnn", "patience": 3})
SHIPPED = {
    name: training
    for target in TARGETS
    for views, suffix in ((ANY_INPUTS, ""), (R08, "-energy-flow"))
    for name, training in _shipped(target, views, suffix).items()
}


def train(study: Study, samples: Samples, calibration: Stage, name: str, how: Training) -> Stage:
    """The stage that holds one tagger's `MODEL`."""
    options = {**how.options, "seed": study.seed}
    if study.size == "smoke":
        options |= {"epochs": 1, "ensemble": 1, "validation": 0.3}
    return study.stage(
        f"train-{name}",
        _train,
        samples={process: samples[process] for process in (how.target, "dijet")},
        calibration=calibration if "define" in options else None,
        how=replace(how, options=options),
        **({"copies": resimulate(study)} if how.resimulated else {}),
    )


def classes(
    samples: Samples,
    target: Target,
    views: Sequence[str],
    calibration: Stage | None,
    copies: Samples | None = None,
) -> dict[str, Any]:
    """The training jets of the signal and the background, each weighted to be flat in true pT.

    With a `calibration`, they are those that the paper's BDT and DNN are trained on. `copies`
    adds resimulated clusters.
    """
    found = {}
    for process in (target.name, "dijet"):
        jets = _in_views(samples[process], process, views, copies[process] if copies else [])
        jets = jets[target.wanted(jets, process)]
        if calibration is not None:
            jets = masses.calibrated(jets, calibration)
            enough = ak.num(jets["constituents"]) >= LEAST_CONSTITUENTS
            jets = jets[enough & (jets["combined_mass"] > LEAST_MASS)]
        found[process] = jets
    weights = _flat_and_alike(*found.values())
    return {
        process: js.train.Sample(jets, weights=own, events=jets["id"])
        for (process, jets), own in zip(found.items(), weights, strict=True)
    }


def _train(
    work: Work,
    samples: Samples,
    calibration: Stage | None,
    how: Training,
    copies: Samples | None = None,
) -> dict[str, Any]:
    target = TARGETS[how.target]
    low, high = target.pt_range
    if how.options["preset"] == "topodnn":
        low = _TOPODNN_MIN_PT
        jets, options = _for_topodnn(samples, target), dict(how.options)
    else:
        jets = classes(samples, target, how.views, calibration, copies)
        options = {**how.options, "reweight_pt": None}
    about = _ABOUT.format(f"{target.title} ({', '.join(how.views)})")
    about += " The clusters were also simulated again, without pile-up." * how.resimulated
    # A trimmed jet may lie a little beyond the generator jet, on which |η| is cut.
    valid = {"min_pt": low, "max_pt": high, "max_abs_eta": MAX_ABS_ETA + 0.1, "sample": about}
    model = js.train.fit(
        jets,
        work.folder / MODEL,
        overwrite=True,
        threads=work.threads,
        progress=work.progress,
        test=0,
        trained_on=valid,
        **options,
    )
    return {"history": model.history, "jets": {name: len(s.source) for name, s in jets.items()}}


def _for_topodnn(samples: Samples, target: Target) -> dict[str, Any]:
    """Any jet of a top quark is signal here, whether or not it contains the decay."""
    found = {}
    for process in (target.name, "dijet"):
        jets = load(samples[process], process, "clusters", ["training"])
        jets = jets[target.wanted(jets, process, contained=False) & (jets["pt"] > _TOPODNN_MIN_PT)]
        found[process] = js.train.Sample(jets, events=jets["id"])
    return found


def _in_views(
    stages: list[Stage], process: str, views: Sequence[str], copies: list[Stage]
) -> ak.Array:
    """Every training event once in each view and each copy."""
    first, *others = (load(stages, process, view, ["training"]) for view in views)
    others = [without_em_fraction(jets) for jets in others]
    for jets in (stage.afresh()["clusters"] for stage in copies):
        others.append(jets)
        if PLAIN_CLUSTERS in views:
            others.append(without_em_fraction(ak.to_packed(jets[jets["copy"] < _PLAIN_COPIES])))
    if not others:
        return first
    shared = [name for name in first.fields if all(name in jets.fields for jets in others)]
    every = [jets[shared] for jets in (first, *others)]
    return with_info(ak.concatenate(every), **vars(read_info(first)) | {"inputs": None})


def _flat_and_alike(signal: ak.Array, background: ak.Array) -> list[NDArray[np.float64]]:
    """Weights for both. The signal also gets the dijets' |η|, as its own tells how it was made."""
    pt = ak.to_numpy(background["true_pt"])
    edges = np.geomspace(pt.min(), pt.max(), _PT_BINS + 1)
    shape = (_PT_BINS, len(_ETA_EDGES) + 1)
    cells = [
        np.searchsorted(edges[1:-1], ak.to_numpy(jets["true_pt"])) * shape[1]
        + np.searchsorted(_ETA_EDGES, np.abs(ak.to_numpy(jets["eta"])))
        for jets in (signal, background)
    ]
    dijets = np.bincount(cells[1], minlength=shape[0] * shape[1]).reshape(shape)
    wanted = np.diff(edges)[:, None] * dijets / np.maximum(dijets.sum(axis=1, keepdims=True), 1)
    return [wanted.ravel()[own] / np.bincount(own)[own] for own in cells]
