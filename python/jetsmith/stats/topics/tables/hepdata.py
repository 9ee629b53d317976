"""HEPData's data files."""

import math
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import yaml

from jetsmith.stats.topics.tables.entries import Entry, Table, error_size, number, span
from jetsmith.support.arrays import Floats
from jetsmith.support.names import check_name
from jetsmith.support.text_files import MAX_BYTES


def parse_yaml(text: str) -> Any:
    """The one table among a file's documents."""
    try:
        documents = [_construct(node) for node in yaml.compose_all(text, yaml.SafeLoader)]
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"not valid YAML: {error}") from None
    tables = [document for document in documents if is_table(document)]
    if len(tables) != 1:
        raise ValueError(f"one HEPData table with dependent_variables is needed, not {len(tables)}")
    return tables[0]


def _construct(document: Any) -> Any:
    """Aliases of aliases can make a few lines stand for more than any memory holds."""

    @cache
    def size(node: Any) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value)
        is_mapping = isinstance(node, yaml.MappingNode)
        return 1 + sum(map(size, chain(*node.value) if is_mapping else node.value))

    if size(document) > MAX_BYTES:
        raise ValueError(f"with its aliases written out, it is over {MAX_BYTES >> 20} MiB")
    return yaml.SafeLoader("").construct_document(document)


def is_table(document: Any) -> bool:
    return isinstance(document, dict) and "dependent_variables" in document


def read_table(document: Any, observable: str | None) -> Table:
    """Other independent variables than the observable become labels."""
    independent, dependent = _variables(document)
    names = [str(variable["header"]["name"]) for variable in independent]
    if observable is None and len(names) > 1:
        raise ValueError(f"name the observable among the independent variables: {', '.join(names)}")
    chosen = names.index(check_name("variable", observable or names[-1], names))
    entries = []
    for variable in dependent:
        labels = {"variable": str(variable["header"]["name"])}
        labels |= {str(q["name"]): str(q["value"]) for q in variable.get("qualifiers") or ()}
        for row, cell in enumerate(variable["values"]):
            places = [other["values"][row] for other in independent]
            others = {names[i]: _label(place) for i, place in enumerate(places) if i != chosen}
            if not math.isnan(value := number(cell["value"])):
                errors = _errors(cell.get("errors") or (), value)
                entries.append(Entry(labels | others, *_edges(places[chosen]), value, errors))
    return Table(names[chosen], entries)


def read_matrix(document: Any) -> Floats:
    """A table of two independent variables, with both in rising order. One triangle is enough."""
    independent, dependent = _variables(document)
    if (len(independent), len(dependent)) != (2, 1):
        raise ValueError("a matrix has two independent variables and one dependent variable")
    lows = np.array([[_edges(place)[0] for place in own["values"]] for own in independent])
    distinct, places = np.unique(lows, return_inverse=True)
    if len(distinct) ** 2 > 2 * lows.shape[1]:
        raise ValueError(f"a matrix of {len(distinct)} bins needs more than {lows.shape[1]} values")
    matrix = np.full((len(distinct),) * 2, np.nan)
    matrix[*places.reshape(2, -1)] = [number(cell["value"]) for cell in dependent[0]["values"]]
    return np.where(np.isnan(matrix), matrix.T, matrix)


def _variables(document: Any) -> tuple[list[Any], list[Any]]:
    independent, dependent = document["independent_variables"], document["dependent_variables"]
    if not independent or not dependent:
        raise ValueError("the table needs an independent and a dependent variable")
    if len(lengths := {len(variable["values"]) for variable in (*independent, *dependent)}) > 1:
        raise ValueError(f"the variables have different numbers of values: {sorted(lengths)}")
    return independent, dependent


def _edges(place: Any) -> tuple[float, float]:
    if "low" in place:
        return number(place["low"]), number(place["high"])
    return number(place["value"]), number(place["value"])


def _label(place: Any) -> str:
    return span(*_edges(place)) if "low" in place else str(place["value"])


def _errors(given: Any, value: float) -> dict[str, float]:
    errors: dict[str, float] = {}
    for error in given:
        sides = [error["symerror"]] if "symerror" in error else error["asymerror"].values()
        label, size = str(error.get("label", "error")), error_size(sides, value)
        errors[label] = math.hypot(errors.get(label, 0), size)
    return errors
