"""What an unfolding gives, how it prints, and its file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import jetsmith
from jetsmith.execute import whole_file
from jetsmith.io import TableWriter
from jetsmith.stats import Comparison, effective_size
from jetsmith.support.arrays import Floats

_MOST_UNREACHED = 0.2
_MOST_LOST = 0.05
_LEAST_SIZE_KEPT = 0.1
_MOST_CHI2_KEPT = 0.8
_CLEAR_MISMATCH = 10  # standard deviations of a χ²


@dataclass(frozen=True, eq=False, repr=False)
class Unfolding:
    """The result of `omnifold`. Printing it gives a summary.

    All weights are flat, with one for each simulated event. They include its prior weight, and
    those of the events with `has_reco` add up to the data's.

    Attributes
    ----------
    prior
        The weights before the first iteration.
    step1, step2
        The weights after that step of each iteration: (iterations, events).
    members, replicas
        The final weights of each member of the ensemble, and of each bootstrap replica.
    has_truth, has_reco
        Whether each event took part at that level.
    closure
        For each jet-level feature at detector level, the `Comparison` with the data of the
        "prior" and of the "unfolded" simulation.
    history
        For each member, step and iteration: the epochs trained, and the final loss, which is ln 2
        if nothing was left to learn.
    """

    prior: Floats
    step1: Floats
    step2: Floats
    members: Floats
    replicas: Floats
    has_truth: NDArray[np.bool_]
    has_reco: NDArray[np.bool_]
    closure: dict[str, dict[str, Comparison]]
    history: list[list[list[dict[str, float]]]]
    settings: dict[str, Any]
    columns: dict[str, NDArray[Any]]

    @property
    def weights(self) -> Floats:
        """The unfolded weights: those after the last step."""
        return np.asarray(self.step2[-1])

    @property
    def effective_size(self) -> float:
        """(Σw)² / Σw² of the unfolded events at particle level."""
        return effective_size(self.weights[self.has_truth])

    @property
    def effective_sizes(self) -> Floats:
        """The same after each iteration and step: (iterations, 2)."""
        steps = (self.step1, self.step2)
        return np.array([[effective_size(row[self.has_truth]) for row in s] for s in steps]).T

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust the weights."""
        before, after = effective_size(self.prior[self.has_truth]), self.effective_size
        sizes = f"The effective sample size is {after:,.0f}, from {before:,.0f} before unfolding."
        steps = [step for member in self.history for step in member[0]]
        unreached, lost = max(1 - s["covered"] for s in steps), max(s["lost"] for s in steps)
        advice = f"Check that both have the same selection and units, and no dummy values. {sizes}"
        if unreached > _MOST_UNREACHED:
            return [
                f"The classifier separates about {unreached:.0%} of the data from all of the "
                f"simulation, and no weights can describe those events. {advice}"
            ]
        if lost > _MOST_LOST:
            return [
                f"The classifier separates about {lost:.0%} of the simulation from all of the "
                f"data, and those events lose their weight. {advice}"
            ]
        if after < _LEAST_SIZE_KEPT * before:
            return [f"A few simulated events carry most of the weight. {sizes}"]
        return self._closure_warnings()

    def _closure_warnings(self) -> list[str]:
        """Two levels that have nothing to do with each other leave the prior as it was."""
        found = self.closure.values()
        before, after = (sum(own[name].chi2 for own in found) for name in ("prior", "unfolded"))
        ndf = sum(own["unfolded"].ndf for own in found)
        tolerated = max(_CLEAR_MISMATCH * (2 * ndf) ** 0.5, _MOST_CHI2_KEPT * (before - ndf))
        if not ndf or after - ndf <= tolerated:
            return []
        return [
            f"The weights bring the simulation little or no closer to the data: χ²/ndf goes from "
            f"{before / ndf:,.1f} to {after / ndf:,.1f}. Check that truth and reco are the same "
            "events in the same order, and that truth has the features that reco measures."
        ]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a ROOT or Parquet table with a row for each simulated event."""
        with whole_file(path, overwrite=overwrite) as draft:
            write(self, draft)

    def __repr__(self) -> str:
        return f"<Unfolding of {len(self.prior):,} events in {len(self.step2)} iterations>"

    def __str__(self) -> str:
        truth, reco = self.has_truth, self.has_reco
        lines = [
            f"{len(truth):,} simulated events: {(truth & reco).sum():,} at both levels, "
            f"{(truth & ~reco).sum():,} missed, {(reco & ~truth).sum():,} without truth, "
            f"{(~truth & ~reco).sum():,} at neither level",
            f"{'effective sample size':<24}{'step 1':>12}{'step 2':>12}",
            f"{'  prior':<36}{effective_size(self.prior[truth]):>12,.0f}",
        ]
        for number, (first, second) in enumerate(self.effective_sizes, 1):
            lines.append(f"{f'  iteration {number}':<24}{first:>12,.0f}{second:>12,.0f}")
        if self.closure:
            lines.append(f"{'χ² to the data':<24}{'prior':>12}{'unfolded':>12}{'ndf':>6}")
        for name, found in self.closure.items():
            before, after = found.values()
            lines.append(f"  {name:<22}{before.chi2:>12,.1f}{after.chi2:>12,.1f}{after.ndf:>6}")
        return "\n".join(lines)


def write(result: Unfolding, path: Path) -> None:
    columns = {
        "weight": result.weights,
        "prior": result.prior,
        "has_truth": result.has_truth,
        "has_reco": result.has_reco,
        **result.columns,
    }
    several = {"step1": result.step1, "step2": result.step2, "replica": result.replicas}
    if len(result.members) > 1:
        several["member"] = result.members
    for name, rows in several.items():
        columns |= {f"{name}_{number}": row for number, row in enumerate(rows, 1)}
    provenance = {
        "command": "unfold",
        "jetsmith": jetsmith.__version__,
        "unfolding": result.settings,
        "history": result.history,
        "effective_sizes": result.effective_sizes.tolist(),
        "warnings": result.warnings,
    }
    with TableWriter(path) as writer:
        writer.write(columns)
        writer.finish(provenance)
