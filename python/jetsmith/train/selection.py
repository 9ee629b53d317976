"""Which jet-level features are worth having: forward selection, and the comparison of groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.execute import Progress
from jetsmith.stats import Estimate
from jetsmith.support.threads import thread_count
from jetsmith.tagging.description import Feature
from jetsmith.train.fitting import checked_samples, fit
from jetsmith.train.samples import Reader, Sample
from jetsmith.train.settings import TrainSettings
from jetsmith.train.store import Store
from jetsmith.train.weighting import training_weights

# These have done their work once the features and weights are in a table.
_OF_JETS = {"preset", "input", "stored", "grooming", "reweight_pt", "subsample", "trained_on"}
_OF_FEATURES = {"features", "define", "observables", "groom"}


@dataclass(frozen=True)
class FeatureRanking:
    """The `features` in the order of their selection, and the `rejections` after adding each."""

    features: list[str]
    rejections: list[Estimate]

    @property
    def chosen(self) -> list[str]:
        """The fewest features whose rejection is within one standard deviation of the highest."""
        best = max(self.rejections, key=_merit)
        enough = _merit(best) - np.nan_to_num(best.error)
        count = next(n for n, found in enumerate(self.rejections, 1) if _merit(found) >= enough)
        return self.features[:count]

    def __str__(self) -> str:
        steps = zip(self.features, self.rejections, strict=True)
        return "\n".join(f"+ {feature}: {rejection}" for feature, rejection in steps)


def select_features(
    samples: Mapping[str, Any],
    efficiency: float,
    *,
    most: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> FeatureRanking:
    """Add features one at a time, always the one that brings the highest background rejection.

    Parameters
    ----------
    samples
        The signal and then the background, as for `fit`. Their test events decide each step, so
        measure the final tagger on others.
    efficiency
        The signal efficiency at which rejections are compared.
    most
        Stop at this many features. Ranking all n takes n (n + 1) / 2 trainings.
    **options
        Those of `fit`, whose `features` are the candidates. The model is "bdt" by default.
    """
    if most is not None and most < 1:
        raise ValueError(f"most must be 1 or more, not {most!r}")
    table = _Table(samples, efficiency, options, threads)
    left, steps = list(table.names), min(most or len(table.names), len(table.names))
    ranking = FeatureRanking([], [])
    for step in range(steps):
        trials = {name: table.rejection([*ranking.features, name]) for name in left}
        best = max(left, key=lambda name: _merit(trials[name]))
        left.remove(best)
        ranking.features.append(best)
        ranking.rejections.append(trials[best])
        if progress:
            progress("selecting features", step + 1, steps)
    return ranking


def compare_features(
    samples: Mapping[str, Any],
    groups: Mapping[str, Sequence[Any]],
    efficiency: float,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Estimate]:
    """Train on each named group of features, and return its background rejection.

    All groups are judged on the same jets: those that can be trained on with every feature.
    The other arguments are those of `select_features`.
    """
    if "features" in options:
        raise ValueError("the groups give the features; leave the option features out")
    parsed = {}
    for name, group in groups.items():
        if isinstance(group, str) or not group:
            raise ValueError(f"the group {name} must be a list of one or more features")
        parsed[name] = TrainSettings.parse({"model": "bdt", "features": group}).features
    every = dict.fromkeys(feature for group in parsed.values() for feature in group)
    table = _Table(samples, efficiency, options | {"features": list(every)}, threads)
    rejections = {}
    for name, features in parsed.items():
        rejections[name] = table.rejection([_name(feature) for feature in features])
        if progress:
            progress("comparing groups", len(rejections), len(groups))
    return rejections


class _Table:
    """The features and final weights of the usable jets, computed once for all trainings."""

    def __init__(
        self,
        samples: Mapping[str, Any],
        efficiency: float,
        options: Mapping[str, Any],
        threads: int | None,
    ) -> None:
        default = {} if options.get("preset") else {"model": "bdt"}
        settings = TrainSettings.parse({**default, **options})
        named = checked_samples(samples, settings)
        _check(settings, named, efficiency)
        self.names = [_name(feature) for feature in settings.features]
        if len(set(self.names)) < len(self.names):
            raise ValueError("a formula stands twice among the features")
        self._efficiency, self._threads = efficiency, thread_count(threads)
        self._options = settings.model_dump(exclude_unset=True, exclude=_OF_JETS | _OF_FEATURES)
        store = Store(Reader(settings, settings.describe(), self._threads), named, None)
        weights = training_weights(store, settings)
        self._samples = {}
        for number, name in enumerate(named):
            own = np.flatnonzero(store.usable & (store.sample == number) & (weights != 0))
            self._samples[name] = store.tensors(own)["features"], weights[own], store.events[own]

    def rejection(self, features: Sequence[str]) -> Estimate:
        columns = [self.names.index(name) for name in features]
        samples = {
            name: Sample(values[:, columns], weights=weights, events=events)
            for name, (values, weights, events) in self._samples.items()
        }
        try:
            model = fit(samples, threads=self._threads, **self._options)
        except ValueError as error:
            raise ValueError(f"with {', '.join(features)}: {error}") from error
        return model.roc().rejection(self._efficiency)


def _check(settings: TrainSettings, samples: Mapping[str, Sample], efficiency: float) -> None:
    if not 0 < efficiency < 1:
        raise ValueError(f"an efficiency lies between 0 and 1, not at {efficiency!r}")
    if settings.model not in ("bdt", "dense"):
        raise ValueError(f'features are compared with "bdt" or "dense", not {settings.model!r}')
    if len(samples) != 2 or settings.objective == "regression" or not settings.test:
        raise ValueError("comparing features needs two classes, and a share of test events")
    if any(sample.columns is not None for sample in samples.values()):
        raise ValueError("plain arrays have no named features; give jets or files")


def _name(feature: Feature) -> str:
    return feature.value.text


def _merit(rejection: Estimate) -> float:
    return -np.inf if np.isnan(rejection.value) else rejection.value
