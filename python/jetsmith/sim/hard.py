"""The hard process: its outgoing partons, the cuts on them, and very central events."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from jetsmith.sim.sample import WIDE_ETA, Sample

_MOST_VETOES = 300_000
_PROTON = 2212
_FIRST_INCOMING, _FIRST_OUTGOING = 3, 5  # places in Pythia's record of the hard process


def outgoing(process: Any) -> list[int]:
    """The places of the outgoing partons. A lone resonance is replaced by its decay products."""
    places = range(_FIRST_OUTGOING, process.size())
    mother = _FIRST_INCOMING
    while True:
        found = [place for place in places if process[place].mother1() == mother]
        if len(found) != 1 or process[found[0]].isFinal():
            return found
        mother = found[0]


class Cuts:
    """Decides which hard processes are showered."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._is_moved = sample.is_very_central  # then its final pT is checked after the move
        self._max_eta = WIDE_ETA if self._is_moved else sample.eta_limit
        self._vetoes = 0

    def hook_methods(self) -> dict[str, Callable[..., Any]]:
        return {
            "canVetoProcessLevel": lambda _: True,
            "doVetoProcessLevel": lambda _, process: self._vetoes_event(process),
        }

    def _vetoes_event(self, process: Any) -> bool:
        self._vetoes = 0 if self._accepts(process) else self._vetoes + 1
        if self._vetoes > _MOST_VETOES:
            raise ValueError(
                f"none of {_MOST_VETOES:,} hard processes in a row passed the cuts; "
                "check min_pt, max_pt, max_abs_eta and leptons against the process and its mass"
            )
        return self._vetoes > 0

    def _accepts(self, process: Any) -> bool:
        flavor = self._sample.definition.flavor
        partons = [process[place] for place in outgoing(process)]
        if flavor is not None and {parton.id() for parton in partons} != {flavor, -flavor}:
            return False
        for parton in partons:
            if abs(parton.eta()) > self._max_eta:
                return False
            if not (self._is_moved or self._sample.allows_pt(parton.pT())):
                return False
        if self._sample.leptons is None:
            return True
        codes = [process[place].idAbs() for place in range(_FIRST_OUTGOING, process.size())]
        return codes.count(11) + codes.count(13) == self._sample.leptons


def make_central_source(module: Any, sample: Sample, wide: Any) -> Any:
    """Les Houches events with both quarks inside a narrow window in η.

    `wide` is a Pythia that makes hard processes within `WIDE_ETA`. Over the narrow window the
    cross section is flat in both η, so they are drawn again, at a fixed pT or resonance mass.
    """
    beams = [wide.mode(f"Beams:{name}") for name in ("idA", "idB", "frameType")]
    if beams != [_PROTON, _PROTON, 1]:
        raise ValueError(
            f"with beams other than two protons of one energy, max_abs_eta must be ≥ {WIDE_ETA}"
        )
    beam_energy = wide.parm("Beams:eCM") / 2

    def set_init(source: Any) -> bool:
        source.setBeamA(_PROTON, beam_energy)
        source.setBeamB(_PROTON, beam_energy)
        source.setStrategy(3)  # unweighted events
        source.addProcess(1)
        return True

    def hard_processes() -> Iterator[None]:
        while True:
            if wide.next():
                yield from [None] * sample.showers

    turns = hard_processes()

    def set_event(source: Any, _process: int = 0) -> bool:
        return any(_write_centered(source, sample, wide) for _ in turns)

    return type("Central", (module.LHAup,), {"setInit": set_init, "setEvent": set_event})()


def _write_centered(source: Any, sample: Sample, wide: Any) -> bool:
    process, info = wide.process, wide.infoPython()
    quarks = [process[place] for place in outgoing(process)]
    etas = [sample.eta_limit * (2 * wide.rndm.flat() - 1) for _ in quarks]
    resonance = sample.definition.resonance
    pt = info.mHat() / (2 * math.cosh((etas[0] - etas[1]) / 2)) if resonance else quarks[0].pT()
    if not sample.allows_pt(pt):
        return False

    source.setProcess(1, 1.0, process.scale(), info.alphaEM(), info.alphaS())
    forward, backward = (pt / 2 * sum(math.exp(side * eta) for eta in etas) for side in (1, -1))
    for place, pz in ((_FIRST_INCOMING, forward), (_FIRST_INCOMING + 1, -backward)):
        parton = process[place]
        source.addParticle(parton.id(), -1, 0, 0, parton.col(), parton.acol(), 0, 0, pz, abs(pz), 0)
    mothers = (1, 2)
    if resonance:
        momentum = (0, 0, forward - backward, forward + backward)
        source.addParticle(resonance, 2, *mothers, 0, 0, *momentum, info.mHat())
        mothers = (3, 3)
    for quark, eta in zip(quarks, etas, strict=True):
        direction = (math.cos(quark.phi()), math.sin(quark.phi()), math.sinh(eta), math.cosh(eta))
        momentum = tuple(pt * component for component in direction)
        source.addParticle(quark.id(), 1, *mothers, quark.col(), quark.acol(), *momentum, 0)
    return True
