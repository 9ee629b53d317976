"""An analysis ready to run: its settings, the files that they name, and what follows from both."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from jetsmith.batch.calibrations import Column, Masses, ScaleFactor, WorkingPoint
from jetsmith.batch.corrections import NOMINAL, Correction
from jetsmith.batch.luminosity import LumiMask
from jetsmith.batch.settings import AnalysisSettings, SoftDropTable, Substructure, part
from jetsmith.io.kinematics import POLAR
from jetsmith.io.tables.base import DESCRIPTION_KEY
from jetsmith.jets.clustering import Clustering
from jetsmith.jets.grooming import SoftDrop, Trimming
from jetsmith.jets.selection import Selection
from jetsmith.sim import Detector, strange
from jetsmith.support.expressions import Expression
from jetsmith.support.names import unknown_name
from jetsmith.support.paths import located
from jetsmith.support.text_files import parse_toml, read_text, without_version
from jetsmith.tagging import Tagger
from jetsmith.tagging.learned import LearnedClustering

AnalysisLike = str | os.PathLike[str] | Mapping[str, Any]

MOMENTUM = ("pt", "eta", "rapidity", "phi", "mass")
EVENT_NUMBERS = ("run", "lumi", "event")
LABELS = ("parton", "contained")
_SHIPPED = Path(__file__).parent / "analyses"


def load_analysis(given: AnalysisLike) -> "Analysis":
    """Take a TOML file, the name of a shipped analysis, or the same tables as a dictionary."""
    if isinstance(given, Mapping):
        tables = without_version(given, "the analysis")
        return Analysis(tables, json.dumps(given, default=str), Path(), "the analysis")
    path = _find(given)
    with path.open("rb") as file:
        if file.read(5).startswith((b"root\0", b"PAR1", b"\x89HDF", b"HepMC")):
            raise ValueError(
                f"{path} is not an analysis file; the analysis comes before the inputs"
            )
    text = read_text(path)
    return Analysis(parse_toml(text, path), text, path.parent, str(given))


def _find(given: str | os.PathLike[str]) -> Path:
    path = Path(given)
    if path.exists() and not path.is_dir():
        return path
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    if str(given).lower() in shipped:
        return shipped[str(given).lower()]
    if path.suffix or len(path.parts) > 1:
        raise FileNotFoundError(f"the analysis file {path} does not exist")
    raise unknown_name("analysis", str(given), shipped)


class Analysis:
    """Making one finds every mistake that can be found without opening an input."""

    def __init__(self, tables: Mapping[str, Any], text: str, folder: Path, source: str) -> None:
        self.text, self.folder = text, folder
        self.settings = settings = AnalysisSettings.parse(tables, source=source)
        self._faults: list[str] = []
        self.selection = part(settings.jets, Selection, leading=None)
        # With corrections, any jet may be moved into the range.
        loosened = {"min_pt": settings.jets.uncorrected_min_pt} if settings.rescales_jets else {}
        self.clustering = self._clustering(**loosened)
        unused = dict.fromkeys(["min_pt", "max_abs_eta", "area", "subtract_rho", "soft_killer"])
        self.generator_clustering = self._clustering(**unused)
        self.groomers: dict[str, Any] = {
            name: part(table, SoftDrop if isinstance(table, SoftDropTable) else Trimming)
            for name, table in settings.groom.items()
        }
        self._load_files()
        self.variations = [
            NOMINAL,
            *(name for step in self.corrections for name in step.variations),
        ]
        if not self._faults:  # a model that did not load leaves its columns unknown
            self._check_names()
        if self._faults:
            raise ValueError(f"{source}: " + "\n".join(self._faults))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker has loaded the models anew, and they must be those of the recipe."""
        self.__dict__.update(state)
        if self._model_digests() != self.recipe["model"]:
            raise ValueError("a worker found another model than the one that this run began with")

    @property
    def substructures(self) -> dict[str, Substructure]:
        """The tables that write for a jet, by the prefix of their columns."""
        return {"": self.settings.jets} | {f"{n}_": t for n, t in self.settings.groom.items()}

    def is_normalised(self, sample: str | None) -> bool:
        return sample is not None and self.settings.samples[sample].cross_section is not None

    def detector_for(self, inputs: str | None) -> Detector | None:
        """The detector that events go through, if their particles are of this kind."""
        keeps = self.settings.detector and self.settings.detector.keep_existing
        return None if keeps and inputs not in (None, "generator") else self.detector

    def corrections_for(self, sample: str | None) -> list[Correction]:
        return [step for step in self.corrections if step.applies_to(sample)]

    def jet_expressions(self, sample: str | None) -> list[Expression]:
        rules = [rule for rule in self.rules.values() if rule.is_for(sample)]
        found = self._jet_expressions(self.corrections_for(sample))
        return [item[1] for item in found] + [e for rule in rules for e in rule.expressions]

    @property
    def event_names(self) -> list[str]:
        """What the formulas on events take from the file. In a histogram, `n_jets` is counted."""
        events = self.settings.events
        formulas = [*events.select, *filter(None, [events.weight])]
        histograms = [h for h in self.settings.histograms.values() if h.per == "event"]
        shown = [n for h in histograms for e in h.expressions for n in e.names if n != "n_jets"]
        return [name for formula in formulas for name in formula.names] + shown

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """What a chunk's result depends on. Cross sections and file lists are not part of it."""
        tables = self.settings.model_dump(mode="json", exclude={"luminosity", "samples", "groom"})
        tables["groom"] = {n: t.model_dump(mode="json") for n, t in self.settings.groom.items()}
        if self.settings.jets.stored:  # these have no default algorithm
            tables["jets"] |= {"algorithm": None} | self.settings.jets.stated
        files = {
            "correction file": [step.path for step in self.corrections],
            "calibration file": [step.path for step in self.masses]
            + [rule.path for rule in self.rules.values() if not isinstance(rule, Column)],
            "luminosity mask": [self._mask_path] if self.lumi_mask else [],
        }
        digests = {kind: [_digest(path) for path in paths] for kind, paths in files.items()}
        detector = self.detector and self.detector.recipe
        return {"analysis": tables, "model": self._model_digests(), "detector": detector, **digests}

    def _model_digests(self) -> list[str]:
        files = [path for tagger in self.taggers.values() for path in tagger.files]
        return [_digest(path) for path in (*files, *self._clustering_files)]

    def _clustering(self, **changes: Any) -> Clustering | LearnedClustering | None:
        found = None if self.settings.jets.stored else self.settings.jets.clustering(**changes)
        if isinstance(found, LearnedClustering):
            return found.relative_to(self.folder.resolve())
        return found

    def _load_files(self) -> None:
        self.corrections: list[Correction] = []
        self.taggers: dict[str, Tagger] = {}
        self.lumi_mask: LumiMask | None = None
        self.detector: Detector | None = None
        self._clustering_files: list[Path] = []
        if isinstance(self.clustering, LearnedClustering):
            with self._noting_faults("jets"):
                self._clustering_files = self.clustering.clusterer.files
        if detector := self.settings.detector:
            with self._noting_faults("detector"):
                self.detector = Detector(detector.relative_to(self.folder.resolve()))
        area = "stored.area" if self.settings.jets.stored else "area"
        for name, correction in self.settings.corrections.items():
            with self._noting_faults(f"corrections.{name}"):
                self.corrections.append(Correction(name, correction, self.folder, area))
        for name, tagger in self.settings.taggers.items():
            with self._noting_faults(f"taggers.{name}"):
                self.taggers[name] = Tagger.from_settings(tagger.relative_to(self.folder.resolve()))
        self._load_calibrations()
        if mask := self.settings.events.lumi_mask:
            with self._noting_faults("events.lumi_mask"):
                self._mask_path = located(self.folder, mask)
                self.lumi_mask = LumiMask(self._mask_path)

    def _load_calibrations(self) -> None:
        self.masses: list[Masses] = []
        self.rules: dict[str, Column | WorkingPoint | ScaleFactor] = {  # by their place in the file
            f"columns.{name}": Column(name, text) for name, text in self.settings.columns.items()
        }
        for name, masses in self.settings.masses.items():
            with self._noting_faults(f"masses.{name}"):
                self.masses.append(Masses(name, masses, self.folder))
                if self.masses[-1].tracks and self.settings.jets.stored:
                    raise ValueError("tracks are associated with clustered jets, not stored ones")
                if self.masses[-1].tracks and isinstance(self.clustering, LearnedClustering):
                    raise ValueError("learned jets have no catchment area to take tracks from")
        for name, cuts in self.settings.working_points.items():
            with self._noting_faults(place := f"working_points.{name}"):
                self.rules[place] = WorkingPoint(name, cuts, self.folder)
        for name, factors in self.settings.scale_factors.items():
            with self._noting_faults(place := f"scale_factors.{name}"):
                self.rules[place] = ScaleFactor(name, factors, self.folder)

    def _check_names(self) -> None:
        written = [*self._early_columns(), *self._late_columns(), *self._bookkeeping_columns()]
        for name, count in Counter(written).items():
            if count > 1:
                self._faults.append(f"{count} columns of the output would be named {name!r}")
        suffixes = [variation and f"_{variation}" for variation in self.variations]
        stored = [name + suffix for name in self.settings.histograms for suffix in suffixes]
        stored += [*self.settings.samples, "Jets", DESCRIPTION_KEY]
        for name, count in Counter(stored).items():
            if count > 1 and self.settings.histograms:
                self._faults.append(f"{count} objects in the output would be named {name!r}")
        formulas = [*self._jet_expressions(self.corrections), *self._rule_expressions()]
        for place, expression, valid in formulas:
            prefixes = ("event.", "stored.") if self.settings.jets.stored else ("event.",)
            from_the_file = [name for name in expression.names if name.startswith(prefixes)]
            try:
                expression.check([*valid, *from_the_file], kind="column")
            except ValueError as error:
                hint = " (branches are written event.NAME, or for stored jets stored.NAME)"
                late = set(expression.names) & (set(self._late_columns()) - set(valid))
                if late:
                    hint = f" ({late.pop()} is computed later: cut on it with select)"
                if place in self.rules and not isinstance(self.rules[place], Column):
                    hint = ' (columns = {NAME = "FORMULA"} renames a column of its file)'
                self._faults.append(f"{place}: {error}{hint}")

    def _rule_expressions(self) -> Iterator[tuple[str, Expression, list[str]]]:
        """Working points and scale factors see the columns of those before them."""
        valid = [*self._early_columns(), *self._computed_columns()]
        for place, rule in self.rules.items():
            yield from ((place, expression, valid) for expression in rule.expressions)
            valid = [*valid, *rule.derived(None)]

    def _jet_expressions(
        self, corrections: list[Correction]
    ) -> Iterator[tuple[str, Expression, list[str]]]:
        """Each formula on jets, with its place in the file and the columns that it can use."""
        early = self._early_columns()
        every = [*early, *self._late_columns(), "jet_index", "n_jets"]
        for step in corrections:
            yield from ((f"corrections.{step.name}", e, early) for e in step.expressions)
        yield from (("jets.preselect", e, early) for e in self.settings.jets.preselect)
        yield from (("jets.select", e, every) for e in self.settings.jets.select)
        for name, histogram in self.settings.histograms.items():
            if histogram.per == "jet":
                yield from ((f"histograms.{name}", e, every) for e in histogram.expressions)

    def _early_columns(self) -> list[str]:
        """Those that exist before any substructure is computed."""
        jets = self.settings.jets
        columns = [*MOMENTUM, *(f"stored_{branch}" for branch in jets.branches)]
        columns += [*self.pileup_columns, *(strange.COLUMNS * jets.strangeness)]
        for name, objects in self.settings.objects.items():
            if objects.match:
                fields = dict.fromkeys(["matched", "delta_r", *POLAR, *objects.fields])
                columns += [f"{name}_{field}" for field in fields]
        return columns + list(LABELS if jets.labels else ())

    def _late_columns(self) -> list[str]:
        derived = [name for rule in self.rules.values() for name in rule.derived(None)]
        return self._computed_columns() + derived

    def _computed_columns(self) -> list[str]:
        columns = [name for step in self.masses for name in step.columns]
        for prefix, table in self.substructures.items():
            names = [*MOMENTUM] if prefix else []
            names += ["zg", "rg"] if isinstance(table, SoftDropTable) else []
            names += [observable.column for observable in table.observables]
            columns += [prefix + name for name in names]
        return columns + [c for name, tagger in self.taggers.items() for c in tagger.columns(name)]

    def _bookkeeping_columns(self) -> list[str]:
        columns = ["file", "sample", "entry", "jet_index", "weight", "selected", *EVENT_NUMBERS]
        columns += [name.replace(".", "_") for name in self.copied_branches]
        for variation in self.variations[1:]:
            columns += [f"{name}_{variation}" for name in ("pt", "mass", "weight", "selected")]
        lists = ("constituents", "lund", "image")
        return columns + [prefix + name for prefix in self.substructures for name in lists]

    @property
    def pileup_columns(self) -> list[str]:
        jets = self.settings.jets
        return ["area", "pileup_density"] if jets.subtract_rho else ["area"] * bool(jets.area)

    @property
    def copied_branches(self) -> list[str]:
        always = ("entry", "weight", *EVENT_NUMBERS)
        return [name for name in self.settings.events.branches if name not in always]

    @contextmanager
    def _noting_faults(self, place: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError) as error:
            self._faults.append(f"{place}: {error}")


def _digest(path: Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
