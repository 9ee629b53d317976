"""Cuts whose values follow a jet's pT, and perhaps its mass."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from jetsmith.calibration.stored import Node, Stored
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Flags, Floats
from jetsmith.support.expressions import Expression, names_in
from jetsmith.support.names import check_name


class Bound(NamedTuple):
    """The least or the greatest value of a variable that passes."""

    variable: Expression
    side: Literal["min", "max"]

    @property
    def sign(self) -> int:
        return 1 if self.side == "min" else -1

    def __str__(self) -> str:
        return f"{self.variable} {'≥' if self.side == 'min' else '≤'}"


class Cuts(Stored):
    """A tagger's working point: what `working_point`, `optimize_cuts` and `decorrelate` return.

    Attributes
    ----------
    bounds
        The cuts that vary, by the name of their correction in the file.
    require
        The fixed conditions.
    inputs
        The formulas that the bounds depend on, by name; `pt` is always among them.
    efficiency, edges
        The share that it was made to keep, and the bins of pT that it was made in. Outside these,
        the cuts stay as they are at the nearer end.
    """

    KIND = "cuts"

    def _understand(self, about: Node) -> None:
        self.bounds = {
            check_name("correction", name, self._corrections): Bound(
                Expression(bound["variable"]), bound["side"]
            )
            for name, bound in about["bounds"].items()
        }
        for bound in self.bounds.values():
            check_name("side", bound.side, ("min", "max"))
        self.require = [Expression(text) for text in about["require"]]
        self.inputs = {name: Expression(text) for name, text in about["inputs"].items()}
        taken = [variable.name for c in self._corrections.values() for variable in c.inputs]
        for name in ("pt", *taken):
            check_name("input", name, self.inputs)
        self.efficiency = float(about["efficiency"])
        self.edges = np.array(about["edges"], dtype=np.float64)

    @classmethod
    def of(
        cls,
        bounds: Mapping[Bound, Node],
        inputs: Mapping[str, Expression],
        require: Sequence[Expression],
        efficiency: float,
        edges: Floats,
    ) -> Self:
        """Assemble them from the correction that gives each bound's value."""
        variables = list(dict.fromkeys(bound.variable for bound in bounds))

        def name(bound: Bound) -> str:
            text, number = bound.variable.text, variables.index(bound.variable) + 1
            return f"{text if text.isidentifier() else f'variable{number}'}_{bound.side}"

        return cls._assemble(
            {name(b): {"description": f"passes if {b} this", **c} for b, c in bounds.items()},
            bounds={name(b): {"variable": b.variable.text, "side": b.side} for b in bounds},
            require=[condition.text for condition in require],
            inputs={key: value.text for key, value in inputs.items()},
            efficiency=efficiency,
            edges=edges.tolist(),
        )

    @property
    def columns(self) -> list[str]:
        """The columns that jets need."""
        used = [*self.inputs.values(), *(b.variable for b in self.bounds.values()), *self.require]
        return names_in(used)

    def passes(self, jets: Any) -> Any:
        """Whether each jet passes. A NaN fails."""
        sample = JetTable.of(jets)
        return sample.like(self._margin(sample) >= 0)

    def margin(self, jets: Any) -> Any:
        """How far each jet is inside the nearest bound; NaN if it fails a fixed condition.

        For `decorrelate`, this is the decorrelated score.
        """
        sample = JetTable.of(jets)
        return sample.like(self._margin(sample))

    def limits(self, **inputs: Any) -> dict[str, Floats]:
        """The value of each of `bounds` at these `inputs`, as in ``cuts.limits(pt=[500, 800])``."""
        if inputs.keys() != self.inputs.keys():
            raise ValueError(f"these cuts depend on {' and '.join(self.inputs)}")
        arrays = np.broadcast_arrays(*(np.array(v, np.float64, ndmin=1) for v in inputs.values()))
        given = dict(zip(inputs, arrays, strict=True))
        return {name: self._evaluate(name, given) for name in self.bounds}

    def outside(self, jets: Any) -> Flags:
        """Which jets lie beyond the range of pT that the cuts were made in."""
        pt = JetTable.of(jets).values(self.inputs["pt"])
        return np.asarray((pt < self.edges[0]) | (pt > self.edges[-1]))

    def _margin(self, sample: JetTable) -> Floats:
        limits = self.limits(**{name: sample.values(f) for name, f in self.inputs.items()})
        margins = [
            bound.sign * (sample.values(bound.variable) - limits[name])
            for name, bound in self.bounds.items()
        ]
        return np.where(sample.meeting(self.require), np.min(margins, axis=0), np.nan)

    def __repr__(self) -> str:
        arguments = ", ".join(self.inputs)
        parts = [*(f"{bound} f({arguments})" for bound in self.bounds.values()), *self.require]
        return f"<Cuts at {self.efficiency:g}: {' and '.join(map(str, parts))}>"
