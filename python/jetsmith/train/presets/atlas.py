"""ATLAS's trained top and W taggers: Tables 2, 5 and 6 and section 5.3 of arXiv:1808.07858."""

from collections.abc import Sequence
from typing import Any

# ATLAS feeds the combined mass and the calibrated pT, to which these names can be redefined.
_KINEMATICS = {"input_mass": "mass", "input_pt": "pt"}

TOP_BDT_INPUTS = (*_KINEMATICS, "e3", "d2", "tau2", "tau21", "tau32", "sqrt_d12", "sqrt_d23", "qw")
TOP_DNN_INPUTS = (*TOP_BDT_INPUTS, "c2", "tau1", "tau3")
_W_SHAPES = ("c2", "d2", "tau21", "fox_wolfram_r2", "planar_flow", "a3", "aplanarity", "ktdr")
W_BDT_INPUTS = (*_KINEMATICS, *_W_SHAPES, "tau1")
W_DNN_INPUTS = (*_KINEMATICS, *_W_SHAPES, "z_cut", "sqrt_d12")

_CONSTITUENTS = 10
_PT_UNIT = 1679.1593231  # GeV, as in ATLAS's code; the paper rounds it to 1700


def bdt(inputs: Sequence[str]) -> dict[str, Any]:
    return {
        "model": "bdt",
        "features": inputs,
        "define": _KINEMATICS,
        "reweight_pt": "flat",
        "epochs": 50,  # of ten trees
        "max_depth": 20,
        "min_leaf_share": 0.01,
        "leaves": 100,  # as many as that share allows
        "learning_rate": 0.5,
        "schedule": "constant",
        "bagging": 0.5,
        "bins": 500,
    }


def dnn(inputs: Sequence[str], *, layers: Sequence[int], learning_rate: float) -> dict[str, Any]:
    return {
        "model": "dense",
        "features": [_or_zero(name) for name in inputs],
        "define": _KINEMATICS,
        "reweight_pt": "flat",
        "layers": layers,
        "batch_norm": True,
        "initializer": "glorot",
        "learning_rate": learning_rate,
        "schedule": "constant",
        "l1": 0.001,
        "batch_size": 200,
        "epochs": 100,
        "patience": 10,
    }


def topodnn() -> dict[str, Any]:
    """The hardest constituent is moved to the origin, and the next is turned to η = 0, φ < 0."""
    ranks = range(1, _CONSTITUENTS + 1)
    define = {"turn": "arctan2(py2, pz2) + pi / 2"}
    for n in ranks:
        define |= _turned(n)
    moments = (f"where(isnan(pt{n}), 0, pt{n} * eta{n})" for n in ranks[2:])
    define["flip"] = f"where({' + '.join(moments)} < 0, -1, 1)"
    # What is zero by construction is written so, or standardising would magnify its rounding.
    features = [f"constituent1.pt / {_PT_UNIT}", "0", "0", "pt2", "0", "phi2"]
    features += [name for n in ranks[2:] for name in (f"pt{n}", f"flip * eta{n}", f"phi{n}")]
    return {
        "model": "dense",
        "features": [_or_zero(name) for name in features],
        "define": define,
        "layers": (300, 102, 12, 6),
        "subsample": True,
    }


def _turned(n: int) -> dict[str, str]:
    scaled, dphi = f"constituent{n}.pt / {_PT_UNIT}", f"dphi{n}"
    return {
        dphi: f"delta_phi(constituent{n}.phi, constituent1.phi)",
        f"px{n}": f"{scaled} * cos({dphi})",
        f"py{n}": f"{scaled} * sin({dphi})",
        f"pz{n}": f"{scaled} * sinh(constituent{n}.eta - constituent1.eta)",
        f"turned_py{n}": f"py{n} * cos(turn) - pz{n} * sin(turn)",
        f"turned_pz{n}": f"pz{n} * cos(turn) + py{n} * sin(turn)",
        f"pt{n}": f"hypot(px{n}, turned_py{n})",
        f"eta{n}": f"arctanh(turned_pz{n} / hypot(pt{n}, turned_pz{n}))",
        f"phi{n}": f"arctan2(turned_py{n}, px{n})",
    }


def _or_zero(formula: str) -> dict[str, Any]:
    return {"value": formula, "missing": 0}
