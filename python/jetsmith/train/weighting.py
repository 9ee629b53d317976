"""The weights that a training uses."""

import logging

import numpy as np
from numpy.typing import NDArray

from jetsmith.io import event_lots
from jetsmith.support.names import check_name
from jetsmith.train.settings import TrainSettings
from jetsmith.train.store import Store

FLAT = "flat"
_THINNING_KEY = "1" * 16


def training_weights(store: Store, settings: TrainSettings) -> NDArray[np.float64]:
    """The event weights after pT reweighting and balancing, at a mean magnitude of 1."""
    if not (finite := np.isfinite(store.weights)).all():
        name = store.names[store.sample[finite.argmin()]]
        raise ValueError(f"the sample {name} has a weight that is NaN or infinite")
    weights = np.asarray(store.weights, dtype=np.float64)
    totals = _totals(store, weights)
    if settings.reweight_pt is not None or settings.subsample:
        factors = _pt_factors(store, settings.reweight_pt or store.names[0], settings.pt_bins)
        weights = weights * (_thinned(store, factors) if settings.subsample else factors)
        weights *= (totals / _totals(store, weights))[store.sample]
    if settings.balance and settings.objective != "regression":
        weights = weights / totals[store.sample]
    return np.asarray(weights / np.abs(weights[store.usable]).mean())


def _totals(store: Store, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    totals = np.bincount(store.sample, weights * store.usable, len(store.names))
    for number, name in enumerate(store.names):
        selected = store.sample == number
        if not selected.any():
            raise ValueError(f"the sample {name} has no jets")
        if not store.usable[selected].any():
            raise ValueError(
                f"every jet of the sample {name} is empty, lies outside trained_on, or has a NaN "
                "or infinite feature; a feature's `missing` replaces such values"
            )
        if not totals[number] > 0:
            raise ValueError(f"the weights of the sample {name} add up to {totals[number]:g}")
    return np.asarray(totals, dtype=np.float64)


def _thinned(store: Store, factors: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Keep each jet with a chance in proportion to its factor, and as many as that allows."""
    largest = np.zeros(len(store.names))
    np.maximum.at(largest, store.sample, factors * store.usable)
    lots = event_lots(store.events ^ store.pt.astype(np.float64).view(np.uint64), _THINNING_KEY)
    return np.asarray(lots * largest[store.sample] < factors)


def _pt_factors(store: Store, reference: str, bins: int) -> NDArray[np.float64]:
    """What gives each sample the spectrum of the `reference` one, or one that is flat in pT."""
    check_name("reweight_pt", reference, [FLAT, *store.names])
    pt = store.pt[store.usable]
    if not 0 < pt.min() < pt.max():
        raise ValueError("reweight_pt needs jets with a range of pT")
    if reference in store.names:
        edges = np.quantile(pt, np.linspace(0, 1, bins + 1))
    else:
        edges = np.geomspace(pt.min(), pt.max(), bins + 1)
    cells = store.sample * bins + np.searchsorted(edges[1:-1], store.pt, side="right")
    spectra = np.bincount(cells, store.weights * store.usable, len(store.names) * bins)
    spectra = spectra.reshape(-1, bins)
    wanted = spectra[store.names.index(reference)] if reference in store.names else np.diff(edges)
    # A bin that one sample leaves empty would give the others' jets in it away by their pT.
    shared = np.asarray((spectra > 0).all(axis=0))
    if not shared.any():
        raise ValueError("the samples have no bin of pT in common, so they cannot be reweighted")
    if lost := int((store.usable & ~shared[cells % bins]).sum()):
        notice = f"{lost:,} jets get no weight, as another sample has none in their bin of pT."
        logging.getLogger("jetsmith").warning(notice)
    factors = np.divide(wanted, spectra, out=np.zeros(spectra.shape), where=shared)
    return np.asarray(factors.ravel()[cells])
