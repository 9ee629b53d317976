"""The values of named variables: for jets, and for the constituents or vertices of some jets."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from jetsmith import _core
from jetsmith.jets import kinds
from jetsmith.jets.clustering import cluster, jets_from_constituents
from jetsmith.jets.definition import JetInfo, read_info
from jetsmith.jets.images import NEEDS_V0S
from jetsmith.jets.lists import ParticleLists, flatten
from jetsmith.jets.nesting import Nesting, offsets_of, unnest
from jetsmith.jets.observables import Observable, observe
from jetsmith.jets.records import with_info
from jetsmith.support.arrays import Indices, as_floats
from jetsmith.support.expressions import Expression
from jetsmith.support.imports import import_vector
from jetsmith.support.names import unknown_name
from jetsmith.tagging.variables import Formula, Momentum, OfJet, OfPart, Species, Stored, Variables
from jetsmith.tagging.vocabulary import Level

Values = NDArray[Any]

_NO_BEAM = 1000.0  # a radius at which exclusive clustering gives nothing to the beam
_RANKS_AT_ONCE = 10  # sorting all of a jet's constituents would cost more than most models


class MissingField(ValueError):
    """The input lacks a field, so a formula's next alternative is to be tried."""

    def __str__(self) -> str:  # only now, as the search for the nearest name takes milliseconds
        owner, field, known = self.args
        nearest = unknown_name("name", field, [name for name in known if name != field])
        return f"the {owner} have no field {field!r}: {nearest}"


class Scope(ABC):
    """Called with a name, it gives one value per record. Each is computed once."""

    def __init__(self, variables: Variables, level: Level, source: ParticleLists) -> None:
        self.variables, self.level, self._source = variables, level, source
        self._values: dict[str, Values] = {}

    def __call__(self, name: str) -> Values:
        if name not in self._values:
            self._values[name] = self._compute(name)
        return self._values[name]

    def _compute(self, name: str) -> Values:
        match self.variables.meaning(name, self.level):
            case Formula(alternatives):
                return self._first_possible(alternatives)
            case OfJet(variable, groomer):
                return self._of_jet(variable, groomer)
            case OfPart() as part:
                return self._of_part(part)
            case Momentum(component):
                return self._momentum(component)
            case Species(species):
                return self._species(species)
            case Stored(field):
                return self._stored(field)
            case Observable() as observable:
                return self._observed(observable)

    def _first_possible(self, alternatives: tuple[Expression, ...]) -> Values:
        for formula in alternatives[:-1]:
            try:
                return formula.evaluate(self)
            except MissingField:
                continue
        return alternatives[-1].evaluate(self)

    def _stored(self, field: str) -> Values:
        fields = self._source.records.fields
        if field not in fields:
            owner = "jets" if self.level == "jet" else self.level
            raise MissingField(owner, field, [*fields, *self.variables.known(self.level)])
        return self._read(field)

    def _momentum(self, component: str) -> Values:
        found = self._source.coordinates
        spelled = dict(zip(self._vector_names, found.fields, strict=True))
        if component in spelled:
            values = np.asarray(self("stored." + spelled[component]), dtype=np.float64)
        else:
            with np.errstate(all="ignore"):
                values = self._derived(component)
        # Rounding leaves some masses slightly negative.
        return np.maximum(values, 0) if component == "mass" else values

    def _derived(self, component: str) -> Values:
        if component == "rapidity" and self._vector_names == ("pt", "phi", "eta", "mass"):
            pt, eta, mass = map(self._momentum, ("pt", "eta", "mass"))  # most set networks need it
            return np.asarray(np.arcsinh(np.sinh(eta) / np.sqrt(1 + np.square(mass / pt))))
        return np.asarray(getattr(self._vectors, component))

    @cached_property
    def _vector_names(self) -> tuple[str, ...]:
        found = self._source.coordinates
        return (
            *(("pt", "phi") if found.polar else ("px", "py")),
            found.longitudinal if found.longitudinal in ("eta", "theta") else "pz",
            "mass" if found.mass else "energy",
        )

    @cached_property
    def _vectors(self) -> Any:
        return import_vector().array({name: self._momentum(name) for name in self._vector_names})

    def _species(self, name: str) -> Values:
        fields = self._source.records.fields
        if name == "pdg_id":
            return self._stored(kinds.find_field(kinds.CODE_FIELDS, fields) or name)
        if name == "charge":
            field = kinds.find_field(kinds.CHARGE_FIELDS, fields)
            return self._stored(field) if field else kinds.charge_of(self("pdg_id"))
        return np.equal(self._kinds, kinds.KINDS.index(name.removeprefix("is_")))

    @cached_property
    def _kinds(self) -> Values:
        return kinds.particle_kind(self("pdg_id"), self("charge"))

    def _observed(self, observable: Observable) -> Values:
        raise AssertionError("only jets have observables")

    def _of_part(self, part: OfPart) -> Values:
        raise AssertionError("only jets have parts")

    @abstractmethod
    def _read(self, field: str) -> Values: ...

    @abstractmethod
    def _of_jet(self, name: str, groomer: str | None) -> Values: ...


