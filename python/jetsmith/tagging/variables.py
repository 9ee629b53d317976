"""What each name in a description means, and so what has to be read and computed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jetsmith.jets.kinds import KINDS
from jetsmith.jets.observables import NAMES as OBSERVABLES
from jetsmith.jets.observables import Observable
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.tagging.description import Description
from jetsmith.tagging.vocabulary import VOCABULARY, Level

MAX_NESTING = 40
MOMENTUM = ("pt", "eta", "rapidity", "phi", "mass", "px", "py", "pz", "energy")
SPECIES = ("pdg_id", "charge", *(f"is_{kind}" for kind in KINDS))

# The labels and generator records of jetsmith, NanoAOD, Delphes, ATLAS, JetClass and MOD files.
_TRUTH = re.compile(
    r"truth|^(jet_)?label|^is_signal|^parton|^contained$|flavou?r(algo|phys)?$|^n[bc]hadrons$"
    r"|^gen(_|jet|part|cand)|^hard_|^mother$|^status$",
    re.IGNORECASE,
)
_TAGGER_SCORE = re.compile("^btag|deepflav", re.IGNORECASE)
_PART = re.compile(r"constituent([1-9]\d{0,3})|subjet([1-9]\d?)of([1-9]\d?)")


@dataclass(frozen=True)
class Formula:
    alternatives: tuple[Expression, ...]


@dataclass(frozen=True)
class OfJet:
    """A variable of the jet, or of that jet after grooming."""

    name: str
    groomer: str | None = None


@dataclass(frozen=True)
class OfPart:
    """A variable of the jet's `rank`-th hardest constituent, or of so many exclusive `subjets`."""

    name: str
    rank: int  # from 1
    subjets: int | None = None


@dataclass(frozen=True)
class Momentum:
    name: str


@dataclass(frozen=True)
class Species:
    """The PDG code in any spelling, or the charge or kind, which can follow from it."""

    name: str


@dataclass(frozen=True)
class Stored:
    field: str


Meaning = Formula | OfJet | OfPart | Momentum | Species | Stored | Observable


@dataclass
class Needs:
    """What a model may read, beyond the jets' momenta.

    Some fields are alternatives to others. Read those that the input has: the tagger itself
    reports one that it cannot do without.
    """

    constituents: bool = False
    vertices: bool = False
    jet_fields: set[str] = field(default_factory=set)
    particle_fields: set[str] = field(default_factory=set)
    vertex_fields: set[str] = field(default_factory=set)

    def fields(self, level: Level) -> set[str]:
        if level == "jet":
            return self.jet_fields
        return self.particle_fields if level == "constituents" else self.vertex_fields


