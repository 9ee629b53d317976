"""An analysis over input files as units of work: one unit is a range of entries of one file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from jetsmith.batch.analysis import Analysis
from jetsmith.batch.assembly import assemble, describe
from jetsmith.batch.fields import fields_to_read
from jetsmith.batch.pipeline import AnalysedChunk
from jetsmith.batch.samples import Input
from jetsmith.batch.sources import OpenSources
from jetsmith.batch.summary import Summary
from jetsmith.execute import Failure, Job, Pool, Result, Results, Shard, Unit
from jetsmith.io import BadFile, Source
from jetsmith.io.paths import is_url
from jetsmith.io.source import check_chunk_size, report_doubt

_MOST_LISTED = 10
_PILEUP_COLLISIONS_IN_A_UNIT = 3000
_SOFT_JET_PT = 5.0  # in GeV; an event has a hundred softer jets


@dataclass(frozen=True)
class _Survey:
    entries: int
    fingerprint: str
    edges: Sequence[int]  # of the units
    modified: int | None
    doubt: str | None


class AnalysisJob(Job):
    kind = "run"
    units_at_once = 8  # keeps a process under 1 GB
    needs_constituents = False  # even where the analysis does not

    def __init__(
        self,
        analysis: Analysis,
        inputs: Sequence[Input],
        *,
        chunk_size: int | None = None,
        skip_bad_files: bool = False,
    ) -> None:
        check_chunk_size(chunk_size)
        self.analysis, self.inputs = analysis, inputs
        self.recipe = analysis.recipe
        self._chunk_size, self._skip_bad_files = chunk_size, skip_bad_files
        self._tried: set[tuple[str | None, ...]] = set()
        self.sources = OpenSources(analysis.settings.input, analysis.settings.jets.stored)

    @property
    def description(self) -> Mapping[str, Any]:
        return describe(self.analysis, self.inputs) | {"chunk size": self._chunk_size}

    def plan(self, shard: Shard, pool: Pool) -> list[Unit]:
        """Each file counts as one stretch of the work, so a shard opens only its own files."""
        count = len(self.inputs)
        first = shard.index * count // shard.count
        files = range(first, -(-(shard.index + 1) * count // shard.count))
        found = dict(pool.map(AnalysisJob.survey, files, stage="opening files"))
        surveys = {file: found[file - first] for file in files}
        bad = [survey.message for survey in surveys.values() if isinstance(survey, Failure)]
        if bad and not self._skip_bad_files:
            raise _bad_files(bad)
        units = []
        for file, survey in surveys.items():
            if isinstance(survey, _Survey):  # said here, since workers have no terminal
                report_doubt(self.inputs[file].path, survey.doubt)
            parts = self._divide(file, survey)
            total = count * len(parts)
            units += [u for i, u in enumerate(parts) if shard.holds(file * len(parts) + i, total)]
        return units

    def survey(self, file: int, threads: int) -> _Survey | Failure:
        """Open an input, and find mistakes early: each kind of input is tried on zero events."""
        given = self.inputs[file]
        try:
            with self.sources.use(given.location) as source:
                return self._survey(source, given, threads)
        except BadFile as error:
            return Failure(f"{given.path}: {error.reason}")

    def compute(self, task: Any, threads: int) -> Result | Failure:
        given = self.inputs[task["file"]]
        if "bad" in task:
            return Failure(task["bad"])
        try:
            with self.sources.use(given.location) as source:
                if source.fingerprint != task["fingerprint"]:
                    raise ValueError(f"{given.path} changed while it was being read; run again")
                if source.entries:
                    return self._process(source, given, task["start"], task["stop"], threads)
                with suppress(ValueError):  # an empty file need not have the branches
                    return self._process(source, given, 0, 0, threads)
                return {}
        except BadFile as error:
            message = f"{given.path}: {error.reason}"
            if self._skip_bad_files:
                return Failure(message)
            raise _bad_files([message]) from error

    @staticmethod
    def assemble(description: Mapping[str, Any], results: Results, path: Path) -> Summary:
        return assemble(description, results, path)

    def result_of(self, chunk: AnalysedChunk) -> Result:
        columns = chunk.columns() if self.analysis.settings.output.jets else {}
        histograms = {f"histogram {n} {v}": sums for (n, v), sums in chunk.histograms().items()}
        types = {name: values.dtype.str for name, values in columns.items()}
        arrays = {f"column {name}": values for name, values in columns.items()}
        return {"tally": chunk.tally(), "types": types, **arrays, **histograms}

    def _survey(self, source: Source, given: Input, threads: int) -> _Survey:
        modified = None if is_url(given.location) else Path(given.location).stat().st_mtime_ns
        if not source.entries:
            return _Survey(0, source.fingerprint, [0, 0], modified, source.doubt)
        fields = self._fields(source, given)
        if (kind := (source.layout, given.sample, *fields)) not in self._tried:
            self._process(source, given, 0, 0, threads)
            self._tried.add(kind)
        if self._chunk_size:
            edges = [*range(0, source.entries, self._chunk_size), source.entries]
        else:
            most = _fitting(source.chunk_size_for(fields), self.analysis)
            edges = source.chunk_edges(fields, most)
        return _Survey(source.entries, source.fingerprint, edges, modified, source.doubt)

    def _fields(self, source: Source, given: Input) -> list[str]:
        fields = fields_to_read(self.analysis, source, given.sample)
        if self.needs_constituents and self.analysis.settings.jets.stored:
            fields.append("jets.constituents")
        return fields

    def _process(self, source: Source, given: Input, start: int, stop: int, threads: int) -> Result:
        events = source.read(start, stop, self._fields(source, given))
        is_data = not (source.reader.is_simulation or self.analysis.is_normalised(given.sample))
        try:
            chunk = AnalysedChunk(self.analysis, events, given.sample, threads, is_data=is_data)
            return self.result_of(chunk)
        except ValueError as error:
            place = f"{given.path}, entries {start} to {stop - 1}" if stop else given.path
            raise ValueError(f"{place}: {error}") from error

    def _divide(self, file: int, survey: _Survey | Failure) -> list[Unit]:
        if isinstance(survey, Failure):
            return [Unit({"file": file, "bad": survey.message}, 0)]
        sample = self.inputs[file].sample
        # The key leaves out the file's name and place, so that work outlives a changed list.
        content = [survey.fingerprint, survey.modified, sample, self.analysis.is_normalised(sample)]
        common = {"file": file, "fingerprint": survey.fingerprint, "entries": survey.entries}
        units = []
        for start, stop in pairwise(survey.edges):
            task = common | {"start": start, "stop": stop}
            units.append(Unit(task, stop - start, [*content, start, stop]))
        return units


def _fitting(readable: int, analysis: Analysis) -> int:
    """How many of the `readable` entries leave room for what the analysis makes of them."""
    tables = analysis.substructures.values()
    bulky = sum((t.constituents is not False) + t.lund + (t.images is not None) for t in tables)
    clustering = analysis.clustering
    many_jets = clustering is not None and clustering.min_pt < _SOFT_JET_PT
    entries = readable / (1 + bulky / 2 + many_jets)
    if analysis.detector and (pileup := analysis.detector.card.pileup.mean):
        entries = min(entries, _PILEUP_COLLISIONS_IN_A_UNIT / pileup)
    return max(1, int(entries))


def _bad_files(messages: Sequence[str]) -> OSError:
    more = [f"and {len(messages) - _MOST_LISTED} more"] * (len(messages) > _MOST_LISTED)
    advice = "--skip-bad-files (in Python, skip_bad_files=True) leaves out inputs that are bad."
    return OSError("\n".join([*messages[:_MOST_LISTED], *more, advice]))
