"""Works out the least that an analysis has to read from one input."""

from collections.abc import Iterator

from jetsmith.batch.analysis import EVENT_NUMBERS, LABELS, Analysis
from jetsmith.batch.corrections import RAW_FACTOR
from jetsmith.batch.events import object_field
from jetsmith.batch.settings import GENERATOR_JETS
from jetsmith.io import Source
from jetsmith.io.kinematics import POLAR
from jetsmith.io.layouts.own import OwnJets
from jetsmith.jets.clustering import LEARNED
from jetsmith.jets.definition import read_info
from jetsmith.sim import DETECTOR_OUTPUTS, Detector, labels


def fields_to_read(analysis: Analysis, source: Source, sample: str | None) -> list[str]:
    """The fields for `source.read`. Raises ValueError if the analysis does not fit the file."""
    names = _jet_names(analysis, sample)
    detector = _detector_for(analysis, source)
    simulated = detector_outputs(analysis, sample) if detector else []
    with source.naming_the_file():
        _refuse_misfits(analysis, source, sample)
        fields = [
            *(detector.fields(source.holds) if detector else _jet_fields(analysis, source, names)),
            *(f for f in _event_fields(analysis, names) if f.partition(".")[0] not in simulated),
            *_label_fields(analysis, source, names),
        ]
    fields = list(dict.fromkeys(fields))
    source.check(fields)
    return fields


def detector_outputs(analysis: Analysis, sample: str | None) -> list[str]:
    """The collections and branches that the analysis takes from its detector, not from the file."""
    if analysis.detector is None:
        return []
    used = {
        field.partition(".")[0] for field in _event_fields(analysis, _jet_names(analysis, sample))
    }
    if analysis.settings.jets.strangeness and analysis.detector.card.v0.enabled:
        used.add("v0s")
    return [name for name in DETECTOR_OUTPUTS if name in used]


def _detector_for(analysis: Analysis, source: Source) -> Detector | None:
    table = analysis.settings.detector
    if not (table and table.keep_existing and "particles" in source.holds):
        return analysis.detector
    return analysis.detector_for(read_info(source.read(0, 0, ["particles"])["particles"]).inputs)


def _jet_names(analysis: Analysis, sample: str | None) -> list[str]:
    return [name for formula in analysis.jet_expressions(sample) for name in formula.names]


def _jet_fields(analysis: Analysis, source: Source, names: list[str]) -> Iterator[str]:
    jets, tables = analysis.settings.jets, analysis.substructures.values()
    particles = "jets.constituents" if jets.stored else "particles"
    if jets.stored:
        in_formulas = [name.removeprefix("stored.") for name in names if name.startswith("stored.")]
        yield from ["jets", *(f"jets.{branch}" for branch in (*jets.branches, *in_formulas))]
    if not jets.stored or analysis.groomers or jets.needs_constituents:
        yield particles
    yield from (f"{particles}.{field}" for table in tables for field in table.named_fields)
    if jets.strangeness:
        yield from [f"{particles}.pdg_id", *({"v0s"} & source.holds.keys())]

    # These are read only if the file has them. Their user says what it misses.
    wanted = [field for table in tables for field in table.particle_fields]
    if jets.algorithm == LEARNED and not jets.stored:
        wanted += ["charge", "pdg_id"]
    for tagger in analysis.taggers.values():
        needs = tagger.needs
        wanted += needs.particle_fields
        if needs.constituents:
            yield particles
        if jets.stored:
            yield from (f"jets.{f}" for f in needs.jet_fields if f in source.holds.get("jets", ()))
            if needs.vertices and "jets.vertices" in source.holds:
                yield "jets.vertices"
    yield from (f"{particles}.{f}" for f in wanted if f in source.holds.get(particles, ()))


def _event_fields(analysis: Analysis, jet_names: list[str]) -> Iterator[str]:
    objects = analysis.settings.objects
    names = analysis.event_names
    names += [name.removeprefix("event.") for name in jet_names if name.startswith("event.")]
    wanted: dict[str, list[str]] = {name: [] for name in objects}
    for name in (*names, *analysis.copied_branches):
        if found := object_field(name, objects):
            wanted[found[0]] += [found[1]] if found[1] != "count" else []
        elif name not in EVENT_NUMBERS:
            yield name
    yield from (masses.tracks for masses in analysis.masses if masses.tracks)
    for name, table in objects.items():
        if table.collection == GENERATOR_JETS:
            yield "particles"
            continue
        fields = [*wanted[name], *table.fields, *(n for cut in table.select for n in cut.names)]
        fields += POLAR if table.match or table.overlap else ()
        yield from [f"{table.collection}.{field}" for field in fields] or [table.collection]


def _label_fields(analysis: Analysis, source: Source, names: list[str]) -> Iterator[str]:
    if not analysis.settings.jets.labels:
        return
    used = analysis.settings.output.jets or set(LABELS) & set(names)
    for label, collection in zip(LABELS, labels.FIELDS, strict=True):
        if collection == "decays" and "decays" not in source.holds and "truth" in source.holds:
            collection = "truth"
        if analysis.settings.jets.stored and label in source.holds.get("jets", ()):
            yield f"jets.{label}"
        elif label in names or (used and collection in source.holds and "partons" in source.holds):
            yield collection


def _refuse_misfits(analysis: Analysis, source: Source, sample: str | None) -> None:
    """These would all run, and give something else than was meant."""
    jets = analysis.settings.jets
    steps = [step for step in analysis.corrections_for(sample) if step.settings.factor]
    corrected = RAW_FACTOR.removeprefix("stored.") in source.holds.get("jets", ())
    if jets.stored and corrected and steps and steps[0].settings.start is None:
        raise ValueError(
            f"these jets are already corrected; under [corrections.{steps[0].name}]"
            ' say start = "raw" to undo that first, or start = "stored" to add to it'
        )
    if isinstance(source.reader, OwnJets) and analysis.is_normalised(sample):
        raise ValueError(
            "the file holds selected jets, not all events, so it cannot be normalised; "
            "give the cross_section in the run that writes it"
        )
    counts_jets = jets.leading or analysis.settings.events.min_jets > 1
    if jets.stored and source.reader.one_jet and counts_jets:
        hint = '; cut on "stored.jet_index"' if isinstance(source.reader, OwnJets) else ""
        raise ValueError(f"each entry is one jet, so leading and min_jets mean nothing here{hint}")