class Variables:
    """The names that a description's formulas may use. Making one checks all that they do use."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self.needs = Needs()
        self.observables: dict[str | None, list[Observable]] = {}  # by groomer
        self._with_options = {found.column: found for found in description.observables}
        self._meanings: dict[tuple[str, Level], Meaning] = {}
        self._followed: set[tuple[Level, str | None, str]] = set()
        if clash := sorted(description.define.keys() & MOMENTUM):
            raise ValueError(f"{clash[0]!r} cannot be defined anew; choose another name")
        if len(self._with_options) < len(set(description.observables)):
            raise ValueError("two observables have the same name; give one a label")
        for level, formula in self._formulas():
            self._follow(formula.names, level, None, ())
        for given in description.inputs.values():
            if given.kind == "image":
                self.needs.constituents = True
                self.needs.particle_fields.update(given.image.particle_fields)

    def meaning(self, name: str, level: Level) -> Meaning:
        """Definitions come first, then what jetsmith can compute, and last the input's fields."""
        if (name, level) not in self._meanings:
            self._meanings[name, level] = self._look_up(name, level)
        return self._meanings[name, level]

    def _look_up(self, name: str, level: Level) -> Meaning:
        if "." in name:
            return self._dotted(name, level)
        if name in self.description.define:
            return Formula((self.description.define[name],))
        if name in MOMENTUM:
            return Momentum(name)
        if formulas := VOCABULARY[level].get(name):
            texts = (formulas,) if isinstance(formulas, str) else formulas
            return Formula(tuple(map(Expression, texts)))
        if level == "jet" and name in self._with_options:
            return self._with_options[name]
        if level == "jet":
            return Observable.parse({"name": name}) if name in OBSERVABLES else Stored(name)
        if name in VOCABULARY["jet"]:
            return OfJet(name)
        return Species(name) if name in SPECIES else Stored(name)

    def known(self, level: Level) -> list[str]:
        """The names that need no field of their own, for suggestions."""
        computed = [*self._with_options, *OBSERVABLES] if level == "jet" else SPECIES
        return [*self.description.define, *MOMENTUM, *VOCABULARY[level], *computed]

    def _dotted(self, name: str, level: Level) -> Meaning:
        owner, _, rest = name.partition(".")
        if owner == "stored":
            return Stored(rest)
        if owner == "jet":
            return OfJet(rest)
        if owner in self.description.groom:
            return OfJet(rest, owner)
        if part := _PART.fullmatch(owner):
            return _part(part, rest) if level == "jet" else OfJet(name)
        owners = ", ".join(["jet", "stored", "constituentN", "subjetNofM", *self.description.groom])
        raise ValueError(f"in {name!r}, what stands before the dot must be one of: {owners}")

    def _formulas(self) -> Iterator[tuple[Level, Expression]]:
        for given in self.description.inputs.values():
            level: Level = "jet"
            if given.collection is not None:
                collection = self.description.collection(given.collection)
                level = collection.of
                self.needs.constituents |= level == "constituents"
                self.needs.vertices |= level == "vertices"
                yield from ((level, f) for f in (collection.where, collection.sort_by) if f)
            yield from ((level, feature.value) for feature in given.features)

    def _follow(
        self, names: Iterable[str], level: Level, groomer: str | None, path: tuple[str, ...]
    ) -> None:
        for name in names:
            if (level, groomer, name) in self._followed:
                continue
            if len(path) > MAX_NESTING:
                raise ValueError(
                    f"the definition of {name!r} refers to itself, or is nested over "
                    f"{MAX_NESTING} deep; stored.NAME means the input's own field"
                )
            self._note(self.meaning(name, level), level, groomer, (*path, name))
            self._followed.add((level, groomer, name))

    def _note(
        self, meaning: Meaning, level: Level, groomer: str | None, path: tuple[str, ...]
    ) -> None:
        match meaning:
            case Formula(alternatives):
                for formula in alternatives:
                    self._follow(formula.names, level, groomer, path)
            case OfJet(name, other):
                self.needs.constituents |= other is not None
                self._follow([name], "jet", other, path)
            case OfPart(name, _, subjets):
                self.needs.constituents = True
                if subjets is None:
                    self._follow([name], "constituents", None, path)
            case Species():
                self.needs.fields(level).update(["pdg_id", "charge"])
            case Stored(name):
                if _TRUTH.search(name) and not _TAGGER_SCORE.search(name):
                    raise ValueError(f"{name!r} is truth, which is never a tagger's input")
                self.needs.fields(level).add(name)
            case Observable():
                self.needs.constituents = True
                self.needs.particle_fields.update(meaning.particle_fields)
                self.observables.setdefault(groomer, []).append(meaning)


def _part(owner: re.Match[str], name: str) -> OfPart:
    constituent, subjet, subjets = owner.groups()
    if constituent:
        return OfPart(name, int(constituent))
    if int(subjet) > int(subjets):
        raise ValueError(f"there is no {owner.group()}: the first number counts up to the second")
    check_name("variable of a subjet", name, [*MOMENTUM, "multiplicity"])
    return OfPart(name, int(subjet), int(subjets))
