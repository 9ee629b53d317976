"""The options of a training of learned clustering."""

from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from jetsmith.io import InputSettings
from jetsmith.jets.spaces import INPUT_MAX_ABS_ETA, INPUT_MIN_PT
from jetsmith.support.settings import one_of
from jetsmith.train.settings import LoopSettings


class Shape(NamedTuple):
    blocks: int
    vector_channels: int
    scalar_channels: int
    heads: int


_SHAPES = {"slim": Shape(2, 4, 16, 2), "paper": Shape(10, 16, 64, 8)}
_SLIM_KEYS = {"safe", "shifts", "scale"}


class ClusteringSettings(LoopSettings):
    """The keywords of `fit_clustering`. docs/training-clustering.md explains them."""

    input: InputSettings = Field(default_factory=InputSettings)
    input_min_pt: float = Field(INPUT_MIN_PT, ge=0)
    input_max_abs_eta: float = Field(INPUT_MAX_ABS_ETA, gt=0, le=6)
    truth_radius: float = Field(0.8, gt=0, le=3)
    validation: float = Field(0.05, gt=0, lt=1)
    uncharged_share: float = Field(0.15, ge=0, le=1)

    network: Annotated[str, one_of("network", _SHAPES)] = "slim"
    safe: bool = False
    blocks: int | None = Field(None, ge=1, le=64)
    vector_channels: int | None = Field(None, ge=1, le=256)
    scalar_channels: int | None = Field(None, ge=1, le=2048)
    heads: int | None = Field(None, ge=1, le=64)
    shifts: int = Field(3, ge=1, le=16)
    scale: float = Field(3.0, gt=0, le=100)

    ghosts: int = Field(0, ge=0, le=2000)
    irc: Annotated[str, one_of("irc", ("none", "split", "split-and-soft"))] = "none"
    attraction_weight: float = Field(0.1, ge=0)
    repulsion_weight: float = Field(1.0, ge=0)
    direction_weight: float = Field(0.1, ge=0)
    noise_weight: float = Field(1.0, ge=0)
    irc_weight: float = Field(100.0, ge=0)

    epsilon: float = Field(0.3, ge=0)
    moved_radius: float = Field(0.8, gt=0, le=3)

    epochs: int = Field(10, ge=1)
    epoch_events: int | None = Field(None, ge=1)
    batch_size: int = Field(20, ge=1)
    learning_rate: float = Field(5e-3, gt=0)
    schedule: Annotated[str, one_of("schedule", ("plateau", "cosine", "constant"))] = "cosine"
    max_gradient: float = Field(10.0, gt=0)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.network == "paper" and (stray := sorted(_SLIM_KEYS & self.model_fields_set)):
            raise ValueError(f"the network paper takes no {', '.join(stray)}")
        if self.ensemble != 1:
            raise ValueError(
                "the spaces of several networks cannot be averaged: leave out ensemble"
            )
        if self.safe and "epsilon" in self.model_fields_set:
            raise ValueError("epsilon is HDBSCAN's; a safe model takes moved_radius")
        if not self.safe and "moved_radius" in self.model_fields_set:
            raise ValueError("moved_radius needs safe = true; HDBSCAN takes epsilon")
        return self

    @property
    def shape(self) -> Shape:
        usual = _SHAPES[self.network]._asdict()
        return Shape(**{key: getattr(self, key) or size for key, size in usual.items()})
