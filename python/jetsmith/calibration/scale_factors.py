"""The weights that give simulated jets a tagger's efficiency in data."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from jetsmith.calibration.binned import Binned
from jetsmith.calibration.stored import Node, Stored
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Flags, Floats
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name

NOMINAL = "nominal"
RESERVED = (NOMINAL, "up", "down", "stat")


class ScaleFactors(Stored):
    """What `Measurement.scale_factors` returns.

    Attributes
    ----------
    by, edges
        The variable that they depend on, and its bins. Beyond these, the nearer bin holds.
    systematics
        "nominal"; "up" and "down" for the whole error; and "stat" and each source, with "_up" and
        "_down".
    """

    KIND = "scale factors"

    def _understand(self, about: Node) -> None:
        self.by = Expression(about["by"])
        self.edges = np.array(about["edges"], dtype=np.float64)
        self.systematics = [str(name) for name in about["systematics"]]
        self._input = self._corrections["untagged"].inputs[1].name
        check_name("correction", "tagged", self._corrections)

    @classmethod
    def of(
        cls,
        by: Expression,
        factors: Binned,
        simulated: Floats,
        shifts: Mapping[str, tuple[Floats, Floats]],
        systematic: Floats,
    ) -> Self:
        """`simulated` is an efficiency; `shifts` and `systematic` move the one in data."""
        for label, defined in zip(
            factors.labels, np.isfinite(factors.values + systematic), strict=True
        ):
            if not defined:
                raise ValueError(f"there is no scale factor for {by} from {label}; widen that bin")
        total = np.hypot(factors.errors, systematic / simulated)
        moves = {NOMINAL: 0 * total, "up": total, "down": -total}
        moves |= {"stat_up": factors.errors, "stat_down": -factors.errors}
        for source, (up, down) in shifts.items():
            moves |= {f"{source}_up": up / simulated, f"{source}_down": down / simulated}
        # No variation may take the efficiency out of [0, 1], and with it a weight below 0.
        tagged = {n: np.clip(factors.values + m, 0, 1 / simulated) for n, m in moves.items()}
        failing = np.where(simulated < 1, 1 - simulated, np.nan)
        untagged = {
            name: np.nan_to_num((1 - values * simulated) / failing, nan=1).clip(min=0)
            for name, values in tagged.items()
        }
        variable = by.text if by.text.isidentifier() and by.text != "systematic" else "x"
        return cls._assemble(
            {
                "tagged": _table(tagged, variable, factors.edges),
                "untagged": _table(untagged, variable, factors.edges),
            },
            by=by.text,
            edges=factors.edges.tolist(),
            systematics=list(moves),
        )

    def weights(self, jets: Any, passed: Any, *, systematic: str = NOMINAL) -> Any:
        """Return each jet's weight: SF if it passes, else (1 − SF ε) / (1 − ε).

        The second keeps the number of jets as it is; ε is the measurement's simulated efficiency.
        `passed` is `Cuts`, a condition, or true or false for each jet.
        """
        sample = JetTable.of(jets)
        given = {"systematic": check_name("systematic", systematic, self.systematics)}
        inputs = given | {self._input: sample.values(self.by)}
        tagged, untagged = (self._evaluate(name, inputs) for name in ("tagged", "untagged"))
        return sample.like(np.where(sample.passing(passed), tagged, untagged))

    def outside(self, jets: Any) -> Flags:
        """Which jets lie beyond the bins that were measured."""
        values = JetTable.of(jets).values(self.by)
        return np.asarray((values < self.edges[0]) | (values > self.edges[-1]))


def _table(values: Mapping[str, Floats], variable: str, edges: Floats) -> Node:
    bins = {"nodetype": "binning", "input": variable, "edges": edges.tolist(), "flow": "clamp"}
    content = [{"key": name, "value": bins | {"content": v.tolist()}} for name, v in values.items()]
    return {
        "inputs": [{"name": "systematic", "type": "string"}, {"name": variable, "type": "real"}],
        "data": {"nodetype": "category", "input": "systematic", "content": content},
    }
