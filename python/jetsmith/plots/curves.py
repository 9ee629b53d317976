"""Taggers' rejection and significance against the signal efficiency."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith import stats
from jetsmith.plots.axes import PANEL, axes_or_new, literal, picture

# Below this, a few jets decide the curve.
_EFFICIENCIES = np.linspace(0.02, 1, 197)


def roc(curves: Mapping[str, stats.Roc], *, ax: Any = None) -> Any:
    """Draw each named curve's background rejection, with a band of one standard deviation."""
    ax = axes_or_new(ax)
    sparse = np.linspace(_EFFICIENCIES[0] ** 0.5, 1, 40) ** 2  # each error is a pass over the jets
    for name, curve in curves.items():
        signal, background = _thinned(curve)
        [line] = ax.plot(signal, 1 / background, label=f"{literal(name)}, AUC {curve.auc}")
        values, errors = np.array([curve.rejection(efficiency) for efficiency in sparse]).T
        factor = 1 + errors / values
        ax.fill_between(sparse, values / factor, values * factor, color=line.get_color(), alpha=0.2)
    ax.plot(_EFFICIENCIES, 1 / _EFFICIENCIES, color="gray", linestyle=":", label="no separation")
    ax.set(xlabel="signal efficiency", ylabel="background rejection", xlim=(0, 1), yscale="log")
    ax.set_ylim(bottom=1)
    ax.legend(frameon=False)
    return ax


def significance(curves: Mapping[str, stats.Roc], *, ax: Any = None) -> Any:
    """Draw the factor on S / √B from binning in each named score, and from cutting on it."""
    ax = axes_or_new(ax)
    for name, curve in curves.items():
        signal, background = _thinned(curve)
        binned = stats.binned_significance(signal, background)
        [line] = ax.plot(signal, binned, label=f"{literal(name)}, two bins")
        cut = stats.cut_significance(signal, background)
        ax.plot(signal, cut, "--", color=line.get_color(), label=f"{literal(name)}, cut")
    ax.axhline(1, color="gray", linestyle=":")
    ax.set(xlabel="signal efficiency", ylabel="factor on S / √B", xlim=(0, 1))
    ax.legend(frameon=False)
    return ax


def save_performance(curves: Mapping[str, stats.Roc], path: Path) -> None:
    """Write `roc` and `significance` side by side, in the format of the path's extension."""
    with picture(path, 2, columns=2, panel=PANEL) as (left, right):
        roc(curves, ax=left)
        significance(curves, ax=right)


def _thinned(curve: stats.Roc) -> tuple[Any, Any]:
    reached = np.maximum.accumulate(curve.signal_efficiency)
    points = np.unique(np.searchsorted(reached, _EFFICIENCIES).clip(max=len(reached) - 1))
    points = points[curve.background_efficiency[points] > 0]
    return curve.signal_efficiency[points], curve.background_efficiency[points]
