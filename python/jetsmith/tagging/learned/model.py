"""A clustering model's file: its ONNX graph, and what its metadata says of how to use it."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field

from jetsmith.jets.definition import Radius
from jetsmith.jets.irc import SOFT_PT
from jetsmith.jets.spaces import INPUT_MAX_ABS_ETA, INPUT_MIN_PT, Hdbscan, Step
from jetsmith.support.paths import located
from jetsmith.support.settings import Settings
from jetsmith.tagging.runtime import CLUSTERING_KEY, Graph, write_model
from jetsmith.tagging.settings import SHIPPED_MODELS, shipped_models

SHIPPED_CLUSTERERS = SHIPPED_MODELS / "clustering"
DEFAULT_MODEL = "default"

MOMENTA, CHARGE, COORDINATES = "momenta", "charge", "coordinates"


class ClusterModel(Settings):
    """Everything needed to run a clustering model, apart from its graph."""

    step: Step = Field(default_factory=Hdbscan)
    ghosts: int = Field(default=0, ge=0, le=5000)
    ghost_pt: float = Field(default=SOFT_PT, gt=0, le=1000)
    input_min_pt: float = Field(default=INPUT_MIN_PT, ge=0)
    input_max_abs_eta: float = Field(default=INPUT_MAX_ABS_ETA, gt=0, le=20)
    radius: Radius = 0.8  # of the true jets in training; groomers and observables take it for R
    sample: str | dict[str, Any] | None = None


def write_clusterer(
    graph: Any, model: ClusterModel, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write an `onnx.ModelProto` as one file, with `model` in its metadata.

    The graph takes one event: `momenta` of shape (1, particles, 4) as E, px, py and pz in GeV, and
    perhaps `charge` of shape (1, particles). It returns `coordinates` of shape (1, particles, any).
    """
    write_model(graph, model, Path(path), overwrite=overwrite, key=CLUSTERING_KEY)


def read_clusterer(path: Path) -> tuple[Graph, ClusterModel]:
    graph = Graph(path)
    model = graph.stored(CLUSTERING_KEY, ClusterModel)
    if model is None:
        raise ValueError(f"{path} is not a clustering model: its metadata has no {CLUSTERING_KEY}")
    if set(graph.inputs) - {CHARGE} != {MOMENTA} or COORDINATES not in graph.outputs:
        raise ValueError(
            f"a clustering model takes {MOMENTA} and perhaps {CHARGE}, and returns {COORDINATES}, "
            f"but {path} takes {', '.join(graph.inputs)} and returns {', '.join(graph.outputs)}"
        )
    return graph, model


def relative_to(model: str, folder: Path) -> str:
    """A shipped model's name as it is, and a relative path as starting from `folder`."""
    if model in shipped_models(SHIPPED_CLUSTERERS):
        return model
    return str(located(folder.absolute(), model))
