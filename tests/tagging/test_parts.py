"""Names for single constituents and subjets, and TopoDNN's inputs, which are made of them."""

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from jetsmith.train.presets import PRESETS
from tagging.networks import as_matrix, wrap
from toys import particles_of, scattered


def test_constituents_go_by_falling_pt(jet_echo):
    jets = particles_of([[1.0, 5.0, 3.0], [2.0]], [[0.1, 0.2, 0.3], [0.4]])
    tagger = jet_echo("constituent1.eta", {"value": "constituent3.pt", "missing": -1})
    assert_allclose(as_matrix(tagger(jets)), [[0.2, 1], [0.4, -1]], rtol=1e-6)


def test_subjets_are_exclusive_and_go_by_falling_pt(jet_echo, particle_echo):
    jets = particles_of([[30.0, 20.0, 40.0], [7.0]], [[0.0, 0.0, 0.5], [0.1]], [[0, 0.01, 0], [0]])
    lacking = {"value": "subjet2of2.eta", "missing": -1}
    tagger = jet_echo("subjet1of2.pt", "subjet1of2.multiplicity", lacking)
    assert_allclose(as_matrix(tagger(jets)), [[50, 2, 0.5], [7, 1, -1]], rtol=1e-4)
    hardest = particle_echo("eta - subjet1of2.eta", "pt")
    assert_allclose(as_matrix(hardest(jets)), [[0.5, 40], [0, 7]], atol=1e-6)
    assert len(tagger(jets[:0])) == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [("subjet3of2.pt", "counts up"), ("subjet1of2.mas", "'mass'"), ("constituent0.pt", "dot")],
)
def test_a_part_that_cannot_exist_is_refused(jet_echo, name, message):
    with pytest.raises(ValueError, match=message):
        jet_echo(name)


def topodnn_by_hand(jet):
    pt, eta, phi = np.array(sorted([p["pt"], p["eta"], p["phi"]] for p in jet))[::-1][:10].T
    pt, eta, phi = pt / 1679.1593231, eta - eta[0], wrap(phi - phi[0])
    x, y, z = pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)
    angle = np.arctan2(y[1], z[1]) + np.pi / 2 if len(pt) > 1 else 0
    y, z = y * np.cos(angle) - z * np.sin(angle), z * np.cos(angle) + y * np.sin(angle)
    pt = np.hypot(x, y)
    eta = np.arcsinh(z / pt)
    rows = np.column_stack([pt, -eta if pt @ eta < 0 else eta, np.arctan2(y, x)])
    return np.pad(rows.ravel(), (0, 30 - rows.size))


def test_topodnn_inputs_follow_the_published_steps(jet_echo):
    jets = scattered(np.random.default_rng(0), np.arange(1, 16), eta_range=0.5, phi_range=0.5)
    jets = ak.with_field(jets, wrap(jets.phi + 3), "phi")
    preset = PRESETS["topodnn"]
    found = as_matrix(jet_echo(*preset["features"], define=preset["define"])(jets))
    assert_allclose(found, [topodnn_by_hand(jet) for jet in jets.to_list()], rtol=1e-5, atol=1e-9)
    assert (found[1:, 5] < 0).all()


def test_parts_of_groomed_jets(jet_echo, jets):
    tagger = jet_echo("trimmed.constituent1.pt", groom={"trimmed": {"method": "trim"}})
    assert_allclose(tagger(jets), ak.max(js.trim(jets).constituents.pt, axis=1), rtol=1e-6)
