"""The models of the shipped analysis, and how they do across their range."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import awkward as ak
import numpy as np

from jetsmith import stats
from jetsmith.execute import Result
from jetsmith.studies.stages import MODEL, Stage, Study, Work
from jetsmith.studies.strange import samples, taggers
from jetsmith.studies.strange.samples import FLAVORS, MAX_ABS_ETA, MAX_PT, MIN_PT, Files
from jetsmith.studies.strange.summary import figures_of_merit

FILES = {"bdt4": "strange-bdt4.onnx", "cnn4": "strange-cnn4.onnx", "strange": "strange.onnx"}

_PT_EDGES = (MIN_PT, 50, 150, MAX_PT)
_ETA_EDGES = (0, 1.5, MAX_ABS_ETA)


def make(study: Study, central: Sequence[Files]) -> dict[str, Any]:
    """Train the models, copy them to the folder models/, and return their figures by region."""
    events = samples.wide_events(study)
    wide, delphes = (samples.find_jets(study, events, d, leading=2) for d in ("paper", "delphes"))
    stages = {}
    for name, options in _recipes(study).items():
        files = [wide, delphes, *central] if name == "strange" else [wide]
        stages[name] = study.stage(f"shipped-{name}", _train, files=files, options=options)
        study.publish(stages[name].folder / MODEL, f"models/{FILES[name]}")
    jets = samples.load(wide)
    figures = {
        region: _figures(jets, stages, 0, field, low, high)
        for region, (field, low, high) in _regions().items()
    }
    alone = {"strange": stages["strange"]}
    figures["Delphes' rules"] = _figures(samples.load(delphes), alone, 1, "pt", MIN_PT, MAX_PT)
    return {"figures": figures, "training_jets": {n: s["training_jets"] for n, s in stages.items()}}


def _recipes(study: Study) -> dict[str, dict[str, Any]]:
    papers = taggers.recipes(samples.SIZES[study.size])
    limits = {"min_pt": MIN_PT, "max_pt": MAX_PT, "max_abs_eta": MAX_ABS_ETA}
    common = {"test": 0.3, "seed": study.seed, "trained_on": limits}
    # The floor on |η| keeps the paper's very central jets from standing out.
    context = ["log(pt)", "max(abs(eta), 0.5)", "has_v0s"]
    return {
        # With these features, a jet whose K_S are unknown gets no score. CNN4's tells nothing else.
        "bdt4": papers["bdt4"]
        | common
        | {"features": [{"value": name, "missing": None} for name in taggers.FRACTIONS]},
        "cnn4": papers["cnn4"] | common | {"features": ["0 * ks_fraction"]},
        "strange": papers["pfn"]
        | common
        | {"features": [*papers["pfn"]["features"], *context], "reweight_pt": "strange"},
    }


def _train(work: Work, files: Sequence[Files], options: Mapping[str, Any]) -> Result:
    """Returns as FLAVOR_N the scores of each of `files`: NaN but for test jets in range."""
    parts = [samples.load(sample) for sample in files]
    jets = {f: ak.concatenate([_measured(part[f]) for part in parts]) for f in FLAVORS}
    model = taggers.fit(work, jets, work.folder / MODEL, **options)
    result: dict[str, Any] = {
        "training_jets": taggers.training_jets(model),
        "history": model.history,
    }
    for flavor, held in model.test.items():
        scores = np.full(len(jets[flavor]), np.nan)
        scores[held.positions] = held.scores
        ends = np.cumsum([len(part[flavor]) for part in parts])
        result |= {f"{flavor}_{n}": own for n, own in enumerate(np.split(scores, ends[:-1]))}
    return result


def _measured(jets: ak.Array) -> ak.Array:
    return ak.without_field(jets, "truth") if "truth" in jets.fields else jets


def _regions() -> dict[str, tuple[str, float, float]]:
    regions: dict[str, tuple[str, float, float]] = {"all": ("pt", MIN_PT, MAX_PT)}
    regions |= {f"{low}–{high} GeV": ("pt", low, high) for low, high in pairwise(_PT_EDGES)}
    return regions | {f"|η| {a}–{b}": ("eta", a, b) for a, b in pairwise(_ETA_EDGES)}


def _figures(
    jets: Mapping[str, ak.Array],
    stages: Mapping[str, Stage],
    part: int,
    field: str,
    low: float,
    high: float,
) -> dict[str, dict[str, stats.Estimate]]:
    """Of each column of the analysis, on the test jets whose |field| lies in a range."""
    scores: dict[str, dict[str, Any]] = {name: {} for name in ("cut1", "cut1_plus", *stages)}
    events = []
    for flavor, own in jets.items():
        size = np.abs(ak.to_numpy(own[field]))
        chosen = np.isfinite(stages["strange"][f"{flavor}_{part}"]) & (low <= size) & (size < high)
        if not chosen.any():
            return {}
        events.append(ak.to_numpy(own["event"])[chosen])
        for name in scores:
            column = stages[name][f"{flavor}_{part}"] if name in stages else ak.to_numpy(own[name])
            scores[name][flavor] = column[chosen]
    return {
        name: figures_of_merit(
            stats.roc(own["strange"], own["down"], events=(events[0], events[1]))
        )
        for name, own in scores.items()
        if np.isfinite(own["strange"]).any()
    }
