"""The eight taggers of the paper's Table 1, and two on constituents."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith import stats, train
from jetsmith.execute import Result
from jetsmith.sim import strange
from jetsmith.studies.stages import Stage, Study, Work
from jetsmith.studies.strange.samples import FLAVORS, SIZES, Files, Size, load

TITLES = {
    "truth_cut1": "Truth Cut1",
    "truth_bdt3": "Truth BDT3",
    "cut1": "Cut1",
    "cut1_plus": "Cut1+",
    "bdt3": "BDT3",
    "bdt4": "BDT4",
    "cnn3": "CNN3",
    "cnn4": "CNN4",
    "pfn": "PFN",
    "pfn_identified": "PFN with K/π",
}
FRACTIONS = list(strange.COLUMNS[:4])

Scores = Mapping[str, NDArray[Any]]
"""One tagger's scores, by flavour."""

_SPLIT = {"test": 0.4, "validation": 0.1}
_TREES = {"model": "bdt", "leaves": 8}
_CURVE_TEST_JETS = 10_000
_CURVE_VALIDATION = 0.2
_CURVE_JETS_SEEN = 25_000

# Impact parameters count only where the detector finds V0s: Delphes' own are not smeared.
_DEFINE = {
    "has_v0s": "isfinite(jet.ks_fraction)",
    "is_track": "has_v0s and isfinite(track_d0)",
    "d0_pull": "where(is_track, abs(track_d0 / track_d0_error), 0)",
    "dz_pull": "where(is_track, abs(track_dz / track_dz_error), 0)",
}
_MOMENTUM = ["log(pt_fraction)", "pt_fraction", "hypot(deta, dphi)"]
_PARTICLES = [
    *_MOMENTUM,
    "log1p(d0_pull)",
    "log1p(dz_pull)",
    "where(is_track, log1p(abs(track_d0)), 0)",
    "where(is_track, tanh(track_d0) * charge, 0)",
    "pt_fraction * (hypot(d0_pull, dz_pull) > 4)",
    "pt_fraction * is_neutral_hadron",
    "pt_fraction * is_photon",
]
_IDENTITY = [
    {"value": "kaon_probability", "missing": 0},
    {"value": "kaon_probability * pt_fraction", "missing": 0},
    "abs(pdg_id) == 2212",
]
_V0S = [*_MOMENTUM, "pdg_id == 310", "sign(pdg_id) * (pdg_id != 310)", "log(hypot(vx, vy))"]


def recipes(size: Size) -> dict[str, dict[str, Any]]:
    """The options of `train.fit` for each trained tagger."""
    cnn = {"model": "cnn", "padding": False, "epochs": size.cnn_epochs, "batch_size": 128}
    cnn |= {"optimizer": "adadelta", "learning_rate": 0.3, "schedule": "cosine", "average": True}
    pfn = {
        "model": "pfn",
        "define": _DEFINE,
        "features": [{"value": name, "missing": 0} for name in FRACTIONS],
        "kinds": True,
        "particle_features": _PARTICLES,
        "vertex_features": _V0S,
        "collections": {"vertices": {"of": "v0s"}},
        "particle_layers": [48, 48],
        "layers": [64, 64],
        "epochs": size.particle_epochs,
        "learning_rate": 0.003,
        "schedule": "cosine",
        "average": True,
        "ensemble": size.ensemble,
    }
    return {
        "truth_bdt3": _TREES,
        "bdt3": _TREES | {"features": FRACTIONS[:3]},
        "bdt4": _TREES | {"features": FRACTIONS},
        "cnn3": cnn | {"image": strange.IMAGE | {"channels": strange.IMAGE["channels"][:3]}},
        "cnn4": cnn | {"image": strange.IMAGE},
        "pfn": pfn,
        "pfn_identified": pfn | {"particle_features": [*_PARTICLES, *_IDENTITY]},
    }


def train_one(study: Study, sample: str, name: str, jets: Files) -> Stage:
    """The stage has the `Scores` of the test jets, and their places as FLAVOR_jets."""
    options = recipes(SIZES[study.size])[name] | _SPLIT | {"seed": study.seed}
    return study.stage(f"{sample}-{name}", _train, files=jets, options=options)


