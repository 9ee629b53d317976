"""The one way into jet clustering, which picks the algorithm by name."""

from typing import Any

import awkward as ak

from jetsmith.jets.clustering import LEARNED, Clustering
from jetsmith.support.settings import plain_spelling


def cluster(
    particles: Any,
    *,
    algorithm: str = "antikt",
    radius: float | None = None,
    engine: str = "fastjet",
    min_pt: float = 0.0,
    max_abs_eta: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> ak.Array:
    """Cluster each innermost list of particles into jets, hardest first.

    Parameters
    ----------
    particles
        Records with (pt, eta, phi, mass) or (px, py, pz, E). Given jets, it finds their subjets.
    algorithm
        "antikt", "kt" or "cambridge"; for e⁺e⁻, "ee_kt" (Durham), "ee_antikt" or "ee_cambridge".
        "learned" runs a neural network, and needs no radius.
    engine
        "fastjet", or "native" for the same jets sooner.
    min_pt, max_abs_eta
        Keep jets with pT ≥ `min_pt` and |η| < `max_abs_eta`.
    **options
        `n_jets`, `dcut` or `ycut` for exclusive jets. `area` ("active" or "voronoi") and
        `ghost_area` for jet areas. `subtract_rho=True`, or `soft_killer` with a cell size, to
        remove pile-up as measured within ±`grid_rapidity`. For "learned" there are only `model`
        ("default", "safe" or an .onnx path) and `input_min_pt`, to replace its cut on particles.

    Returns
    -------
    ak.Array
        Jets with pt, eta, rapidity, phi, mass and constituents, and `area` and `pileup_density`
        if used. Constituents keep their input order and all their fields.

    Examples
    --------
    >>> event = {"pt": [[60.0, 40.0, 30.0]], "eta": [[0.0, 0.1, 2.0]], "phi": 0.0, "mass": 0.0}
    >>> jets = cluster(ak.zip(event), algorithm="antikt", radius=0.4)
    >>> jets.pt.to_list(), jets.constituents.pt.to_list()
    ([[100.0, 30.0]], [[[60.0, 40.0], [30.0]]])
    """
    options |= {"algorithm": algorithm, "radius": radius}
    options |= {"min_pt": min_pt, "max_abs_eta": max_abs_eta}
    if plain_spelling(str(algorithm)) != LEARNED:
        return Clustering.parse(options | {"engine": engine}).apply(particles, threads=threads)
    from jetsmith.tagging.learned import LearnedClustering  # slow to import

    return LearnedClustering.parse(options).apply(particles, threads=threads)
