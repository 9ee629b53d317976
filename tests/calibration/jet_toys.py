"""Jets whose variables have known distributions, which change with pT."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm

PT_BINS = [200, 300, 400, 500, 650, 800, 1000, 1250, 1500, 2000]


def mass_width(pt):
    return np.hypot(1500 / pt, 3 + 0.006 * pt)


def signal_gaussians(pt):
    """For each variable, the mean and width of a Gaussian, and the maps from it and back to it."""
    rise = np.log(pt / 200)
    return {
        "mass": (80, mass_width(pt), np.asarray, np.asarray),
        "d2": (0.2 * rise**2 - 0.2, 0.35, np.exp, np.log),
        "score": (6 - 4 * (rise - 1) ** 2, 1.5, expit, logit),
    }


def signal_jets(count, seed):
    rng = np.random.default_rng(seed)
    pt = rng.uniform(200, 2000, count)
    gaussians = signal_gaussians(pt).items()
    return {"pt": pt} | {
        name: to(rng.normal(mean, width, count)) for name, (mean, width, to, _) in gaussians
    }


def true_efficiency(cuts):
    """In each of `PT_BINS`, from the distributions and not from a sample."""
    steps = (np.arange(50) + 0.5) / 50
    pt = np.array(PT_BINS[:-1])[:, None] + np.diff(PT_BINS)[:, None] * steps
    limits, kept = cuts.limits(pt=pt.ravel()), 1.0
    for name, (mean, width, _, back) in signal_gaussians(pt.ravel()).items():
        low, high = (
            norm.cdf(back(limits[key]), mean, width) if key in limits else open_end
            for key, open_end in ((f"{name}_min", 0), (f"{name}_max", 1))
        )
        kept = kept * (high - low)
    return kept.reshape(pt.shape).mean(axis=1)


def background_jets(count, seed):
    """The score knows the mass, so a plain cut on it makes a peak at 80 GeV."""
    rng = np.random.default_rng(seed)
    pt = rng.uniform(200, 2000, count)
    mass = rng.gamma(2, 25 + 0.02 * pt)
    score = expit(rng.normal(-5 * np.abs(np.log(mass / 80)) ** 1.5, 2))
    return {"pt": pt, "mass": mass, "d2": rng.lognormal(0.9, 0.5, count), "score": score}
