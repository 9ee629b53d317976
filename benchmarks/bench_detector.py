"""The detector simulation beside the generator that feeds it."""

from collections.abc import Iterator

import awkward as ak
import pythia8mc

import jetsmith as js
from harness import Row, best_time

EVENTS = 1000
DIJETS = {"seed": 1, "min_pt": 500}


def bare_pythia_time() -> float:
    """Seconds for one event of the same process, with no initialisation and no conversion."""
    pythia = pythia8mc.Pythia("", False)
    for line in ("Print:quiet = on", "Beams:eCM = 13000", "HardQCD:all = on"):
        pythia.readString(line)
    pythia.readString(f"PhaseSpace:pTHatMin = {DIJETS['min_pt']}")
    pythia.init()
    return best_time(lambda: [pythia.next() for _ in range(EVENTS // 2)], 2)[0] / (EVENTS // 2)


def rows() -> Iterator[Row]:
    pythia = bare_pythia_time()
    js.generate("dijet", 1, **DIJETS)  # initialises Pythia
    one, events = best_time(lambda: js.generate("dijet", EVENTS, workers=1, **DIJETS), 2)
    two, again = best_time(lambda: js.generate("dijet", EVENTS, workers=2, **DIJETS), 2)
    assert ak.array_equal(events, again)
    yield Row("generate dijets", "bare Pythia", "event", pythia, one / EVENTS, None)
    yield Row("generate, two workers", "one worker", "event", one / EVENTS, two / EVENTS, 1.8)

    for card in ("cms", "atlas"):
        one, seen = best_time(lambda card=card: js.simulate(events, card=card, threads=1))
        assert ak.array_equal(seen, js.simulate(events, card=card, threads=2), equal_nan=True)
        yield Row(
            f"detector, {card} card, all outputs", "bare Pythia", "event", pythia, one / EVENTS, 20
        )
