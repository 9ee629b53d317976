"""The options of an unfolding, and the two trainings that follow from them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from jetsmith.support.names import check_name
from jetsmith.support.settings import Settings, one_of
from jetsmith.train.settings import TrainSettings

# The unfolding itself decides the targets, the weights, the seeds and the number of models.
_DECIDED = (
    *("preset", "objective", "target", "balance", "reweight_pt", "subsample", "pt_bins"),
    *("test", "ensemble", "seed"),
)
TRAINING_KEYS = [key for key in TrainSettings.model_fields if key not in _DECIDED]

_PAPER_FEATURES = ("log(pt)", "eta", "phi", "mass")
_PAPER_WIDTHS = (
    {"particle_layers": (128, 128, 256), "layers": (128, 128, 128)},
    {"particle_layers": (100, 100, 192), "layers": (100, 100, 100)},
)


class UnfoldSettings(Settings):
    """The keywords of `omnifold` besides those of training. docs/unfolding.md explains them."""

    iterations: int = Field(4, ge=1, le=100)
    later_epochs: int | None = Field(None, ge=0)
    max_factor: float = Field(100.0, gt=1, le=1e6)
    ensemble: int = Field(1, ge=1, le=100)
    replicas: int = Field(0, ge=0, le=1000)
    resample: Annotated[str, one_of("resample", ("both", "data", "simulation"))] = "both"
    seed: int = Field(0, ge=0)
    step1: dict[str, Any] = Field(default_factory=dict)
    step2: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Keys of a training hold for both steps, unless a step has its own."""
        for key in options:
            check_name("key", key, [*cls.model_fields, *TRAINING_KEYS])
        shared = {key: value for key, value in options.items() if key in TRAINING_KEYS}
        own = cls.parse({key: value for key, value in options.items() if key not in shared})
        for key in (*own.step1, *own.step2):
            check_name("key of a step", key, TRAINING_KEYS)
        return own.model_copy(update={"step1": shared | own.step1, "step2": shared | own.step2})

    def training(self, step: int, *, of_jets: bool) -> TrainSettings:
        """The training of step 1 or 2."""
        given = (self.step1, self.step2)[step - 1]
        given = {"model": "pfn" if of_jets else "dense"} | given
        model = TrainSettings.parse({"model": given["model"]}).model
        defaults: dict[str, Any] = {"epochs": 30, "patience": 2, "validation": 0.2, "test": 0}
        if model != "bdt":
            defaults["average"] = True
        if model not in ("bdt", "dense"):
            defaults["features"] = _PAPER_FEATURES
        if model == "pfn":
            defaults |= _PAPER_WIDTHS[step - 1]
        return TrainSettings.parse(defaults | given, source=f"step {step}")
