"""The paper's figures, under its numbers."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np

from jetsmith import stats
from jetsmith.jets.images import images
from jetsmith.plots.report import Report
from jetsmith.sim import strange
from jetsmith.studies.strange import paper, samples, summary
from jetsmith.studies.strange.samples import FLAVORS
from jetsmith.studies.strange.summary import EFFICIENCIES, down_efficiency
from jetsmith.studies.strange.taggers import TITLES

Jets = Mapping[str, Mapping[str, ak.Array]]
"""By sample and flavour."""
Curves = Mapping[str, stats.Roc]
"""By tagger."""

_FLAVOR_COLORS = {"strange": "tab:red", "down": "tab:blue"}
_CHANNELS = ("$H_N$", "$E_N$", "$T$", r"$K_S \to \pi^+\pi^-$")
_SPECIES = {
    "photon": ("γ", "#6baed6"),
    "charged_pion": ("π±", "#fcbba1"),
    "charged_kaon": ("K±", "#fb6a4a"),
    "proton": ("p", "#cb181d"),
    "charged_strange_baryon": ("CSB", "#67000d"),
    "k_long": ("$K_L$", "#c7e9c0"),
    "k_short": ("$K_S$", "#74c476"),
    "neutron": ("n", "#238b45"),
    "neutral_strange_baryon": ("NSB", "#00441b"),
    "lepton": ("e, μ", "gray"),
}
_STYLES = {
    "truth_cut1": "k:",
    "truth_bdt3": "k--",
    "cut1": "C2:",
    "cut1_plus": "C2-",
    "bdt3": "C1:",
    "bdt4": "C1-",
    "cnn3": "C0:",
    "cnn4": "C0-",
    "pfn": "C3-",
    "pfn_identified": "C4-",
}
_STRANGE, _DOWN = r"strange efficiency $\epsilon_S$", r"down efficiency $\epsilon_D$"
_IMAGED_JETS = 50_000


def momentum_fractions(report: Report, contents: Mapping[str, Mapping[str, Any]]) -> None:
    caption = (
        "Figure 1. The mean momentum fractions of the generator's particles that reach the "
        "calorimeters: charged in red, neutral in green. CSB and NSB are strange baryons."
    )
    labels, colors = zip(*_SPECIES.values(), strict=True)
    with report.figure(caption, 2, 2, panel=(4.4, 3.4)) as axes:
        for row, (sample, flavors) in zip(axes, contents.items(), strict=True):
            for ax, (flavor, found) in zip(row, flavors.items(), strict=True):
                shares = np.array([found["species"][name] for name in _SPECIES])
                shares /= shares.sum()
                wedges = ax.pie(shares, colors=colors, startangle=90, counterclock=False)[0]
                texts = [f"{n} {share:.1%}" for n, share in zip(labels, shares, strict=True)]
                ax.legend(wedges, texts, loc="center left", bbox_to_anchor=(0.95, 0.5))
                ax.set_title(f"{flavor}; {samples.TITLES[sample]}")


def discriminants(report: Report, jets: Jets) -> None:
    shown = {
        "Figure 3. Truth Cut1: neutral kaons less neutral pions, in the generator's record.": (
            ("truth", "cut1"),
            r"$K_L + K_S + K_{S\,\pi^+\pi^-} - \pi^0$",
        ),
        "Figure 4. Cut1: neutral hadronic less neutral electromagnetic energy, as measured.": (
            "cut1",
            "$H_N - E_N$",
        ),
    }
    edges = np.linspace(-1.025, 1.025, 42)
    for caption, (field, label) in shown.items():
        with report.figure(caption, 1, 2, sharey=True) as axes:
            for ax, (sample, flavors) in zip(axes, jets.items(), strict=True):
                for flavor, own in flavors.items():
                    shares = np.histogram(ak.to_numpy(own[field]), edges)[0] / len(own)
                    ax.stairs(shares, edges, color=_FLAVOR_COLORS[flavor], label=flavor)
                ax.set(xlabel=label, title=samples.TITLES[sample])
                ax.legend()
            axes[0].set_ylabel("share of jets")


def mean_images(report: Report, jets: Mapping[str, ak.Array]) -> None:
    means = {
        flavor: images(own[:_IMAGED_JETS], threads=1, **strange.IMAGE).mean(axis=0)
        for flavor, own in jets.items()
    }
    caption = (
        "Figure 5. The mean images of the Z sample, as fractions of the jet's pT in each pixel, "
        "and their difference. The paper draws them as lego plots."
    )
    extent = strange.IMAGE["width"] / 2 * np.array([-1, 1, -1, 1])
    with report.figure(caption, 3, 4, panel=(2.5, 2.0), sharex=True, sharey=True) as axes:
        for channel, column in enumerate(axes.T):
            strange_mean, down_mean = (means[flavor][channel] for flavor in FLAVORS)
            top = max(strange_mean.max(), down_mean.max(), 1e-6)
            reach = max(np.abs(strange_mean - down_mean).max(), 1e-6)
            logarithmic = {"norm": "log", "vmin": top / 1000, "vmax": top, "cmap": "Oranges"}
            signed = {"vmin": -reach, "vmax": reach, "cmap": "RdBu_r"}
            panels = (strange_mean, down_mean, strange_mean - down_mean)
            for ax, mean, scale in zip(column, panels, [logarithmic] * 2 + [signed], strict=True):
                ax.figure.colorbar(ax.imshow(mean, origin="lower", extent=extent, **scale))
            column[0].set_title(_CHANNELS[channel])
        for ax, label in zip(axes[:, 0], [*FLAVORS, "strange − down"], strict=True):
            ax.set_ylabel(label)


def learning_curves(report: Report, curves: Mapping[str, Mapping[int, stats.Estimate]]) -> None:
    caption = "Figure 7. The best accuracy on the same test jets of the Z sample."
    with report.figure(caption) as ax:
        for name, points in curves.items():
            values, errors = np.array(list(points.values())).T
            ax.errorbar(list(points), values, errors, fmt=_STYLES[name] + "o", label=TITLES[name])
        ax.set(xscale="log", xlabel="training jets", ylabel="accuracy")
        ax.legend(loc="lower right")


def roc_curves(report: Report, curves: Mapping[str, Curves]) -> None:
    fine = np.linspace(0, 1, 201)
    with report.figure("Figure 8. ROC curves.", 1, 2, panel=(4.4, 4.2)) as axes:
        for ax, (sample, rocs) in zip(axes, curves.items(), strict=True):
            for name, roc in rocs.items():
                ax.plot(down_efficiency(roc, fine), fine, _STYLES[name], lw=1, label=TITLES[name])
            ax.plot([0, 1], [0, 1], color="gray", linestyle="--", lw=0.7)
            ax.set(xlabel=_DOWN, ylabel=_STRANGE, xlim=(0, 1), ylim=(0, 1))
            ax.set_title(samples.TITLES[sample])
            ax.legend(loc="lower right")


def ratio_curves(report: Report, curves: Mapping[str, Curves]) -> None:
    caption = (
        "Figure 9. The factor by which a cut enriches strange jets. Dots are the paper's R10 and "
        "R50 of CNN4."
    )
    kept = np.geomspace(0.02, 1, 50)
    with report.figure(caption, 1, 2, panel=(4.4, 4.2), sharey=True) as axes:
        for ax, (sample, rocs) in zip(axes, curves.items(), strict=True):
            for name, roc in rocs.items():
                passed = down_efficiency(roc, kept)
                ratio = kept / np.where(passed > 0, passed, np.nan)
                ax.plot(kept, ratio, _STYLES[name], lw=1.2, label=TITLES[name])
            ax.plot([0.1, 0.5], np.multiply([0.1, 0.5], paper.TABLE_2[sample]["cnn4"][2:]), "C0o")
            ax.set(xlabel=_STRANGE, xscale="log", yscale="log", title=samples.TITLES[sample])
        ticks = [1, 1.5, 2, 3, 5, 10]
        axes[0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes[0].set_yticks([], minor=True)
        axes[0].set_ylabel(r"$\epsilon_S / \epsilon_D$")
        axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")


def score_against_k_long(
    report: Report, jets: Jets, tested: Mapping[str, Mapping[str, Any]]
) -> None:
    caption = "Figure 10. CNN3's mean score and its standard deviation, by the true K_L fraction."
    edges = np.linspace(0, 1, 11)
    with report.figure(caption, 1, 2, sharey=True) as axes:
        for ax, (sample, stage) in zip(axes, tested.items(), strict=True):
            for shift, flavor in zip((-0.01, 0.01), FLAVORS, strict=True):
                k_long = ak.to_numpy(jets[sample][flavor]["truth", "k_long"])
                bins = np.digitize(k_long[stage[f"{flavor}_jets"]], edges[1:-1])
                filled = np.unique(bins)
                groups = [stage[flavor][bins == number] for number in filled]
                means, spreads = np.array([(group.mean(), group.std()) for group in groups]).T
                centers = (edges[filled] + edges[filled + 1]) / 2 + shift
                color = _FLAVOR_COLORS[flavor]
                ax.errorbar(centers, means, spreads, fmt="o", color=color, label=flavor)
            ax.set(xlabel="$K_L$ momentum fraction", title=samples.TITLES[sample])
            ax.legend(loc="lower right")
        axes[0].set_ylabel("CNN3 score")


def significance_contours(report: Report, curves: Curves) -> None:
    caption = (
        "Figure 11. Contours of the factor on S / √B from using tagged and untagged jets as two "
        "bins, with the ROC curves of the Z sample."
    )
    grid = np.linspace(0.002, 0.998, 250)
    with report.figure(caption, panel=(5.0, 4.6)) as ax:
        factors = stats.binned_significance(grid[:, None], grid)
        levels = [1.01, 1.05, 1.1, 1.25, 1.5, 2]
        lines = ax.contour(grid, grid, factors, levels, colors="gray", linewidths=0.7)
        ax.clabel(lines, fmt="%g", fontsize=8)
        for name, roc in curves.items():
            ax.plot(down_efficiency(roc, grid), grid, _STYLES[name], label=TITLES[name])
        ax.set(
            xlabel=r"background efficiency $\epsilon_B$", ylabel=r"signal efficiency $\epsilon_S$"
        )
        ax.legend(loc="lower right", frameon=True, framealpha=1)


def fraction_precision(report: Report, curves: Curves) -> None:
    caption = (
        "Figure 12. The statistical error on the share of strange jets in W decays with a charm "
        f"jet, times √N, for a share of {paper.STRANGE_SHARE_IN_W_DECAYS} and the Z sample."
    )
    with report.figure(caption) as ax:
        for name, roc in curves.items():
            precision = summary.precision_in_w_decays(roc)
            ax.plot(EFFICIENCIES, precision, _STYLES[name], label=TITLES[name])
        ax.set(xlabel=_STRANGE, ylabel=r"$\sigma_\mathrm{stat}(f_S)\,\sqrt{N}$", ylim=(0, 8))
        ax.legend()
