"""Shower deconstruction written out: every history is listed, and its factors multiplied."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from math import atan, atan2, exp, hypot, log, pi, prod, remainder, sqrt

import numpy as np

CA, CF, TR, NF = 3, 4 / 3, 1 / 2, 5
B0 = (33 - 2 * NF) / (12 * pi)
MT, MW = 172, 80.403
GT, GW = ((MT + 40) ** 2 - MT**2) / (2 * MT), ((MW + 20) ** 2 - MW**2) / (2 * MW)


def alpha(mu2):
    return 0.118 / (1 + 0.118 * B0 * log(max(mu2, 0.01) / 91.1876**2))


@cache
def kinematics(subjets):
    px, py, pz, e = np.sum(subjets, axis=0)
    return hypot(px, py), log((e + pz) / (e - pz)) / 2, atan2(py, px), e**2 - px**2 - py**2 - pz**2


@dataclass(frozen=True)
class Parton:
    subjets: tuple
    flavour: str = "g"

    @property
    def k(self):
        return kinematics(self.subjets)[0]

    @property
    def m2(self):
        return kinematics(self.subjets)[3]

    @property
    def mu2(self):
        return self.m2 - MT**2 * (self.flavour == "t")


def theta2(a, b):
    (_, ya, phia, _), (_, yb, phib, _) = kinematics(a.subjets), kinematics(b.subjets)
    return (ya - yb) ** 2 + remainder(phia - phib, 2 * pi) ** 2


def splits(subjets, sizes=None):
    for size in sizes or range(1, len(subjets)):
        for first in combinations(subjets, size):
            yield first, tuple(s for s in subjets if s not in first)


def partitions(subjets):
    if not subjets:
        yield []
        return
    for others, rest in splits(subjets[1:], range(len(subjets))):
        for blocks in partitions(rest):
            yield [(subjets[0], *others), *blocks]


def angular(s, h, k, context):
    sh = theta2(s, h)
    if h.flavour == "t":
        rho = MT**2 / h.k**2
        if k is None:
            return sh / (sh + rho)
        top = (sh + rho) * (theta2(h, k) + rho) - rho * theta2(s, k)
        return top / ((sh + rho) * (sh + theta2(s, k) + rho))
    if k is None:
        return 1
    sk, hk, rho = theta2(s, k), theta2(h, k), MT**2 / k.k**2
    if k.flavour != "t":
        return hk / (sh + sk)
    n = (sk + rho) * (hk + rho) - rho * sh
    return n / (sk + rho) ** 2 if context == "b" else n / ((sk + rho) * (sh + sk + rho))


def splitting(j, a, b, left, right, context):
    common = 8 * pi * alpha(j.mu2) / j.mu2
    if (a.flavour, b.flavour) == ("qbar", "q"):
        return common * NF * TR * (a.k**2 + b.k**2) / j.k**2
    a_is_soft = a.k < b.k if j.flavour == "g" else j.flavour == "qbar"
    s, h, k = (a, b, left) if a_is_soft else (b, a, right)
    if j.flavour == "g":
        shape = CA * j.k**2 / (s.k * h.k) * (1 - s.k * h.k / j.k**2) ** 2
    else:
        shape = CF * j.k / s.k * (1 + h.k**2 / j.k**2)
    return common * shape * angular(s, h, k, context)


def massless_sudakov(j, left, right, start, context, radius):
    f0, f1 = (CA, (log(2) - 11 / 12) * CA) if j.flavour == "g" else (2 * CF, -1.5 * CF)
    total = 0
    for k in {"g": [left, right], "q": [right], "qbar": [left]}[j.flavour]:
        a, c = radius**2 if k is None else theta2(j, k), 0
        if k is not None and k.flavour == "t":
            t2, rho = a, MT**2 / k.k**2
            a = (rho + t2) ** 2 / (rho if context == "b" else 2 * rho + t2)
            c = -1 if context == "b" else rho / (rho + t2) * log(rho / (2 * rho + t2))
        star = a * j.k**2 * exp(c + f1 / f0)
        for sign, u in ((1, j.mu2), (-1, start)):
            x = alpha(star) / alpha(u)
            total += sign * (u < star) * f0 / (2 * pi * B0**2 * alpha(star)) * (x - 1 - log(x))
    to_quarks = NF * TR / (3 * pi * B0) * log(alpha(j.mu2) / alpha(start))
    return max(0, total) + to_quarks * (j.flavour == "g")


def top_sudakov(j, right, start, radius):
    t2, rho = radius**2 if right is None else theta2(j, right), MT**2 / j.k**2
    r = t2 / (t2 + rho)
    x0, x1 = 2 - r + 0.1 * log(1 - r), -3 - r + 0.4 * log(1 - r)
    u0, u1 = ((t2 * j.k**2 + MT**2) * exp(x) for x in (x0, x1))
    phi = 2 * CF * ((t2 + 2 * rho) / (t2 + rho) * log(2 + t2 / rho) - 1)

    def f(u):
        logarithm = (1 / alpha(u0) + x0 * B0) * log(alpha(u) / alpha(u0))
        return phi / (2 * pi * B0**2 * (x0 - x1)) * (1 / alpha(u) - 1 / alpha(u0) + logarithm)

    def t(u):
        if u <= u1:
            return f(u1) + phi / (2 * pi * B0) * log(alpha(u) / alpha(u1))
        return f(u) if u < u0 else 0

    total = max(0, t(abs(j.mu2)) - t(start))
    if abs(j.mu2) < 2 * MT * GT:
        upper = 2 * MT * GT if right is None else min(2 * MT * GT, start)
        total += log(atan(upper / (MT * GT))) - log(atan(abs(j.mu2) / (MT * GT)))
    return total


def emissions(j, left, right, context):
    """Each way to split, as its weight and the arguments of `histories` for its daughters."""
    rows = {"g": [("g", "g"), ("qbar", "q")], "qbar": [("g", "qbar")]}
    for parts, flavours in product(splits(j.subjets), rows.get(j.flavour, [(j.flavour, "g")])):
        a, b = map(Parton, parts, flavours)
        if all(abs(d.mu2) / d.k < j.mu2 / (2 * j.k) for d in (a, b)):
            inner = (None, None) if flavours == ("qbar", "q") else (b, a)
            daughters = [(a, left, inner[0]), (b, inner[1], right)]
            starts = [(*d, d[0].k * j.mu2 / (2 * j.k), context) for d in daughters]
            yield splitting(j, a, b, left, right, context), starts


def decays(j):
    if abs(j.mu2) >= 2 * MT * GT:
        return
    d_t = 8 * pi**2 * MT**3 * GT / (MT**2 - MW**2)
    d_t /= atan(abs(j.mu2) / (MT * GT)) * (j.mu2**2 + (MT * GT) ** 2)
    for w, b in splits(j.subjets):
        w, b = Parton(w), Parton(b, "q")
        if abs(w.m2 - MW**2) >= 2 * MW * GW:
            continue
        v = 2 / 3 * 8 * pi**2 * MW * GW / (atan(2) * ((w.m2 - MW**2) ** 2 + (MW * GW) ** 2))
        for u, d in splits(w.subjets):
            u, d = Parton(u, "q"), Parton(d, "qbar")
            p_j, p_d, metric = np.sum(j.subjets, 0), np.sum(d.subjets, 0), np.array([-1, -1, -1, 1])
            h = 12 * (metric @ (p_d * p_j)) * (metric @ (p_j - p_d) ** 2)
            h /= (MT**2 - MW**2) * (MT**2 + 2 * MW**2)
            daughters = [
                (b, None, j, b.k * (MT**2 - MW**2) / j.k, "b"),
                (u, None, d, u.k * MW**2 / w.k, "W"),
                (d, u, None, d.k * MW**2 / w.k, "W"),
            ]
            yield d_t * v * h, daughters


def histories(j, left, right, start, context, radius):
    """The weight of each history of one parton."""
    if j.flavour == "t":
        if len(j.subjets) < 3:
            return []
        survival = exp(-top_sudakov(j, right, start, radius))
        steps = [*emissions(j, left, right, context), *decays(j)]
    else:
        survival = exp(-massless_sudakov(j, left, right, start, context, radius))
        steps = emissions(j, left, right, context) if len(j.subjets) > 1 else [(1, [])]
    return [
        survival * weight * prod(below)
        for weight, daughters in steps
        for below in product(*(histories(*daughter, radius) for daughter in daughters))
    ]


def all_histories(vectors, flavour, radius):
    """The weight of each history of a jet whose hard parton is "t" or "g"."""
    subjets = tuple(
        (px, py, pz, e + 0.1 * (e**2 - px**2 - py**2 - pz**2 < 0.01)) for px, py, pz, e in vectors
    )
    q = sqrt(Parton(subjets).k ** 2 + Parton(subjets).m2)
    m2 = MT**2 * (flavour == "t")

    def radiated(j):
        weight = 8 * pi * CA * alpha(j.k**2 + 4) / ((j.k**2 + 4) * (1 + 2 * j.k / q))
        weight += 16 * pi * 4**0.5 / (j.k**2 + 4) ** 1.5
        showers = histories(j, None, None, j.k**2, "QCD", radius) if j.k**2 > j.m2 else []
        return [weight * shower for shower in showers]

    weights = []
    for soft, hard in splits(subjets, range(len(subjets))):
        hard = Parton(hard, flavour)
        if (soft and Parton(soft).k ** 2 >= q**2 / 4) or hard.k**2 <= hard.m2:
            continue
        spectrum = 2 * ((400**2 + m2) / (hard.k**2 + m2)) ** 2 / (hard.k**2 + m2)
        showers = histories(hard, None, None, hard.k**2 + m2, "top", radius)
        for blocks in partitions(soft):
            lists = [showers, *(radiated(Parton(block)) for block in blocks)]
            weights += [spectrum * prod(factors) for factors in product(*lists)]
    return weights
