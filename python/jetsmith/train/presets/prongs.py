"""A network for boosted heavy particles that learns much from few jets.

Each particle is placed relative to the jet's subjets, so the network need not find them, nor learn
that a turn about the jet's axis changes nothing. Beside the particles stand the subjets' masses
and a basis of N-subjettiness.
"""

from itertools import combinations
from typing import Any

_MOST_PARTICLES = 32
_BETAS = {"half": 0.5, "one": 1, "two": 2}
_MOST_AXES = 5
# Electromagnetic clusters point far more exactly than hadronic ones. Other particles do without.
# A muon among clusters has no EM fraction either, and counts as hadronic so as not to tag b quarks.
_EM = {
    "has_em": " or ".join(f"isfinite(constituent{n}.em_fraction_or_nan)" for n in (1, 2)),
    "em": "where(isfinite(em_fraction_or_nan), em_fraction_or_nan, 0)",
}
_OF_CLUSTERS = ("has_em", "has_em * (2 * em - 1)", "has_em * (log(pt_fraction * em + 0.001) + 4)")


def prongs(count: int) -> dict[str, Any]:
    """The options for a decay into `count` quarks."""
    observables = [
        {"name": name, "beta": beta, "label": f"{name}_{word}"}
        for word, beta in _BETAS.items()
        for name in ("e2", "e3", *(f"tau{n}" for n in range(1, _MOST_AXES + 1)))
    ]
    features = [
        "log(pt)",
        "has_em",
        "min(mass, 300)",
        "log(mass + 5)",
        "log(multiplicity)",
        "ptd",
    ]
    features += [f"log({found['label']} + 1e-7)" for found in observables]
    features += ["tau21", "tau32", "tau43", "log(d2 + 0.1)", "c2"]
    features += [f"log(sqrt_d{n}{n + 1} + 0.5)" for n in range(1, _MOST_AXES)]
    define = _frame(count) | _EM
    for subjets in (count, count + 1):
        define |= _pair_masses(subjets)
        features += _of_subjets(subjets)
    return {
        "model": "pfn",
        "observables": observables,
        "define": define,
        "features": _or_zero(features),
        "particle_features": _or_zero([*_of_particles(count), *_OF_CLUSTERS]),
        "collections": {"particles": {"max_length": _MOST_PARTICLES}},
        "particle_layers": (64, 64, 64),
        "layers": (96, 48),
        "reweight_pt": "flat",
        "schedule": "cosine",
        "learning_rate": 0.005,
        "weight_decay": 0.25,
        "average": True,
        "epochs": 12,
        "patience": 12,
    }


def _frame(count: int) -> dict[str, str]:
    """Coordinates with the hardest subjet at the origin, the next along x, and a third above."""
    define = {}
    for n in range(1, 4):
        subjet = f"subjet{n}of{count if n <= count else 3}"
        define[f"u{n}"] = f"rapidity - {subjet}.rapidity"
        define[f"v{n}"] = f"delta_phi(phi, {subjet}.phi)"
        define[f"r{n}"] = f"hypot(u{n}, v{n})"
    return define | {
        "span": "hypot(u1 - u2, v1 - v2)",
        "along": "(u1 * (u1 - u2) + v1 * (v1 - v2)) / span",
        "side": "sign((v1 - v3) * (u1 - u2) - (u1 - u3) * (v1 - v2))",
        "across": "side * (v1 * (u1 - u2) - u1 * (v1 - v2)) / span",
        "nearest": "min(r1, r2)" if count == 2 else "min(min(r1, r2), r3)",
        # A decay opens by about mass / pT, so angles are in units of 200 GeV / pT.
        "boost": "jet.pt / 200",
    }


def _of_particles(count: int) -> list[str]:
    return [
        *("log(pt_fraction)", "sqrt(pt_fraction)", "log(jet.pt)"),
        *(f"tanh({name} * boost / 3)" for name in ("along", "across")),
        *(f"log(r{n} * boost + 0.02)" for n in range(1, count + 1)),
        *("log(nearest + 0.003)", "log(pt * nearest + 0.1)", "log(pt * delta_r + 0.1)"),
    ]


def _pair_masses(subjets: int) -> dict[str, str]:
    masses = {}
    for first, second in combinations(range(1, subjets + 1), 2):
        energy, *momentum = (
            f"(subjet{first}of{subjets}.{name} + subjet{second}of{subjets}.{name})**2"
            for name in ("energy", "px", "py", "pz")
        )
        masses[f"m{first}{second}of{subjets}"] = f"sqrt(max({' - '.join([energy, *momentum])}, 0))"
    return masses


def _of_subjets(subjets: int) -> list[str]:
    features = []
    for subjet in (f"subjet{n}of{subjets}" for n in range(1, subjets + 1)):
        features += [f"log({subjet}.pt / pt)", f"log({subjet}.mass + 2)"]
        features.append(f"log({subjet}.multiplicity)")
    masses = list(_pair_masses(subjets))
    features += [f"log({name} + 5)" for name in masses if subjets > 2]
    if subjets > 2:
        nearest = f"abs({masses[0]} - 80)"
        for name in masses[1:]:
            nearest = f"min({nearest}, abs({name} - 80))"
        features.append(f"log({nearest} + 5)")
    return features


def _or_zero(formulas: list[str]) -> list[dict[str, Any]]:
    return [{"value": formula, "missing": 0} for formula in formulas]
