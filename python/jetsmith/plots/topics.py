"""Topic fits, and the topics that follow from them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith.plots.axes import axes_or_new, literal, picture
from jetsmith.stats import topics

_MOST_PANELS = 200
_NAMES = ("topic 1", "topic 2")
_RATIO = "ln(second sample / first sample)"


def topic_ratio(fit: topics.Fit, *, ax: Any = None) -> Any:
    """Draw the samples' log-ratio against the quantile, with the fitted curve and its two ends."""
    ax = axes_or_new(ax)
    quantiles = fit.binned.quantiles
    middles = (quantiles[1:] + quantiles[:-1]) / 2
    values, errors = fit.binned.log_ratios()
    style = {"fmt": ".", "color": "0.4", "markersize": 3, "elinewidth": 0.5, "zorder": 1}
    ax.errorbar(middles, values, errors, np.diff(quantiles) / 2, label="samples", **style)
    if fit.solution and fit.solution.curve is not None:
        ax.plot(middles, _logit(fit.solution.curve), color="C0", label=f"{fit.method} fit")
    for value, error, label in zip(fit.anchors, fit.anchor_errors, ("anchors", None), strict=True):
        if np.isfinite(value):
            ax.axhline(value, color="C3", linewidth=1, label=label)
            ax.axhspan(value - error, value + error, color="C3", alpha=0.15, linewidth=0)
    ax.set(xlabel="quantile of the observable", ylabel=_RATIO, xlim=(0, 1))
    ax.legend(frameon=False)
    return ax


def topic_roc_fit(fit: topics.Fit, *, ax: Any = None) -> Any:
    """Draw the ROC curve between the samples, and the tangents whose slopes are κ21 and 1 / κ12."""
    ax = axes_or_new(ax)
    shares = fit.binned.shares[:, :: 1 if fit.rising else -1]
    first, second = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
    ax.plot([0, 1], [0, 1], ":", color="gray")
    ax.plot(first, second, color="C0", label="samples")
    k12, k21 = fit.kappas
    if not np.isnan(fit.kappas).any():
        reach = np.array([0, 0.7])
        ax.plot(reach, k21 * reach, "--", color="C3", linewidth=1, label="tangents")
        ax.plot(first[-1] - k12 * reach, second[-1] - reach, "--", color="C3", linewidth=1)
    ax.set(xlabel="share of the first sample", ylabel="share of the second sample")
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.legend(frameon=False)
    return ax


def topic_degrees(fit: topics.Fit, *, ax: Any = None) -> Any:
    """Draw the anchor values of each degree's plain fit; a marker's size shows its weight."""
    if fit.solution is None or fit.solution.scan is None:
        raise ValueError("this fit has no polynomial")
    ax, scan = axes_or_new(ax), fit.solution.scan
    for ends, errors in zip(scan.ends.T, scan.errors.T, strict=True):
        values = _logit(ends)
        spread = errors / (ends * (1 - ends)).clip(1e-9)
        ax.errorbar(scan.degrees, values, spread, fmt=".", color="C0", markersize=3, elinewidth=0.8)
        ax.scatter(scan.degrees, values, s=150 * scan.weights, color="C3", zorder=3)
    for value in fit.anchors[np.isfinite(fit.anchors)]:
        ax.axhline(value, color="C3", linewidth=1)
    ax.set(xlabel="degree K", ylabel="anchor values")
    ax.locator_params(axis="x", integer=True)
    return ax


def topic_distributions(
    distributions: topics.Distributions, *, names: Sequence[str] = _NAMES, ax: Any = None
) -> Any:
    """Draw both topics' densities with bands of one standard deviation, and the mixtures'."""
    ax = axes_or_new(ax)
    finite = np.isfinite(np.diff(distributions.edges))
    edges = distributions.edges[np.isfinite(distributions.edges)]
    values, errors, mixtures = (
        part[:, finite] / np.diff(edges)
        for part in (distributions.values, distributions.errors, distributions.mixtures)
    )
    for own, style, name in zip(mixtures, ("--", ":"), ("first", "second"), strict=True):
        ax.stairs(own, edges, baseline=None, color="0.4", linestyle=style, label=f"{name} sample")
    if not np.isnan(values).all():
        for own, error, color, name in zip(values, errors, ("C0", "C3"), names, strict=True):
            ax.stairs(own, edges, baseline=None, color=color, linewidth=1.5, label=literal(name))
            ax.stairs(own + error, edges, baseline=own - error, fill=True, color=color, alpha=0.25)
    ax.axhline(0, color="black", linewidth=0.5)
    ax.set(ylabel="probability density", xlim=edges[[0, -1]])
    ax.legend(frameon=False)
    return ax


