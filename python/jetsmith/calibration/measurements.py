"""A tagger's signal efficiency and background rejection in data, bin by bin."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jetsmith.calibration.binned import Binned, share_passing
from jetsmith.calibration.binning import bin_numbers
from jetsmith.calibration.scale_factors import RESERVED, ScaleFactors
from jetsmith.calibration.template_fit import SIGNAL, FitError, TemplateFit, fit_efficiency
from jetsmith.stats.flat import event_numbers
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Flags, Floats, Indices, check_edges
from jetsmith.support.expressions import Expression, Formula, formula
from jetsmith.support.names import check_name
from jetsmith.support.tables import aligned_rows

Variations = Mapping[str, Mapping[str, Any]]
_Counted = tuple[Floats, Flags, Floats, Indices]  # position, whether it passes, weight, event


@dataclass(frozen=True, eq=False)
class Measurement:
    """What `measure_efficiency` and `measure_rejection` return. Printing it gives a table.

    Attributes
    ----------
    efficiency, simulated_efficiency, scale_factor
        In data, in simulation, and the first over the second, with statistical errors.
    varied
        The efficiency in data under each variation.
    fits, mass_edges
        The nominal fit in each bin, or None where there is none.
    """

    by: Expression
    efficiency: Binned
    simulated_efficiency: Binned
    scale_factor: Binned
    varied: dict[str, Floats]
    fits: tuple[TemplateFit | None, ...] = ()
    mass_edges: Floats | None = None

    @property
    def is_rejection(self) -> bool:
        return not self.fits

    @property
    def rejection(self) -> Binned:
        """1 / `efficiency`, in data."""
        return self.efficiency.inverse()

    @property
    def simulated_rejection(self) -> Binned:
        """1 / `simulated_efficiency`."""
        return self.simulated_efficiency.inverse()

    @property
    def shifts(self) -> dict[str, tuple[Floats, Floats]]:
        """How far each source moves the efficiency, up and down. One variation is mirrored."""
        moved = {name: values - self.efficiency.values for name, values in self.varied.items()}
        found = {}
        for source in dict.fromkeys(map(_source, moved)):
            up, down = moved.get(f"{source}_up", moved.get(source)), moved.get(f"{source}_down")
            up = -moved[f"{source}_down"] if up is None else up
            found[source] = (up, -up if down is None else down)
        return found

    @property
    def systematic(self) -> Floats:
        """The efficiency's error from all sources in quadrature, each at its larger side."""
        larger = [np.abs(pair).max(axis=0) for pair in self.shifts.values()]
        return np.asarray(np.sqrt(np.square([np.zeros(len(self.efficiency)), *larger]).sum(axis=0)))

    def scale_factors(self) -> ScaleFactors:
        """Return the weights that give simulated jets the measured efficiency."""
        return ScaleFactors.of(
            self.by,
            self.scale_factor,
            self.simulated_efficiency.values,
            self.shifts,
            self.systematic,
        )

    def __str__(self) -> str:
        data, simulated = self.efficiency, self.simulated_efficiency
        with np.errstate(all="ignore"):
            systematic = self.systematic / simulated.values
        if self.is_rejection:
            data, simulated = self.rejection, self.simulated_rejection
        quantity = "rejection" if self.is_rejection else "efficiency"
        rows = [
            [self.by.text, f"{quantity} in data", "in simulation", "scale factor", "systematic"]
        ]
        for i, label in enumerate(data.labels):
            cells = (label, data[i], simulated[i], self.scale_factor[i], f"{systematic[i]:.2g}")
            rows.append(list(map(str, cells)))
        return "\n".join(aligned_rows(rows))


def measure_efficiency(
    data: Any,
    signal: Any,
    backgrounds: Mapping[str, Any],
    passed: Any,
    *,
    edges: Any,
    mass_edges: Any,
    by: Formula = "pt",
    mass: Formula = "mass",
    variations: Variations | None = None,
) -> Measurement:
    """Measure the signal efficiency in data with `fit_efficiency`, in bins of pT or pile-up.

    Parameters
    ----------
    data, signal
        Named columns, with `weight` among them if the jets are weighted.
    backgrounds
        The same for each background, by name. Merge those of like shape.
    passed
        `Cuts`, or a condition.
    edges, by
        The bins of the result, and their column or formula. Where a bin cannot be fitted, its
        result is NaN and a warning says why.
    mass_edges, mass
        The bins of the fit. The outer two also hold the jets beyond them, and the first has NaN.
    variations
        For each systematic variation, the samples that it replaces, as in
        ``{"jms_up": {"signal": jets, "other": jets}}``. Each is fitted anew. Names that differ
        only in "_up" and "_down" are one source.
    """
    edges, mass_edges = check_edges(edges), check_edges(mass_edges, "mass_edges")
    if SIGNAL in _named(backgrounds, "backgrounds"):
        raise ValueError(f"a background cannot be named {SIGNAL!r}")

    def histograms(jets: Any) -> list[list[_Histogram]]:
        return _mass_histograms(JetTable.of(jets), passed, (by, edges), (mass, mass_edges))

    counts = histograms(data)
    nominal = {name: histograms(jets) for name, jets in {SIGNAL: signal, **backgrounds}.items()}

    def fit_bins(templates: Mapping[str, Any], name: str) -> tuple[TemplateFit | None, ...]:
        return tuple(
            _fit(counts[i], {n: h[i] for n, h in templates.items()}, f"{by} from {low:g}{name}")
            for i, low in enumerate(edges[:-1])
        )

    def binned(fits: tuple[TemplateFit | None, ...], quantity: str) -> Binned:
        found = [getattr(fit, quantity, (np.nan, np.nan)) for fit in fits]
        return Binned(edges, *np.array(found).T)

    varied = {}
    for name, replaced in _checked(variations, nominal).items():
        templates = nominal | {key: histograms(jets) for key, jets in replaced.items()}
        varied[name] = binned(fit_bins(templates, f" under {name}"), "efficiency").values
    fits = fit_bins(nominal, "")
    measured, simulated, ratio = (
        binned(fits, name) for name in ("efficiency", "simulated_efficiency", "scale_factor")
    )
    return Measurement(formula(by), measured, simulated, ratio, varied, fits, mass_edges)


