"""`simulate`: generated events as a detector would record them."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

import awkward as ak
import numpy as np
from awkward.contents import Content
from numpy.typing import NDArray
from pydantic import Field, field_validator

from jetsmith import _core
from jetsmith.io import event_ids, fingerprint_of, open_source
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.nesting import make_lists, make_records, unnest
from jetsmith.jets.records import VECTOR_BEHAVIOR, momentum_records
from jetsmith.sim import pileup as pools
from jetsmith.sim.card import MAX_PILEUP, Card, Inputs, Method, is_shipped, load_card
from jetsmith.sim.track_jets import make_track_jets
from jetsmith.sim.truth_columns import NO_VERTICES, VERTEX, bad_record, truth_columns
from jetsmith.support.arrays import Columns
from jetsmith.support.names import check_name
from jetsmith.support.paths import located
from jetsmith.support.settings import Settings
from jetsmith.support.threads import execution

DETECTOR_OUTPUTS = (
    *("tracks", "v0s", "electrons", "muons", "photons", "track_jets"),
    *("met_pt", "met_phi", "pileup"),
)
"""What a detector can add to the events beside its `particles`."""

_MOMENTUM = ("pt", "eta", "phi", "mass", "pdg_id")
_TRACK = ("charge", "d0", "dz", "d0_error", "dz_error")
_FIELDS = {
    "energy_flow": (*_MOMENTUM, *_TRACK),
    "clusters": (*_MOMENTUM, "charge", "em_fraction"),
    "tracks": (*_MOMENTUM, *_TRACK),
    "v0s": (*_MOMENTUM, *VERTEX, "xy_error", "z_error"),
    "electrons": (*_MOMENTUM, *_TRACK, "isolation"),
    "muons": (*_MOMENTUM, *_TRACK, "isolation"),
    "photons": (*_MOMENTUM, "isolation"),
}


class DetectorSettings(Settings):
    """The options of `simulate`. Those left out keep the card's values."""

    card: str | dict[str, Any] = "cms"
    seed: int = Field(0, ge=0, lt=2**63)
    pileup: float | None = Field(None, ge=0, le=MAX_PILEUP)
    pileup_file: str | None = None
    decays_in_flight: bool | None = None
    identification: Method | None = None
    inputs: Inputs | None = None
    calibrate_jets: bool = False

    @field_validator("card", "pileup_file", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, Card):
            return given.model_dump()
        return os.fspath(given) if isinstance(given, os.PathLike) else given

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with their files looked for in `folder`."""

        def locate(card: Any) -> Any:
            if isinstance(card, Mapping) and "base" in card:
                return {**card, "base": locate(card["base"])}
            is_file = isinstance(card, str) and not is_shipped(card)
            return str(located(folder, card)) if is_file else card

        path = self.pileup_file
        if path is not None and "://" not in path:
            path = str(located(folder, path))
        return self.model_copy(update={"card": locate(self.card), "pileup_file": path})

    def load_card(self) -> Card:
        changes: dict[str, Any] = {}
        if self.pileup is not None:
            changes["pileup"] = {"mean": self.pileup}
        if self.decays_in_flight is not None:
            changes["in_flight"] = changes["v0"] = {"enabled": self.decays_in_flight}
        if self.identification is not None:
            changes["identification"] = {"method": self.identification}
        if self.inputs is not None:
            changes["inputs"] = self.inputs
        return load_card(self.card, changes)


class Detector:
    """A checked card with its seed. Any number of threads may use it at once."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self.card = settings.load_card()
        self.inputs = self.card.inputs
        self._needs_vertices = self.card.in_flight.enabled or self.card.v0.enabled
        self._pool_fingerprint = None
        if settings.pileup_file is not None:
            if not self.card.pileup.mean:
                raise ValueError("pileup_file needs pileup, the mean number of collisions to add")
            with open_source(settings.pileup_file) as source:
                source.check(["truth"])
                self._pool_fingerprint = source.fingerprint

    @property
    def recipe(self) -> dict[str, Any]:
        """JSON: all that the results depend on."""
        options = self.settings.model_dump(include={"seed", "calibrate_jets"})
        card = self.card.model_dump(mode="json", exclude_none=True)
        return {"card": card, "pileup_file": self._pool_fingerprint, **options}

    def fields(self, held: Mapping[str, Collection[str]]) -> list[str]:
        """What to read from a source that holds these collections."""
        if self._needs_vertices and "truth" not in held:
            raise ValueError(NO_VERTICES)
        return ["truth"] if "truth" in held else ["particles", "particles.pdg_id"]

    def apply(
        self, events: ak.Array, wanted: Collection[str] | None = None, *, threads: int | None = None
    ) -> ak.Array:
        """Replace the events' `particles`, and add those of `DETECTOR_OUTPUTS` that are wanted."""
        wanted = DETECTOR_OUTPUTS if wanted is None else wanted
        wanted = [wanted] if isinstance(wanted, str) else wanted
        for name in wanted:
            check_name("detector output", name, DETECTOR_OUTPUTS)
        if not {"truth", "particles"} & set(ak.fields(events)):
            raise TypeError(
                "the detector takes whole events, as jetsmith.generate or read gives them"
            )
        records, nesting = unnest(events, lambda layout: bool(layout.is_record))
        flat = ak.Array(records, behavior=VECTOR_BEHAVIOR)
        # What an earlier detector added would not match the new particles.
        kept = [name for name in records.fields if name not in DETECTOR_OUTPUTS]
        fields = {name: records.content(name) for name in kept}
        if "particles" in fields and read_info(flat["particles"]).inputs in (None, "generator"):
            fields["generator_particles"] = fields["particles"]
        fields |= self._measure(flat, wanted, threads)
        behavior = events.behavior if events.behavior else VECTOR_BEHAVIOR
        return nesting.restore(make_records(fields, len(flat)), behavior=behavior)

    def calibrate(self, jets: ak.Array) -> ak.Array:
        """Apply the card's jet energy scale, if the settings ask for it."""
        return calibrate(jets, card=self.card) if self.settings.calibrate_jets else jets

    def _measure(
        self, events: ak.Array, wanted: Collection[str], threads: int | None
    ) -> dict[str, Any]:
        truth = self._truth_of(events)
        ids = _ids(events)
        pool = self._pool(threads) if self.card.pileup.mean else {}
        collections, summaries = self._run(events, truth, ids, self.card, pool, threads)
        made = {"particles": self._collection(self.inputs, *collections["particles"])}
        for name in (name for name in DETECTOR_OUTPUTS if name in wanted):
            if name == "track_jets":
                tracks = (
                    self._collection("tracks", *collections["tracks"])
                    if "tracks" not in made
                    else made["tracks"]
                )
                seed = self.settings.seed
                made[name] = make_track_jets(tracks, truth, ids, self.card, seed, threads=threads)
            elif name in collections:
                made[name] = self._collection(name, *collections[name])
            else:
                made[name] = np.ascontiguousarray(summaries[name])
        return made

    def _truth_of(self, events: ak.Array) -> Columns:
        invisible = self.card.invisible
        return truth_columns(events, needs_vertices=self._needs_vertices, invisible=invisible)

    def _run(
        self,
        events: ak.Array,
        truth: Columns,
        ids: NDArray[np.uint64],
        card: Card,
        pool: Columns,
        threads: int | None,
    ) -> tuple[dict[str, Any], NDArray[np.void]]:
        try:
            core_card, seed = _core.detector.Card(card), self.settings.seed
            return _core.detector.simulate(truth, ids, core_card, seed, pool, execution(threads))
        except _core.detector.BadRecord as error:
            event, particle, fault = error.args
            entry = events["entry"][event] if "entry" in events.fields else event
            raise bad_record(f"entry {entry}", particle, fault) from None

    def _pool(self, threads: int | None) -> Columns:
        pileup, path = self.card.pileup, self.settings.pileup_file

        def make() -> Columns:
            events = pools.minimum_bias(pileup, path, workers=threads)
            alone = self.card.model_copy(update={"pileup": pileup.model_copy(update={"mean": 0})})
            try:  # a trial on its own, so that a fault is not blamed on a hard event
                truth = self._truth_of(events)
                self._run(events, truth, _ids(events), alone, {}, threads)
            except ValueError as error:
                raise ValueError(f"the pile-up file {path}: {error}") from None
            return truth | {"charge": truth["charge"].astype(np.float64)}

        source = (self._pool_fingerprint, pileup.pool_events, pileup.collision_energy)
        return pools.remembered((*source, self._needs_vertices, self.card.invisible), make)

    def _collection(
        self, kind: str, offsets: NDArray[np.int64], items: NDArray[np.void]
    ) -> Content:
        names = list(_FIELDS[kind])
        if self.card.identification.method != "none" and kind in ("energy_flow", "tracks"):
            names.append("kaon_probability")
        fields = {name: np.ascontiguousarray(items[name]) for name in (*names, "truth_index")}
        info = JetInfo(inputs=self.inputs if kind == self.inputs else None)
        return make_lists(offsets, momentum_records(fields, info))


