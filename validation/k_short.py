"""How many strange and down jets have a reconstructed K_S, and what the jets are made of.

    python validation/k_short.py --events 10000 --plots docs/images

The selection is that of "Strange Jet Tagging" (Nakai, Shih and Thomas), which finds a K_S in 8% of
strange and 5% of down jets: the leading anti-kt jet, R = 0.4, above 20 GeV and near a hard quark.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import awkward as ak
import numpy as np

import jetsmith as js
from jetsmith.sim import calibrate, label_jets, strange

CHUNK = 1000
K_SHORT, CTAU = 310, 26.84
_WIDTHS = ("xy_resolution", "z_resolution", "pt_resolution", "angle_resolution")
UNSMEARED = {"base": "cms", "v0": {name: {"constant": 0, "slope": 0} for name in _WIDTHS}}
SAMPLES = {"z-ss": "strange", "z-dd": "down"}


def leading_quark_jets(events: ak.Array) -> ak.Array:
    jets = calibrate(js.cluster(events.particles, radius=0.4, min_pt=20, engine="native"))
    return jets[label_jets(jets, events).parton != 0][:, :1]


def measure(events: ak.Array) -> dict[str, np.ndarray]:
    """One value for each jet, or for each K_S, of a chunk."""
    jets = leading_quark_jets(events)
    measured, true = strange.fractions(jets, events.v0s), strange.truth_fractions(jets, events)
    found = {name: part[name] for part in (measured, true) for name in part.fields}
    kaons = events.generator_particles[events.generator_particles.pdg_id == K_SHORT]
    found["generated"] = ~ak.is_none(js.match(jets, kaons, max_delta_r=0.4), axis=1)

    v0s = events.v0s[events.v0s.pdg_id == K_SHORT]
    unsmeared = js.simulate(events, card=UNSMEARED, seed=1, outputs=["v0s"]).v0s
    track_mothers = events.truth.mother[
        ak.flatten(jets.constituents[jets.constituents.charge != 0].truth_index, axis=2)
    ]
    kaon, mother = ak.unzip(ak.cartesian([v0s.truth_index, track_mothers], nested=True))
    choices = {"unsmeared": unsmeared, "over_1_gev": v0s[v0s.pt > 1]}
    choices["two_tracks"] = v0s[ak.sum(kaon == mother, axis=2) == 2]
    found |= {name: strange.fractions(jets, chosen).ks > 0 for name, chosen in choices.items()}

    children = events.truth[events.truth.mother >= 0]
    pions = children[(events.truth.pdg_id[children.mother] == K_SHORT) & (children.pdg_id == 211)]
    parents = events.truth[pions.mother]
    flight = np.hypot(pions.vx - parents.vx, pions.vy - parents.vy)
    found["proper_length"] = flight * parents.mass / np.hypot(parents.px, parents.py)
    v0, pion = ak.unzip(ak.cartesian([v0s, pions]))
    found["pull"] = ((v0.vx - pion.vx) / v0.xy_error)[v0.truth_index == pion.mother]
    found["mass"] = v0s.mass
    flat = {name: ak.flatten(values).to_numpy() for name, values in found.items()}
    return flat | {"images": strange.images(jets, events.v0s)}


def run(process: str, events: int) -> dict[str, np.ndarray]:
    parts = defaultdict(list)
    for first in range(0, events, CHUNK):
        generated = js.generate(process, min(CHUNK, events - first), first=first, seed=1)
        for name, values in measure(js.simulate(generated, card="cms", seed=1)).items():
            parts[name].append(values)
    return {name: np.concatenate(values) for name, values in parts.items()}


def report(samples: dict[str, dict[str, np.ndarray]]) -> None:
    def row(title: str, values_of, scale: float = 100, unit: str = "%") -> None:
        cells = [values_of(sample) * scale for sample in samples.values()]
        means = (f"{c.mean():.2f} ± {c.std() / np.sqrt(len(c)):.2f}{unit}" for c in cells)
        print(f"| {title} | {' | '.join(means)} |")

    print(f"| | {' | '.join(samples)} |\n|---|--:|--:|")
    print(f"| jets | {' | '.join(str(len(sample['ks'])) for sample in samples.values())} |")
    row("with a generated K_S", lambda sample: sample["generated"])
    row("with K_S → π⁺π⁻ from 0.5 to 50 cm", lambda sample: sample["k_short_pipi"] > 0)
    row("with a reconstructed K_S", lambda sample: sample["ks"] > 0)
    row("the same, with no smearing", lambda sample: sample["unsmeared"])
    row("the same, counting only K_S above 1 GeV", lambda sample: sample["over_1_gev"])
    row("the same, with both pions as tracks of the jet", lambda sample: sample["two_tracks"])
    for name in (*strange.CHANNELS, *strange.SPECIES, "neutral_pion"):
        row(f"mean `{name}`", lambda sample, name=name: sample[name])
    row("K_S proper decay length", lambda sample: sample["proper_length"], 1, " mm")
    row("mean square of the vertex pull", lambda sample: sample["pull"] ** 2, 1, "")
    for name, score in {
        "cut1": lambda s: s["cut1"],
        "hn − en": lambda s: s["hn"] - s["en"],
    }.items():
        signal, background = (score(sample) for sample in samples.values())
        ranks = np.searchsorted(np.sort(background), signal)
        print(f"AUC of {name}: {ranks.mean() / len(background):.3f}")


def plot_vertices(sample: dict[str, np.ndarray], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.2), layout="constrained")
    length, pull, mass = figure.subplots(1, 3)
    edges = length.hist(sample["proper_length"], 40, range=(0, 160), density=True, histtype="step")[
        1
    ]
    length.plot(edges, np.exp(-edges / CTAU) / CTAU, "k--", label=f"cτ = {CTAU} mm")
    length.set(yscale="log", xlabel="proper decay length [mm]", ylabel="density")
    edges = pull.hist(sample["pull"], 40, range=(-4, 4), density=True, histtype="step")[1]
    pull.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), "k--", label="unit Gaussian")
    pull.set(xlabel="(measured − true x) / error", ylim=(0, 0.5))
    mass.hist(1000 * sample["mass"], 40, range=(478, 518), density=True, histtype="step")
    mass.axvline(497.6, color="k", ls="--", label="$K_S$ mass")
    mass.set(xlabel="mass of the two pions [MeV]")
    for panel in (length, pull, mass):
        panel.legend(loc="upper right")
    figure.savefig(path, dpi=90)


def plot_images(samples: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 5), layout="constrained")
    panels = figure.subplots(2, 4, sharex=True, sharey=True)
    style = {"origin": "lower", "extent": (-0.65, 0.65, -0.65, 0.65), "norm": LogNorm(1e-5, 0.5)}
    for row, (name, sample) in zip(panels, samples.items(), strict=True):
        titles = ("$H_N$", "$E_N$", "$T$", "$K_S$")
        for panel, title, image in zip(row, titles, sample["images"].mean(axis=0), strict=True):
            drawn = panel.imshow(image, **style)
            panel.set(title=f"{name}: {title}", xlabel="φ′", ylabel="η′")
            panel.label_outer()
    figure.colorbar(drawn, ax=panels, label="mean share of the jet $p_T$")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--events", type=int, default=10_000, help="of each process")
    parser.add_argument("--plots", type=Path, help="a folder for the plots")
    arguments = parser.parse_args()
    samples = {name: run(process, arguments.events) for process, name in SAMPLES.items()}
    report(samples)
    if arguments.plots:
        plot_vertices(samples["strange"], arguments.plots / "k-short.png")
        plot_images(samples, arguments.plots / "strange-images.png")


if __name__ == "__main__":
    main()
