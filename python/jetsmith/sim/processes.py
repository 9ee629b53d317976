"""The shipped processes, tunes and shower variations, as Pythia commands."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jetsmith.sim.sample import Sample

_TOP_MASS, _W_MASS, _LIGHTEST_Z = 173.0, 80.4, 60.0
DARK_HADRON_MASS = 20

TUNES = {"monash": 14, "a14": 21, "cuetp8m1": 18, "4c": 5}

# Pythia's factors multiply the squared scale, so these move the scale itself by two.
VARIATIONS = {
    "fsr-up": "TimeShower:renormMultFac = 0.25",
    "fsr-down": "TimeShower:renormMultFac = 4",
    "isr-up": "SpaceShower:renormMultFac = 0.25",
    "isr-down": "SpaceShower:renormMultFac = 4",
    "no-mpi": "PartonLevel:MPI = off",
    "vincia": "PartonShowers:model = 2",
}

_BOUNDS = frozenset({"min_pt", "max_pt", "max_abs_eta"})


@dataclass(frozen=True)
class Process:
    """A hard process, the options that it takes, and their defaults."""

    commands: Callable[["Sample"], list[str]]
    options: frozenset[str] = _BOUNDS
    min_pt: float = 0.0
    max_abs_eta: float = math.inf
    flavor: int | None = None  # the outgoing partons must be this quark and its antiquark
    resonance: int | None = None  # PDG code of the particle that decays to the outgoing partons


def pythia_commands(sample: "Sample", *, hard_process: bool = True) -> list[str]:
    """Everything that Pythia is told. Later lines win."""
    lines = []
    if sample.collision_energy or sample.definition is not from_command_file:
        lines.append(f"Beams:eCM = {sample.energy}")
    if sample.tune:
        lines.append(f"Tune:pp = {TUNES[sample.tune]}")
    if sample.variation:
        lines.append(VARIATIONS[sample.variation])
    if hard_process:
        lines += sample.definition.commands(sample)
    if sample.definition is from_command_file:  # an option given beside the file beats it
        return [*sample.commands, *lines]
    return [*lines, *sample.commands]


def _two_to_two(*switches: str) -> Callable[["Sample"], list[str]]:
    """A process whose pT Pythia bounds itself."""

    def commands(sample: "Sample") -> list[str]:
        lines = list(switches)
        if sample.lowest_pt:
            lines.append(f"PhaseSpace:pTHatMin = {sample.lowest_pt}")
        if sample.max_pt:
            lines.append(f"PhaseSpace:pTHatMax = {sample.max_pt}")
        return lines

    return commands


def _resonance_mass(sample: "Sample", daughter_mass: float) -> float:
    """By default, the mass whose Jacobian peak lies at `max_pt`, or else a little over `min_pt`."""
    if sample.mass is not None:
        return sample.mass
    peak = sample.max_pt or max(1.3 * sample.lowest_pt, 300.0)
    reach = sample.energy / 2
    if 2 * peak > reach:
        peak = max(reach / 2, 1.1 * sample.lowest_pt)
    return 2 * math.hypot(peak, daughter_mass)


def _heavy_boson(sample: "Sample", code: int, daughter_mass: float) -> list[str]:
    lightest = 2 * math.hypot(sample.lowest_pt, daughter_mass - 10)
    masses = [f"{code}:m0 = {_resonance_mass(sample, daughter_mass)}"]
    if sample.flat_pt and sample.max_pt:
        # Far below the pole, the cross section is smooth enough in the mass to be flattened.
        heaviest = min(2.5 * math.hypot(sample.max_pt, daughter_mass), 0.9 * sample.energy)
        masses = [f"{code}:m0 = {1.5 * sample.energy}", f"PhaseSpace:mHatMax = {heaviest}"]
    return [
        *masses,
        f"{code}:onMode = off",
        f"PhaseSpace:mHatMin = {lightest}",
        *(f"{boson}:onMode = off" for boson in (23, 24)),
        *(f"{boson}:onIfAny = 1 2 3 4 5" for boson in (23, 24)),
    ]


def _w_prime(sample: "Sample") -> list[str]:
    return [
        "NewGaugeBoson:ffbar2Wprime = on",
        "Wprime:coup2WZ = 1",
        *_heavy_boson(sample, 34, _W_MASS),
        "34:onIfMatch = 23 24",
    ]


def _z_prime(sample: "Sample") -> list[str]:
    return [
        "NewGaugeBoson:ffbar2gmZZprime = on",
        "Zprime:gmZmode = 3",
        *_heavy_boson(sample, 32, _TOP_MASS),
        "32:onIfAny = 6",
    ]


def _z_prime_to_w_pair(sample: "Sample") -> list[str]:
    return [
        "NewGaugeBoson:ffbar2gmZZprime = on",
        "Zprime:gmZmode = 3",
        "Zprime:coup2WW = 1",
        *_heavy_boson(sample, 32, _W_MASS),
        "32:onIfAny = 24",
    ]


def _z_to(flavor: int) -> Process:
    def commands(sample: "Sample") -> list[str]:
        lines = ["WeakSingleBoson:ffbar2gmZ = on", "WeakZ0:gmZmode = 2"]
        lines += ["23:onMode = off", f"23:onIfAny = {flavor}"]
        lightest = max(2 * sample.lowest_pt, min(_LIGHTEST_Z, sample.max_pt or math.inf))
        lines.append(f"PhaseSpace:mHatMin = {lightest}")
        if sample.max_pt:
            heaviest = 2 * sample.max_pt * math.cosh(min(sample.eta_limit, 10))
            lines.append(f"PhaseSpace:mHatMax = {heaviest}")
        return lines

    return Process(commands, max_abs_eta=0.05, flavor=flavor, resonance=23)


def _qcd_to(flavor: int) -> Process:
    # The last is the t-channel scattering of a quark and its antiquark from the protons.
    switches = [f"HardQCD:{name} = on" for name in ("gg2qqbar", "qqbar2qqbarNew", "qq2qq")]
    commands = _two_to_two(*switches, f"HardQCD:nQuarkNew = {flavor}")
    return Process(commands, min_pt=200, max_abs_eta=0.05, flavor=flavor)


def _decay_table(code: int, channels: list[tuple[float, int, int]]) -> list[str]:
    """Each channel is a branching ratio, a matrix-element mode and the code of a pair."""
    open_channels = [channel for channel in channels if channel[0] > 0]
    return [
        f"{code}:{'addChannel' if k else 'oneChannel'} = 1 {ratio} {mode} {pair} {-pair}"
        for k, (ratio, mode, pair) in enumerate(open_channels)
    ]


def _semi_visible_jets(sample: "Sample") -> list[str]:
    """A Z′ decays to dark quarks, and a share `r_inv` of the dark hadrons to invisible pairs."""
    mass = sample.mass or 900.0
    invisible = 0.3 if sample.r_inv is None else sample.r_inv
    visible = 1 - invisible
    switches = {"ffbar2Zv": "on", "Ngauge": 2, "nFlav": 2, "spinFv": 0, "FSR": "on"}
    switches |= {"fragment": "on", "alphaOrder": 1, "setLambda": "on", "Lambda": 35.1539}
    lines = [f"HiddenValley:{name} = {value}" for name, value in switches.items()]
    lines += ["HiddenValley:probVector = 0.75", "4900101:m0 = 10", "4900023:mWidth = 0.01"]
    lines += [f"4900023:m0 = {mass}", f"4900023:mMin = {mass - 1}", f"4900023:mMax = {mass + 1}"]
    lines += _decay_table(4900023, [(0.982, 102, 4900101), *((0.003, 102, q) for q in range(1, 7))])
    lines += [f"{code}:{setting}" for code in (51, 53) for setting in ("m0 = 0", "isResonance = 0")]
    lines += [f"{4900000 + k}:m0 = 5000" for k in (*range(1, 7), *range(11, 17))]
    scalar = [(invisible, 0, 51), (visible * 0.057199, 91, 4), (visible * 0.942801, 91, 5)]
    vector = [(invisible, 0, 53), *((visible / 5, 91, q) for q in range(1, 6))]
    for code, channels in {
        4900111: scalar,
        4900211: scalar,
        4900113: vector,
        4900213: vector,
    }.items():
        lines += [f"{code}:m0 = {DARK_HADRON_MASS}", *_decay_table(code, channels)]
    return lines


_FLAT = _BOUNDS | {"flat_pt"}
_PHOTON = (f"PromptPhoton:{name} = on" for name in ("qg2qgamma", "qqbar2ggamma", "gg2ggamma"))
_TOP_PAIR = ("Top:gg2ttbar = on", "Top:qqbar2ttbar = on")
_W_JETS = ("WeakBosonAndParton:qqbar2Wg = on", "WeakBosonAndParton:qg2Wq = on")

PROCESSES = {
    "dijet": Process(_two_to_two("HardQCD:all = on"), _FLAT, min_pt=100),
    "photon-jet": Process(_two_to_two(*_PHOTON), _FLAT, min_pt=100),
    "z-ss": _z_to(3),
    "z-dd": _z_to(1),
    "qcd-ss": _qcd_to(3),
    "qcd-dd": _qcd_to(1),
    "w": Process(_w_prime, _FLAT | {"mass"}, resonance=34),
    "ww": Process(_z_prime_to_w_pair, _FLAT | {"mass"}, resonance=32),
    "top": Process(_z_prime, _FLAT | {"mass"}, resonance=32),
    "ttbar": Process(_two_to_two(*_TOP_PAIR), _FLAT | {"leptons"}),
    "w-jets": Process(
        _two_to_two(*_W_JETS, "24:onMode = off", "24:onIfAny = 11 13 15"), _FLAT, min_pt=100
    ),
    "svj": Process(_semi_visible_jets, _BOUNDS | {"mass", "r_inv"}, resonance=4900023),
    "minbias": Process(lambda _: ["SoftQCD:inelastic = on"], frozenset()),
}

from_command_file = Process(_two_to_two(), _BOUNDS | {"leptons"})