def _ids(events: ak.Array) -> NDArray[np.uint64]:
    """Events that were put together by hand are told apart by their place."""
    if "id" not in events.fields:
        return event_ids(fingerprint_of("no id"), np.arange(len(events)))
    return np.asarray(ak.to_numpy(events["id"], allow_missing=False), np.uint64)


def simulate(
    events: ak.Array,
    *,
    card: str | os.PathLike[str] | Mapping[str, Any] | Card = "cms",
    seed: int = 0,
    pileup: float | None = None,
    pileup_file: str | os.PathLike[str] | None = None,
    decays_in_flight: bool | None = None,
    identification: str | None = None,
    inputs: str | None = None,
    outputs: Collection[str] | None = None,
    threads: int | None = None,
) -> ak.Array:
    """Pass events through a fast detector simulation.

    An event's result depends on its `id` and the seed, never on the other events or the threads.

    Parameters
    ----------
    events
        From `generate`, or from ``read(path, fields=["truth"])``.
    card
        "cms", "atlas", a TOML file, or its tables. With ``base = "cms"``, a card needs only the
        values that differ. The following options, if given, replace the card's.
    pileup, pileup_file
        The mean number of further collisions, and a file of minimum-bias events to draw them
        from. Without the file, Pythia makes them once in each process.
    decays_in_flight
        False gives Delphes' rules for displaced particles, and no `v0s`.
    identification
        "cherenkov" or "time_of_flight" tells kaons and protons from pions.
    inputs
        What `particles` are: "energy_flow" (cms) or "clusters" (atlas).
    outputs
        Which of `DETECTOR_OUTPUTS` to add; by default all.

    Returns
    -------
    ak.Array
        The events, with new `particles`; the old ones are kept as `generator_particles`. Every
        object's `truth_index` is the place in `truth` of its main source, or −1.

    Examples
    --------
    >>> import jetsmith as js
    >>> events = simulate(js.generate("z-ss", 2), card="cms", seed=1)
    >>> sorted(set(abs(ak.flatten(events.particles.pdg_id))) - {11, 13})
    [np.int32(22), np.int32(130), np.int32(211)]
    """
    options = {"card": card, "seed": seed, "pileup": pileup, "pileup_file": pileup_file}
    options |= {"decays_in_flight": decays_in_flight, "identification": identification}
    detector = Detector(DetectorSettings.parse(options | {"inputs": inputs}))
    return detector.apply(events, outputs, threads=threads)


