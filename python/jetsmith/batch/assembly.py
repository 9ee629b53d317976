"""Writes the output from the stored results. It needs no input, model or analysis file."""

from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith.batch.analysis import MOMENTUM, Analysis
from jetsmith.batch.histograms import HistogramSettings
from jetsmith.batch.ledger import Ledger
from jetsmith.batch.samples import Input
from jetsmith.batch.substructure import image_shape
from jetsmith.batch.summary import Summary
from jetsmith.batch.table import pieces_to_write, placeholder
from jetsmith.execute import Result, Results
from jetsmith.io import TableWriter
from jetsmith.support.arrays import Columns

_PACKAGES = ("jetsmith", "fastjet", "awkward", "numpy", "uproot", "onnxruntime", "correctionlib")
_FEWEST_COLUMNS = {"entry": "i8", "jet_index": "i4", "weight": "f8"} | dict.fromkeys(MOMENTUM, "f8")


def describe(analysis: Analysis, inputs: Sequence[Input]) -> dict[str, Any]:
    """What `assemble` needs to know, as JSON."""
    settings, tables = analysis.settings, analysis.substructures
    return {
        "analysis text": analysis.text,
        "settings": analysis.recipe,
        "inputs": [[given.path, given.sample] for given in inputs],
        "samples": {name: sample.cross_section for name, sample in settings.samples.items()},
        "luminosity": settings.luminosity,
        "variations": analysis.variations,
        "images": {f"{p}image": image_shape(t.images) for p, t in tables.items() if t.images},
        "package versions": {
            name: found.version for name in _PACKAGES for found in distributions(name=name)
        },
    }


def assemble(description: Mapping[str, Any], results: Results, path: Path) -> Summary:
    ledger = Ledger(description, results.without_arrays(), results.failures())
    histograms = _Histograms(description, ledger)
    types = ledger.types or _FEWEST_COLUMNS
    rows = 0
    with TableWriter(path) as writer:

        def write(columns: Columns, file: int) -> None:
            whole = _with_origin(columns, file, description, ledger)
            for piece in pieces_to_write(whole, description["images"]):
                writer.write(piece)

        write({name: np.empty(0, dtype) for name, dtype in types.items()}, 0)
        for unit, result in results:
            if unit.size and not ledger.is_skipped(unit):
                file = unit.task["file"]
                histograms.add(result, ledger.inputs[file].sample)
                if count := len(result.get("column entry", ())):
                    write(_in_common_types(result, types), file)
                    rows += count
        summary = _summarise(ledger, rows, histograms.finished())
        writer.finish(_provenance(description, ledger, summary), summary.histograms)
    return summary


def _in_common_types(result: Result, types: Mapping[str, Any]) -> Columns:
    given = {name: result[f"column {name}"] for name in result["types"]}
    return {
        name: given[name].astype(t, copy=False) if name in given else placeholder(name, t, given)
        for name, t in types.items()
    }


def _with_origin(
    columns: Columns, file: int, description: Mapping[str, Any], ledger: Ledger
) -> Columns:
    """Add `file` and `sample`, and normalise the weights."""
    rows, sample = len(columns["entry"]), ledger.inputs[file].sample
    origin = {"file": np.full(rows, file, dtype=np.int32)}
    if sample is not None:
        origin["sample"] = np.full(rows, list(description["samples"]).index(sample), dtype=np.int32)
    weights = [f"weight_{name}" if name else "weight" for name in description["variations"]]
    scaled = {name: columns[name] * ledger.scales[sample] for name in weights if name in columns}
    return origin | columns | scaled


class _Histograms:
    def __init__(self, description: Mapping[str, Any], ledger: Ledger) -> None:
        tables = description["settings"]["analysis"]["histograms"]
        self._settings = {name: HistogramSettings.parse(table) for name, table in tables.items()}
        self._scales = ledger.scales
        self._keys = [(name, v) for name in tables for v in description["variations"]]
        self._sums = {
            (sample, name, variation): self._settings[name].empty_sums()
            for sample in ledger.scales
            for name, variation in self._keys
        }

    def add(self, result: Result, sample: str | None) -> None:
        for name, variation in self._keys:
            self._sums[sample, name, variation].add(result[f"histogram {name} {variation}"])

    def finished(self) -> dict[str, Any]:
        """Named NAME or NAME_VARIATION, and with samples in a folder for each."""
        finished = {}
        for (sample, name, variation), sums in self._sums.items():
            key = (f"{sample}/" if sample else "") + (f"{name}_{variation}" if variation else name)
            finished[key] = self._settings[name].as_hist(sums, self._scales[sample])
        return finished


def _summarise(ledger: Ledger, rows: int, histograms: dict[str, Any]) -> Summary:
    inputs = [
        {
            "path": totals.path,
            "sample": totals.sample,
            "fingerprint": totals.fingerprint,
            "events": totals.entries,
            "sum_of_weights": float(totals.sum_of_weights),
            "skipped": totals.skipped,
        }
        for totals in ledger.inputs
    ]
    flows = {name or "": flow.as_json(ledger.scales[name]) for name, flow in ledger.flows.items()}
    incomplete = sorted(name.replace("[]", "_") for name in ledger.incomplete)
    return Summary(rows, inputs, flows, dict(+ledger.counts), incomplete, histograms)


def _provenance(description: Mapping[str, Any], ledger: Ledger, summary: Summary) -> dict[str, Any]:
    samples = [
        {"name": name, "cross_section": cross_section, "scale": ledger.scales.get(name)}
        for name, cross_section in description["samples"].items()
    ]
    digests = {kind: v for kind, v in description["settings"].items() if kind != "analysis"}
    return {
        "analysis": description["analysis text"],
        "settings": description["settings"]["analysis"],
        "depends_on": digests,
        "versions": description["package versions"],
        "inputs": summary.inputs,
        "skipped": summary.skipped,
        "samples": samples,
        "luminosity": description["luminosity"],
        "cut_flow": summary.cut_flow,
        "counts": summary.counts,
        "jet_info": ledger.jet_info,
    }
