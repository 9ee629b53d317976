"""Jets whose variables have known distributions, which change with pT."""

import numpy as np
from scipy.special import expit

PT_BINS = [200, 300, 400, 500, 650, 800, 1000, 1250, 1500, 2000]


def mass_width(pt):
    return np.hypot(1500 / pt, 3 + 0.006 * pt)


def signal_jets(count, seed):
    rng = np.random.default_rng(seed)
    pt = rng.uniform(200, 2000, count)
    rise = np.log(pt / 200)
    return {
        "pt": pt,
        "mass": rng.normal(80, mass_width(pt)),
        "d2": rng.lognormal(0.2 * rise**2 - 0.2, 0.35),
        "score": expit(rng.normal(6 - 4 * (rise - 1) ** 2, 1.5)),
    }


def background_jets(count, seed):
    """The score knows the mass, so a plain cut on it makes a peak at 80 GeV."""
    rng = np.random.default_rng(seed)
    pt = rng.uniform(200, 2000, count)
    mass = rng.gamma(2, 25 + 0.02 * pt)
    logit = rng.normal(-5 * np.abs(np.log(mass / 80)) ** 1.5, 2)
    return {"pt": pt, "mass": mass, "d2": rng.lognormal(0.9, 0.5, count), "score": expit(logit)}
