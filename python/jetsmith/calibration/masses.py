"""The energy and mass scales of large jets, their track-assisted mass, and the combined mass."""

from collections.abc import Sequence
from typing import Any

import awkward as ak
import numpy as np

from jetsmith.calibration.binning import pt_edges
from jetsmith.calibration.stored import Node, Stored
from jetsmith.calibration.surfaces import Axis, Surface, evened, fit_surface, spread_knots
from jetsmith.jets.clustering import jets_from_constituents
from jetsmith.stats import effective_size
from jetsmith.stats.estimates import ONE_SIGMA
from jetsmith.stats.jet_table import JetTable
from jetsmith.support.arrays import Floats

OUTPUTS = ("pt", "mass", "calo_mass", "ta_mass")
TRACK_COLUMNS = ("track_pt", "track_mass")
_JETS_PER_CELL = 300
_FEWEST_JETS = 10
_FINEST_RESOLUTION = 1e-4


def sum_tracks(tracks: Any, *, threads: int | None = None) -> ak.Array:
    """Return the `track_pt` and `track_mass` of the summed four-momenta of each list of tracks.

    Examples
    --------
    >>> tracks = ak.zip({"pt": [[30.0, 30.0], []], "eta": 0.0, "phi": [[0, np.pi], []], "mass": 0})
    >>> np.round(sum_tracks(tracks).track_mass.to_list(), 6).tolist()
    [60.0, 0.0]
    """
    summed = jets_from_constituents(tracks, threads=threads)
    return ak.zip({"track_pt": summed["pt"], "track_mass": summed["mass"]})


def track_assisted_mass(pt: Any, track_pt: Any, track_mass: Any) -> Any:
    """Return `track_mass` × `pt` / `track_pt`; NaN for a jet without tracks."""
    with np.errstate(all="ignore"):
        return np.divide(np.multiply(track_mass, pt), track_pt)


def combined_mass(
    calo: Floats, assisted: Floats, calo_resolution: Floats, assisted_resolution: Floats
) -> Floats:
    """Return their mean, weighted by 1 / resolution². Where one is 0 or NaN, it is the other."""
    share = assisted_resolution**2 / (calo_resolution**2 + assisted_resolution**2)
    both = share * calo + (1 - share) * assisted
    return np.where(assisted > 0, np.where(calo > 0, both, assisted), calo)


class MassCalibration(Stored):
    """The responses and resolutions that `derive_mass_calibration` finds.

    Attributes
    ----------
    columns
        Those that jets need.
    """

    KIND = "a mass calibration"

    def _understand(self, about: Node) -> None:
        self.uses_tracks = bool(about["uses_tracks"])
        self.columns = ["pt", "eta", "mass", *(TRACK_COLUMNS if self.uses_tracks else ())]
        self.apply({name: np.ones(1) for name in self.columns})  # are all its maps there?

    def apply(self, jets: Any) -> Any:
        """Calibrate jets that have `pt`, `eta`, `mass`, `track_pt` and `track_mass`.

        Returns
        -------
        dict, or for jets in lists an ak.Array of records
            `calo_mass` and `ta_mass`, each calibrated; `mass`, their combination; and `pt`, that
            of a jet of this mass with the calibrated energy and the same η.
        """
        sample = JetTable.of(jets)
        place = {"pt": sample.values("pt"), "abs_eta": sample.values("abs(eta)")}
        scale = 1 / self._evaluate("energy_response", place)
        pt = place["pt"] = place["pt"] * scale
        raw = sample.values("max(mass, 0)") * scale
        calo, calo_resolution = self._calibrated("calo_mass", raw, place)
        mass, assisted = calo, np.full(len(sample), np.nan)
        if self.uses_tracks:
            assisted = track_assisted_mass(pt, *map(sample.values, TRACK_COLUMNS))
            assisted, resolution = self._calibrated("ta_mass", assisted, place)
            mass = combined_mass(calo, assisted, calo_resolution, resolution)
        stretch = np.cosh(place["abs_eta"])
        energy = np.hypot(pt * stretch, raw)
        mass = np.where(mass > energy, calo, mass)
        pt = np.sqrt(np.maximum(energy**2 - mass**2, 0)) / stretch
        shaped = dict(zip(OUTPUTS, map(sample.like, (pt, mass, calo, assisted)), strict=True))
        return ak.zip(shaped) if isinstance(shaped["pt"], ak.Array) else shaped

    def _calibrated(self, kind: str, mass: Floats, place: Node) -> tuple[Floats, Floats]:
        def look_up(name: str, mass: Floats) -> Floats:
            with np.errstate(all="ignore"):
                return self._evaluate(
                    f"{kind}_{name}", place | {"mass_over_pt": mass / place["pt"]}
                )

        calibrated = mass / look_up("response", mass)
        return calibrated, look_up("resolution", calibrated)


