"""The tables of an analysis file. Most are the settings of the layer that does the work."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar, cast

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    field_validator,
    model_validator,
)

from jetsmith.batch.calibrations import MassSettings, ScaleFactorSettings, WorkingPointSettings
from jetsmith.batch.corrections import CorrectionSettings
from jetsmith.batch.histograms import HistogramSettings
from jetsmith.io import InputSettings
from jetsmith.jets.clustering import LEARNED, Clustering
from jetsmith.jets.grooming import Groomer, SoftDrop, Trimming
from jetsmith.jets.images import ImageSettings
from jetsmith.jets.observables import Observable
from jetsmith.jets.selection import Selection
from jetsmith.jets.top_taggers import Deconstruction, HepTopTagging
from jetsmith.sim import DetectorSettings
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.settings import OneOrSeveral, Settings, as_list
from jetsmith.tagging import TaggerSettings
from jetsmith.tagging.learned import LearnedClustering

USUAL_PARTICLE_FIELDS = ("pdg_id", "charge")
GENERATOR_JETS = "generator_jets"
TOP_TAGGER_OBSERVABLES = {  # by the key that holds their options
    "hep_top_tagger": ("htt_mass", "htt_pt", "htt_tag"),
    "shower_deconstruction": ("log_chi",),
}
_CLUSTERING_KEYS = {*Clustering.model_fields, *LearnedClustering.model_fields}

Part = TypeVar("Part", bound=Settings)


def _check_label(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"{name!r} names columns, so it may hold only letters, digits and _")
    return name


Label = Annotated[str, AfterValidator(_check_label)]


def part(table: Settings, kind: type[Part], **changes: Any) -> Part:
    """The keys of a table that belong to one of the settings that it is made of."""
    given = {key: getattr(table, key) for key in kind.model_fields if key in table.model_fields_set}
    return kind.parse({key: v for key, v in (given | changes).items() if v is not None})


class Substructure(Settings):
    """What to write for a jet, groomed or not, beside its momentum."""

    observables: OneOrSeveral[Observable] = ()
    constituents: Annotated[bool | tuple[str, ...], BeforeValidator(as_list)] = False
    lund: bool = False
    images: ImageSettings | None = None
    hep_top_tagger: HepTopTagging | None = None
    shower_deconstruction: Deconstruction | None = None

    @field_validator("images", mode="before")
    @classmethod
    def _switch_images(cls, given: Any) -> Any:
        return {} if given is True else None if given is False else given

    @model_validator(mode="after")
    def _check_top_taggers(self) -> Self:
        for key, names in TOP_TAGGER_OBSERVABLES.items():
            if getattr(self, key) and not any(o.name in names for o in self.observables):
                raise ValueError(f"{key} has no effect without the observable {' or '.join(names)}")
        return self

    @property
    def particle_fields(self) -> list[str]:
        """What to read beside the momenta, where a file has it."""
        fields = [field for observable in self.observables for field in observable.particle_fields]
        fields += self.images.particle_fields if self.images else ()
        return fields + list(USUAL_PARTICLE_FIELDS if self.constituents is True else ())

    @property
    def named_fields(self) -> tuple[str, ...]:
        return self.constituents if isinstance(self.constituents, tuple) else ()

    @property
    def needs_constituents(self) -> bool:
        return bool(self.observables or self.constituents is not False or self.lund or self.images)


class JetsTable(Clustering, Selection, Substructure):
    stored: str | bool = False  # the file's own jets; true takes its usual collection
    branches: OneOrSeveral[str] = ()
    uncorrected_min_pt: float | None = Field(None, ge=0)
    preselect: OneOrSeveral[Expression] = ()
    select: OneOrSeveral[Expression] = ()
    labels: bool = True
    strangeness: bool = False
    model: str | None = None  # this and the next are for learned clustering
    input_min_pt: float | None = None

    def clustering(self, **changes: Any) -> Clustering | LearnedClustering:
        """The keys that say how jets are found."""
        kind = LearnedClustering if self.algorithm == LEARNED else Clustering
        if foreign := sorted(_CLUSTERING_KEYS & self.model_fields_set - kind.model_fields.keys()):
            raise ValueError(f'algorithm = "{self.algorithm}" takes no {", ".join(foreign)}')
        return cast("Clustering | LearnedClustering", part(self, kind, **changes))

    @property
    def stated(self) -> dict[str, Any]:
        """What the table says of how the jets are made, or were."""
        given = [key for key in ("algorithm", "radius") if key in self.model_fields_set]
        return {key: getattr(self, key) for key in given if getattr(self, key) is not None}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Takes the place of Clustering's own check, which stored jets would fail."""
        only_for_clustering = _CLUSTERING_KEYS - Selection.model_fields.keys()
        clash = sorted(only_for_clustering & self.model_fields_set - self.stated.keys())
        if self.stored and clash:
            raise ValueError(
                f"stored jets are not clustered again, so they take no {', '.join(clash)}"
            )
        if not self.stored:
            if self.branches:
                raise ValueError("only stored jets have branches; an event's go under [events]")
            self.clustering()
        return self


class TrimTable(Trimming, Substructure):
    pass


class SoftDropTable(SoftDrop, Substructure):
    pass


