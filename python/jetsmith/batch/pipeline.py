"""One chunk, from events to rows: select events, find jets, correct, select, look inside, tag."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.batch.analysis import EVENT_NUMBERS, LABELS, MOMENTUM, Analysis
from jetsmith.batch.calibrations import Column
from jetsmith.batch.corrections import NOMINAL
from jetsmith.batch.events import Events, field_of, object_field
from jetsmith.batch.exact import exact_sum
from jetsmith.batch.fields import detector_outputs
from jetsmith.batch.rows import Rows
from jetsmith.batch.settings import ObjectsTable, SoftDropTable
from jetsmith.batch.substructure import bulky_columns, observable_columns, threads_that_fit
from jetsmith.batch.table import as_numbers, check_written_names, copied_columns, number_columns
from jetsmith.io.kinematics import POLAR
from jetsmith.jets.definition import read_info
from jetsmith.jets.records import with_info
from jetsmith.jets.selection import match, remove_overlap
from jetsmith.sim import strange
from jetsmith.sim.labels import label_jets
from jetsmith.support.angles import delta_r
from jetsmith.support.arrays import Columns


class AnalysedChunk:
    """Runs the analysis on some events of one input. Afterwards, ask for what came of it."""

    def __init__(
        self, analysis: Analysis, read: ak.Array, sample: str | None, threads: int, *, is_data: bool
    ) -> None:
        self._analysis, self._settings = analysis, analysis.settings
        self._sample, self._threads = sample, threads
        self._event_flow: list[tuple[str, int, str]] = []
        self._jet_flow: list[tuple[str, int]] = []
        self._counts: Counter[str] = Counter()
        self._groomed: dict[str, ak.Array] = {}

        inputs = read_info(read["particles"]).inputs if "particles" in read.fields else None
        if detector := analysis.detector_for(inputs):
            read = detector.apply(read, detector_outputs(analysis, sample), threads=threads)
        events = self._select_events(read, is_data=is_data)
        jets = self._find_jets(events)
        if self._settings.jets.strangeness:
            jets = self._with_strangeness(jets, events.array)
        self._info = read_info(jets)
        self.rows = self._label_and_match(jets, events)
        self._correct()
        self._preselect()
        self.rows = self.rows.tidied()
        self._threads = threads_that_fit(self.rows.jets, threads)
        self._look_inside()
        self._calibrate()
        self._select()

    def tally(self) -> dict[str, Any]:
        """The cut flow and the counts, as JSON. Sums of weights are exact fractions."""
        flows = {"events": self._event_flow, "jets": self._jet_flow}
        return flows | {"counts": self._counts, "jet_info": asdict(self._info)}

    def jets(self, groomer: str | None) -> ak.Array:
        """The flat jets of the rows, plain or groomed."""
        if groomer is None:
            return self.rows.jets
        if groomer not in self._groomed:
            groom = self._analysis.groomers[groomer].apply
            self._groomed[groomer] = groom(self.rows.jets, threads=self._threads)
        return self._groomed[groomer]

    def columns(self) -> Columns:
        """The output's columns, but for those that only the assembly knows."""
        rows, events = self.rows, self.rows.events
        numbers = [name for name in EVENT_NUMBERS if name in events.array.fields]
        weights = events.weights[rows.event]
        columns = {
            "entry": events.lookup("entry")[rows.event],
            "jet_index": rows.positions().astype(np.int32),
            "weight": weights,
            **{name: events.lookup(name)[rows.event] for name in numbers},
            **{name: rows.lookup()(name) for name in (*rows.columns, *rows.derived)},
        }
        for variation in self._analysis.variations if len(rows.selected) > 1 else ():
            suffix, selected = variation and f"_{variation}", rows.selected[variation]
            columns |= {name + suffix: rows.lookup(variation)(name) for name in ("pt", "mass")}
            columns[f"weight{suffix}"] = np.where(selected, weights, 0.0)
            columns[f"selected{suffix}"] = selected
        for branch in self._analysis.copied_branches:
            name = branch.replace(".", "_")
            if object_field(branch, events.tables):
                columns[name] = events.lookup(branch)[rows.event]
            else:
                columns |= copied_columns(name, events.branch(branch)[rows.event])
        for prefix, table in self._analysis.substructures.items():
            columns |= bulky_columns(self.jets(prefix[:-1] or None), table, prefix, self._threads)
        check_written_names(columns)
        return columns

    def histograms(self) -> dict[tuple[str, str], NDArray[np.int64]]:
        """The exact sums of each histogram in each variation."""
        filled = {}
        for variation in self._analysis.variations:
            for name, histogram in self._settings.histograms.items():
                lookup, weights, wanted = self._entries(histogram.per, variation)
                filled[name, variation], undefined = histogram.fill(lookup, weights, wanted)
                if variation == NOMINAL:
                    self._counts[f"NaN entries left out of the histogram {name}"] += undefined
        return filled

    def _entries(self, per: str, variation: str) -> tuple[Any, NDArray[Any], NDArray[np.bool_]]:
        rows, events = self.rows, self.rows.events
        if per == "jet":
            return rows.lookup(variation), events.weights[rows.event], rows.selected[variation]
        counts = rows.counts(variation)

        def lookup(name: str) -> NDArray[Any]:
            return counts if name == "n_jets" else events.lookup(name)

        return lookup, events.weights, counts >= self._settings.events.min_jets

    def _select_events(self, read: ak.Array, *, is_data: bool) -> Events:
        table, mask = self._settings.events, self._analysis.lumi_mask
        weights = number_columns(read, ["weight"])["weight"]
        clustering = self._analysis.generator_clustering
        events = Events(read, weights, self._settings.objects, clustering, self._threads)
        self._count_events("read", weights)
        if "dropped" in read.fields:
            self._counts["invalid particles dropped"] += int(events.lookup("dropped").sum())
        passed = np.ones(len(events), dtype=bool)
        if mask:
            if is_data:
                if not {"run", "lumi"} <= set(read.fields):
                    raise ValueError("a luminosity mask needs run and luminosity block numbers")
                passed &= mask.accepts(events.lookup("run"), events.lookup("lumi"))
            self._count_events("luminosity mask", weights[passed])
        for cut in table.select:
            passed &= cut.holds(events.lookup)
            self._count_events(cut.text, weights[passed])
        events = events.keep(passed)
        if table.weight:
            events.weights = events.weights * table.weight.evaluate(events.lookup)
            if not np.isfinite(events.weights).all():
                entry = events.lookup("entry")[np.argmin(np.isfinite(events.weights))]
                raise ValueError(f"the weight {table.weight.text!r} is not finite at entry {entry}")
            self._count_events(f"weighted by {table.weight}", events.weights)
        return events

    def _find_jets(self, events: Events) -> ak.Array:
        if self._analysis.clustering is None:
            return _as_stated(events.array["jets"], self._settings.jets.stated)
        jets = self._analysis.clustering.apply(events.array["particles"], threads=self._threads)
        return self._analysis.detector.calibrate(jets) if self._analysis.detector else jets

    def _with_strangeness(self, jets: ak.Array, events: ak.Array) -> ak.Array:
        if "v0s" in events.fields:
            return strange.annotate(jets, events["v0s"])
        self._counts["events from a detector without V0s, so that what needs K_S is NaN"] += len(
            events
        )
        return strange.annotate(jets, None)

    def _label_and_match(self, jets: ak.Array, events: Events) -> Rows:
        rows = Rows.of(jets, events, self._analysis.variations)
        rows.columns |= number_columns(rows.jets, self._analysis.pileup_columns)
        rows.columns |= number_columns(rows.jets, strange.COLUMNS * self._settings.jets.strangeness)
        rows.columns |= number_columns(rows.jets, self._settings.jets.branches, "stored_")
        if self._settings.jets.labels and "partons" in events.array.fields and self._info.radius:
            labels = ak.flatten(label_jets(jets, events.array))
            rows.columns |= number_columns(labels, labels.fields)
        elif self._settings.jets.labels:  # an earlier run may have stored them
            rows.columns |= number_columns(rows.jets, [n for n in LABELS if n in rows.jets.fields])
        for name, table in self._settings.objects.items():
            if table.match:
                partners = _partners(rows, events.objects(name), table)
                rows.columns |= {f"{name}_{field}": values for field, values in partners.items()}
        return rows

    def _correct(self) -> None:
        rows = self.rows
        if steps := self._analysis.corrections_for(self._sample):
            scales = {NOMINAL: np.ones(len(rows))}
            for step in steps:
                scales = step.apply(scales, rows.lookup())
            rows.scales = scales
            rows.require(lambda lookup: lookup("pt") > 0)

    def _preselect(self) -> None:
        rows, table = self.rows, self._settings.jets
        if table.stored or self._settings.rescales_jets or table.max_pt or table.min_abs_eta:
            rows.require(partial(rows.survivors, self._analysis.selection.apply))
        self._count_jets("in the pT and η range")
        for name, objects in self._settings.objects.items():
            if objects.overlap:
                others = rows.events.objects(name)
                step = partial(remove_overlap, others=others, min_delta_r=objects.overlap)
                rows.require(partial(rows.survivors, step))
                self._count_jets(f"ΔR ≥ {objects.overlap:g} from {name}")
        for cut in table.preselect:
            rows.require(cut.holds)
            self._count_jets(cut.text)
        if (leading := table.leading) is not None:
            rows.require(lambda lookup: lookup("jet_index") < leading)
            self._count_jets(f"leading {leading}")

    def _look_inside(self) -> None:
        columns = self.rows.columns
        for prefix, table in self._analysis.substructures.items():
            jets = self.jets(prefix[:-1] or None)
            if prefix:
                names = [*MOMENTUM, "zg", "rg"] if isinstance(table, SoftDropTable) else MOMENTUM
                columns |= number_columns(jets, names, prefix)
            columns |= observable_columns(jets, table, prefix, self._threads)
        for name, tagger in self._analysis.taggers.items():
            jets = self.jets(self._settings.taggers[name].jets)
            scores = tagger.score(jets, threads=self._threads)
            columns |= dict(zip(tagger.columns(name), scores.values.values(), strict=True))
            self._counts[f"jets outside the range of {name}, scored NaN"] += scores.out_of_range
            self._counts[f"empty jets, scored NaN by {name}"] += scores.empty
            self._counts[f"jets with an undefined feature, scored NaN by {name}"] += (
                scores.undefined
            )

    def _calibrate(self) -> None:
        rows = self.rows
        for masses in self._analysis.masses:
            jets = self.jets(masses.settings.jets)
            rows.columns |= masses.compute(
                jets, rows.event, rows.events.array, self._analysis.clustering, self._threads
            )
        for rule in self._analysis.rules.values():
            rows.derived |= rule.derived(self._sample)
            if rule.is_for(self._sample) and not isinstance(rule, Column):
                outside = rule.outside(rows.lookup()) & rows.selected[NOMINAL]
                notice = f"jets outside the range of {rule.name}, given its nearest value"
                self._counts[notice] += int(np.count_nonzero(outside))

    def _select(self) -> None:
        rows, min_jets = self.rows, self._settings.events.min_jets
        for cut in self._settings.jets.select:
            rows.require(cut.holds)
            self._count_jets(cut.text)
        if min_jets > 1:
            rows.require(lambda lookup: lookup("n_jets") >= min_jets)
            self._count_jets(f"in events with {min_jets} or more")
        step = f"{min_jets} or more jets" if min_jets > 1 else "with a selected jet"
        self._count_events(step, rows.events.weights[rows.counts() > 0])
        self.rows = rows.tidied()
        if self.rows is not rows:
            self._groomed.clear()

    def _count_events(self, step: str, weights: NDArray[np.float64]) -> None:
        self._event_flow.append((step, len(weights), str(exact_sum(weights))))

    def _count_jets(self, step: str) -> None:
        self._jet_flow.append((step, int(np.count_nonzero(self.rows.selected[NOMINAL]))))


def _as_stated(jets: ak.Array, stated: Mapping[str, Any]) -> ak.Array:
    """Stored jets with the analysis's algorithm and radius, which must not contradict the file."""
    for key, value in stated.items():
        if (own := getattr(read_info(jets), key)) not in (None, value):
            raise ValueError(f"the stored jets have the {key} {own}, but [jets] says {value}")
    return with_info(jets, **stated) if stated else jets


def _partners(rows: Rows, others: ak.Array, table: ObjectsTable) -> Columns:
    """Each jet's match among `others`, with NaN where it has none."""
    jets = rows.nested(rows.lookup())
    nearest = match(jets, others, max_delta_r=table.match or 0, unique=table.unique)
    index = ak.to_numpy(ak.fill_none(ak.flatten(nearest), -1))
    matched = index >= 0
    counts = ak.to_numpy(ak.num(others))
    partners = ak.flatten(others)[((np.cumsum(counts) - counts)[rows.event] + index)[matched]]
    found = {}
    for name in (*POLAR, *table.fields):
        found[name] = np.full(len(rows), np.nan)
        found[name][matched] = as_numbers(field_of(partners, name), name)
    return {"matched": matched, "delta_r": delta_r(found, rows.columns)} | found
