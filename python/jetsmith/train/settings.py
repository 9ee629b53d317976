"""The options of a training, and the model's inputs that follow from them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from jetsmith.io import InputSettings
from jetsmith.jets.grooming import Groomer
from jetsmith.jets.images import ImageSettings
from jetsmith.jets.kinds import KINDS
from jetsmith.jets.observables import Observable
from jetsmith.support.expressions import Expression
from jetsmith.support.settings import Settings, one_of
from jetsmith.tagging.description import Collection, Description, Feature, Identifier, TrainedOn
from jetsmith.train.presets import with_preset

_DESCENT = ("batch_size", "optimizer", "weight_decay", "l1", "average", "device")
_NETWORK = ("layers", "activation", *_DESCENT)
_SETS = ("particle_features", "kinds", "vertex_features", "collections")
_OWN_KEYS = {
    "bdt": ("leaves", "min_leaf_jets", "min_leaf_share", "max_depth", "bagging", "bins"),
    "dense": (*_NETWORK, "batch_norm", "initializer"),
    "cnn": (*_NETWORK, "image", "filters", "padding"),
    "efn": (*_NETWORK, "particle_layers", "collections"),
    "pfn": (*_NETWORK, *_SETS, "particle_layers"),
    "transformer": (*_NETWORK, *_SETS, "blocks", "heads", "width"),
}
_HUGE = 1e30
_DIRECTION = ("drapidity", "dphi")
_SPECIES = ("charge", *(f"is_{kind}" for kind in KINDS))

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=8192)], ...], Field(max_length=32)]


class LoopSettings(Settings):
    """What steers the training loop, whatever it trains."""

    epochs: int = Field(100, ge=1)
    patience: int = Field(5, ge=1)
    batch_size: int = Field(256, ge=1)
    optimizer: Annotated[str, one_of("optimizer", ("adam", "adadelta", "muon"))] = "adam"
    learning_rate: float | None = Field(None, gt=0)
    schedule: Annotated[str, one_of("schedule", ("plateau", "cosine", "constant"))] = "plateau"
    weight_decay: float = Field(0.0, ge=0)
    l1: float = Field(0.0, ge=0)
    average: bool = False
    ensemble: int = Field(1, ge=1, le=100)
    seed: int = Field(0, ge=0)
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")

    @property
    def first_rate(self) -> float:
        return self.learning_rate or (1.0 if self.optimizer == "adadelta" else 1e-3)


class TrainSettings(LoopSettings):
    """The keywords of `fit`, and the keys of a training file. docs/training.md explains them."""

    preset: str | None = None
    model: Annotated[str, one_of("model", _OWN_KEYS)] = "pfn"
    objective: Annotated[str, one_of("objective", ("labels", "cwola", "regression"))] = "labels"
    target: Expression | None = None

    input: InputSettings = Field(default_factory=InputSettings)
    stored: str | None = None
    grooming: tuple[Groomer, ...] = ()
    balance: bool = True
    reweight_pt: str | None = None
    subsample: bool = False
    pt_bins: int = Field(20, ge=1, le=1000)
    validation: float = Field(0.1, gt=0, lt=1)
    test: float = Field(0.1, ge=0, lt=1)

    features: tuple[Feature, ...] = ()
    particle_features: tuple[Feature, ...] = ()
    kinds: bool = False
    vertex_features: tuple[Feature, ...] = ()
    image: ImageSettings = Field(default_factory=lambda: ImageSettings.parse({}))
    collections: dict[str, Collection] = Field(default_factory=dict)
    define: dict[Identifier, Expression] = Field(default_factory=dict)
    observables: tuple[Observable, ...] = ()
    groom: dict[Identifier, Groomer] = Field(default_factory=dict)
    trained_on: TrainedOn = Field(default_factory=TrainedOn)

    layers: Widths | None = None
    activation: Annotated[str, one_of("activation", ("relu", "silu"))] = "relu"
    batch_norm: bool = False
    initializer: Annotated[str, one_of("initializer", ("he", "glorot"))] = "he"
    particle_layers: Annotated[Widths, Field(min_length=1)] = (100, 100, 256)
    filters: Annotated[Widths, Field(min_length=1)] = (128, 64, 64, 64)
    padding: bool = True
    blocks: int = Field(3, ge=1, le=64)
    heads: int = Field(4, ge=1)
    width: int = Field(64, ge=1, le=2048)
    leaves: int = Field(16, ge=2, le=512)
    min_leaf_jets: int = Field(50, ge=1)
    min_leaf_share: float = Field(0.0, ge=0, le=0.5)
    max_depth: int | None = Field(None, ge=1)
    bagging: float = Field(0.8, gt=0, le=1)
    bins: int = Field(255, ge=2, le=10_000)

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        return (
            with_preset(given)
            if isinstance(given, Mapping) and given.get("preset") is not None
            else given
        )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        of_others = {key for keys in _OWN_KEYS.values() for key in keys} - {*_OWN_KEYS[self.model]}
        if stray := sorted(of_others & self.model_fields_set):
            raise ValueError(f"the model {self.model} takes no {', '.join(stray)}")
        if self.target is not None and self.objective != "regression":
            raise ValueError('a target needs objective = "regression"')
        if self.batch_norm and self.batch_size < 2:
            raise ValueError("batch_norm needs a batch_size of 2 or more")
        if self.validation + self.test >= 1:
            raise ValueError("validation and test leave no events to train on")
        if not self.padding and self.image.pixels <= 3 * len(self.filters[:2]):
            raise ValueError(f"without padding, nothing is left of {self.image.pixels} pixels")
        if self.width % self.heads:
            raise ValueError(f"width = {self.width} is no multiple of heads = {self.heads}")
        features = (*self.features, *self.particle_features, *self.vertex_features)
        if self.model != "bdt" and any(feature.missing == "keep" for feature in features):
            raise ValueError('only trees can take missing = "keep"; give a number instead')
        return self

    @property
    def first_rate(self) -> float:
        return 0.1 if self.model == "bdt" and self.learning_rate is None else super().first_rate

    def describe(self, columns: int | None = None) -> Description:
        """What the model takes: these features of jets, or else so many columns of plain arrays."""
        takes_rows = self.model in ("bdt", "dense")
        features = self.features
        if columns is not None:
            if features or not takes_rows:
                raise ValueError('plain arrays need model = "dense" or "bdt", and no features')
            features = tuple(Feature.parse({"value": f"x{column}"}) for column in range(columns))
        if takes_rows and not features:
            raise ValueError(f'the model {self.model} needs features, such as ["mass", "tau21"]')
        if self.model == "bdt":
            features = tuple(map(_for_trees, features))
        inputs = self._inputs_from_constituents()
        if features:
            inputs["features"] = {"kind": "jet", "features": features}
        shared = ("collections", "define", "observables", "groom", "trained_on")
        return Description.parse({"inputs": inputs} | {key: getattr(self, key) for key in shared})

    def _inputs_from_constituents(self) -> dict[str, Any]:
        match self.model:
            case "cnn":
                return {"image": {"kind": "image", "image": self.image}}
            case "efn":
                fractions = {"kind": "padded", "features": ["pt_fraction"]}
                return _set_inputs("particles", _DIRECTION) | {"fractions": fractions}
            case "pfn" | "transformer":
                momentum = self.particle_features or ("log(pt_fraction)", *_DIRECTION)
                particles = _set_inputs("particles", (*momentum, *(_SPECIES * self.kinds)))
                return particles | _set_inputs("vertices", self.vertex_features)
        return {}


def mask_name(collection: str) -> str:
    return f"{collection}_mask"


def _set_inputs(collection: str, features: tuple[Any, ...]) -> dict[str, Any]:
    if not features:
        return {}
    return {
        collection: {"kind": "padded", "of": collection, "features": features},
        mask_name(collection): {"kind": "mask", "of": collection},
    }


def _for_trees(feature: Feature) -> Feature:
    """They can split on NaN. Infinities become large numbers, so that thresholds are finite."""
    defaults = {"missing": "keep", "min": -_HUGE, "max": _HUGE}
    given = feature.model_dump(exclude_none=True) | feature.model_dump(include={"missing"})
    return Feature.parse(defaults | given)