def train_all(study: Study, sample: str, jets: Files, identified: Files) -> dict[str, Stage]:
    return {
        name: train_one(study, sample, name, identified if name == "pfn_identified" else jets)
        for name in recipes(SIZES[study.size])
    }


def cuts(jets: Mapping[str, ak.Array]) -> dict[str, Scores]:
    """These need no training, so every jet is a test jet."""
    fields = {"truth_cut1": ("truth", "cut1"), "cut1": "cut1", "cut1_plus": "cut1_plus"}
    return {n: {f: ak.to_numpy(jets[f][field]) for f in FLAVORS} for n, field in fields.items()}


def curve(scores: Scores) -> stats.Roc:
    return stats.roc(scores["strange"], scores["down"])


def learning_curve(study: Study, name: str, jets: Files, whole: Stage) -> dict[int, stats.Estimate]:
    """The best accuracy of the stage `whole`'s tagger, by the number of its training jets."""
    size = SIZES[study.size]
    stages = {}
    for count in size.training_sizes:
        options = recipes(size)[name] | {"seed": study.seed}
        if "epochs" in options:  # few jets need more passes to be learnt
            more = min(4 * size.cnn_epochs, _CURVE_JETS_SEEN // count)
            options |= {"epochs": max(size.cnn_epochs, more), "patience": 2}
        stages[count] = study.stage(
            f"{whole.name}-{count}",
            _train_on_few,
            files=jets,
            whole=whole,
            count=count,
            options=options,
        )
    return {
        count: curve({f: stage[f][:_CURVE_TEST_JETS] for f in FLAVORS}).best_accuracy
        for count, stage in (stages | {whole["training_jets"]: whole}).items()
    }


def fit(
    work: Work, jets: Mapping[str, ak.Array], output: Any = None, **options: Any
) -> train.Model:
    """Without `features`, trees take the three fractions of the generator's particles."""
    takes_truth = options["model"] == "bdt" and "features" not in options
    samples = {
        flavor: train.Sample(_truth_inputs(own) if takes_truth else own, events=own["event"])
        for flavor, own in jets.items()
    }
    return train.fit(
        samples, output, overwrite=True, threads=work.threads, progress=work.progress, **options
    )


def training_jets(model: train.Model) -> int:
    record: Any = model.description.trained_on.sample
    return sum(sample["training_jets"] for sample in record["samples"].values())


def _truth_inputs(jets: ak.Array) -> NDArray[np.float64]:
    truth = jets["truth"]
    columns = [truth["neutral_pion"], truth["k_long"], truth["k_short"] + truth["k_short_pipi"]]
    return np.column_stack([ak.to_numpy(column) for column in columns])


def _train(work: Work, files: Files, options: Mapping[str, Any]) -> Result:
    model = fit(work, load(files), **options)
    result: dict[str, Any] = {"history": model.history, "training_jets": training_jets(model)}
    for flavor, held in model.test.items():
        order = np.argsort(held.positions)
        result |= {flavor: held.scores[order], f"{flavor}_jets": held.positions[order]}
    return result


def _train_on_few(
    work: Work, files: Files, whole: Stage, count: int, options: Mapping[str, Any]
) -> Result:
    jets, each = load(files), round(count / 2 / (1 - _CURVE_VALIDATION))
    test = {flavor: whole[f"{flavor}_jets"] for flavor in FLAVORS}
    few = {f: jets[f][np.setdiff1d(np.arange(len(jets[f])), test[f])[:each]] for f in FLAVORS}
    # By their own ids, none of these events would be drawn for validation.
    few = {f: ak.with_field(own, np.arange(len(own)), "event") for f, own in few.items()}
    model = fit(work, few, test=0, validation=_CURVE_VALIDATION, **options)
    return {
        f: model.predict(jets[f][test[f][:_CURVE_TEST_JETS]], threads=work.threads) for f in FLAVORS
    }
