"""Values, weights and events as users give them, made into one flat array of each."""

from typing import Any

import awkward as ak
import numpy as np

from jetsmith.support.arrays import Floats, Indices


def from_outside(*arrays: Any) -> list[ak.Array]:
    """Broadcast an event's value to its jets. NumPy's rule would match the innermost axes."""
    lists = (a if np.isscalar(a) else ak.from_regular(a, axis=None) for a in arrays)
    return list(ak.broadcast_arrays(*lists))


def flat_sample(scores: Any, weights: Any, events: Any, name: str) -> tuple[Floats, Floats, Any]:
    """New arrays of the value, the weight and the event of each jet."""
    given = (scores, 1.0 if weights is None else weights, 0 if events is None else events)
    try:
        columns = [ak.to_numpy(ak.flatten(c, axis=None)) for c in from_outside(*given)]
    except ValueError:
        raise ValueError(f"the {name}'s weights or events do not fit its values") from None
    if ak.fields(scores):
        raise ValueError(f"choose one of the {name}'s fields: {', '.join(ak.fields(scores))}")
    if not len(columns[0]):
        raise ValueError(f"the {name} has no jets")
    if not np.isfinite(columns[1]).all():
        raise ValueError(f"the {name} has a weight that is NaN or infinite")
    ids = None if events is None else columns[2].astype(np.uint64)
    return columns[0].astype(np.float64), columns[1].astype(np.float64), ids


def flat_pair(
    values: Any, weights: Any, events: Any, names: tuple[str, str]
) -> list[tuple[Floats, Floats, Any]]:
    """The same for two samples. Their events are numbered from 0, in common."""
    weights, events = as_two("weights", weights, names), as_two("events", events, names)
    if (events[0] is None) != (events[1] is None):
        raise ValueError("give events for both the {} and the {}, or for neither".format(*names))
    first, second = (flat_sample(*own) for own in zip(values, weights, events, names, strict=True))
    if events[0] is None:
        return [first, second]
    numbers = np.split(event_numbers(np.concatenate([first[2], second[2]])), [len(first[0])])
    return [(*first[:2], numbers[0]), (*second[:2], numbers[1])]


def as_two(
    name: str, given: Any, samples: tuple[str, str] = ("first sample", "second")
) -> tuple[Any, Any]:
    if given is None:
        return None, None
    if not hasattr(given, "__len__") or len(given) != 2:
        raise ValueError("{} is a pair: that of the {}, then that of the {}".format(name, *samples))
    return given[0], given[1]


def event_numbers(ids: Any) -> Indices:
    """Number the distinct ids from 0."""
    return np.unique(ids, return_inverse=True)[1]
