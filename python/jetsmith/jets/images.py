"""Jet images."""

from dataclasses import replace
from typing import Annotated, Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator, Field, Tag

from jetsmith import _core
from jetsmith.jets.ghosts import GHOST_SCALE
from jetsmith.jets.kinds import (
    CHARGE_FIELDS,
    CODE_FIELDS,
    KINDS,
    charge_of,
    find_field,
    particle_kind,
)
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import make_records
from jetsmith.support.settings import OneOrSeveral, Settings, one_of

MAX_VALUES = 5_000_000_000  # 20 GB
K_SHORT = 310
NEEDS_V0S = (
    "needs the jets' v0s, which jetsmith.sim.strange.annotate adds, "
    "or in an analysis file strangeness = true under [jets]"
)
_BY_CHARGE = ("charged", "neutral")
_OF_V0S = "k_short"
_ChannelName = Annotated[str, one_of("channel", ("all", *_BY_CHARGE, *KINDS, _OF_V0S))]
Channel = Annotated[
    Annotated[_ChannelName, Tag("kind")] | Annotated[tuple[int, ...], Tag("codes")],
    Discriminator(lambda given: "kind" if isinstance(given, str) else "codes"),
]
_Center = one_of("center", _core.ImageCenter.__members__, true="centroid", false="axis")
_Norm = one_of("normalize", _core.ImageNorm.__members__, true="sum", false="none")


class ImageSettings(Settings):
    """The options of `images`."""

    pixels: int = Field(33, ge=1, le=1024)
    width: float | None = Field(None, gt=0)
    channels: OneOrSeveral[Channel] = Field(("all",), min_length=1, max_length=32)
    center: Annotated[str, _Center] = "centroid"
    rotate: bool = False
    flip: bool = False
    normalize: Annotated[str, _Norm] = "sum"

    @property
    def particle_fields(self) -> tuple[str, ...]:
        """What to read besides the momenta, where a file has it."""
        return () if set(self.channels) == {"all"} else ("pdg_id", "charge")

    def apply(
        self, jets: Any, *, radius: float | None = None, threads: int | None = None
    ) -> NDArray[np.float32]:
        """One image for each jet that is not missing: (jets, channels, pixels, pixels)."""
        return self.draw(flatten(jets), radius=radius, threads=threads)

    def draw(
        self, lists: ParticleLists, *, radius: float | None = None, threads: int | None = None
    ) -> NDArray[np.float32]:
        if (values := len(lists) * len(self.channels) * self.pixels**2) > MAX_VALUES:
            raise ValueError(
                f"these images would have {values:,} pixels; the limit is {MAX_VALUES:,}, "
                "so draw fewer jets at a time"
            )
        imaging = _core.Imaging(
            pixels=self.pixels,
            width=self.width
            or 2 * lists.info.radius_or(radius, needed_for="an image without width"),
            channels=len(self.channels),
            center=_core.ImageCenter[self.center],
            rotate=self.rotate,
            flip=self.flip,
            normalize=_core.ImageNorm[self.normalize],
        )
        bits = self._channel_bits(lists)
        of_v0s = np.array([channel == _OF_V0S for channel in self.channels])
        if of_v0s.any():
            lists, bits = _with_k_shorts(lists, bits, (1 << np.flatnonzero(of_v0s)).sum())
        drawn = lists.compute(_core.draw_images, imaging, bits, threads=threads)
        drawn[:, of_v0s] /= GHOST_SCALE
        return drawn

    def _channel_bits(self, lists: ParticleLists) -> NDArray[np.uint32]:
        if self.channels == ("all",) or not len(lists.records):
            return np.empty(0, np.uint32)
        code = find_field(CODE_FIELDS, lists.records.fields)
        charge = find_field(CHARGE_FIELDS, lists.records.fields)
        for channel in self.channels:
            if not (code or channel == "all" or (charge and channel in _BY_CHARGE)):
                raise ValueError(f"the channel {channel!r} needs particles with a field pdg_id")

        def bits(codes: NDArray[Any], charges: NDArray[Any] | None = None) -> NDArray[np.uint32]:
            charges = charge_of(codes) if charges is None else charges
            if np.isnan(charges).any():
                raise ValueError("channels need every particle's charge, but some are missing")
            kinds = particle_kind(codes, charges)
            packed = np.zeros(len(codes), np.uint32)
            for bit, channel in enumerate(self.channels):
                packed |= _members(channel, codes, charges, kinds) * np.uint32(1 << bit)
            return packed

        # Without codes only the charge is looked at, so that any column can stand in for them.
        fields = [code or lists.coordinates.fields[0], *([charge] if charge else [])]
        return lists.derived_column(bits, *fields)