def calibrate(
    jets: ak.Array, *, card: str | os.PathLike[str] | Mapping[str, Any] | Card = "cms"
) -> ak.Array:
    """Scale the jets' pT and mass by the card's jet energy scale, and sort them again.

    The constituents stay as they are, and `raw_pt` keeps the pT that they sum to.

    Examples
    --------
    >>> jets = ak.zip({"pt": [[50.0]], "eta": 0.0, "phi": 0.0, "mass": 5.0})
    >>> round(calibrate(jets, card="cms").pt[0, 0].item(), 2)
    53.03
    """
    if "raw_pt" in jets.fields:
        raise ValueError("these jets are calibrated already: they have a raw_pt")
    if not isinstance(card, Card):
        card = DetectorSettings.parse({"card": card}).load_card()
    records, nesting = unnest(jets, lambda layout: bool(layout.is_record))
    fields = {name: records.content(name) for name in records.fields}
    pt, eta, mass = (ak.to_numpy(records.content(name)) for name in ("pt", "eta", "mass"))
    scale = card.jet_energy_scale
    factor = _core.detector.jet_energy_scale(pt, eta, scale.constant, scale.slope)
    fields |= {"pt": pt * factor, "mass": mass * factor, "raw_pt": pt}
    scaled = make_records(fields, len(pt), **records.parameters)
    calibrated = nesting.restore(scaled, behavior=jets.behavior)
    if calibrated.ndim == 1:
        return calibrated
    return calibrated[ak.argsort(calibrated["pt"], ascending=False)]
