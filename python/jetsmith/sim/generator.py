"""Drives Pythia through one block of events."""

from functools import lru_cache
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.sim import flat, hard
from jetsmith.sim.commands import check_value
from jetsmith.sim.forks import PythiaError, map_in_forks
from jetsmith.sim.processes import pythia_commands
from jetsmith.sim.record import Parton, Record, make_record
from jetsmith.sim.sample import Sample
from jetsmith.support.extras import require

# Each block has its own random stream. Changing this number changes every sample.
BLOCK = 50

_PYTHIA_SEEDS = 900_000_000
_MOST_FAILURES = 30
_PB_PER_MB = 1e9
PROCESS_ONLY = ("PartonLevel:all = off", "HadronLevel:all = off", "Check:event = off")


class Generator:
    """An initialised Pythia. Only forks make events with it, so it never changes."""

    def __init__(self, sample: Sample, *, talkative: bool = False) -> None:
        self._module = require("pythia8mc", extra="generate")
        self._talkative = talkative
        self._callbacks: list[Any] = []  # Pythia does not keep their Python halves alive
        self._partons: list[list[Parton]] = []
        self._failures = 0
        commands = pythia_commands(sample)
        cuts = hard.Cuts(sample).hook_methods()
        noting = {"onEndEvent": lambda hooks, status: self._end_event(hooks, status)}
        self._engines = []
        if sample.is_very_central:
            wide = self._start([*commands, *PROCESS_ONLY], cuts)
            self._engines.append(wide)
            shower = [*pythia_commands(sample, hard_process=False), "Beams:frameType = 5"]
            source = hard.make_central_source(self._module, sample, wide)
            self._pythia = self._start(shower, noting, source=source)
        else:
            bias = self._flatten(sample, commands) if sample.flat_pt else {}
            self._pythia = self._start(commands, cuts | bias | noting)
        self._engines.append(self._pythia)

    def run_block(self, fingerprint: str, block: int, events: int) -> Record:
        """The first `events` events of a block. Call this in a fork only."""
        streams = np.random.SeedSequence([int(fingerprint, 16), block]).spawn(len(self._engines))
        for engine, stream in zip(self._engines, streams, strict=True):
            _seed(engine.rndm, stream)
        batches = []
        while missing := events - len(self._partons):  # a failed event is left out of its batch
            batches.append(self._pythia.nextBatch(missing))
        batch = batches[0] if len(batches) == 1 else ak.concatenate(batches)
        return make_record(batch, self._partons, self._pythia.particleData)

    def measure_cross_section(self, events: int) -> tuple[float, float]:
        """Pythia's estimate after this many events, and its error, in pb. Call this in a fork."""
        while len(self._partons) < events:
            self._pythia.next()
        info = self._pythia.infoPython()
        return info.sigmaGen() * _PB_PER_MB, info.sigmaErr() * _PB_PER_MB

    def _end_event(self, hooks: Any, status: Any) -> None:
        """Note the hard partons, which the event record has only after their recoil."""
        if status != hooks.COMPLETE:
            self._failures += 1
            if self._failures == _MOST_FAILURES:
                raise PythiaError(f"Pythia failed on {_MOST_FAILURES} events in a row")
            return
        self._failures = 0
        process = self._pythia.process
        partons = (process[place] for place in hard.outgoing(process))
        self._partons.append([(p.pT(), p.eta(), p.phi(), p.m(), p.id()) for p in partons])

    def _flatten(self, sample: Sample, commands: list[str]) -> dict[str, Any]:
        flattener = flat.Flattener(sample)
        for _ in range(flat.TRIAL_RUNS):
            methods = hard.Cuts(sample).hook_methods() | flattener.hook_methods()
            trial = self._start([*commands, *PROCESS_ONLY], methods)
            record = trial.process
            made = (trial.next() for _ in range(flat.TRIAL_EVENTS))
            flattener.learn(np.array([record[hard.outgoing(record)[0]].pT() for ok in made if ok]))
        return flattener.hook_methods()

    def _start(self, commands: list[str], methods: dict[str, Any], *, source: Any = None) -> Any:
        """`methods` are those of its UserHooks, and `source` gives it Les Houches events."""
        pythia = self._module.Pythia("", False)
        for line in commands:
            check_value(pythia.settings, line)
            if not pythia.readString(line, self._talkative):
                raise PythiaError(f"Pythia does not understand the command {line!r}")
        if pythia.mode("Beams:frameType") > 3 and source is None:
            raise ValueError(
                "Les Houches input is not supported: shower it with Pythia itself, "
                "and give jetsmith the HepMC file"
            )
        if not pythia.flag("ProcessLevel:all"):
            raise ValueError("ProcessLevel:all = off leaves Pythia no events to make")
        # Initialisation draws random numbers too; a command file must not tie them to the clock.
        pythia.readString("Random:setSeed = off")
        if not self._talkative:
            pythia.readString("Print:quiet = on")
            pythia.readString("Print:verbosity = 0")
        hooks = type("Hooks", (self._module.UserHooks,), methods)()
        pythia.setUserHooksPtr(hooks)
        if source is not None:
            pythia.setLHAupPtr(source)
        self._callbacks += [hooks, source]
        if not pythia.init():
            raise PythiaError("Pythia could not start with these settings")
        return pythia


def generator_for(sample: Sample) -> Generator:
    """Initialise Pythia, or reuse the one from an earlier call that differed only in its seed."""
    return _cached_generator(sample.model_copy(update={"seed": 0}))


@lru_cache(maxsize=4)
def _cached_generator(sample: Sample) -> Generator:
    if sample.commands:
        _rehearse(sample)
    try:
        return Generator(sample)
    except PythiaError:
        _rehearse(sample)
        raise


def _rehearse(sample: Sample) -> None:
    """Start Pythia in a fork, where its messages can be quoted and a crash does no harm."""

    def start(_: None) -> None:
        Generator(sample, talkative=True)

    list(map_in_forks(start, [None], workers=1))


def _seed(engine: Any, stream: np.random.SeedSequence) -> None:
    """Pythia's seeds are so few that blocks would repeat in a million events; set its carry too."""
    seed, carry = (int(word) for word in stream.generate_state(2, np.uint64))
    engine.init(1 + seed % _PYTHIA_SEEDS)
    state = engine.getState()
    state.c = carry % round(state.cm * 2**24) / 2**24
    engine.setState(state)
