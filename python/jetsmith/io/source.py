"""An open input file, and `jetsmith.read` on top of it."""

import logging
import math
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import awkward as ak
import numpy as np

from jetsmith.io.chunks import Chunks
from jetsmith.io.columns import Jagged, Records, to_layout
from jetsmith.io.description import read_description
from jetsmith.io.errors import Unsuitable
from jetsmith.io.finishing import Finisher
from jetsmith.io.identity import event_ids
from jetsmith.io.kinematics import doubles
from jetsmith.io.layouts import Fields, recognise
from jetsmith.io.paths import Inputs, expand_inputs
from jetsmith.io.request import Request, resolve
from jetsmith.io.settings import InputSettings
from jetsmith.io.tables import Chunk, Table, open_table
from jetsmith.jets.records import VECTOR_BEHAVIOR
from jetsmith.support.names import check_name

_CHUNK_BYTES = 32 << 20
_ENTRIES_WITHOUT_PARTICLES = 10_000
_BULKY = {"particles", "jets.constituents", "truth"}
_HEADER_TYPES = {"weight": np.float64, "run": np.int64, "lumi": np.int64, "event": np.uint64}


class Source:
    """One input file. Any number of threads may read from it at once.

    Attributes
    ----------
    path, entries
        The file as it was named, and its number of entries.
    layout
        The kind of file, in words.
    fingerprint
        16 hexadecimal digits that follow the content, not the name.
    """

    def __init__(self, table: Table, settings: InputSettings, stored: str | bool | None) -> None:
        self.path, self.entries, self.fingerprint = table.path, table.entries, table.fingerprint
        self.table = table
        self._settings = settings
        self._prefers_jets = bool(stored)
        self._requests: dict[tuple[str, ...] | None, Request] = {}
        self._columns: dict[str, list[str]] = {}
        with self.naming_the_file():
            self.reader = recognise(table, settings, None if isinstance(stored, bool) else stored)
            self._header_branches = {
                field: check_name("branch", branch, table.names)
                for field in _HEADER_TYPES
                if (branch := getattr(settings, field)) is not None
            }
        self.layout = self.reader.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file, as the end of a `with` block does."""
        self.table.close()

    @property
    def doubt(self) -> str | None:
        """Why entries may be missing from a file that can be read."""
        if not self.table.is_unclosed:
            return None
        return (
            "a closing line END_EVENT_LISTING is missing, so the file may have been cut; "
            f"check that its {self.entries:,} events are all"
        )

    @cached_property
    def holds(self) -> Fields:
        """Each collection that can be read, with its fields other than the momentum."""
        with self.naming_the_file():
            held = self.reader.list_fields()
        if self._lends_constituents(held):
            return {"particles": held["jets.constituents"]} | held
        return held

    @property
    def only_jets(self) -> bool:
        """Whether the file lacks whole events to cluster."""
        with self.naming_the_file():
            return "particles" not in self.holds or self.reader.only_constituents

    def chunk_size_for(self, fields: Iterable[str] | None) -> int:
        """A good number of entries to read these fields of at a time."""
        wanted = self._request(fields).collections
        with self.naming_the_file():
            entry_bytes = max(1, self.table.entry_bytes(self._columns_of(wanted)))
        most = self.reader.chunk_size if _BULKY & wanted.keys() else _ENTRIES_WITHOUT_PARTICLES
        return max(1, min(most, _CHUNK_BYTES // entry_bytes))

    def chunk_edges(self, fields: Iterable[str] | None, most: int) -> list[int]:
        """Where to cut the file into chunks of at most `most` entries, for separate processes.

        The cuts follow the compressed blocks, since each chunk that touches one reads it whole.
        """
        with self.naming_the_file():
            names = self._columns_of(self._request(fields).collections)
            edges = [set(self.table.block_edges(name)) for name in names]
        shared = set.intersection(*edges) if edges else set()
        return _group(sorted({edge for edge in shared if edge < self.entries}), self.entries, most)

    def check(self, fields: Iterable[str] | None = None) -> None:
        """Raise ValueError if `read` cannot give these fields."""
        self._request(fields)

    def read(self, start: int, stop: int, fields: Iterable[str] | None = None) -> ak.Array:
        """Return the events from entry `start` up to `stop`. See `jetsmith.read` for `fields`."""
        if not 0 <= start <= stop <= self.entries:
            raise ValueError(f"{self.path} has {self.entries} entries, so no range {start}:{stop}")
        request = self._request(fields)
        with self.naming_the_file():
            events = self._events(Chunk(self.table, start, stop), request)
        return ak.Array(to_layout(Records(events)), behavior=VECTOR_BEHAVIOR)

    def _columns_of(self, wanted: Fields) -> list[str]:
        if (key := repr(wanted)) not in self._columns:
            nothing = Chunk(self.table, 0, 0)  # reading it tells which columns the fields come from
            for name in (name for name in wanted if "." not in name):
                self._collection(name, nothing, wanted)
            self._columns[key] = nothing.names_read
        return self._columns[key]

    def _events(self, chunk: Chunk, request: Request) -> dict[str, Any]:
        events = self._header(chunk)
        wanted = request.collections
        finisher = Finisher(self._settings, events["entry"])
        for name in (name for name in wanted if "." not in name):
            lists = self._collection(name, chunk, wanted)
            if name == "particles":
                lists = finisher.particles(lists)
            elif name == "jets" or f"{name}.constituents" in self.holds:
                lists = finisher.jets(lists, keep_constituents=f"{name}.constituents" in wanted)
            events[name] = lists
        for name in request.branches:
            if name not in events:
                events[name] = self.reader.event_branch(chunk, name)
        if self._settings.drop_invalid:
            events["dropped"] = finisher.dropped
        return events

    def _header(self, chunk: Chunk) -> dict[str, Any]:
        stored = self.reader.header(chunk)
        for field, branch in self._header_branches.items():
            column = chunk[branch]
            if isinstance(column, Jagged):
                column = column.firsts(np.nan if field == "weight" else 0)
            stored[field] = column if column.ndim == 1 else column[:, 0]
        entries = np.arange(chunk.start, chunk.stop)
        ids = stored["id"] if "id" in stored else event_ids(self.fingerprint, entries)
        weights = doubles(stored.get("weight", np.ones(len(chunk))))
        if not np.isfinite(weights).all():
            entry = entries[np.argmin(np.isfinite(weights))]
            raise Unsuitable(f"entry {entry} has the weight {weights[entry - chunk.start]}")
        numbers = {f: stored[f].astype(kind) for f, kind in _HEADER_TYPES.items() if f in stored}
        return {"entry": entries, "id": ids} | {"weight": weights} | numbers

    def _lends_constituents(self, held: Fields) -> bool:
        return "particles" not in held and "jets.constituents" in held and self.reader.one_jet

    def _collection(self, name: str, chunk: Chunk, wanted: Fields) -> Jagged:
        if name != "particles" or not self.reader.one_jet:
            return self.reader.read(name, chunk, wanted)
        jets = self.reader.read(
            "jets", chunk, {"jets": [], "jets.constituents": wanted["particles"]}
        )
        constituents = jets.values.fields["constituents"]
        return Jagged(constituents.offsets[jets.offsets], constituents.values)

    def _request(self, fields: Iterable[str] | None) -> Request:
        key = None if fields is None else (fields,) if isinstance(fields, str) else tuple(fields)
        if key not in self._requests:
            names, held = self._usual_fields() if key is None else key, self.holds
            with self.naming_the_file():
                self._requests[key] = self._resolve(names, held)
        return self._requests[key]

    def _resolve(self, names: Iterable[str], held: Fields) -> Request:
        try:
            request = resolve(names, held, self.table.names)
        except Unsuitable as error:
            hint = "" if held else " in a known layout"
            raise Unsuitable(f"{error}{hint} (`jetsmith inspect` shows what it holds)") from None
        for name in request.branches:
            if self.table.depth(name) is None:
                raise Unsuitable(f"the branch {name!r} does not hold numbers")
        wants_particles = "particles" in request.collections and not self._settings.recluster
        if wants_particles and self.reader.only_constituents:
            raise Unsuitable(
                "the file holds only the constituents of its jets, so clustering them again would "
                f'miss particles; use its own jets (stored = "{self.reader.jet_name}"), or set '
                "recluster = true under [input] to cluster them all the same"
            )
        return request

    def _usual_fields(self) -> list[str]:
        held = self.holds
        has_particles = "particles" in held and (self._settings.recluster or not self.only_jets)
        if self._prefers_jets or ("jets" in held and not has_particles):
            collections = [name for name in held if name.partition(".")[0] == "jets"] or ["jets"]
        else:
            collections = ["particles"]
        names = list(collections)
        for name in collections:
            names += [f"{name}.{f}" for f in self.reader.usual_fields(name, held.get(name, []))]
        return names + self.reader.usual_extras()

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        try:
            # Invalid numbers pass through the arithmetic, and are reported by what checks them.
            with np.errstate(all="ignore"):
                yield
        except ValueError as error:
            if str(error).startswith(self.path):
                raise
            raise Unsuitable(f"{self.path}: {error}") from error


def _group(starts: Sequence[int], end: int, most: int) -> list[int]:
    """The edges of stretches that each hold whole blocks, or an equal part of a large one.

    >>> _group([0, 40, 80, 120, 370], 400, most=100)
    [0, 80, 120, 203, 286, 370, 400]
    """
    edges = [0]
    for start, stop in pairwise([0, *starts, end]):
        if stop - edges[-1] > most and start > edges[-1]:
            edges.append(start)
        if (parts := math.ceil((stop - start) / most)) > 1:
            edges += [start + (stop - start) * part // parts for part in range(1, parts + 1)]
    return edges if edges[-1] == end else [*edges, end]


def open_source(
    path: str | os.PathLike[str],
    settings: InputSettings | None = None,
    stored: str | bool | None = None,
) -> Source:
    """Open one file and recognise its layout.

    Parameters
    ----------
    path
        A path or URL.
    settings
        The `[input]` table.
    stored
        The collection to give as `jets`, such as "FatJet"; True takes the usual one.

    Raises
    ------
    BadFile
        If the file is missing, corrupt, truncated or holds no tree.
    ValueError
        If the settings do not fit the file.
    """
    settings = settings or InputSettings()
    with ExitStack() as on_failure:
        table = on_failure.enter_context(closing(open_table(os.fspath(path), settings.tree)))
        source = Source(table, settings, stored)
        on_failure.pop_all()
    return source


def read(
    files: Inputs,
    *,
    fields: Iterable[str] | None = None,
    stored: str | bool | None = None,
    chunk_size: int | None = None,
    **settings: Any,
) -> Iterator[ak.Array]:
    """Read events from files, a chunk at a time.

    Parameters
    ----------
    files
        Paths, globs, list files or URLs. Each file's layout is recognised from its content.
    fields
        What to read. "particles", "jets" and "jets.constituents" give the momentum, and
        "particles.charge" or "particles.*" add fields. Other collections ("truth", "partons",
        "jets.vertices") come whole. Any other name is a branch of the event. The default is the
        particles, or the stored jets if `stored` is given or the file has no whole events.
    stored
        The file's collection to give as `jets`, such as "FatJet"; True takes the usual one.
    chunk_size
        The most entries in a chunk; by default what suits the file.
    **settings
        See `jetsmith.io.InputSettings`.

    Yields
    ------
    ak.Array
        Events with `entry`, `id` and `weight`, with `run`, `lumi` and `event` where the file has
        them, and with the `fields`. Momenta are in GeV. A chunk never spans two files.

    Examples
    --------
    >>> import tempfile, uproot
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with uproot.recreate(f"{folder}/ntuple.root") as file:
    ...         file["ntuple"] = {"et": ak.Array([[500.0, 2000.0]]), "a": ak.Array([[0.1, 0.2]])}
    ...     mapping = {"pt": "et", "eta": "a", "phi": "a"}
    ...     for events in read(f"{folder}/*.root", particles=mapping, units="MeV"):
    ...         print(events.particles.pt.to_list())
    [[0.5, 2.0]]
    """
    parsed = InputSettings.parse(settings)
    check_chunk_size(chunk_size)
    names = fields if fields is None or isinstance(fields, str) else tuple(fields)
    return Chunks(_chunks(expand_inputs(files), parsed, stored, names, chunk_size))


def check_chunk_size(chunk_size: int | None) -> None:
    if chunk_size is not None and (not isinstance(chunk_size, Integral) or chunk_size < 1):
        raise ValueError(f"the chunk size must be a positive integer, not {chunk_size!r}")


def report_doubt(path: str, doubt: str | None) -> None:
    if doubt:
        logging.getLogger("jetsmith").warning(f"warning: {path}: {doubt}")


def _chunks(
    paths: list[str],
    settings: InputSettings,
    stored: str | bool | None,
    fields: Iterable[str] | None,
    chunk_size: int | None,
) -> Generator[ak.Array, None, None]:
    for path in paths:
        with open_source(path, settings, stored) as source:
            report_doubt(path, source.doubt)
            if not source.entries:  # it need not have the fields
                continue
            step = chunk_size or source.chunk_size_for(fields)
            for start in range(0, source.entries, step):
                yield source.read(start, min(start + step, source.entries), fields)


def read_provenance(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return what a file written by jetsmith says of how it was made."""
    with closing(open_table(os.fspath(path), None)) as table:
        description = read_description(table)
    if description is None:
        raise Unsuitable(f"{path} was not written by jetsmith")
    return description.provenance
