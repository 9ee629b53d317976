"""Drives Pythia through one block of events."""

from functools import lru_cache
from typing import Any

import numpy as np

from jetsmith.sim import flat, hard
from jetsmith.sim.forks import PythiaError, map_in_forks
from jetsmith.sim.processes import pythia_commands
from jetsmith.sim.record import Record, RecordBuilder
from jetsmith.sim.sample import Sample
from jetsmith.support.extras import require

# Each block has its own random stream. Changing this number changes every sample.
BLOCK = 50

_PYTHIA_SEEDS = 900_000_000
_MOST_FAILURES = 100
_PROCESS_ONLY = ("PartonLevel:all = off", "HadronLevel:all = off", "Check:event = off")


class Generator:
    """An initialised Pythia. Only forks make events with it, so it never changes."""

    def __init__(self, sample: Sample, *, talkative: bool = False) -> None:
        self._module = require("pythia8mc", extra="generate")
        self._talkative = talkative
        self._callbacks: list[Any] = []  # Pythia does not keep their Python halves alive
        commands = pythia_commands(sample)
        methods = self._flatten(sample, commands) if sample.flat_pt else {}
        hooks = hard.make_hooks(self._module, hard.Cuts(sample), **methods)
        self._engines = []
        if hard.needs_centering(sample):
            wide = self._start([*commands, *_PROCESS_ONLY], hooks=hooks)
            source = hard.make_central_source(self._module, sample, wide)
            self._engines.append(wide)
            shower = [*pythia_commands(sample, hard_process=False), "Beams:frameType = 5"]
            self._pythia = self._start(shower, source=source)
        else:
            self._pythia = self._start(commands, hooks=hooks)
        self._engines.append(self._pythia)

    def run_block(self, fingerprint: str, block: int, events: int) -> Record:
        """The first `events` events of a block. Call this in a fork only."""
        streams = np.random.SeedSequence([int(fingerprint, 16), block]).spawn(len(self._engines))
        for engine, stream in zip(self._engines, streams, strict=True):
            _seed(engine.rndm, stream)
        builder = RecordBuilder(self._pythia.particleData)
        for _ in range(events):
            event = self._next_event()
            process = self._pythia.process
            builder.add(event, [process[place] for place in hard.outgoing(process)])
        return builder.finish()

    def _next_event(self) -> Any:
        for _ in range(_MOST_FAILURES):
            batch = self._pythia.nextBatch(1)
            if len(batch):
                return batch
        raise PythiaError(f"Pythia failed on {_MOST_FAILURES} events in a row")

    def _flatten(self, sample: Sample, commands: list[str]) -> dict[str, Any]:
        flattener = flat.Flattener(sample)
        for _ in range(flat.TRIAL_RUNS):
            hooks = hard.make_hooks(self._module, hard.Cuts(sample), **flattener.hook_methods())
            trial = self._start([*commands, *_PROCESS_ONLY], hooks=hooks)
            record = trial.process
            made = (trial.next() for _ in range(flat.TRIAL_EVENTS))
            flattener.learn(np.array([record[hard.outgoing(record)[0]].pT() for ok in made if ok]))
        return flattener.hook_methods()

    def _start(self, commands: list[str], *, hooks: Any = None, source: Any = None) -> Any:
        pythia = self._module.Pythia("", False)
        for line in commands:
            if not pythia.readString(line, self._talkative):
                raise PythiaError(f"Pythia does not understand the command {line!r}")
        if pythia.mode("Beams:frameType") > 3 and source is None:
            raise ValueError(
                "Les Houches input is not supported: shower it with Pythia itself, "
                "and give jetsmith the HepMC file"
            )
        # Initialisation draws random numbers too; a command file must not tie them to the clock.
        pythia.readString("Random:setSeed = off")
        if not self._talkative:
            pythia.readString("Print:quiet = on")
        if hooks is not None:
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
