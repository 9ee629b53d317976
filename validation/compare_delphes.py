"""Passes the same HepMC events through Delphes 3.5.1 and through jetsmith, and compares them.

    micromamba create -y -p DELPHES -c conda-forge delphes=3.5.1
    python validation/compare_delphes.py DELPHES WORK_FOLDER --plots docs/images

Prints a table for each card, and exits with 1 if a ratio is further from 1 than both 3% and its
statistical error. The events and Delphes' outputs are kept in WORK_FOLDER for the next run.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from hepmc_sample import write_hepmc

import jetsmith as js
from jetsmith.execute import whole_file
from jetsmith.sim import calibrate

EVENTS, CHUNK = 5000, 500
PASSES = 3  # through each detector, with different seeds, to average over the smearing
TOLERANCE = 0.03
RADII = {"cms": 0.5, "atlas": 0.6}  # of the jets in Delphes' cards
PT_EDGES = (30, 60, 150, 400, 1200)
REGIONS = {"central": 2.5, "all": np.inf}  # in |η|
KINDS = ("tracks", "photons", "neutral hadrons")

# Delphes' own card, with only these branches written. Its `Jet` lacks isolated leptons' jets.
_BRANCHES = """module TreeWriter TreeWriter {
  add Branch HCal/eflowTracks EFlowTrack Track
  add Branch ECal/eflowPhotons EFlowPhoton Tower
  add Branch HCal/eflowNeutralHadrons EFlowNeutralHadron Tower
  add Branch GenJetFinder/jets GenJet Jet
  add Branch JetEnergyScale/jets Jet Jet
}
"""


@dataclass(frozen=True)
class Output:
    """One pass of the events through one detector."""

    jets: ak.Array
    flow: dict[str, ak.Array]


@dataclass(frozen=True)
class Comparison:
    quantity: str
    where: str
    delphes: float
    ours: float
    error: float  # of the ratio

    @property
    def ratio(self) -> float:
        return self.ours / self.delphes

    @property
    def agrees(self) -> bool:
        return abs(self.ratio - 1) <= max(TOLERANCE, self.error)


def make_events(path: Path) -> None:
    options = {"seed": 1, "min_pt": 30, "max_pt": 1000, "flat_pt": True}
    chunks = (js.generate("dijet", CHUNK, first=k, **options) for k in range(0, EVENTS, CHUNK))
    with whole_file(path) as draft:
        write_hepmc(chunks, draft)


def run_delphes(prefix: Path, card: str, seed: int, events: Path) -> tuple[Output, ak.Array]:
    """Delphes' output, and its generator-level jets."""
    output = events.with_name(f"{card}-{seed}.root")
    if not output.exists():
        text = (prefix / "cards" / f"delphes_card_{card.upper()}.tcl").read_text()
        settings = output.with_suffix(".tcl")
        settings.write_text(
            f"set RandomSeed {seed}\n{text.split('module TreeWriter')[0]}{_BRANCHES}"
        )
        environment = os.environ | {"CONDA_PREFIX": str(prefix)}
        environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        with whole_file(output) as draft:
            draft.unlink(missing_ok=True)
            command = [prefix / "bin" / "DelphesHepMC3", settings, draft, events]
            subprocess.run(command, env=environment, check=True, capture_output=True)
    with uproot.open(output) as file:

        def collection(name: str, pt: str = "PT") -> ak.Array:
            branches = {"pt": pt, "eta": "Eta", "phi": "Phi"}
            return ak.zip({k: file["Delphes"][f"{name}.{b}"].array() for k, b in branches.items()})

        flow = [collection("EFlowTrack"), collection("EFlowPhoton", "ET")]
        flow.append(collection("EFlowNeutralHadron", "ET"))
        return Output(collection("Jet"), dict(zip(KINDS, flow, strict=True))), collection("GenJet")


def run_jetsmith(card: str, events: Path) -> list[Output]:
    parts: list[list[ak.Array]] = [[] for _ in range(PASSES)]
    for chunk in js.read(events, fields=["truth"], chunk_size=CHUNK):
        for seed, part in enumerate(parts):
            options = {"card": card, "seed": seed, "decays_in_flight": False, "outputs": ()}
            particles = js.simulate(chunk, **options).particles
            jets = js.cluster(particles, radius=RADII[card], min_pt=20, engine="native")
            jets = calibrate(jets, card=card)[["pt", "eta", "phi"]]
            flow = js.simulate(chunk, inputs="energy_flow", **options).particles
            flow = flow[["pt", "eta", "phi", "pdg_id", "charge"]]
            part.append(ak.zip({"jets": jets, "flow": flow}, depth_limit=1))
    outputs = []
    for whole in map(ak.concatenate, parts):
        flow = whole.flow
        kinds = (flow[flow.charge != 0], flow[flow.pdg_id == 22], flow[flow.pdg_id == 130])
        outputs.append(Output(whole.jets, dict(zip(KINDS, kinds, strict=True))))
    return outputs


# A quantity is a function of how often each event is counted, so that events can be resampled.
Quantity = tuple[str, str, Callable[[np.ndarray], float]]


def probe_jets(jets: ak.Array, radius: float) -> ak.Array:
    """Central jets with no harder one nearby, part of which could be taken for their partner."""
    jet, other = ak.unzip(ak.cartesian([jets, jets], nested=True))
    delta_phi = (jet.phi - other.phi + np.pi) % (2 * np.pi) - np.pi
    crowded = (other.pt > jet.pt) & (np.hypot(jet.eta - other.eta, delta_phi) < 2 * radius)
    return jets[(abs(jets.eta) < 2.5) & ~ak.any(crowded, axis=2)]


