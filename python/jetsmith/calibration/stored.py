"""Results as correctionlib JSON, with what jetsmith needs to apply them in its description."""

import gzip
import json
import os
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from jetsmith.calibration.correction_files import is_gzipped, parse_corrections, read_json_text
from jetsmith.execute import whole_file
from jetsmith.support.arrays import Floats
from jetsmith.support.formats import check_version

FORMAT_VERSION = 1

Node = dict[str, Any]


class Stored:
    """Something derived once and applied later. It computes from its file's content alone."""

    KIND: ClassVar[str]

    def __init__(self, document: Mapping[str, Any], source: object = "the document") -> None:
        """Take what `as_json` gave."""
        self._document = dict(document)
        try:
            about = json.loads(self._document["description"])
            kind, version = about["jetsmith"], about["format_version"]
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"{source} holds no {self.KIND} written by jetsmith") from None
        if kind != self.KIND:
            raise ValueError(f"{source} holds {kind}, not {self.KIND}")
        check_version(version, FORMAT_VERSION, source)
        try:
            self._corrections = dict(parse_corrections(json.dumps(self._document)))
            self._understand(about)
        except (LookupError, AttributeError, TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"{source} is damaged: {error!r}") from None

    def _understand(self, about: Node) -> None:
        """Take the attributes from the description."""
        raise NotImplementedError

    @classmethod
    def _assemble(cls, corrections: Mapping[str, Node], **about: Any) -> Self:
        description = {"jetsmith": cls.KIND, "format_version": FORMAT_VERSION, **about}
        listed = [
            {"name": name, "version": 1, "output": {"name": name, "type": "real"}, **correction}
            for name, correction in corrections.items()
        ]
        return cls(
            {"schema_version": 2, "description": json.dumps(description), "corrections": listed}
        )

    def as_json(self) -> Node:
        """The content of its file."""
        return self._document

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write correctionlib JSON; gzipped if the name ends in .gz."""
        with whole_file(path, overwrite=overwrite) as draft:
            draft.write_bytes(self.to_bytes(path))

    def to_bytes(self, path: str | os.PathLike[str]) -> bytes:
        """What a file of this name would hold."""
        data = (json.dumps(self._document, indent=1, allow_nan=False) + "\n").encode()
        return gzip.compress(data, mtime=0) if is_gzipped(path) else data

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        try:
            document = json.loads(read_json_text(path))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} cannot be read as JSON: {error}") from None
        return cls(document if isinstance(document, dict) else {}, path)

    def __reduce__(self) -> tuple[type, tuple[Node]]:
        return type(self), (self._document,)

    def _evaluate(self, name: str, inputs: Mapping[str, Any]) -> Floats:
        """A correction at the inputs that it takes; NaN where one of them is."""
        correction = self._corrections[name]
        names = [variable.name for variable in correction.inputs]
        if unknown := set(names) - inputs.keys():
            raise ValueError(f"the file of {self.KIND} is damaged: {name} takes {min(unknown)!r}")
        given = [inputs[variable] for variable in names]
        defined = ~np.any([np.isnan(v) for v in given if not isinstance(v, str)], axis=0)
        values = np.full(defined.shape, np.nan)
        if defined.any():
            arguments = (v if isinstance(v, str) else np.nan_to_num(v[defined]) for v in given)
            try:
                values[defined] = correction.evaluate(*arguments)
            except (IndexError, RuntimeError) as error:
                raise ValueError(f"the file of {self.KIND} is damaged: {error}") from None
        return values


def formula_of(name: str, expression: str, parameters: Any) -> Node:
    """The keys of a correction that is one formula in `x`."""
    data = {"nodetype": "formula", "parser": "TFormula", "expression": expression}
    data_of_input = {"variables": [name], "parameters": np.asarray(parameters, float).tolist()}
    return {"inputs": [{"name": name, "type": "real"}], "data": data | data_of_input}
