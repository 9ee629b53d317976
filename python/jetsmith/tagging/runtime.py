"""The only user of ONNX Runtime: loads a graph, reads its metadata, and runs one batch."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from jetsmith.execute.workspace import whole_file
from jetsmith.support.extras import require
from jetsmith.support.formats import check_version
from jetsmith.support.names import check_name
from jetsmith.support.settings import Settings
from jetsmith.tagging.description import FORMAT_VERSION, Description

METADATA_KEY = "jetsmith"
CLUSTERING_KEY = "jetsmith.clustering"

Stored = TypeVar("Stored", bound=Settings)

_DTYPES = {"float": "float32", "double": "float64"} | {
    name: name for name in ("float16", "bool", "int8", "uint8", "int16", "int32", "int64")
}


def onnx_runtime() -> ModuleType:
    """Import ONNX Runtime without its telemetry, which would report every model that is run."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    module = import_module("onnxruntime")
    module.disable_telemetry_events()
    return module


@dataclass(frozen=True)
class Port:
    """An input or output of the graph. A size of None is free."""

    type: str
    shape: tuple[int | None, ...]

    @cached_property
    def dtype(self) -> str:
        element = self.type.removeprefix("tensor(").removesuffix(")")
        return _DTYPES[check_name("type of model input", element, _DTYPES)]

    @property
    def holds_scores(self) -> bool:
        return "float" in self.type or "double" in self.type


class Graph:
    """A loaded model.

    Each batch runs on the one thread that asks for it. So scores do not depend on the number of
    threads, and there is no pool of ONNX Runtime's to be lost in a fork.
    """

    def __init__(self, path: Path) -> None:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # a plan for each shape, of which there are thousands
        options.log_severity_level = 4  # errors are raised, so they need not be printed too
        self.path = path
        try:
            self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise ValueError(f"{path} cannot be loaded as an ONNX model: {error}") from None
        self.inputs = _ports(self._session.get_inputs())
        self.outputs = _ports(self._session.get_outputs())

    def description(self) -> Description | None:
        """The description in the model's metadata, if it has one."""
        if CLUSTERING_KEY in self._session.get_modelmeta().custom_metadata_map:
            raise ValueError(f'{self.path} is no tagger; it is a model for algorithm = "learned"')
        return self.stored(METADATA_KEY, Description)

    def stored(self, key: str, kind: type[Stored]) -> Stored | None:
        text = self._session.get_modelmeta().custom_metadata_map.get(key)
        if text is None:
            return None
        source = f"the description in {self.path}"
        try:
            stored = json.loads(text)
            version = stored.pop("format_version")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise ValueError(f"{source} is not a JSON object with a format_version") from None
        check_version(version, FORMAT_VERSION, source)
        return kind.parse(stored, source=source)

    def run(self, tensors: Mapping[str, NDArray[Any]], output: str) -> NDArray[Any]:
        try:
            [result] = self._session.run([output], tensors)
        except Exception as error:
            shapes = ", ".join(f"{name} {tensor.shape}" for name, tensor in tensors.items())
            raise ValueError(f"it failed on inputs of shape {shapes}: {error}") from None
        if self.outputs[output].type.startswith("seq(map"):  # as tree converters export classes
            return np.array([list(row.values()) for row in result])
        return np.asarray(result)


def write_model(
    model: Any, description: Settings, path: Path, *, overwrite: bool, key: str = METADATA_KEY
) -> None:
    """Write an `onnx.ModelProto` as one file, with `description` in its metadata."""
    onnx = require("onnx", extra="onnx")
    stored = {"format_version": FORMAT_VERSION} | description.model_dump(mode="json")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {key: json.dumps(stored)})
    with whole_file(path, overwrite=overwrite) as partial:
        partial.write_bytes(model.SerializeToString())


def _ports(arguments: list[Any]) -> dict[str, Port]:
    return {
        argument.name: Port(
            argument.type,
            tuple(size if isinstance(size, int) and size > 0 else None for size in argument.shape),
        )
        for argument in arguments
    }