def _members(
    channel: str | tuple[int, ...], codes: NDArray[Any], charges: NDArray[Any], kinds: NDArray[Any]
) -> NDArray[np.bool_]:
    if not isinstance(channel, str):
        return np.isin(np.abs(codes), np.abs(channel))
    if channel in KINDS:
        return np.asarray(kinds == KINDS.index(channel))
    if channel in _BY_CHARGE:
        return np.asarray((charges != 0) == (channel == "charged"))
    return np.full(len(codes), channel == "all")


def _with_k_shorts(
    lists: ParticleLists, bits: NDArray[np.uint32], their_bits: int
) -> tuple[ParticleLists, NDArray[np.uint32]]:
    """As ghosts, the K_S follow the transformation and do not count their pions a second time."""
    if lists.jets is None or "v0s" not in lists.jets.fields:
        raise ValueError(f"the channel {_OF_V0S!r} {NEEDS_V0S}")
    v0s = flatten(ak.Array(lists.jets["v0s"]))
    kaons = v0s.keep(v0s.column("pdg_id")[v0s.rows] == K_SHORT)
    if not len(kaons.rows):
        return lists, bits
    scales = {"pt": GHOST_SCALE, "eta": 1, "phi": 1, "mass": 0}
    places = np.repeat(lists.offsets[1:], np.diff(kaons.offsets))
    fields = {
        name: np.insert(lists.column(name)[lists.rows], places, kaons.column(name)[kaons.rows] * by)
        for name, by in scales.items()
    }
    records = make_records(fields, len(fields["pt"]))
    joined = replace(lists, offsets=lists.offsets + kaons.offsets, index=None, records=records)
    return joined, np.insert(bits[lists.rows], places, their_bits)


def images(
    jets: Any,
    *,
    pixels: int = 33,
    width: float | None = None,
    radius: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[np.float32]:
    """Return the jets' pT on a grid of η (rows) and φ (columns); what falls outside is lost.

    Parameters
    ----------
    pixels, width
        The pixels along a side, and its length, which defaults to twice the jet radius.
    **options
        `channels`: each is "all" (the default), "charged", "neutral", "charged_hadron",
        "neutral_hadron", "photon", "electron", "muon", or a list of PDG codes, signs aside.
        "k_short" draws the K_S among the jets' `v0s`, which move no other channel.
        `center`: "centroid" (pT-weighted, the default) or "axis" (the summed momentum).
        `rotate=True` turns the principal axis along the first image index, and `flip=True` puts
        the heavier halves at the higher indices. All channels share these steps.
        `normalize`: divide by the scalar pT "sum" (the default), by "jet_pt", or "none".

    Returns
    -------
    numpy.ndarray
        float32, (jets, channels, pixels, pixels), in the order of ``ak.flatten(jets)``.

    Examples
    --------
    >>> import awkward as ak
    >>> jet = ak.zip({"pt": [[30.0, 10.0]], "eta": [[0.0, 0.4]], "phi": 0.0, "mass": 0.0})
    >>> images(jet, pixels=3, width=1.0)[0, 0, :, 1].tolist()
    [0.0, 0.75, 0.25]
    """
    settings = ImageSettings.parse({"pixels": pixels, "width": width} | options)
    return settings.apply(jets, radius=radius, threads=threads)
