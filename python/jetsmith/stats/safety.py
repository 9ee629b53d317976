"""A direct test of IRC safety: how far an output moves under splits and soft additions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike, NDArray

from jetsmith.jets import irc
from jetsmith.jets.nesting import offsets_of, owners
from jetsmith.jets.spaces import INPUT_MAX_ABS_ETA
from jetsmith.stats.estimates import Estimate, event_weights, ratio_of_sums, spread
from jetsmith.support.arrays import Floats


@dataclass(frozen=True)
class Movement:
    """What one kind of change did.

    Attributes
    ----------
    shifts
        Each event's largest shift.
    changed
        The weighted share of the events in which that exceeds the tolerance.
    """

    shifts: Floats
    changed: Estimate


@dataclass(frozen=True)
class IrcSafety:
    """The `Movement` under collinear splits, under soft additions, and under both together."""

    collinear: Movement
    soft: Movement
    both: Movement

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: {movement.changed.times(100)} % of events changed"
            for name, movement in vars(self).items()
        )


def irc_safety(
    function: Callable[[ak.Array], Any],
    particles: Any,
    *,
    weights: ArrayLike | None = None,
    tolerance: float = 0.01,
    min_pt: float = 100.0,
    seed: int = 0,
    soft_count: int = irc.SOFT_COUNT,
    soft_pt: float = irc.SOFT_PT,
    max_abs_eta: float = INPUT_MAX_ABS_ETA,
) -> IrcSafety:
    """Measure how far a jet algorithm, an observable or a tagger moves when it should not.

    In each event 1 to 5 of the 5 hardest particles are split into 2 to 5 pieces, or `soft_count`
    photons of `soft_pt` are added within `max_abs_eta`, or both.

    Parameters
    ----------
    function
        Takes events of particles. If it returns jets, a shift is the relative change in the pT of
        the hardest, second hardest, ... jet, where that reaches `min_pt` before or after. Its own
        cut on pT should be well below `min_pt`: a jet that is lost counts as one of zero pT.
        If it returns numbers, or records of them, for each event or jet, a shift is their absolute
        change, and infinite if a number appears, is lost or turns NaN.
    particles
        A list for each event. Make any cut on the inputs here and not in `function`, where it
        would remove the soft particles, and be unsafe itself.
    weights
        One for each event.

    Examples
    --------
    >>> event = ak.zip({"pt": [[200.0, 50.0]], "eta": [[0.0, 0.3]], "phi": 0.0, "mass": 0.0})
    >>> irc_safety(lambda p: ak.num(p), event).collinear.changed.value
    1.0
    >>> irc_safety(lambda p: ak.sum(p.pt, axis=1), event).collinear.changed.value
    0.0
    """
    if not tolerance >= 0:
        raise ValueError(f"tolerance must be at least 0, not {tolerance}")
    events = irc.add_soft(particles, count=0)  # in the form that the changed events will have
    if not isinstance(events, ak.Array) or events.ndim != 2:
        raise TypeError("particles must have one list for each event")
    weighted = event_weights(weights, len(events))
    for_splits, for_soft = np.random.SeedSequence(seed).spawn(2)

    def softened(given: ak.Array) -> ak.Array:
        soft: dict[str, Any] = {"count": soft_count, "pt": soft_pt, "max_abs_eta": max_abs_eta}
        return irc.add_soft(given, seed=for_soft, **soft)

    def movement(changed: ak.Array) -> Movement:
        shifts = _largest_shifts(before, _result_of(function, changed), min_pt)
        share, influences = ratio_of_sums(shifts > tolerance, np.ones(len(shifts)), weighted)
        return Movement(shifts, Estimate(share, spread(influences, None)))

    before = _result_of(function, events)
    pieces = irc.split(events, seed=for_splits)
    return IrcSafety(movement(pieces), movement(softened(events)), movement(softened(pieces)))


def _result_of(function: Callable[[ak.Array], Any], events: ak.Array) -> ak.Array:
    result = function(events)
    if not isinstance(result, ak.Array | np.ndarray):
        raise TypeError(f"the function must return an array, not {type(result).__name__}")
    if len(result) != len(events):
        raise ValueError(f"the function returned {len(result)} items for {len(events)} events")
    return ak.Array(result)


def _largest_shifts(before: ak.Array, after: ak.Array, min_pt: float) -> Floats:
    if "constituents" in before.fields or {"pt", "eta", "phi"} <= set(before.fields):
        falling = [  # with one jet for each event, sorting would mix the events
            ak.sort(jets["pt"], ascending=False) if jets.ndim > 1 else jets["pt"]
            for jets in (before, after)
        ]
        event, old, new = _side_by_side(*falling, absent=0.0)
        counted = (np.maximum(old, new) >= min_pt) & (old != new)
        with np.errstate(divide="ignore", invalid="ignore"):
            shifts = np.where(counted, np.abs(new - old) / old, 0.0)
    elif before.fields:
        each = [_largest_shifts(before[name], after[name], min_pt) for name in before.fields]
        return np.asarray(np.max(each, axis=0))
    else:
        event, old, new = _side_by_side(before, after, absent=np.nan)
        same = (old == new) | (np.isnan(old) & np.isnan(new))
        with np.errstate(invalid="ignore"):
            shifts = np.where(
                same, 0.0, np.nan_to_num(np.abs(new - old), nan=np.inf, posinf=np.inf)
            )
    largest = np.zeros(len(before))
    np.maximum.at(largest, event, shifts)
    return largest


def _side_by_side(*both: ak.Array, absent: float) -> tuple[NDArray[Any], ...]:
    """The event of each place in the longer of two lists, and the value there in each."""
    lists = []
    for values in both:
        while values.ndim > 2:
            values = ak.flatten(values, axis=2)
        lists.append(ak.fill_none(values[:, None] if values.ndim == 1 else values, [], axis=0))
    counts = [ak.to_numpy(ak.num(values)) for values in lists]
    offsets = offsets_of(np.maximum(*counts))
    event = owners(offsets)
    place = np.arange(len(event)) - offsets[event]
    columns = np.full((2, len(event)), absent)
    for column, values, count in zip(columns, lists, counts, strict=True):
        flat = ak.values_astype(ak.flatten(values), np.float64)
        column[place < count[event]] = ak.to_numpy(ak.fill_none(flat, absent))
    return event, *columns