class JetScope(Scope):
    """A flat sequence of jets, which may be what a `groomer` left of the `original` ones."""

    def __init__(
        self,
        jets: ak.Array,
        variables: Variables,
        threads: int | None,
        *,
        original: "JetScope | None" = None,
        groomer: str | None = None,
    ) -> None:
        records = unnest(jets, lambda layout: bool(layout.is_record))[0]
        one_list = ParticleLists(np.array([0, len(jets)]), None, records, Nesting())
        super().__init__(variables, "jet", one_list)
        self.jets, self.threads = ak.Array(records), threads
        self._original: JetScope | None = original
        self._groomer = groomer
        self._groomed: dict[str, JetScope] = {}
        self._subjets: dict[int, tuple[Indices, JetScope]] = {}
        self._ranked: dict[int, MemberScope] = {}
        self._leading: dict[int, tuple[Indices, Indices]] = {}
        self._members: dict[Level, ParticleLists] = {}
        self._member_columns: dict[tuple[Level, str], Values] = {}

    def __len__(self) -> int:
        return len(self.jets)

    def at(self, chosen: Indices, name: str, groomer: str | None = None) -> Values:
        """A variable of some of the jets."""
        return np.broadcast_to(self._of_jet(name, groomer), len(self))[chosen]

    def members(self, level: Level) -> ParticleLists:
        """Every jet's vertices, or its constituents without those of zero pT."""
        if level not in self._members:
            if level not in self.jets.fields:
                lacking = f"needs the jets' {level}, which these jets do not carry"
                raise ValueError(f"it {NEEDS_V0S if level == 'v0s' else lacking}")
            members = self._source.records.content(level)
            lists = flatten(ak.fill_none(members, [], axis=0) if members.is_option else members)
            self._members[level] = self._checked(lists) if level == "constituents" else lists
        return self._members[level]

    def member_column(self, level: Level, field: str) -> Values:
        """A field of all members. Unpacking one can cost a copy, which the blocks share."""
        if (level, field) not in self._member_columns:
            self._member_columns[level, field] = self.members(level).column(field)
        return self._member_columns[level, field]

    def _checked(self, lists: ParticleLists) -> ParticleLists:
        lists.check_valid(self.threads)
        first, second = lists.coordinates.fields[:2]
        rows = slice(None) if lists.index is None else lists.index
        moving = lists.column(first)[rows] != 0
        if not lists.coordinates.polar:
            moving |= lists.column(second)[rows] != 0
        return lists if moving.all() else lists.keep(moving)

    def _read(self, field: str) -> Values:
        return self._source.column(field)

    def _of_jet(self, name: str, groomer: str | None) -> Values:
        if self._original is not None:
            return self._original._of_jet(name, groomer)
        if groomer is None:
            return self(name)
        if groomer not in self._groomed:
            jets = self.variables.description.groom[groomer].apply(self.jets, threads=self.threads)
            self._groomed[groomer] = JetScope(
                jets, self.variables, self.threads, original=self, groomer=groomer
            )
        return self._groomed[groomer](name)

    def _of_part(self, part: OfPart) -> Values:
        values = np.full(len(self), np.nan)
        if part.subjets is None:
            constituent = self._constituent(part.rank)
            values[constituent.jets] = constituent(part.name)
            return values
        offsets, subjets = self._exclusive(part.subjets)
        having = np.flatnonzero(np.diff(offsets) >= part.rank)
        if part.name == "multiplicity":
            every = np.diff(flatten(subjets.jets).offsets)
        else:
            every = subjets(part.name)
        values[having] = every[offsets[having] + part.rank - 1]
        return values

    def _constituent(self, rank: int) -> "MemberScope":
        """That of this rank in pT, of each jet that has so many."""
        if rank not in self._ranked:
            offsets, rows = self._hardest(-(-rank // _RANKS_AT_ONCE) * _RANKS_AT_ONCE)
            having = np.flatnonzero(np.diff(offsets) >= rank)
            rows, ones = rows[offsets[having] + rank - 1], np.ones_like(having)
            self._ranked[rank] = MemberScope(self, "constituents", having, ones, rows)
        return self._ranked[rank]

    def _hardest(self, count: int) -> tuple[Indices, Indices]:
        """The offsets and rows of each jet's `count` hardest constituents, hardest first."""
        if count not in self._leading:
            lists, jets = self.members("constituents"), np.arange(len(self))
            pt = MemberScope(self, "constituents", jets, np.diff(lists.offsets), lists.rows)("pt")
            offsets, chosen = _core.select((lists.offsets, pt, pt, pt), 0, np.inf, 0, np.inf, count)
            order = np.lexsort((-pt[chosen], np.repeat(jets, np.diff(offsets))))
            self._leading[count] = offsets, lists.rows[chosen[order]]
        return self._leading[count]

    def _exclusive(self, count: int) -> tuple[Indices, "JetScope"]:
        """Each jet's kt subjets, hardest first: their offsets, and all of them in a row."""
        if count not in self._subjets:
            lists = self.members("constituents")
            subjets = cluster(
                ak.Array(lists.view(lists.offsets, lists.rows)),
                algorithm="kt",
                radius=_NO_BEAM,
                n_jets=count,
                engine="native",
                threads=self.threads,
            )
            offsets = offsets_of(ak.num(subjets))
            flat = JetScope(ak.flatten(subjets), self.variables, self.threads)
            self._subjets[count] = offsets, flat
        return self._subjets[count]

    def _observed(self, observable: Observable) -> Values:
        layout = self._observables.layout
        if layout.is_option:  # some jets' constituents are missing
            return as_floats(self._observables[observable.column])
        return np.asarray(layout.content(observable.column).data)

    @cached_property
    def _observables(self) -> ak.Array:
        wanted = self.variables.observables[self._groomer]
        return observe(self.jets, wanted, threads=self.threads)


class MemberScope(Scope):
    """The constituents or vertices of some jets: `counts[i]` of the `rows` belong to `jets[i]`."""

    def __init__(
        self, parent: JetScope, level: Level, jets: Indices, counts: Indices, rows: Indices
    ) -> None:
        super().__init__(parent.variables, level, parent.members(level))
        self.parent, self.jets, self.counts, self.rows = parent, jets, counts, rows

    def _read(self, field: str) -> Values:
        return self.parent.member_column(self.level, field).take(self.rows)

    def _of_jet(self, name: str, groomer: str | None) -> Values:
        return np.repeat(self.parent.at(self.jets, name, groomer), self.counts)


def open_jets(
    array: Any, variables: Variables, *, radius: float | None, threads: int | None
) -> tuple[JetScope, Nesting, JetInfo]:
    """Take jets, or bare lists of particles. Also return their nesting and known definition."""
    records, nesting = unnest(array, lambda layout: bool(layout.is_record))
    needs, info = variables.needs, read_info(records)
    # Jets without constituents look like lists of particles, but for what they remember or store.
    stored_jets = records.is_record and (
        "constituents" in records.fields
        or info.radius is not None
        or (not needs.constituents and bool(needs.jet_fields))
    )
    if stored_jets:
        jets = ak.Array(records)
    else:
        lists = flatten(array)
        nesting, info = lists.nesting, lists.info
        jets = jets_from_constituents(ak.Array(lists.view(lists.offsets, lists.rows)), info=info)
    if radius is not None:
        if not 0 < radius < np.inf:
            raise ValueError(f"radius must be positive, not {radius!r}")
        jets = with_info(jets, radius=radius)
    info = read_info(jets)
    if info.radius is None:
        jets = with_info(jets, radius=variables.description.trained_on.radius)
    return JetScope(jets, variables, threads), nesting, info
