"""The columns that come from looking inside flat jets."""

import math
from collections.abc import Sequence

import awkward as ak
import numpy as np

from jetsmith.batch.settings import USUAL_PARTICLE_FIELDS, Substructure
from jetsmith.batch.table import IMAGE_BYTES_AT_ONCE, copied_columns, list_columns, number_columns
from jetsmith.io.kinematics import POLAR, in_polar
from jetsmith.jets.images import ImageSettings
from jetsmith.jets.lists import flatten
from jetsmith.jets.lund import lund_plane
from jetsmith.jets.observables import observe
from jetsmith.jets.top_taggers import hep_top_tagger, shower_deconstruction
from jetsmith.support.arrays import Columns

_SCRATCH_BYTES = 50_000_000  # for one unit of work


def observable_columns(jets: ak.Array, table: Substructure, prefix: str, threads: int) -> Columns:
    tagged, observed = _top_tagger_columns(jets, table, threads), {}
    if others := [wanted for wanted in table.observables if wanted.name not in tagged]:
        values = observe(jets, others, threads=threads)
        observed = number_columns(values, values.fields)
    return {
        prefix + o.column: tagged[o.name] if o.name in tagged else observed[o.column]
        for o in table.observables
    }


def bulky_columns(jets: ak.Array, table: Substructure, prefix: str, threads: int) -> Columns:
    """Constituents, Lund declusterings and images, as far as the table asks for them."""
    columns: Columns = {}
    if table.constituents is not False:
        columns |= _constituents(jets, table.constituents, f"{prefix}constituents")
    if table.lund:
        columns |= copied_columns(f"{prefix}lund", lund_plane(jets, threads=threads))
    if table.images:
        columns |= _lit_pixels(jets, table.images, f"{prefix}image", threads)
    return columns


def threads_that_fit(jets: ak.Array, threads: int) -> int:
    """Fewer threads for very large jets, as a kernel keeps 8 n² bytes for each."""
    if threads == 1 or "constituents" not in jets.fields:
        return threads
    largest = int(np.diff(flatten(jets).offsets).max(initial=1))
    return max(1, min(threads, _SCRATCH_BYTES // max(1, 8 * largest**2)))


def image_shape(settings: ImageSettings) -> tuple[int, int, int]:
    return len(settings.channels), settings.pixels, settings.pixels


def _top_tagger_columns(jets: ak.Array, table: Substructure, threads: int) -> Columns:
    """The observables of those taggers that the table has options for."""
    columns: Columns = {}
    if table.hep_top_tagger:
        tops = hep_top_tagger(jets, threads=threads, **table.hep_top_tagger.model_dump())
        found = number_columns(tops, ("mass", "pt", "passes_mass_plane", "tagged"))
        for name in ("mass", "pt"):
            columns[f"htt_{name}"] = np.where(found["passes_mass_plane"], found[name], np.nan)
        columns["htt_tag"] = found["tagged"].astype(np.float64)
    if options := table.shower_deconstruction:
        showers = shower_deconstruction(jets, threads=threads, **options.model_dump())
        columns |= number_columns(showers, ["log_chi"])
    return columns


def _constituents(jets: ak.Array, wanted: bool | Sequence[str], name: str) -> Columns:
    lists = flatten(jets)
    if isinstance(wanted, bool):
        wanted = [field for field in USUAL_PARTICLE_FIELDS if field in lists.records.fields]
    rows = lists.rows
    # Always polar, so that inputs of any coordinates fit one output.
    momentum = in_polar({field: lists.column(field)[rows] for field in lists.coordinates.fields})
    others = {field: lists.column(field)[rows] for field in wanted if field not in POLAR}
    return list_columns(name, np.diff(lists.offsets), momentum | others)


def _lit_pixels(jets: ak.Array, settings: ImageSettings, name: str, threads: int) -> Columns:
    size = math.prod(image_shape(settings))
    step = max(1, IMAGE_BYTES_AT_ONCE // (4 * size))
    places, values = [], []
    for start in range(0, max(len(jets), 1), step):
        pixels = settings.apply(jets[start : start + step], threads=threads).reshape(-1)
        lit = np.flatnonzero(pixels != 0)
        places.append(lit + start * size)
        values.append(pixels[lit])
    jet, pixel = np.divmod(np.concatenate(places), size)
    fields = {"pixel": pixel.astype(np.int32), "value": np.concatenate(values)}
    return list_columns(name, np.bincount(jet, minlength=len(jets)), fields)
