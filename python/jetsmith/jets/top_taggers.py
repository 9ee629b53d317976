"""The two algorithmic top taggers. docs/algorithms/top-taggers.md explains them."""

import math
from dataclasses import replace
from typing import Annotated, Any, Self, TypeVar

import awkward as ak
import numpy as np
from pydantic import Field, model_validator

from jetsmith import _core
from jetsmith.jets.definition import Radius
from jetsmith.jets.lists import flatten
from jetsmith.jets.nesting import make_lists, make_records
from jetsmith.jets.records import jet_records, restore_jets
from jetsmith.support.settings import Settings, one_of

Options = TypeVar("Options")
Size = Annotated[float, Field(ge=0, le=1e6)]
Share = Annotated[float, Field(gt=0, le=1)]

# Where each differs from the core's defaults.
_PRESETS: dict[str, dict[str, Any]] = {
    "atlas": {},
    "original": {
        "max_piece_mass": 30.0,
        "stop_after_drop_only": False,
        "max_filter_radius": 0.3,
        "min_subjet_pt": 0.0,
        "max_subjet_abs_eta": math.inf,
        "min_candidate_mass": 147.3,
        "max_candidate_mass": 197.3,
        "min_mass": 0.0,
        "max_mass": math.inf,
        "min_pt": 0.0,
    },
}


class HepTopTagging(Settings):
    """The options of `hep_top_tagger`; None leaves one to the preset."""

    preset: Annotated[str, one_of("preset", _PRESETS)] = "atlas"
    mass_drop: Share | None = None
    max_piece_mass: Size | None = None
    stop_after_drop_only: bool | None = None
    max_filter_radius: Radius | None = None
    n_filter: int | None = Field(None, ge=3, le=1000)
    min_subjet_pt: Size | None = None
    max_subjet_abs_eta: Size | None = None
    min_candidate_mass: Size | None = None
    max_candidate_mass: Size | None = None
    top_mass: Size | None = None
    w_mass: Size | None = None
    w_tolerance: Share | None = None
    min_mass: Size | None = None
    max_mass: Size | None = None
    min_pt: Size | None = None


class Deconstruction(Settings):
    """The options of `shower_deconstruction`; None leaves one at its default."""

    splitting_scale: Size | None = None
    subjet_radius: Radius | None = None
    min_subjet_pt: Size | None = None
    max_subjets: int | None = Field(None, ge=0, le=10**6)
    top_mass: Size | None = None
    w_mass: Size | None = None
    top_window: Size | None = None
    w_window: Size | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.splitting_scale is not None and self.subjet_radius is not None:
            raise ValueError("splitting_scale and subjet_radius both define subjets; choose one")
        return self


def hep_top_tagger(jets: Any, *, threads: int | None = None, **options: Any) -> ak.Array:
    """Return each jet's top candidate by the original HEPTopTagger (arXiv:1006.2833).

    Parameters
    ----------
    jets
        Ungroomed jets, usually C/A with R = 1.5.
    **options
        `preset` is "atlas" (Run 2; the default) or "original". docs/top-taggers.md lists the
        others, which override it.

    Returns
    -------
    ak.Array
        One jet for each jet, with `tagged`, `passes_mass_plane`, three `subjets`, their pair masses
        `m12`, `m13` and `m23`, `w_mass`, and the index `b_subjet`. Without a candidate, pT and the
        masses are NaN, and the lists are empty.

    Examples
    --------
    >>> jet = {"pt": [[200.0, 150.0, 100.0]], "eta": [[0.0, 0.65, 0.3]], "phi": [[0.0, 0.0, 0.55]]}
    >>> top = hep_top_tagger(ak.zip(jet | {"mass": 0.0}))[0]
    >>> bool(top.tagged), round(top.mass), round(top.w_mass), int(top.b_subjet)
    (True, 165, 79, 0)
    """
    given = HepTopTagging.parse(options).model_dump(exclude_none=True)
    step = {"method": "hep_top_tagger"} | given
    chosen = _filled(_core.HepTopTagging(), _PRESETS[given.pop("preset")] | given)
    lists = flatten(jets)
    found, subjet_offsets, subjets = lists.compute(_core.hep_top_tagger, chosen, threads=threads)
    offsets, rows, columns = found
    for name in ("pt", "mass"):
        columns[name][np.diff(offsets) == 0] = np.nan
    # No clustering gives these jets again, so they name no algorithm.
    info = replace(lists.info, algorithm=None, grooming=[*lists.info.grooming, step])
    three = make_lists(subjet_offsets, jet_records(subjets, lists, replace(info, radius=None)))
    return restore_jets(
        jet_records((offsets, rows, columns | {"subjets": three}), lists, info), lists
    )


def shower_deconstruction(
    jets: Any, *, radius: float | None = None, threads: int | None = None, **options: Any
) -> ak.Array:
    """Return how much likelier a top quark's shower makes each jet than a gluon's does.

    See arXiv:1102.3480 and 1211.3140. The defaults are ATLAS's for Run 2, meant for trimmed jets.

    Parameters
    ----------
    radius
        The jet radius R, if the jets do not carry theirs.
    **options
        `splitting_scale` (15 GeV) for exclusive kt subjets, or `subjet_radius` for C/A subjets;
        `min_subjet_pt` (0); `max_subjets` (6, at most 10); `top_mass`, `w_mass`, `top_window` (40
        GeV) and `w_window` (20 GeV).

    Returns
    -------
    ak.Array
        Records with `log_chi` = `log_signal` − `log_background`, and `n_subjets`. A logarithm is
        NaN where no history gives the subjets, as for a jet without a W and a top mass in it.

    Examples
    --------
    >>> jet = {"pt": [[200.0, 150.0, 100.0]], "eta": [[0.0, 0.65, 0.3]], "phi": [[0.0, 0.0, 0.55]]}
    >>> found = shower_deconstruction(ak.zip(jet | {"mass": 8.0}), radius=1.0)[0]
    >>> bool(found.log_chi > 0), int(found.n_subjets)
    (True, 3)
    """
    given = Deconstruction.parse(options).model_dump(exclude_none=True)
    lists = flatten(jets)
    given["jet_radius"] = lists.info.radius_or(radius, needed_for="shower deconstruction")
    chosen = _filled(_core.Deconstruction(), given)
    columns = lists.compute(_core.deconstruct_showers, chosen, threads=threads)
    return lists.nesting.restore(make_records(columns, len(lists)))


def _filled(options: Options, values: dict[str, Any]) -> Options:
    for name, value in values.items():
        setattr(options, name, value)
    return options
