"""Observables that no contrib has, against their literal formulas; and what all must obey."""

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from jetsmith.jets.kinds import charge_of
from jetsmith.jets.observables import CATALOGUE
from toys import particles_of, rotated

EVERYTHING = [{"name": name, "n": 2} if "n" in e.uses else name for name, e in CATALOGUE.items()]


def table(values):
    return np.stack([ak.to_numpy(values[name]) for name in values.fields], axis=1)


def literal(jet, radius):
    c = jet.constituents
    pt, y, charge = ak.to_numpy(c.pt), ak.to_numpy(c.rapidity), ak.to_numpy(c.charge)
    dphi = (ak.to_numpy(c.phi) - jet.phi + np.pi) % (2 * np.pi) - np.pi
    z, angle = pt / pt.sum(), np.hypot(y - jet["rapidity"], dphi) / radius
    edges = np.linspace(-radius, radius, 34)
    image = np.histogram2d(y - z @ y, dphi - z @ dphi, [edges, edges], weights=pt)[0]
    shares = np.cumsum(np.sort(image.ravel())[::-1]) / image.sum()
    return {
        "multiplicity": len(pt),
        "charged_multiplicity": np.count_nonzero(charge),
        "n95": np.argmax(shares >= 0.95) + 1,
        "ptd": np.sqrt(z @ z),
        "ptd_squared": z @ z,
        "lha": z @ np.sqrt(angle),
        "width": z @ angle,
        "thrust": z @ angle**2,
        "angularity": z**0.7 @ angle**1.3,
        "jet_charge": charge @ np.sqrt(pt / jet.pt),
    }


def test_literal_formulas(jets, instruction_set):
    flat = ak.flatten(jets)[:25]
    expected = [literal(jet, 1.0) for jet in flat]
    names = [
        {"name": n, "kappa": 0.7, "beta": 1.3} if n == "angularity" else n for n in expected[0]
    ]
    ours = js.observe(flat, names, axes="kt")
    assert_allclose(table(ours), [list(row.values()) for row in expected], 1e-9, 1e-12)


def test_relations_between_observables(jets):
    v = js.observe(ak.flatten(jets), ["tau1", "tau2", "tau3", "tau21", "tau32", "width"])
    assert_allclose(v.tau21, v.tau2 / v.tau1, 1e-12)
    assert_allclose(v.tau32, v.tau3 / v.tau2, 1e-12)
    assert_allclose(v.width, v.tau1, 1e-12)


def test_charges_follow_from_codes(particles, jets):
    flat = ak.flatten(particles)
    assert_array_equal(charge_of(ak.to_numpy(flat.pdg_id)), flat.charge)
    without = ak.without_field(jets.constituents, "charge")
    assert ak.array_equal(js.observe(without, "jet_charge"), js.observe(jets, "jet_charge"))


def test_small_jets_give_defined_values_or_nan(instruction_set):
    jets = particles_of([[], [10.0], [10.0, 30.0]], [[], [0.0], [0.0, 0.2]], charge=1)
    names = ["multiplicity", "ptd", "tau1", "tau2", "tau21", "tau32", "ecf2", "d2", "sqrt_d12"]
    nan = np.nan
    expected = [
        [0, nan, nan, nan, nan, nan, 0, nan, nan],
        [1, 1, 0, 0, nan, nan, 0, nan, 0],
        [2, np.sqrt(10) / 4, 0.05, 0, 0, nan, 60, 0, 2],
    ]
    assert_allclose(table(js.observe(jets, names, radius=1)), expected, 1e-12)


def test_a_jet_across_the_seam_is_the_same_jet(jets, instruction_set):
    flat = ak.flatten(jets)[:40]
    here, there = flat.constituents, rotated(flat.constituents, np.pi - flat.phi)
    for groom in (lambda lists: lists, js.trim, js.soft_drop):
        a, b = (table(js.observe(groom(x), EVERYTHING, radius=1.0)) for x in (here, there))
        assert_allclose(a, b, 1e-8, 1e-7)


def test_order_and_zero_vectors_change_nothing(jets, rng):
    lists = ak.flatten(jets).constituents[:40]
    expected = table(js.observe(lists, EVERYTHING, radius=1.0))
    zeros = ak.with_field(ak.with_field(lists[:, :3], 0.0, "pt"), np.nan, "eta")
    padded = ak.concatenate([zeros, lists], axis=1)
    assert_array_equal(table(js.observe(padded, EVERYTHING, radius=1.0)), expected)
    assert_allclose(
        table(js.observe(lists[:, ::-1], EVERYTHING, radius=1.0)), expected, 1e-9, 1e-12
    )


def test_safe_observables_survive_a_collinear_split(jets):
    lists = ak.with_field(ak.flatten(jets).constituents[:40], 0.0, "mass")
    parts = [ak.with_field(lists[:, :1], lists.pt[:, :1] * share, "pt") for share in (0.3, 0.7)]
    split = ak.concatenate([*parts, lists[:, 1:]], axis=1)
    safe = ["tau1", "tau32", "c2", "d2", "sqrt_d12", "width", "n95"]
    assert_allclose(*(table(js.observe(x, safe, radius=1.0)) for x in (split, lists)), 1e-9)


def test_variants_stand_side_by_side(jets):
    both = js.observe(jets, ["tau2", {"name": "tau2", "beta": 2, "label": "tau2_b2"}])
    assert ak.array_equal(both.tau2_b2, js.observe(jets, {"name": "tau", "n": 2}, beta=2).tau_2)
    assert not ak.any(both.tau2 == both.tau2_b2)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["tau_21"], {}, None),
        (["multiplicty"], {}, "did you mean 'multiplicity'"),
        (["tau2"], {"axes": "wta"}, "did you mean 'wta_kt'"),
        ([{"name": "d2", "axes": "kt"}], {}, "d2 has no option axes"),
        ([{"name": "d2", "bet": 2}], {}, "did you mean 'beta'"),
        (["d2"], {"beta": -1}, "beta"),
        (["d2"], {"axes": "kt"}, "none of these observables has the option axes"),
        (["mass"], {}, "a field of the jets"),
        (["tau"], {}, "tau needs n"),
        (["d2", {"name": "d2", "beta": 2}], {}, "give one a label"),
        (["tau1"], {}, "tau1 needs radius="),
        (["tau1"], {"radius": 0}, "radius must be from 1e-6"),
        (["jet_charge"], {}, "field charge or pdg_id"),
    ],
)
def test_requests_are_checked(names, options, message):
    jet = particles_of([[1.0, 2.0]])
    if message is None:
        assert js.observe(jet, names).fields == ["tau21"]
    else:
        with pytest.raises(ValueError, match=message):
            js.observe(jet, names, **options)


def test_triple_sums_have_a_limit():
    with pytest.raises(ValueError, match="at most 5000"):
        js.observe(particles_of([np.ones(5001)]), "d2")