def jet_quantities(passes: list[Output], central: ak.Array) -> Iterator[Quantity]:
    event = ak.broadcast_arrays(np.arange(len(central)), central.pt)[0]
    event, true_pt = (np.tile(ak.flatten(c).to_numpy(), len(passes)) for c in (event, central.pt))
    partners = [output.jets[js.match(central, output.jets, max_delta_r=0.25)] for output in passes]
    measured = np.concatenate([ak.flatten(ak.fill_none(p.pt, np.nan)).to_numpy() for p in partners])
    for low, high in pairwise(PT_EDGES):
        chosen = (true_pt >= low) & (true_pt < high) & np.isfinite(measured)

        def moments(counts, response=(measured / true_pt)[chosen], event=event[chosen]):
            mean = np.average(response, weights=counts[event])
            return mean, np.sqrt(np.average((response - mean) ** 2, weights=counts[event])) / mean

        yield "jet response", f"{low}–{high} GeV", lambda counts, f=moments: f(counts)[0]
        yield "jet resolution", f"{low}–{high} GeV", lambda counts, f=moments: f(counts)[1]


def flow_quantities(passes: list[Output]) -> Iterator[Quantity]:
    for region, max_eta in REGIONS.items():
        numbers, energies = {}, {}
        for kind in KINDS:
            inside = [out.flow[kind][abs(out.flow[kind].eta) < max_eta] for out in passes]
            numbers[kind] = np.mean([ak.num(objects).to_numpy() for objects in inside], axis=0)
            energies[kind] = sum(ak.sum(o.pt * np.cosh(o.eta), axis=1).to_numpy() for o in inside)
        total = sum(energies.values())
        for kind in KINDS:
            number, energy = numbers[kind], energies[kind]
            yield "number per event", f"{kind}, {region}", lambda c, n=number: c @ n / c.sum()
            yield "energy share", f"{kind}, {region}", lambda c, e=energy, t=total: c @ e / (c @ t)


def compare(delphes: list[Output], ours: list[Output], true_jets: ak.Array) -> list[Comparison]:
    events = len(true_jets)
    resamplings = np.random.default_rng(0).poisson(1.0, (200, events))
    theirs, mine = ([*jet_quantities(p, true_jets), *flow_quantities(p)] for p in (delphes, ours))
    comparisons = []
    for (quantity, where, reference), (_, _, value) in zip(theirs, mine, strict=True):
        error = np.std([value(counts) / reference(counts) for counts in resamplings])
        once = np.ones(events)
        comparisons.append(Comparison(quantity, where, reference(once), value(once), error))
    return sorted(comparisons, key=lambda comparison: comparison.quantity)


def plot(comparisons: list[Comparison], card: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5.2), layout="constrained")
    figure.suptitle(f"{card} card, decays in flight off: {EVENTS:,} dijet events")
    panels = figure.subplots(2, 4, sharex="col", height_ratios=(2, 1))
    quantities = ("jet response", "jet resolution", "number per event", "energy share")
    for quantity, (upper, lower) in zip(quantities, panels.T, strict=True):
        rows = [row for row in comparisons if row.quantity == quantity]
        places = np.arange(len(rows))
        upper.plot(
            places, [row.delphes for row in rows], "s", ms=10, mfc="none", label="Delphes 3.5.1"
        )
        upper.plot(places, [row.ours for row in rows], "o", color="C1", label="jetsmith")
        upper.set_title(quantity)
        upper.set_ylim(
            (0.9, 1.15) if quantity == "jet response" else (0, 1.15 * upper.get_ylim()[1])
        )
        lower.axhspan(1 - TOLERANCE, 1 + TOLERANCE, color="0.9")
        lower.axhline(1, color="0.5", lw=0.8)
        lower.errorbar(
            places, [r.ratio for r in rows], [r.error for r in rows], fmt="o", color="C1"
        )
        lower.set(xlim=(-0.5, len(rows) - 0.5), ylim=(0.94, 1.06))
        lower.set_xticks(places, [row.where for row in rows], rotation=40, ha="right")
    panels[0, 0].legend()
    panels[1, 0].set_ylabel("jetsmith / Delphes")
    figure.savefig(path, dpi=90)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("delphes", type=Path, help="the conda environment that holds Delphes")
    parser.add_argument("folder", type=Path, help="for about 1 GB of events and outputs")
    parser.add_argument("--plots", type=Path, help="a folder for the plots")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    events = arguments.folder.resolve() / "dijet.hepmc"
    if not events.exists():
        make_events(events)
    all_agree = True
    for card in RADII:
        runs = [
            run_delphes(arguments.delphes.resolve(), card, k + 1, events) for k in range(PASSES)
        ]
        probes = probe_jets(runs[0][1], RADII[card])
        comparisons = compare([run[0] for run in runs], run_jetsmith(card, events), probes)
        print(f"\n| {card} | | Delphes | jetsmith | ratio |\n|---|---|--:|--:|--:|")
        for row in comparisons:
            ratio = f"{row.ratio:.3f} ± {row.error:.3f}" + " DIFFERS" * (not row.agrees)
            print(
                f"| {row.quantity} | {row.where} | {row.delphes:.4g} | {row.ours:.4g} | {ratio} |"
            )
        all_agree &= all(row.agrees for row in comparisons)
        if arguments.plots:
            plot(comparisons, card, arguments.plots / f"delphes-{card}.png")
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
