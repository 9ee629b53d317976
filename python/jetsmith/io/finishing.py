"""The steps that every layout's particles and jets go through before users get them."""

from dataclasses import replace
from typing import Any

import awkward as ak
import numpy as np

from jetsmith import _core
from jetsmith.io.columns import Array, Jagged, Records, to_layout
from jetsmith.io.errors import Unsuitable
from jetsmith.io.kinematics import POLAR, as_jets
from jetsmith.io.settings import InputSettings
from jetsmith.jets.clustering import jets_from_constituents
from jetsmith.jets.coordinates import find_coordinates
from jetsmith.jets.definition import JetInfo
from jetsmith.jets.lists import flatten


class Finisher:
    """Finishes one chunk, and counts the particles that it drops from each entry."""

    def __init__(self, settings: InputSettings, entries: Array) -> None:
        self._settings = settings
        self._entries = entries
        self.dropped = np.zeros(len(entries), dtype=np.int32)

    def particles(self, particles: Jagged) -> Jagged:
        return self._valid(_with_info(particles, inputs=self._settings.inputs), jets=None)

    def jets(self, jets: Jagged, *, keep_constituents: bool) -> Jagged:
        """Make jets polar, in float64 and hardest first."""
        settings = self._settings
        jets = _with_info(
            jets, inputs=settings.inputs, algorithm=settings.algorithm, radius=settings.radius
        )
        fields, info = dict(jets.values.fields), jets.values.info
        if "constituents" in fields:
            constituents = _with_info(fields.pop("constituents"), inputs=info.inputs)
            constituents = self._valid(constituents, jets)
            if not _has_momentum(fields):
                fields = _summed(constituents) | fields
            if keep_constituents:
                fields["constituents"] = constituents
        records = as_jets(Records(fields, info))
        order = np.lexsort((-records.fields["pt"], jets.owners))
        return jets.holding(records if np.all(order[1:] > order[:-1]) else records[order])

    def _valid(self, particles: Jagged, jets: Jagged | None) -> Jagged:
        lists = flatten(to_layout(particles))
        invalid = lists.compute(_core.find_invalid, threads=1)
        if len(invalid) == 0:
            return particles
        owners = particles.owners[invalid]
        events = owners if jets is None else jets.owners[owners]
        if not self._settings.drop_invalid:
            which = f"particle {invalid[0] - particles.offsets[owners[0]]}"
            if jets is not None:
                which += f" of jet {owners[0] - jets.offsets[events[0]]}"
            raise Unsuitable(
                f"in entry {self._entries[events[0]]}, {which} has no valid four-momentum "
                f"({lists.describe(invalid[0])}); to drop and count such particles, set "
                "drop_invalid = true under [input], or pass drop_invalid=True to jetsmith.read"
            )
        # Constituents are among the particles too, if those are read: count each once.
        self.dropped = np.maximum(self.dropped, np.bincount(events, minlength=len(self._entries)))
        self.dropped = self.dropped.astype(np.int32)
        wanted = np.ones(len(particles.values), dtype=bool)
        wanted[invalid] = False
        return particles.keep(wanted)


def _with_info(lists: Jagged, **known: Any) -> Jagged:
    changes = {name: value for name, value in known.items() if value is not None}
    info = replace(lists.values.info or JetInfo(), **changes)
    return lists.holding(replace(lists.values, info=info))


def _has_momentum(fields: dict[str, object]) -> bool:
    try:
        find_coordinates(list(fields))
    except TypeError:
        return False
    return True


def _summed(constituents: Jagged) -> dict[str, Array]:
    jets = jets_from_constituents(ak.Array(to_layout(constituents)), threads=1)
    return {name: ak.to_numpy(jets[name]) for name in POLAR}
