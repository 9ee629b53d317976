"""Groomers: jets in, jets out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import awkward as ak
from pydantic import BeforeValidator, Field

from jetsmith import _core
from jetsmith.jets.definition import JetInfo, Radius
from jetsmith.jets.lists import flatten
from jetsmith.jets.records import jet_records, restore_jets
from jetsmith.support.settings import Settings, one_of


class Trimming(Settings):
    """The options of `trim`."""

    method: Literal["trim"] = "trim"
    radius: Radius = 0.2
    min_fraction: float = Field(0.05, ge=0, le=1)

    def apply(self, jets: Any, *, threads: int | None = None) -> ak.Array:
        lists = flatten(jets)
        found = lists.compute(_core.trim, self.radius, self.min_fraction, threads=threads)
        return restore_jets(jet_records(found, lists, _after(self, lists.info)), lists)


class SoftDrop(Settings):
    """The options of `soft_drop`."""

    method: Literal["soft_drop"] = "soft_drop"
    z_cut: float = Field(0.1, ge=0, le=1)
    beta: float = 0.0

    def apply(
        self, jets: Any, *, radius: float | None = None, threads: int | None = None
    ) -> ak.Array:
        lists = flatten(jets)
        info = lists.info if radius is None else replace(lists.info, radius=radius)
        r0 = info.radius_or(None, needed_for="soft drop with beta ≠ 0") if self.beta else 1.0
        found = lists.compute(_core.soft_drop, self.z_cut, self.beta, r0, threads=threads)
        return restore_jets(jet_records(found, lists, _after(self, info)), lists)


_method = one_of("method", ("trim", "soft_drop"), trimming="trim").func


def _with_known_method(table: Any) -> Any:
    if not isinstance(table, Mapping):
        return table
    if "method" not in table:
        raise ValueError('a groomer needs method = "trim" or "soft_drop"')
    return {**table, "method": _method(table["method"])}  # type: ignore[call-arg]


Groomer = Annotated[
    Trimming | SoftDrop, Field(discriminator="method"), BeforeValidator(_with_known_method)
]


def _after(groomer: Trimming | SoftDrop, info: JetInfo) -> JetInfo:
    return replace(info, grooming=[*info.grooming, groomer.model_dump()])


def trim(
    jets: Any, *, radius: float = 0.2, min_fraction: float = 0.05, threads: int | None = None
) -> ak.Array:
    """Keep the kt subjets of `radius` that hold at least `min_fraction` of each jet's pT.

    The jet's pT is that of its summed constituents. A jet without such a subjet comes back
    empty, with zero pT and mass and a NaN direction. See arXiv:0912.1342.

    Examples
    --------
    >>> jet = ak.zip({"pt": [[100.0, 2.0]], "eta": [[0.0, 0.5]], "phi": 0.0, "mass": 0.0})
    >>> trim(jet, radius=0.2, min_fraction=0.05).pt.to_list()
    [100.0]
    """
    options = Trimming.parse({"radius": radius, "min_fraction": min_fraction})
    return options.apply(jets, threads=threads)


def soft_drop(
    jets: Any,
    *,
    z_cut: float = 0.1,
    beta: float = 0.0,
    radius: float | None = None,
    threads: int | None = None,
) -> ak.Array:
    """Follow each jet's harder C/A branch to the first splitting with z > z_cut (ΔR / R)^β.

    R is the jets' own radius unless `radius` is given. The groomed jets have the fields `zg` and
    `rg`, that splitting's z and ΔR. If none passes, they are NaN and one particle is left.
    See arXiv:1402.2657.

    Examples
    --------
    >>> jet = {"pt": [[75.0, 25.0, 2.0]], "eta": [[0.0, 0.1, 0.5]], "phi": 0.0, "mass": 0.0}
    >>> groomed = soft_drop(ak.zip(jet), z_cut=0.1)
    >>> groomed.pt.to_list(), groomed.zg.to_list()
    ([100.0], [0.25])
    """
    options = SoftDrop.parse({"z_cut": z_cut, "beta": beta})
    return options.apply(jets, radius=radius, threads=threads)
