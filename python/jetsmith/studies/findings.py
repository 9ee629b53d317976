"""Claims that a measured number lies in a range, with verdicts that follow from its error."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from jetsmith.plots.report import Report
from jetsmith.stats import Estimate

_RULE = "A claim holds if it lies a standard deviation inside its range, and fails if two outside."


class Finding(NamedTuple):
    """A claim of the paper, or an aim of our own, which errors do not excuse.

    >>> Finding("the DNN leads", "DNN / BDT", Estimate(1.05, 0.1), (1, math.inf)).verdict
    'consistent'
    """

    claim: str
    quantity: str
    measured: Estimate
    bounds: tuple[float, float]
    is_aim: bool = False
    stretch: float = math.inf  # a higher aim, which the verdict names if it is met too

    @property
    def verdict(self) -> str:
        (value, error), (low, high) = self.measured, self.bounds
        if not math.isfinite(value + error):
            return "not measured"
        if self.is_aim:
            beyond = f", and {self.stretch:g} too" * (value >= self.stretch)
            return "met" + beyond if low <= value <= high else "missed"
        if low + error <= value <= high - error:
            return "holds"
        return "consistent" if low - 2 * error < value < high + 2 * error else "fails"

    @property
    def expected(self) -> str:
        low, high = self.bounds
        if low == -math.inf:
            return f"below {high:g}"
        return f"{low:g} to {high:g}" if high < math.inf else f"above {low:g}"


def tabulate(report: Report, caption: str, findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """Add their table, with the rule for its verdicts, and return its rows for results.json."""
    header = ["claim", "quantity", "measured", "expected", "verdict"]
    rows = [{name: getattr(finding, name) for name in header} for finding in findings]
    report.table(f"{caption} {_RULE}", header, (list(row.values()) for row in rows))
    return rows
