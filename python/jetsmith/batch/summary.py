"""What a run tells its user at the end."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_MOST_LISTED = 10


@dataclass(frozen=True, repr=False)
class Summary:
    """The outcome of `jetsmith.run`. Printing it gives the cut flow.

    Attributes
    ----------
    rows
        The number of jets written.
    inputs
        For each input: path, sample, fingerprint, events, sum_of_weights, and why it was skipped.
    cut_flow
        For each sample (or "" without samples), the steps for "events" and for "jets".
    counts
        Dropped particles, jets that a tagger could not score, and the like.
    incomplete
        The columns that only some inputs had. In the rows of the others they are 0 or NaN.
    histograms
        `hist.Hist` objects, under the names that they have in the file.
    """

    rows: int
    inputs: list[dict[str, Any]]
    cut_flow: dict[str, dict[str, Any]]
    counts: dict[str, int]
    incomplete: list[str]
    histograms: dict[str, Any]

    @property
    def events(self) -> int:
        """The number of events read."""
        return sum(given["events"] for given in self.inputs)

    @property
    def skipped(self) -> list[str]:
        """The paths of the inputs that were left out as bad."""
        return [given["path"] for given in self.inputs if given["skipped"]]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for sample, flow in self.cut_flow.items():
            yield from [f"sample {sample}"] if sample else []
            yield from _aligned(_flow_table(flow))
            yield ""
        yield from (f"{count:,} {what}" for what, count in self.counts.items())
        if self.incomplete:
            yield f"0 or NaN for the inputs that lack them: {', '.join(self.incomplete)}"
        contents = Counter(given["fingerprint"] for given in self.inputs if given["events"])
        if copies := contents.total() - len(contents):
            yield f"Copies of other inputs, whose events count again: {_some(copies, 'file')}"
        reasons = [given["skipped"] for given in self.inputs if given["skipped"]]
        yield from (f"Skipped {reason}" for reason in reasons[:_MOST_LISTED])
        if len(reasons) > _MOST_LISTED:
            yield f"Skipped {len(reasons) - _MOST_LISTED:,} more; the output lists them all"
        written = [_some(self.rows, "jet")] if self.rows or not self.histograms else []
        written += [_some(len(self.histograms), "histogram")] if self.histograms else []
        yield (
            f"Wrote {' and '.join(written)} from {_some(self.events, 'event')} "
            f"in {_some(len(self.inputs) - len(reasons), 'file')}."
        )


def _flow_table(flow: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    events = [
        (f"  {s['step']}", f"{s['events']:,}", _rounded(s["weighted"])) for s in flow["events"]
    ]
    jets = [(f"  {step['step']}", f"{step['jets']:,}", "") for step in flow["jets"]]
    return [("events", "count", "weighted"), *events, ("jets", "", ""), *jets] if events else []


def _aligned(rows: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for step, count, weighted in rows:
        yield f"{step:<{widths[0]}}  {count:>{widths[1]}}  {weighted:>{widths[2]}}".rstrip()


def _rounded(weight: float) -> str:
    return f"{weight:,.0f}" if 1e5 <= abs(weight) < 1e15 else f"{weight:,.6g}"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