def derive_mass_calibration(reco: Any, truth: Any, *, min_mass: float = 30) -> MassCalibration:
    """Derive the energy scale, both mass scales and both mass resolutions from simulated jets.

    Parameters
    ----------
    reco
        The detector's jets: `pt`, `eta` and `mass`, perhaps a `weight`, and for the track-assisted
        mass `track_pt` and `track_mass` from `sum_tracks`. Cut on the true pT, not on this one.
    truth
        Row by row, the `pt`, `eta` and `mass` of the matched generator jets, groomed alike; NaN
        where there is none.
    min_mass
        Lighter true jets do not enter the mass scales, as noise and pile-up decide their mass.
    """
    measured, true = JetTable.of(reco), JetTable.of(truth)
    if len(measured) != len(true):
        raise ValueError(f"{len(measured):,} jets cannot be matched to {len(true):,} row by row")
    pt, abs_eta, true_pt = measured.values("pt"), measured.values("abs(eta)"), true.values("pt")
    energy = measured.values("hypot(pt * cosh(eta), mass)")
    ratio = _log_ratio(energy, true.values("hypot(pt * cosh(eta), mass)"))
    weights = np.where(np.isfinite(ratio) & (true_pt > 0) & (pt > 0), measured.weights, 0)
    position = {"pt": true_pt, "abs_eta": abs_eta}
    response = _Maps(ratio, weights, position, "energy").response("pt")
    corrections = {"energy_response": response.correction("exp")}

    scale = np.exp(-response(pt, abs_eta))
    masses = {"calo_mass": measured.values("mass") * scale}
    if uses_tracks := any(name in measured.names for name in TRACK_COLUMNS):
        masses["ta_mass"] = track_assisted_mass(pt * scale, *map(measured.values, TRACK_COLUMNS))
    true_mass = true.values("mass")
    position |= {"mass_over_pt": true.values("mass / pt")}
    for kind, mass in masses.items():
        ratio = _log_ratio(mass, true_mass)
        usable = np.where(np.isfinite(ratio) & (true_mass >= min_mass), weights, 0)
        response = _Maps(ratio, usable, position, kind).response("mass_over_pt")
        with np.errstate(all="ignore"):
            left = ratio - response(pt * scale, abs_eta, mass / (pt * scale))
        corrections[f"{kind}_response"] = response.correction("exp")
        corrections[f"{kind}_resolution"] = _Maps(left, usable, position, kind).width().correction()
    return MassCalibration._assemble(corrections, uses_tracks=uses_tracks)


def _log_ratio(measured: Floats, true: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(np.log(measured / true))


class _Maps:
    """Quantiles of the logarithm of a response, against true quantities."""

    def __init__(self, ratio: Floats, weights: Floats, position: Node, name: str) -> None:
        used = weights != 0
        if not weights.sum() > 0 or used.sum() < _FEWEST_JETS:
            raise ValueError(
                f"only {used.sum()} matched jets are left to calibrate the {name} with"
            )
        self._ratio = ratio[used]
        self._position = {key: values[used] for key, values in position.items()}
        self._weights = evened(self._position["pt"], weights[used])

    def response(self, measured: str) -> Surface:
        """The median against the typical measured value, which is ATLAS's numerical inversion."""
        median = self._quantile(0.5, self._position)
        typical = self._position[measured] * np.exp(median(*self._position.values()))
        return self._quantile(0.5, self._position | {measured: typical})

    def width(self) -> Surface:
        """Half the central 68% interval of the response, over its median."""
        high, median, low = (self._quantile(share, self._position) for share in ONE_SIGMA)
        half = (np.exp(high.heights - median.heights) - np.exp(low.heights - median.heights)) / 2
        return Surface(median.axes, np.maximum(half, _FINEST_RESOLUTION))

    def _quantile(self, share: float, position: Node) -> Surface:
        axes = self._axes(position)
        return fit_surface(self._ratio, self._weights, share, axes, list(position.values()))

    def _axes(self, position: Node) -> Sequence[Axis]:
        """As many knots as the sample can fill; η gets the fewest."""
        count = effective_size(self._weights)
        cells = count / _JETS_PER_CELL
        in_eta = int(np.clip(cells / 40, 1, 4))
        side = int(np.clip((cells / in_eta) ** (1 / (len(position) - 1)), 1, 8))
        edges = pt_edges([(position["pt"], self._weights, count / (4 * side))], side)
        axes = [
            Axis("pt", edges, log=True),
            Axis("abs_eta", spread_knots(position["abs_eta"], in_eta)),
        ]
        if "mass_over_pt" in position:
            axes.append(
                Axis("mass_over_pt", spread_knots(position["mass_over_pt"], side), log=True)
            )
        return axes
