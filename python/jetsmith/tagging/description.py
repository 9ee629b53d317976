"""What a model takes and gives. It is stored as JSON in the model, or written by the user."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_serializer, model_validator

from jetsmith.jets.clustering import Algorithm
from jetsmith.jets.definition import Radius
from jetsmith.jets.grooming import Groomer
from jetsmith.jets.images import ImageSettings
from jetsmith.jets.observables import Observable
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.settings import Settings

FORMAT_VERSION = 1
MAX_LENGTH = 10_000
MAX_FEATURES = 2_000

Length = Annotated[int, Field(ge=1, le=MAX_LENGTH)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class _Sparse(Settings):
    """Dumps only the keys that were given, so that one description can be laid over another."""

    @model_serializer(mode="wrap")
    def _given_keys(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}

    def _check_order(self, lower: str, upper: str) -> None:
        low, high = getattr(self, lower), getattr(self, upper)
        if low is not None and high is not None and low > high:
            raise ValueError(f"{lower} = {low} exceeds {upper} = {high}")


class Feature(_Sparse):
    """One number that the model sees: ``clip((value - center) * scale, min, max)``.

    A NaN or infinite value is first replaced by `missing`, or passed on if that is "keep".
    Without `missing`, such a jet gets no score. `pad` fills unused places and is not transformed.
    """

    value: Expression
    center: float = 0.0
    scale: float = 1.0
    min: float | None = None
    max: float | None = None
    missing: float | Literal["keep"] | None = None
    pad: float = 0.0

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"value": given} if isinstance(given, str | Expression) else given

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        self._check_order("min", "max")
        return self

    def transform(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.missing != "keep" and not (finite := np.isfinite(values)).all():
            values = np.where(finite, values, np.nan if self.missing is None else self.missing)
        if (self.center, self.scale) != (0, 1):
            values = np.subtract(values, self.center, dtype=np.float64) * self.scale
        if (self.min, self.max) != (None, None):
            values = np.clip(np.asarray(values, dtype=np.float64), self.min, self.max)
        return values


class Collection(_Sparse):
    """A list within each jet: the members that pass `where`, in falling order of `sort_by`.

    It is cut at `max_length`, and padded up to `min_length`.
    """

    of: Literal["constituents", "vertices", "v0s"] = "constituents"
    where: Expression | None = None
    sort_by: Expression = Expression("pt")
    min_length: Length = 1
    max_length: Length | None = None

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        self._check_order("min_length", "max_length")
        return self


_KEYS_OF_KIND = {
    "jet": ("features",),
    "padded": ("features", "of", "channels_first"),
    "mask": ("of",),
    "flat": ("features", "of"),
    "jet_index": ("of",),
    "counts": ("of",),
    "image": ("image", "channels_first"),
}


class Input(_Sparse):
    """One input tensor of the model. `of` names a collection.

    ========= ==================================================================
    kind      shape
    ========= ==================================================================
    jet       (jets, features)
    padded    (jets, members, features), or channels first
    mask      (jets, members): 1 for a member, 0 for padding
    flat      (members of all jets, features)
    jet_index (members of all jets,): the jet of each, within the batch
    counts    (jets,): the number of members
    image     (jets, channels, pixels, pixels), or channels last
    ========= ==================================================================
    """

    kind: str
    features: Annotated[tuple[Feature, ...], Field(max_length=MAX_FEATURES)] = ()
    of: str = "particles"
    image: ImageSettings = Field(default_factory=lambda: ImageSettings.parse({}))
    channels_first: bool | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        keys = _KEYS_OF_KIND[check_name("kind of input", self.kind, _KEYS_OF_KIND)]
        if stray := sorted(self.model_fields_set - {"kind", *keys}):
            raise ValueError(f"an input of kind {self.kind!r} takes no {stray[0]!r}")
        if "features" in keys and not self.features:
            raise ValueError(f"an input of kind {self.kind!r} needs a list of features")
        return self

    @property
    def collection(self) -> str | None:
        return self.of if "of" in _KEYS_OF_KIND[self.kind] else None

    @property
    def is_padded(self) -> bool:
        return self.kind in ("padded", "mask")

    @property
    def channels_lead(self) -> bool:
        return self.kind == "image" if self.channels_first is None else self.channels_first


class TrainedOn(_Sparse):
    """The jets that the model is valid for. What is left out is unknown, and is not checked."""

    algorithm: Algorithm | None = None
    radius: Radius | None = None
    grooming: tuple[Groomer, ...] | None = None  # empty for ungroomed jets
    inputs: Literal["generator", "energy_flow", "clusters"] | None = None
    min_pt: float | None = None
    max_pt: float | None = None
    min_abs_eta: float | None = None
    max_abs_eta: float | None = None
    sample: str | dict[str, Any] | None = None

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        self._check_order("min_pt", "max_pt")
        self._check_order("min_abs_eta", "max_abs_eta")
        return self


class Description(_Sparse):
    """Everything needed to run a model, apart from its graph. docs/tagging.md lists the keys."""

    inputs: dict[str, Input] = Field(default_factory=dict)
    collections: dict[str, Collection] = Field(default_factory=dict)
    define: dict[Identifier, Expression] = Field(default_factory=dict, max_length=MAX_FEATURES)
    observables: tuple[Observable, ...] = ()
    groom: dict[Identifier, Groomer] = Field(default_factory=dict)
    model_output: str | None = None
    activation: Literal["softmax", "sigmoid"] | None = None
    classes: tuple[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")], ...] = ()
    outputs: dict[Identifier, tuple[str, ...] | Expression] = Field(default_factory=dict)
    trained_on: TrainedOn = Field(default_factory=TrainedOn)

    @field_validator("classes")
    @classmethod
    def _check_distinct(cls, classes: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(classes)) < len(classes):
            raise ValueError("each class needs a name of its own")
        return classes

    @field_validator("outputs", mode="before")
    @classmethod
    def _read_outputs(cls, given: Any) -> Any:
        # Decided here, as a union would report each fault once for every alternative.
        def read(output: Any) -> Any:
            if not isinstance(output, str):
                return output
            return [output] if output.endswith("*") else Expression(output)

        if not isinstance(given, Mapping):
            return given
        return {name: read(output) for name, output in given.items()}

    def collection(self, name: str) -> Collection:
        """A collection by name; "particles" and "vertices" exist without being declared."""
        known = ["particles", "vertices", *self.collections]
        found = self.collections.get(check_name("collection", name, known), Collection())
        if name == "vertices" and "of" not in found.model_fields_set:
            return found.model_copy(update={"of": "vertices"})
        return found

    def updated(self, changes: Mapping[str, Any]) -> "Description":
        """This description with other values for some keys; its named tables are merged."""
        old = self.model_dump(mode="json")
        new = old | dict(changes)
        for key in ("inputs", "collections", "define", "groom", "trained_on"):
            new[key] = old.get(key, {}) | changes.get(key, {})
        for name, collection in old.get("collections", {}).items():
            new["collections"][name] = collection | new["collections"][name]
        return Description.parse({key: value for key, value in new.items() if value})
