"""From files, jets or plain arrays to blocks of features, with each jet's weight and event."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith.io import expand_inputs, read_provenance
from jetsmith.io.errors import Unsuitable
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.nesting import Nesting
from jetsmith.stats.flat import from_outside
from jetsmith.stats.jet_rows import JetRows, read_jet_rows
from jetsmith.support.arrays import Indices
from jetsmith.support.expressions import Expression, formulas, names_in
from jetsmith.tagging import Description, Preprocessor, validity
from jetsmith.tagging.preprocessing import Block
from jetsmith.tagging.scopes import JetScope, open_jets
from jetsmith.train.settings import TrainSettings

_KEPT_JETS = 100
_ARRAY_BLOCK_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class Sample:
    """One class, mixture or regression sample.

    Parameters
    ----------
    source
        Files with jets, given as to `jetsmith.read`; or jets or bare lists of particles, flat or
        in a list for each event; or a NumPy array of shape (jets, features).
    select
        Conditions on the jets' fields, which may include labels such as `parton`.
    weights
        A formula of those fields, which multiplies the files' own weights; or an array with a
        value for each jet or each event.
    targets
        For regression, likewise a formula or an array.
    events
        Integer ids, by which jets in memory are split. The default is the outermost index.
    """

    source: Any
    _: KW_ONLY
    select: str | Expression | Sequence[str | Expression] = ()
    weights: Any = None
    targets: Any = None
    events: Any = None

    @property
    def cuts(self) -> list[Expression]:
        return formulas(self.select)

    @property
    def is_files(self) -> bool:
        listed = isinstance(self.source, list | tuple) and len(self.source)
        return isinstance(self.source[0] if listed else self.source, str | os.PathLike)

    @property
    def columns(self) -> int | None:
        """The width of a plain array; None for jets."""
        if not isinstance(self.source, np.ndarray) or self.source.dtype.names:
            return None
        if self.source.ndim != 2:
            raise ValueError(f"a plain array has shape (jets, features), not {self.source.shape}")
        return int(self.source.shape[1])


@dataclass(frozen=True)
class Piece:
    """A block of features, and for each of its jets the `labels` that `Store` keeps."""

    block: Block
    labels: dict[str, NDArray[Any]]


class Reader:
    """Preprocesses samples for one description, and checks that their jets are defined alike.

    Only with `corrected` does it take files that were written with energy corrections.

    Attributes
    ----------
    trained_on
        That of the description, completed by what the jets so far remember.
    kept
        A few jets of each sample.
    """

    def __init__(
        self,
        settings: TrainSettings,
        description: Description,
        threads: int,
        *,
        corrected: bool = False,
    ) -> None:
        self._takes_corrected = corrected
        self.description, self.trained_on = description, description.trained_on
        self.kept: list[ak.Array] = []
        self._settings, self._threads = settings, threads
        self._preprocessor = Preprocessor(description)

    def pieces(self, sample: Sample) -> Iterator[Piece]:
        if sample.columns is not None:
            yield from self._array_pieces(sample)
            return
        earlier, has_kept = 0, False
        for rows, nesting in self._chunks(sample):
            chosen = np.flatnonzero(rows.meeting(sample.cuts))
            jets = self._open(rows.jets)
            if len(chosen) and not has_kept:
                self.kept.append(ak.to_packed(jets.jets[chosen[:_KEPT_JETS]]))
                has_kept = True
            labels = _labels(sample, rows, nesting) | {"pt": jets("pt"), "eta": jets("eta")}
            labels["position"] = earlier + np.arange(len(rows))
            earlier += len(rows)
            yield from self._jet_pieces(jets, chosen, labels)

    def _chunks(self, sample: Sample) -> Iterator[tuple[JetRows, Nesting]]:
        if sample.is_files:
            yield from ((rows, Nesting()) for rows in self._file_rows(sample))
            return
        variables = self._preprocessor.variables
        jets, nesting, _ = open_jets(sample.source, variables, radius=None, threads=self._threads)
        yield _rows_in_memory(jets.jets, nesting, sample.events), nesting

    def _file_rows(self, sample: Sample) -> Iterator[JetRows]:
        given = [part for part in (sample.weights, sample.targets) if part is not None]
        if sample.events is not None or not all(map(_is_formula, given)):
            raise ValueError("files have their own events, and take formulas instead of arrays")
        paths = expand_inputs(sample.source)
        for path in () if self._takes_corrected else paths:
            _refuse_corrected(path)
        needs, settings = self._preprocessor.variables.needs, self._settings
        columns = names_in([*sample.cuts, *formulas(given)])
        columns += ["constituents"] * (needs.constituents or bool(settings.grooming))
        columns += ["vertices"] * needs.vertices
        optional = [*needs.jet_fields, *(f"constituents.{f}" for f in needs.particle_fields)]
        return read_jet_rows(
            paths, columns, optional=optional, stored=settings.stored, settings=settings.input
        )

    def _open(self, jets: ak.Array) -> JetScope:
        if not read_info(jets).grooming:
            for groomer in self._settings.grooming:
                jets = groomer.apply(jets, threads=self._threads)
        self._learn_definition(read_info(jets))
        return self._preprocessor.open(jets, threads=self._threads)

    def _learn_definition(self, info: JetInfo) -> None:
        try:
            validity.check_definition(self.trained_on, info)
        except ValueError as error:
            raise ValueError(f"one model needs one kind of jet: {error}") from None
        known = {key: value for key, value in vars(info).items() if value}
        if info.algorithm is not None:
            known["grooming"] = info.grooming
        self.trained_on = self.trained_on.parse(known | self.trained_on.model_dump(mode="json"))

    def _jet_pieces(
        self, jets: JetScope, chosen: Indices, labels: dict[str, NDArray[Any]]
    ) -> Iterator[Piece]:
        validity.check_units(self.trained_on, jets("pt"), None)
        usable = validity.in_range(self.trained_on, jets("pt"), jets("eta"))
        if self._preprocessor.variables.needs.constituents:
            usable &= np.diff(jets.members("constituents").offsets) > 0
        for block in self._preprocessor.blocks(jets, chosen):
            own = {name: column[block.jets] for name, column in labels.items()}
            yield Piece(block, own | {"usable": usable[block.jets] & block.defined})

    def _array_pieces(self, sample: Sample) -> Iterator[Piece]:
        if sample.cuts or any(map(_is_formula, (sample.weights, sample.targets))):
            raise ValueError("a plain array has no fields for formulas to use")
        count, given = len(sample.source), self.description.inputs.get("features")
        if given is None or len(given.features) != sample.columns:
            raise ValueError(f"an array of {sample.columns} columns does not fit the other samples")
        rows = _rows_in_memory(ak.Array(np.arange(count)), Nesting(), sample.events)
        labels = _labels(sample, rows, Nesting()) | dict.fromkeys(["pt", "eta"], np.zeros(count))
        labels["position"] = np.arange(count)
        for part in np.array_split(
            labels["position"], sample.source.size // _ARRAY_BLOCK_VALUES + 1
        ):
            features = np.asarray(sample.source[part], dtype=np.float32)
            finite = np.isfinite(features)
            usable = np.asarray(finite.all(axis=1) | (self._settings.model == "bdt"))
            table = {"features": np.where(finite, features, np.float32("nan"))}
            own = {name: column[part] for name, column in labels.items()}
            yield Piece(Block(self.description, part, usable, {}, table), own | {"usable": usable})


def _is_formula(given: Any) -> bool:
    return isinstance(given, str | Expression)


def _rows_in_memory(jets: ak.Array, nesting: Nesting, events: Any) -> JetRows:
    if events is None:
        events = np.arange(len(nesting.restore(np.arange(len(jets)))))
    ids = per_jet(events, "events", nesting, len(jets))
    if len(ids) and ids.dtype.kind not in "iu":
        raise ValueError(f"events must be integers, not {ids.dtype}")
    return JetRows(jets, np.ones(len(jets)), ids.astype(np.uint64))


def _labels(sample: Sample, rows: JetRows, nesting: Nesting) -> dict[str, NDArray[Any]]:
    def column(name: str, default: float) -> NDArray[np.float64]:
        given = getattr(sample, name)
        if given is None:
            return np.full(len(rows), default)
        if _is_formula(given):
            return rows.values(given)
        return per_jet(given, name, nesting, len(rows)).astype(np.float64)

    weights = rows.weights * column("weights", 1.0)
    return {"weights": weights, "targets": column("targets", 0.0), "events": rows.events}


def per_jet(values: Any, name: str, nesting: Nesting, count: int) -> NDArray[Any]:
    """One value for each jet, from one for each jet or each event."""
    with suppress(ValueError):
        spread = from_outside(nesting.restore(np.arange(count)), values)[1]
        flat = np.asarray(ak.to_numpy(ak.flatten(spread, axis=None)))
        if len(flat) == count:
            return flat
    raise ValueError(f"{name} needs one value for each jet, or for each event")


def _refuse_corrected(path: str) -> None:
    try:
        analysis = read_provenance(path).get("settings", {})
    except Unsuitable:
        return
    if analysis.get("corrections"):
        raise ValueError(
            f"{path} was written with [corrections], but a tagger sees jets before them; "
            "write the training sample without"
        )
