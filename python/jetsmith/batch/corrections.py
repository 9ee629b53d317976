"""The `[corrections.NAME]` tables: factors on a jet's four-momentum, from correctionlib JSON."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from jetsmith.batch.histograms import Lookup
from jetsmith.calibration.correction_files import parse_corrections, read_json_text
from jetsmith.support.expressions import Expression
from jetsmith.support.names import check_name
from jetsmith.support.paths import located
from jetsmith.support.settings import Settings

NOMINAL = ""
RAW_FACTOR = "stored.rawFactor"
_USUAL_INPUTS = {"JetPt": "pt", "JetEta": "eta", "JetPhi": "phi", "JetMass": "mass"}

Scales = dict[str, NDArray[np.float64]]
"""For each variation, the factor on every jet."""

Inputs = dict[str, str | float]


class CorrectionSettings(Settings):
    """One step. It varies by a relative `uncertainty`, or by other inputs for `up` and `down`."""

    file: str
    factor: str | None = None
    start: Literal["raw", "stored"] | None = None
    inputs: Inputs = Field(default_factory=dict)
    uncertainty: str | None = None
    up: Inputs | None = None
    down: Inputs | None = None
    samples: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if not (self.factor or self.uncertainty):
            raise ValueError("name a correction of the file as factor, as uncertainty, or both")
        if (self.up is None) != (self.down is None) or (self.up and self.uncertainty):
            raise ValueError("give both up and down, or else an uncertainty")
        if not self.factor and (self.up or self.start):
            raise ValueError("start, up and down need a factor")
        return self


class _Bound:
    """A correction with a source for each input: a formula, or for a string input the text."""

    def __init__(self, correction: Any, inputs: Inputs) -> None:
        self._correction = correction
        self._sources: list[Expression | str] = []
        for variable in correction.inputs:
            given = inputs.get(variable.name)
            if given is None:
                raise ValueError(
                    f"{correction.name} takes {variable.name!r} ({variable.type}); "
                    "say under inputs where it comes from"
                )
            self._sources.append(
                str(given) if variable.type == "string" else Expression(str(given))
            )

    @property
    def expressions(self) -> list[Expression]:
        return [source for source in self._sources if isinstance(source, Expression)]

    def __call__(self, lookup: Lookup, scale: NDArray[np.float64]) -> NDArray[np.float64]:
        def scaled(name: str) -> NDArray[Any]:
            return lookup(name) * scale if name in ("pt", "mass") else lookup(name)

        if len(scale) == 0:
            return scale
        arguments = [
            source
            if isinstance(source, str)
            else source.evaluate(scaled).astype(np.int64 if variable.type == "int" else np.float64)
            for source, variable in zip(self._sources, self._correction.inputs, strict=True)
        ]
        try:
            values = np.broadcast_to(self._correction.evaluate(*arguments), scale.shape)
        except (RuntimeError, IndexError, ValueError) as error:
            raise ValueError(f"the correction {self._correction.name} failed: {error}") from None
        if not np.all(np.isfinite(values)):
            raise ValueError(f"the correction {self._correction.name} is not finite for every jet")
        return values


class Correction:
    """A step whose file is loaded, and whose names are checked."""

    def __init__(self, name: str, settings: CorrectionSettings, folder: Path, area: str) -> None:
        self.name, self.settings = name, settings
        self.path = located(folder, settings.file)
        known = _load(self.path)
        factor, uncertainty = (
            known[check_name("correction", wanted, known)] if wanted else None
            for wanted in (settings.factor, settings.uncertainty)
        )
        taken = {variable.name for c in (factor, uncertainty) if c for variable in c.inputs}
        for key in (*settings.inputs, *(settings.up or ()), *(settings.down or ())):
            check_name("input", key, sorted(taken))
        usual = {name: name for name in _USUAL_INPUTS.values()} | _USUAL_INPUTS
        inputs = {**usual, "JetA": area, "run": "event.run", **settings.inputs}
        self._factor = _Bound(factor, inputs) if factor else None
        self._uncertainty = _Bound(uncertainty, inputs) if uncertainty else None
        shifts = {f"{name}_up": settings.up, f"{name}_down": settings.down}
        self._shifted = {key: _Bound(factor, inputs | v) for key, v in shifts.items() if v}
        self.variations = list(shifts) if uncertainty or self._shifted else []

    @property
    def expressions(self) -> list[Expression]:
        bound = [self._factor, self._uncertainty, *self._shifted.values()]
        raw = [Expression(RAW_FACTOR)] * (self.settings.start == "raw")
        return raw + [expression for b in bound if b for expression in b.expressions]

    def applies_to(self, sample: str | None) -> bool:
        return self.settings.samples is None or sample in self.settings.samples

    def apply(self, scales: Scales, lookup: Lookup) -> Scales:
        """Correct the jets as each earlier variation left them, and add this step's own two."""
        if self.settings.start == "raw":
            raw = 1 - lookup(RAW_FACTOR).astype(np.float64)
            scales = {variation: scale * raw for variation, scale in scales.items()}
        before = scales[NOMINAL]
        if factor := self._factor:
            scales = {key: scale * factor(lookup, scale) for key, scale in scales.items()}
        varied = {key: before * shifted(lookup, before) for key, shifted in self._shifted.items()}
        if self._uncertainty:
            nominal = scales[NOMINAL]
            relative = self._uncertainty(lookup, nominal)
            up, down = self.variations
            varied = {up: nominal * (1 + relative), down: nominal * (1 - relative)}
        return scales | varied


def _load(path: Path) -> Mapping[str, Any]:
    try:
        corrections = parse_corrections(read_json_text(path))
    except (ValueError, OSError) as error:
        raise ValueError(f"cannot read corrections from {path}: {error}") from None
    return {**corrections, **corrections.compound}
