"""Whether a model may be used on these jets."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.definition import JetInfo
from jetsmith.tagging.description import TrainedOn

# The LHC's collision energy: twice the largest pT it can give, and a jet of 14 GeV in MeV.
DEFAULT_PT_LIMIT = 14_000.0


def check_definition(trained: TrainedOn, info: JetInfo) -> None:
    """Raise if the jets are known to differ from those of the training."""
    pairs: list[tuple[str, Any, Any]] = [
        ("algorithm", trained.algorithm, info.algorithm),
        ("radius", trained.radius, info.radius),
        ("inputs", trained.inputs, info.inputs),
    ]
    faults = [
        f"{key} = {wanted!r}, but these jets have {key} = {found!r}"
        for key, wanted, found in pairs
        if wanted is not None and found is not None and not _same(wanted, found)
    ]
    # Bare lists of particles have no history, which is not to say that they are ungroomed.
    if trained.grooming is not None and (info.grooming or info.algorithm is not None):
        wanted = [groomer.model_dump(mode="json") for groomer in trained.grooming]
        if not _same(wanted, info.grooming):
            faults.append(f"{_grooming(wanted)}, but these jets have {_grooming(info.grooming)}")
    if faults:
        raise ValueError("it was trained with " + "; and with ".join(faults))


def check_units(trained: TrainedOn, pt: NDArray[Any], limit: float | None) -> None:
    limit = limit or max(DEFAULT_PT_LIMIT, 2 * (trained.max_pt or 0))
    if (pt > limit).any():
        raise ValueError(
            f"a jet has pT = {np.nanmax(pt):.6g}, so the momenta seem to be in MeV; convert them "
            f"to GeV, or raise pt_limit from {limit:g} if such jets are real"
        )


def in_range(trained: TrainedOn, pt: NDArray[Any], eta: NDArray[Any]) -> NDArray[np.bool_]:
    inside = np.ones(len(pt), dtype=bool)
    for values, low, high in (
        (pt, trained.min_pt, trained.max_pt),
        (np.abs(eta), trained.min_abs_eta, trained.max_abs_eta),
    ):
        if low is not None:
            inside &= values >= low
        if high is not None:
            inside &= values <= high
    return inside


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, dict):
        return all(_same(one[key], other[key]) for key in one.keys() & other.keys())
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6)
    return bool(one == other)


def _grooming(steps: Sequence[Mapping[str, Any]]) -> str:
    described = [", ".join(f"{key} = {value}" for key, value in step.items()) for step in steps]
    return f"grooming ({'), then ('.join(described)})" if steps else "no grooming"