def measure_rejection(
    data: Any,
    background: Any,
    signals: Mapping[str, Any],
    passed: Any,
    *,
    edges: Any,
    by: Formula = "pt",
    variations: Variations | None = None,
) -> Measurement:
    """Measure the background rejection in data, after subtracting the signal that they hold.

    Parameters
    ----------
    data, background
        Named columns. The simulated background's normalisation does not matter.
    signals
        The simulated jets to subtract, by name, with weights normalised to the data's luminosity.
    passed, edges, by
        As in `measure_efficiency`.
    variations
        For each systematic variation, those of `signals` that it replaces.
    """

    def read(jets: Any, sign: int) -> _Counted:
        sample = JetTable.of(jets)
        events = np.arange(len(sample)) if sample.events is None else event_numbers(sample.events)
        return sample.values(by), sample.passing(passed), sign * sample.weights, events

    def share(*parts: _Counted) -> Binned:
        position, flags, weights, _ = map(np.concatenate, zip(*parts, strict=True))
        events = np.concatenate([own[3] * len(parts) + n for n, own in enumerate(parts)])
        return share_passing(position, flags, weights, edges, events)

    observed = read(data, 1)
    nominal = {name: read(jets, -1) for name, jets in _named(signals, "signals").items()}
    measured, simulated = share(observed, *nominal.values()), share(read(background, 1))
    varied = {}
    for name, replaced in _checked(variations, nominal).items():
        parts = nominal | {key: read(jets, -1) for key, jets in replaced.items()}
        varied[name] = share(observed, *parts.values()).values
    expected = np.where(simulated.values > 0, simulated.values, np.nan)
    ratio = measured.values / expected
    errors = np.hypot(measured.errors, ratio * simulated.errors) / expected
    scale_factor = Binned(measured.edges, ratio, errors)
    return Measurement(formula(by), measured, simulated, scale_factor, varied)


@dataclass(frozen=True)
class _Histogram:
    sums: Floats
    squares: Floats

    def values(self) -> Floats:
        return self.sums

    def variances(self) -> Floats:
        return self.squares


def _mass_histograms(
    sample: JetTable, passed: Any, outer: tuple[Formula, Floats], inner: tuple[Formula, Floats]
) -> list[list[_Histogram]]:
    """In each outer bin, those of the jets that pass and of those that fail."""
    masses = np.nan_to_num(sample.values(inner[0]), nan=-np.inf)
    shape = (len(outer[1]), 2, len(inner[1]) - 1)
    places = (
        bin_numbers(sample.values(outer[0]), outer[1]),
        ~sample.passing(passed),
        np.searchsorted(inner[1][1:-1], masses, side="right"),
    )
    cells = np.ravel_multi_index(places, shape)
    sums, squares = (
        np.bincount(cells, sample.weights**power, np.prod(shape)).reshape(shape) for power in (1, 2)
    )
    return [list(map(_Histogram, *pair)) for pair in zip(sums[:-1], squares, strict=False)]


def _fit(data: Any, templates: dict[str, Any], place: str) -> TemplateFit | None:
    try:
        return fit_efficiency(data, templates.pop(SIGNAL), templates)
    except FitError as error:
        logging.getLogger("jetsmith").warning(f"No efficiency for {place}: {error}.")
        return None


def _named(samples: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(samples, Mapping) or any(
        isinstance(s, np.ndarray) and not s.dtype.names for s in samples.values()
    ):
        raise TypeError(f'{name} are samples by name, as in {{"other": jets}}')
    return samples


def _checked(variations: Variations | None, nominal: Mapping[str, Any]) -> Variations:
    for name, replaced in (variations or {}).items():
        if _source(name) in RESERVED:
            raise ValueError(f"a variation cannot be named {name!r}")
        if name == _source(name) and {f"{name}_up", f"{name}_down"} & set(variations or ()):
            raise ValueError(f"give the variation {name!r} alone, or as _up and _down")
        for key in replaced:
            check_name("sample", key, nominal)
    return variations or {}


def _source(variation: str) -> str:
    return variation.removesuffix("_up").removesuffix("_down")
