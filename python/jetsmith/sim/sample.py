"""What to generate: the options that decide a sample's events."""

import math
import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from jetsmith.io import fingerprint_of
from jetsmith.sim.commands import check_harmless, without_comments
from jetsmith.sim.processes import (
    DARK_HADRON_MASS,
    PROCESSES,
    TUNES,
    VARIATIONS,
    Process,
    from_command_file,
)
from jetsmith.support.names import check_name, unknown_name
from jetsmith.support.settings import Settings
from jetsmith.support.text_files import read_text

COMMAND_FILE = "command-file"
COLLISION_ENERGY = 13000.0
# Narrower windows in η are filled by moving the events found in this one.
WIDE_ETA = 0.5
_PROCESS_OPTIONS = ("min_pt", "max_pt", "max_abs_eta", "mass", "r_inv", "leptons", "flat_pt")


class Sample(Settings):
    """An endless, numbered sequence of events. `jetsmith.generate` describes the options."""

    process: str
    seed: int = Field(0, ge=0, lt=2**63)
    min_pt: float | None = Field(None, ge=0)
    max_pt: float | None = Field(None, gt=0)
    max_abs_eta: float | None = Field(None, gt=0)
    flat_pt: bool = False
    mass: float | None = Field(None, gt=0)
    r_inv: float | None = Field(None, ge=0, le=1)
    leptons: int | None = Field(None, ge=0, le=2)
    showers: int = Field(1, ge=1, le=50)
    collision_energy: float | None = Field(None, ge=100, le=1e6)
    tune: str | None = None
    variation: str | None = None
    commands: tuple[str, ...] = ()

    @classmethod
    def of(cls, process: str | os.PathLike[str], **options: Any) -> Self:
        """Take a process by name, or read a Pythia command file into `commands`."""
        commands = options.get("commands", ())
        options["commands"] = commands.splitlines() if isinstance(commands, str) else commands
        if process in PROCESSES:
            return cls.parse({"process": process, **options})
        if not Path(process).is_file():
            if Path(process).suffix:
                raise FileNotFoundError(f"there is no Pythia command file {process}")
            raise unknown_name("process", str(process), PROCESSES)
        options["commands"] = (*read_text(Path(process)).splitlines(), *options["commands"])
        return cls.parse({"process": COMMAND_FILE, **options})

    @property
    def definition(self) -> Process:
        return from_command_file if self.process == COMMAND_FILE else PROCESSES[self.process]

    @property
    def energy(self) -> float:
        return self.collision_energy or COLLISION_ENERGY

    @property
    def lowest_pt(self) -> float:
        return self.definition.min_pt if self.min_pt is None else self.min_pt

    @property
    def eta_limit(self) -> float:
        return self.max_abs_eta or self.definition.max_abs_eta

    @property
    def is_very_central(self) -> bool:
        return self.definition.flavor is not None and self.eta_limit < WIDE_ETA

    def allows_pt(self, pt: float) -> bool:
        return self.lowest_pt <= pt <= (self.max_pt or math.inf)

    @property
    def fingerprint(self) -> str:
        """Differs between any two samples, so that they share neither events nor event ids."""
        return fingerprint_of(self.model_dump_json(exclude_defaults=True))

    @field_validator("commands")
    @classmethod
    def _without_comments(cls, lines: tuple[str, ...]) -> tuple[str, ...]:
        commands = without_comments(lines)
        for command in commands:
            check_harmless(command)
        return commands

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.process != COMMAND_FILE:
            check_name("process", self.process, PROCESSES)
        if self.tune is not None:
            check_name("tune", self.tune, TUNES)
        if self.variation is not None:
            check_name("variation", self.variation, VARIATIONS)
        for option in _PROCESS_OPTIONS:
            given = getattr(self, option) is not type(self).model_fields[option].default
            if given and option not in self.definition.options:
                raise ValueError(f"{option} does not apply to the process {self.process}")
        if self.max_pt is not None and self.max_pt <= self.lowest_pt:
            raise ValueError(f"max_pt ({self.max_pt:g}) must exceed min_pt ({self.lowest_pt:g})")
        if self.process != COMMAND_FILE and 2 * self.lowest_pt >= self.energy:
            raise ValueError(f"min_pt must be under half of √s = {self.energy:g} GeV")
        if self.flat_pt and not (self.lowest_pt and self.max_pt):
            raise ValueError("flat_pt needs min_pt and max_pt, the ends of the flat range")
        if self.flat_pt and 3 * (self.max_pt or 0) > self.energy:
            raise ValueError(f"a flat spectrum can reach {self.energy / 3:.0f} GeV, a third of √s")
        if self.process == "svj" and self.mass is not None and self.mass < 3 * DARK_HADRON_MASS:
            raise ValueError(
                f"svj needs a mass of {3 * DARK_HADRON_MASS} GeV or more, "
                f"as each dark hadron weighs {DARK_HADRON_MASS} GeV"
            )
        if self.tune and self.variation == "vincia":
            raise ValueError("the vincia shower brings its own tune; leave tune out")
        if self.showers > 1 and not self.is_very_central:
            raise ValueError(
                f"showers applies to z-ss, z-dd, qcd-ss and qcd-dd with max_abs_eta < {WIDE_ETA}"
            )
        if self.flat_pt and self.mass is not None:
            raise ValueError("flat_pt spreads the resonance over all masses; leave mass out")
        return self