def topic_rocs(
    curves: Mapping[str, topics.TopicRoc], *, names: Sequence[str] = _NAMES, ax: Any = None
) -> Any:
    """Draw each named observable's ROC curve between the topics, with its band."""
    ax = axes_or_new(ax)
    ax.plot([0, 1], [0, 1], ":", color="gray")
    for name, curve in curves.items():
        first, second = curve.efficiencies
        [line] = ax.plot(first, second, label=f"{literal(name)}, AUC {curve.auc}")
        low, high = second - curve.band, second + curve.band
        ax.fill_between(first, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set(xlabel=f"{literal(names[0])} efficiency", ylabel=f"{literal(names[1])} efficiency")
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.legend(frameon=False, loc="upper left")
    return ax


def topic_slices(slices: topics.Slices, *, names: Sequence[str] = _NAMES, ax: Any = None) -> Any:
    """Draw both topics' fractions in the slices. Their errors are mostly in common."""
    ax = axes_or_new(ax)
    edges, errors = slices.edges, slices.errors
    for own, color, name in zip(
        (slices.fractions, 1 - slices.fractions), ("C0", "C3"), names, strict=True
    ):
        ax.stairs(own, edges, baseline=None, color=color, linewidth=1.5, label=literal(name))
        low, high = (np.r_[part, part[-1]] for part in (own - errors, own + errors))
        ax.fill_between(edges, low, high, step="post", color=color, alpha=0.25, linewidth=0)
    ax.set(ylabel="fraction", ylim=(0, 1))
    ax.legend(frameon=False)
    return ax


def topic_fractions(fits: Mapping[str, topics.Fit], *, ax: Any = None) -> Any:
    """Draw each named fit's (f1, f2) with its ellipse of one standard deviation."""
    ax = axes_or_new(ax)
    angles = np.linspace(0, 2 * np.pi, 101)
    for name, fit in fits.items():
        if not np.isfinite(fit.covariance).all():
            ax.plot([], [], " ", label=f"{literal(name)}: no fractions")
            continue
        variances, directions = np.linalg.eigh(fit.covariance)
        offsets = directions * np.sqrt(variances.clip(0)) @ [np.cos(angles), np.sin(angles)]
        [line] = ax.plot(*(fit.fractions[:, None] + offsets), label=literal(name))
        ax.plot(*fit.fractions, ".", color=line.get_color())
    ax.set(xlabel="fraction in the first sample", ylabel="fraction in the second sample")
    ax.legend(frameon=False)
    return ax


def save_topics(measurement: topics.Measurement, path: Path) -> None:
    """Write every fit's ratio and topics, in the format of the path's extension."""
    panels = [
        (title, *panel)
        for title, outcome in measurement.outcomes.items()
        for panel in _panels(outcome, alone=len(measurement.outcomes) == 1)
    ]
    if len(panels) > _MOST_PANELS:
        raise ValueError(f"a picture holds {_MOST_PANELS} panels, and this one needs {len(panels)}")
    columns = 2 if len(panels) <= 6 else 4
    with picture(path, len(panels), columns=columns, panel=(5, 3.8)) as axes:
        for ax, (title, draw, subject, variable) in zip(axes, panels, strict=True):
            draw(subject, ax=ax)
            ax.set(title=literal(title), xlabel=literal(variable) or ax.get_xlabel())


def _panels(outcome: Any, alone: bool) -> Iterator[tuple[Any, Any, str]]:
    yield topic_ratio, outcome.fit, ""
    for name, own in outcome.distributions.items():
        yield topic_distributions, own, name
    if alone and not np.isnan(outcome.fit.kappas).any():
        yield topic_rocs, outcome.rocs, ""
        for name, own in outcome.slices.items():
            yield topic_slices, own, name


def _logit(portions: Any) -> Any:
    inside = np.where((portions > 0) & (portions < 1), portions, np.nan)
    return np.log(inside / (1 - inside))
