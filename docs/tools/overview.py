"""Draws the README's figure: python docs/tools/overview.py

It takes a minute to generate the events, and keeps them in build/overview/.
"""

import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import jetsmith as js

ROOT = Path(__file__).parents[2]
EVENTS = 1500
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#999999"


def jets_of(process):
    """Flat jets, before and after trimming. Those of top quarks hold the whole decay."""
    path = ROOT / "build" / "overview" / f"{process}.root"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        options = ["-n", str(EVENTS), "--min-pt", "500", "--compact", "-o", path]
        program = [sys.executable, "-m", "jetsmith.cli"]
        subprocess.run([*program, "generate", process, *options], check=True)
    events = ak.concatenate(list(js.read(path, fields=["particles", "partons", "decays"])))
    jets = js.cluster(events.particles, radius=1.0, min_pt=450, max_abs_eta=2)
    if process == "top":
        jets = jets[js.sim.label_jets(jets, events).contained == 1]
    return ak.flatten(jets), ak.flatten(js.trim(jets))


def draw_jet(ax, jet, trimmed):
    def draw(particles, **style):
        dphi = (particles.phi - jet.phi[0] + np.pi) % (2 * np.pi) - np.pi
        dy = particles.rapidity - jet.rapidity[0]
        ax.scatter(dy, dphi, 7 * particles.pt**0.8, linewidth=0, **style)

    draw(jet.constituents[0], color="#cccccc")
    subjets = js.cluster(trimmed, algorithm="kt", radius=1.0, n_jets=3)[0]
    for subjet, color in zip(subjets, (BLUE, ORANGE, GREEN), strict=True):
        draw(subjet.constituents, color=color, alpha=0.7)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle=":"))
    ax.set(xlabel="Δy", ylabel="Δφ")
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1], title="Cluster")


def draw_masses(ax, samples):
    edges = np.linspace(0, 260, 40)
    for (name, (jets, trimmed)), color in zip(samples.items(), (BLUE, ORANGE), strict=True):
        before, after = (np.histogram(j.mass, edges)[0] / len(j) for j in (jets, trimmed))
        ax.stairs(after, edges, fill=True, color=color, alpha=0.55, label=f"{name}, trimmed")
        ax.stairs(before, edges, color=color, label=f"{name}, ungroomed")
    ax.set(xlabel="jet mass [GeV]", ylabel="share of jets", xlim=(0, 260), title="Groom")
    ax.legend(frameon=False, loc="upper left")


def draw_taggers(ax, samples):
    scores = {
        "shipped network": (js.Tagger("top"), BLUE),
        "shower deconstruction": (lambda jets: js.shower_deconstruction(jets).log_chi, GREEN),
        "τ32": (lambda jets: -js.observe(jets, "tau32").tau32, ORANGE),
    }
    for name, (score, color) in scores.items():
        curve = js.stats.roc(*(score(trimmed) for _, trimmed in samples.values()))
        shown = curve.background_efficiency > 0
        signal, background = curve.signal_efficiency[shown], curve.background_efficiency[shown]
        ax.plot(signal, 1 / background, color=color, label=name)
    ax.set(xlim=(0.5, 1), ylim=(1, 500), yscale="log", title="Tag")
    ax.set(xlabel="top quark efficiency", ylabel="light jet rejection")
    ax.legend(frameon=False, loc="lower left")


def main():
    samples = {"top": jets_of("top"), "light": jets_of("dijet")}
    figure = Figure((10, 3.1), layout="constrained")
    left, middle, right = figure.subplots(1, 3, width_ratios=[0.9, 1.15, 1])
    jets, trimmed = samples["top"]
    clear = np.flatnonzero(js.observe(trimmed, "tau32").tau32 < 0.2)[:1]
    draw_jet(left, jets[clear], trimmed[clear])
    draw_masses(middle, samples)
    draw_taggers(right, samples)
    for ax in (left, middle, right):
        ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "images" / "overview.png", dpi=150)


if __name__ == "__main__":
    main()
