"""From the model's raw output to named scores."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name, unknown_name
from jetsmith.tagging.description import Description
from jetsmith.tagging.runtime import Graph


class Outputs:
    """Knows which tensor holds the classes, and how the scores follow from them."""

    def __init__(self, description: Description, graph: Graph) -> None:
        self.tensor = _choose_tensor(description.model_output, graph)
        self.classes = _name_classes(description.classes, graph.outputs[self.tensor].shape)
        self._activation = description.activation
        self._rules: dict[str, Expression | list[int]] = {}
        for name, rule in description.outputs.items():
            if isinstance(rule, Expression):
                rule.check([*self.classes, *self._rules], kind="class")
            self._rules[name] = rule if isinstance(rule, Expression) else self._matching(rule)
        if not self._rules:
            self._rules = {name: [column] for column, name in enumerate(self.classes)}
        self.names = tuple(self._rules)

    def compute(self, raw: NDArray[Any]) -> NDArray[np.float32]:
        """Scores of shape (outputs, jets), from the model's (jets, classes)."""
        by_class = self._activate(raw.astype(np.float64))
        classes = dict(zip(self.classes, by_class.T, strict=True))
        earlier: dict[str, Any] = {}
        scores = np.empty((len(self.names), len(raw)), dtype=np.float32)
        for row, (name, rule) in enumerate(self._rules.items()):
            if isinstance(rule, Expression):
                earlier[name] = rule.evaluate(earlier | classes)
            else:
                earlier[name] = by_class[:, rule].sum(axis=1)
            with np.errstate(over="ignore"):
                scores[row] = earlier[name]
        return scores

    def _activate(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(all="ignore"):
            if self._activation == "sigmoid":
                return np.asarray(1 / (1 + np.exp(-raw)))
            if self._activation == "softmax":
                odds = np.exp(raw - raw.max(axis=1, keepdims=True))
                return np.asarray(odds / odds.sum(axis=1, keepdims=True))
        return raw

    def _matching(self, patterns: tuple[str, ...]) -> list[int]:
        columns: set[int] = set()
        if not patterns:
            raise ValueError("an output needs at least one class")
        for pattern in patterns:
            found = {i for i, name in enumerate(self.classes) if fnmatchcase(name, pattern)}
            if not found:
                raise unknown_name("class", pattern, self.classes)
            columns |= found
        return sorted(columns)


def _choose_tensor(given: str | None, graph: Graph) -> str:
    if given is not None:
        return check_name("model_output", given, graph.outputs)
    candidates = [name for name, port in graph.outputs.items() if port.holds_scores]
    if len(candidates) != 1:
        raise ValueError(f"set model_output to one of: {', '.join(graph.outputs)}")
    return candidates[0]


def _name_classes(given: tuple[str, ...], shape: tuple[int | None, ...]) -> tuple[str, ...]:
    width = 1 if len(shape) == 1 else shape[1] if len(shape) == 2 else None
    if given and width not in (None, len(given)):
        raise ValueError(f"the model gives {width} values per jet, but {len(given)} classes")
    if given:
        return given
    if width is None:
        raise ValueError("the model does not say how many values it gives; list them as classes")
    return ("score",) if width == 1 else tuple(f"class{column}" for column in range(width))