def _groom_table(given: Any) -> Any:
    if not isinstance(given, Mapping):
        raise ValueError("each groomer is a table of its own, such as [groom.trimmed]")
    plain: Any = TypeAdapter(Groomer).validate_python(
        {k: given[k] for k in given.keys() & {"method"}}
    )
    table = SoftDropTable if isinstance(plain, SoftDrop) else TrimTable
    return table.model_validate({**given, "method": plain.method})


class DetectorTable(DetectorSettings):
    keep_existing: bool = False  # an input that has been through a detector is taken as it is


class EventsTable(Settings):
    lumi_mask: str | None = None
    select: OneOrSeveral[Expression] = ()
    weight: Expression | None = None  # a further factor, which the normalisation does not see
    min_jets: int = Field(default=0, ge=0)
    branches: OneOrSeveral[str] = ()


class ObjectsTable(Settings):
    """Another collection: counted in event cuts, matched to jets, or removing jets near it."""

    collection: str
    select: OneOrSeveral[Expression] = ()
    overlap: float | None = Field(None, gt=0)
    match: float | None = Field(None, gt=0)
    unique: bool = False  # no object is the partner of two jets
    fields: OneOrSeveral[str] = ()

    @model_validator(mode="after")
    def _fields_need_a_match(self) -> Self:
        if (self.fields or self.unique) and self.match is None:
            raise ValueError("fields and unique concern a jet's partner, so they need match")
        return self


class SampleTable(Settings):
    """Without a cross section (in pb) the sample is data, and its weights stay as they are."""

    files: OneOrSeveral[str] | None = Field(None, min_length=1)
    cross_section: float | None = Field(None, gt=0)


class OutputTable(Settings):
    jets: bool = True  # false keeps only the histograms


class AnalysisSettings(Settings):
    """A whole analysis file."""

    luminosity: float = Field(1.0, gt=0)  # in inverse picobarns
    samples: dict[Label, SampleTable] = Field(default_factory=dict)
    input: InputSettings = Field(default_factory=InputSettings)
    objects: dict[Label, ObjectsTable] = Field(default_factory=dict)
    events: EventsTable = Field(default_factory=EventsTable)
    detector: DetectorTable | None = None
    jets: JetsTable
    corrections: dict[Label, CorrectionSettings] = Field(default_factory=dict)
    groom: dict[Label, Annotated[TrimTable | SoftDropTable, PlainValidator(_groom_table)]] = Field(
        default_factory=dict
    )
    masses: dict[Label, MassSettings] = Field(default_factory=dict)
    taggers: dict[Label, TaggerSettings] = Field(default_factory=dict)
    columns: dict[Label, Expression] = Field(default_factory=dict)
    working_points: dict[Label, WorkingPointSettings] = Field(default_factory=dict)
    scale_factors: dict[Label, ScaleFactorSettings] = Field(default_factory=dict)
    histograms: dict[Label, HistogramSettings] = Field(default_factory=dict)
    output: OutputTable = Field(default_factory=OutputTable)

    @property
    def rescales_jets(self) -> bool:
        return bool(self.corrections or (self.detector and self.detector.calibrate_jets))

    @model_validator(mode="before")
    @classmethod
    def _name_histogram_values(cls, given: Any) -> Any:
        """A histogram without a `value` shows the column of its own name."""
        if not isinstance(given, Mapping) or not isinstance(given.get("histograms"), Mapping):
            return given
        histograms = {
            name: {"value": name, **table} if isinstance(table, Mapping) else table
            for name, table in given["histograms"].items()
        }
        return {**given, "histograms": histograms}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for groomer in [t.jets for t in self.taggers.values()] + [
            m.jets for m in self.masses.values()
        ]:
            if groomer is not None:
                check_name("groomer", groomer, self.groom)
        for table in (self.corrections, self.scale_factors):
            for sample in (sample for step in table.values() for sample in step.samples or ()):
                check_name("sample", sample, self.samples)
        if self.masses and self.detector and self.detector.calibrate_jets:
            raise ValueError("[masses] sets the energy scale itself; leave calibrate_jets out")
        if sum(sample.files is None for sample in self.samples.values()) > 1:
            raise ValueError("only one sample can leave its files to the command line")
        normalised = any(sample.cross_section for sample in self.samples.values())
        if "luminosity" in self.model_fields_set and not normalised:
            raise ValueError("luminosity has no effect without a sample that has a cross_section")
        always_simulates = self.detector and not self.detector.keep_existing
        if not always_simulates and GENERATOR_JETS in {o.collection for o in self.objects.values()}:
            raise ValueError(
                f"{GENERATOR_JETS} are the jets before a [detector], and there is none"
                + " for the inputs that keep_existing leaves as they are" * bool(self.detector)
            )
        if self.detector and self.jets.stored:
            raise ValueError("[detector] makes new particles, so it cannot go with stored jets")
        if self.jets.uncorrected_min_pt is not None and (
            self.jets.stored or not self.rescales_jets
        ):
            raise ValueError("uncorrected_min_pt is for clustered jets that are then corrected")
        if not (self.output.jets or self.histograms):
            raise ValueError("with jets = false and no histograms there is nothing to write")
        return self
