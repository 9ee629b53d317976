"""Jet observables by name. The C++ catalogue defines them; this module spells and checks them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from jetsmith import _core
from jetsmith.jets.kinds import CHARGE_FIELDS, CODE_FIELDS, charge_of, find_field
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import make_records
from jetsmith.support.settings import Settings, one_of


@dataclass(frozen=True)
class Entry:
    uses: frozenset[str]  # its options, and "radius" or "charge"
    definition: str


CATALOGUE = {
    name: Entry(frozenset(uses.split()), definition)
    for name, uses, definition in _core.observable_catalogue()
}

# Names that spell out n: tau21 is a ratio, so that 21-subjettiness needs {name = "tau", n = 21}.
_NUMBERED = {
    **{f"tau{n}": ("tau", n) for n in range(1, 21)},
    **{f"tau{n}{n - 1}": ("tau_ratio", n) for n in range(2, 10)},
    **{f"sqrt_d{n}{n + 1}": ("sqrt_d", n) for n in range(1, 9)},
}
NAMES = (*CATALOGUE, *_NUMBERED)
_JET_FIELDS = ("pt", "eta", "rapidity", "phi", "mass", "zg", "rg", "area")
OPTIONS = ("n", "beta", "kappa", "axes")
_DEFAULT_KAPPA = {"jet_charge": 0.5}


class Observable(Settings):
    """A name with its options. `label` names the result, to tell variants apart."""

    name: Annotated[str, one_of("observable", NAMES)]
    label: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    n: int | None = Field(None, ge=1, le=1000)
    beta: float | None = Field(None, ge=0, le=100)
    kappa: float | None = Field(None, ge=0, le=100)
    axes: Annotated[str, one_of("axes", _core.Axes.__members__)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if given in _JET_FIELDS:
            raise ValueError(f"{given} is a field of the jets themselves; leave it out here")
        return {"name": given}

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for option in OPTIONS:
            if getattr(self, option) is not None and option not in self.options:
                known = ", ".join(self.options) or "none"
                raise ValueError(f"{self.name} has no option {option}; its options are: {known}")
        if "n" in self.options and self.n is None:
            raise ValueError(f"{self.name} needs n")
        if self.name == "tau_ratio" and self.n == 1:
            raise ValueError("tau_ratio needs n of at least 2")
        if self.beta == 0 and self.name != "angularity":
            raise ValueError(f"{self.name} needs beta above 0")
        return self

    @property
    def column(self) -> str:
        """The name of the result."""
        return self.label or (self.name if self.n is None else f"{self.name}_{self.n}")

    @property
    def uses(self) -> frozenset[str]:
        return CATALOGUE[_NUMBERED.get(self.name, (self.name,))[0]].uses

    @property
    def options(self) -> list[str]:
        spelled_out = {"n"} if self.name in _NUMBERED else set()
        return [option for option in OPTIONS if option in self.uses - spelled_out]

    @property
    def particle_fields(self) -> tuple[str, ...]:
        """What to read besides the momenta, where a file has it; either one is enough."""
        return ("charge", "pdg_id") if "charge" in self.uses else ()

    def with_defaults(self, defaults: Mapping[str, Any]) -> "Observable":
        """The same, with `defaults` for those of its options that it does not set itself."""
        unset = {key: defaults[key] for key in self.options if key in defaults}
        return Observable.parse(unset | self.model_dump(exclude_none=True)) if unset else self

    def for_core(self) -> _core.Observable:
        name, n = _NUMBERED.get(self.name, (self.name, self.n or 1))
        beta = 1.0 if self.beta is None else self.beta
        kappa = _DEFAULT_KAPPA.get(name, 1.0) if self.kappa is None else self.kappa
        return _core.Observable(name, n, beta, kappa, _core.Axes[self.axes or "wta_kt"])


Request = str | Mapping[str, Any] | Observable


def observe(
    jets: Any,
    observables: Request | Iterable[Request],
    *,
    axes: str | None = None,
    beta: float | None = None,
    kappa: float | None = None,
    radius: float | None = None,
    threads: int | None = None,
) -> ak.Array:
    """Return records of observables, shaped like `jets`; an undefined value is NaN.

    Ask for all in one call: they share their reclustering and their pair distances.

    Parameters
    ----------
    jets
        Jets, or lists of particles of which each innermost one is a jet.
    observables
        Names, or tables such as ``{"name": "tau2", "beta": 2, "label": "tau2_b2"}``.
        docs/observables.md lists them.
    axes, beta, kappa
        For every observable that has the option and does not set it. The defaults are "wta_kt"
        (also "kt", "one_pass_kt"), 1, and 1 (0.5 for `jet_charge`).
    radius
        The jet radius R, if the jets do not carry theirs.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[30.0, 40.0], []], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    >>> observe(jets, ["multiplicity", "ptd"]).to_list()
    [{'multiplicity': 2.0, 'ptd': 0.7142857142857143}, {'multiplicity': 0.0, 'ptd': nan}]
    """
    given = {"axes": axes, "beta": beta, "kappa": kappa}
    wanted = _resolve(
        observables, {key: value for key, value in given.items() if value is not None}
    )
    lists = flatten(jets)
    charges = None
    for observable in wanted.values():
        if "radius" in observable.uses:
            radius = lists.info.radius_or(radius, needed_for=observable.name)
        if "charge" in observable.uses and charges is None:
            charges = _charges(lists, needed_for=observable.name)
    requests = [observable.for_core() for observable in wanted.values()]
    values = lists.compute(_core.observe, requests, radius, charges, threads=threads)
    return lists.nesting.restore(make_records(dict(zip(wanted, values, strict=True)), len(lists)))


def _resolve(
    requests: Request | Iterable[Request], defaults: dict[str, Any]
) -> dict[str, Observable]:
    if isinstance(requests, str | Mapping | Observable):
        requests = [requests]
    by_column: dict[str, Observable] = {}
    for request in requests:
        observable = Observable.parse(request).with_defaults(defaults)  # type: ignore[arg-type]
        if by_column.setdefault(observable.column, observable) != observable:
            raise ValueError(f"two observables are named {observable.column}; give one a label")
    for option in defaults:
        if not any(option in observable.options for observable in by_column.values()):
            raise ValueError(f"none of these observables has the option {option}")
    return by_column


def _charges(lists: ParticleLists, *, needed_for: str) -> NDArray[Any]:
    if field := find_field(CHARGE_FIELDS, lists.records.fields):
        charges = lists.column(field)
        if lists.records.content(field).is_option and np.isnan(charges[lists.rows]).any():
            raise ValueError(f"{needed_for} needs every particle's charge, but some are missing")
        return charges
    if field := find_field(CODE_FIELDS, lists.records.fields):
        return lists.derived_column(charge_of, field)
    if not len(lists.records):
        return np.empty(0)
    raise ValueError(f"{needed_for} needs particles with a field charge or pdg_id")
