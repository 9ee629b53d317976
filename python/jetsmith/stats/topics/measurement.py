"""Topics from files: what `jetsmith topics` does."""

import os
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from pydantic import Field

from jetsmith.io.paths import Inputs, expand_inputs
from jetsmith.stats.jet_rows import read_two_samples
from jetsmith.stats.topics.dependence import Independence, independence
from jetsmith.stats.topics.derived import Distributions, TopicRoc
from jetsmith.stats.topics.fitting import FitSettings, fit_pair
from jetsmith.stats.topics.histograms import Histogram, HistogramPair
from jetsmith.stats.topics.jets import make_pair
from jetsmith.stats.topics.result import Fit
from jetsmith.stats.topics.slices import Slices
from jetsmith.stats.topics.tables import pairing
from jetsmith.stats.topics.tables.entries import Table
from jetsmith.stats.topics.tables.files import holds_histograms, read_histograms, read_matrix
from jetsmith.support.expressions import Expression
from jetsmith.support.json_values import plain_values
from jetsmith.support.settings import OneOrSeveral

FORMAT_VERSION = 1

_FOR_JETS = ("select", "show", "slices", "slice_edges", "label", "stored")
_FOR_TABLES = ("error", "covariance", "density")


class MeasureSettings(FitSettings):
    """The options of `measure`."""

    observable: str | None = None
    first: str | None = None
    second: str | None = None
    select: OneOrSeveral[Expression] = ()
    show: OneOrSeveral[Expression] = ()
    slices: Expression | None = None
    slice_edges: tuple[float, ...] = ()
    label: Expression | None = None
    stored: str | None = None
    error: OneOrSeveral[str] = ()
    covariance: tuple[str, ...] = Field((), max_length=2)
    density: bool | None = None

    def refuse(self, names: tuple[str, ...], kind: str) -> None:
        for name in names:
            if getattr(self, name) not in (None, ()):
                raise ValueError(f"the option {name} does not apply to {kind}")


@dataclass(frozen=True)
class Outcome:
    """One fit, and what follows from it under each variable's name."""

    fit: Fit
    distributions: dict[str, Distributions]
    rocs: dict[str, TopicRoc]
    slices: dict[str, Slices] = field(default_factory=dict)
    independence: dict[str, Independence] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        found = self.fit.as_json()
        for kind in ("distributions", "rocs", "slices"):
            found[kind] = {name: _as_dict(own) for name, own in getattr(self, kind).items()}
        return dict(plain_values(found | {"independence": self.independence}))

    def __str__(self) -> str:
        lines = [repr(self.fit)]
        if not np.isnan(self.fit.kappas).any():
            for name, own in self.distributions.items():
                means = "{} in topic 1 and {} in topic 2".format(*own.means)
                lines.append(f"{name}: mean {means}; AUC {self.rocs[name].auc}")
            lines += [f"topic 1 in slices of {name}:\n{own}" for name, own in self.slices.items()]
        lines += [f"sample independence {name}: {own}" for name, own in self.independence.items()]
        return "\n".join(lines)


@dataclass(frozen=True)
class Measurement:
    """The `outcomes` by their group, such as a table's range of pT; a sole one is named ""."""

    samples: tuple[str, str]
    observable: str
    outcomes: dict[str, Outcome]
    remark: str

    def as_json(self) -> dict[str, Any]:
        """All numbers as plain values; NaN and infinity become None."""
        fits = [{"group": name, **own.as_json()} for name, own in self.outcomes.items()]
        names = {"samples": [*self.samples], "observable": self.observable, "input": self.remark}
        return {"format_version": FORMAT_VERSION, **names, "fits": fits}

    def __str__(self) -> str:
        lines = ["first sample: {}; second sample: {}".format(*self.samples), self.remark]
        for name, outcome in self.outcomes.items():
            indent = "  " * bool(name)
            lines += ["", *[name] * bool(name), indent + str(outcome).replace("\n", "\n" + indent)]
        return "\n".join(lines)


def measure(files: Inputs, versus: Inputs | None = None, **options: Any) -> Measurement:
    """Fit topics to files of jets or of histograms, and derive their distributions.

    Parameters
    ----------
    files, versus
        Both samples, or else the first and the second.
    **options
        Those of `fit`, and those of `jetsmith topics` with _ for -.
    """
    settings = MeasureSettings.parse(options)
    sides = [_listed(given) for given in (files, versus) if given is not None]
    kinds = {holds_histograms(source) for side in sides for source in side}
    if len(kinds) > 1:
        raise ValueError("give files of jets or files of histograms, not both")
    return _from_histograms(sides, settings) if True in kinds else _from_jets(sides, settings)


def _listed(given: Inputs) -> list[str]:
    return [os.fspath(own) for own in ([given] if isinstance(given, str | os.PathLike) else given)]


def _as_dict(result: Any) -> dict[str, Any]:
    found = {own.name: getattr(result, own.name) for own in fields(result)} | {
        "errors": result.errors
    }
    if isinstance(result, Distributions):
        found["means"] = result.means
        del found["covariance"]  # it grows with the square of the bins
    return found


def _from_histograms(sides: list[list[str]], settings: MeasureSettings) -> Measurement:
    settings.refuse(_FOR_JETS, "histograms")
    read = [[read_histograms(own, settings.observable) for own in expand_inputs(s)] for s in sides]
    given = [own for side in read for own in side]
    ready = [own for own in given if isinstance(own, Histogram)]
    if not ready:
        tables = [[own for own in side if isinstance(own, Table)] for side in read]
        return _from_tables(tables, sides, settings)
    if len(ready) != 2 or [len(side) for side in read] != [1, 1]:
        raise ValueError("give two histograms, as in: out.root:forward vs out.root:central")
    settings.refuse((*_FOR_TABLES, "first", "second"), "stored histograms")
    name = settings.observable or "the observable"
    outcome = _binned_outcome((ready[0], ready[1]), name, settings)
    return Measurement((sides[0][0], sides[1][0]), name, {"": outcome}, "with the stored errors")


def _from_tables(
    tables: list[list[Table]], paths: list[list[str]], settings: MeasureSettings
) -> Measurement:
    entries = [[entry for table in side for entry in table.entries] for side in tables]
    if not all(entries):
        raise ValueError("a table holds no values")
    if len(entries) == 1:
        sides, samples = pairing.split(entries[0], (settings.first, settings.second))
    else:
        sides = (
            pairing.select(entries[0], settings.first),
            pairing.select(entries[1], settings.second),
        )
        samples = settings.first or " ".join(paths[0]), settings.second or " ".join(paths[1])
    groups, errors = pairing.groups(sides), pairing.error_names(sides, settings.error)
    if settings.covariance and (len(settings.covariance), len(groups)) != (2, 1):
        raise ValueError("covariances go with one pair of histograms, and each needs its own")
    matrices = [read_matrix(path) for path in settings.covariance]
    reading, name = pairing.Reading(errors, settings.density, matrices), tables[0][0].observable
    outcomes = {}
    for group, own in groups.items():
        try:
            outcomes[group] = _binned_outcome(pairing.histograms(own, reading), name, settings)
        except ValueError as error:
            raise ValueError(f"{group}: {error}" if group else error) from None
    source = "the given matrices" if matrices else ", ".join(errors) or "the counts"
    return Measurement(samples, name, outcomes, f"bins of {name}, with errors from {source}")


def _binned_outcome(pair: tuple[Histogram, Histogram], name: str, settings: FitSettings) -> Outcome:
    fit = fit_pair(HistogramPair(pair), settings)
    return Outcome(fit, {name: fit.distributions()}, {name: fit.roc()})


def _from_jets(sides: list[list[str]], settings: MeasureSettings) -> Measurement:
    settings.refuse(_FOR_TABLES, "files of jets")
    if settings.observable is None:
        raise ValueError("name the observable to fit, or a histogram as in out.root:NAME")
    if (settings.slices is None) != (not settings.slice_edges):
        raise ValueError("slices and slice_edges go together")
    observable = Expression(settings.observable)
    shown = [observable, *settings.show]
    formulas = [*shown, *filter(None, (settings.slices, settings.label))]
    given = {"first sample": settings.first, "second sample": settings.second}
    conditions = {name: Expression(text) if text else None for name, text in given.items()}
    versus = sides[1] if len(sides) > 1 else None
    one, other = read_two_samples(
        sides[0], versus, formulas, conditions, select=settings.select, stored=settings.stored
    )
    columns = {own.text: (one.values(own), other.values(own)) for own in formulas}
    jets = {"weights": (one.weights, other.weights), "events": (one.events, other.events)}
    fit = fit_pair(make_pair(*columns[observable.text], **jets), settings)
    distributions = {own.text: fit.distributions(*columns[own.text]) for own in shown}
    outcome = Outcome(fit, distributions, {own.text: fit.roc(*columns[own.text]) for own in shown})
    if by := settings.slices:
        outcome.slices[by.text] = fit.slices(by=columns[by.text], edges=settings.slice_edges)
        outcome.independence[f"across {by.text}"] = outcome.slices[by.text].independence
    if label := settings.label:
        for own in shown:
            tests = independence(*columns[own.text], labels=columns[label.text], **jets)
            for value, test in tests.items():
                outcome.independence[f"of {own.text} where ({label.text}) is {value:g}"] = test
    rest = " ".join(versus) if versus else "all other jets"
    names = settings.first or " ".join(sides[0]), settings.second or rest
    remark = f"{observable.text} of {len(one):,} and {len(other):,} jets"
    return Measurement(names, observable.text, {"": outcome}, remark)
