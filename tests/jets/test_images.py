import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from toys import particles_of, rotated


def literal(jet, pixels, width, *, rotate=False, flip=False, center="centroid"):
    c = jet.constituents
    pt, eta = ak.to_numpy(c.pt), ak.to_numpy(c.eta) - jet["eta"]
    phi = (ak.to_numpy(c.phi) - jet.phi + np.pi) % (2 * np.pi) - np.pi
    z = pt / pt.sum()
    if center == "centroid":
        eta, phi = eta - z @ eta, phi - z @ phi
    if rotate:
        angle = 0.5 * np.arctan2(2 * z @ (eta * phi), z @ eta**2 - z @ phi**2)
        eta, phi = (
            eta * np.cos(angle) + phi * np.sin(angle),
            phi * np.cos(angle) - eta * np.sin(angle),
        )
    edges = np.linspace(-width / 2, width / 2, pixels + 1)
    image = np.histogram2d(eta, phi, [edges, edges], weights=z)[0]
    half = pixels // 2
    if flip and image[:half].sum() > image[-half:].sum():
        image = image[::-1]
    if flip and image[:, :half].sum() > image[:, -half:].sum():
        image = image[:, ::-1]
    return image


@pytest.mark.parametrize(
    ("pixels", "width", "options"),
    [
        (33, None, {}),
        (13, 1.3, {"center": "axis"}),
        (20, 1.0, {"rotate": True, "flip": True}),
        (37, 3.2, {"rotate": True, "flip": True}),
    ],
)
def test_literal_steps(jets, pixels, width, options, instruction_set):
    images = js.images(jets[:8], pixels=pixels, width=width, **options)
    expected = [literal(jet, pixels, width or 2.0, **options) for jet in ak.flatten(jets[:8])]
    assert images.dtype == np.float32
    assert_allclose(images[:, 0], expected, 1e-5)


def test_channels_share_one_transformation(jets):
    kinds = ["charged_hadron", "neutral_hadron", "photon", "electron", "muon"]
    channels = ["all", "charged", "neutral", [22], *kinds]
    images = js.images(
        jets[:20], channels=channels, rotate=True, flip=True, normalize=False, width=5
    )
    assert_allclose(images[:, 1:3].sum(axis=1), images[:, 0], 1e-5)
    assert_allclose(images[:, 4:].sum(axis=1), images[:, 0], 1e-5)
    assert_allclose(images[:, 3], images[:, 6])
    c = ak.flatten(jets[:20]).constituents
    assert_allclose(images[:, 1].sum(axis=(1, 2)), ak.sum(c.pt[c.charge != 0], axis=1), 1e-5)


def test_normalising_to_the_jet_pt(jets):
    plain, scaled = (js.images(jets[:5], normalize=norm) for norm in ("none", "jet_pt"))
    pt = ak.to_numpy(ak.flatten(jets.pt[:5]))
    assert_allclose(scaled * pt[:, None, None, None], plain, 1e-5)


def test_a_jet_across_the_seam_has_the_same_image(jets):
    flat = ak.flatten(jets[:20])
    turned = rotated(flat.constituents, np.pi - flat.phi)
    assert_allclose(js.images(turned, radius=1.0), js.images(flat), 1e-5)


def test_empty_jets_and_no_jets(jets):
    assert not js.images(particles_of([[], [0.0]]), width=1).any()
    assert js.images(jets[:0], pixels=5, channels=["photon", "muon"]).shape == (0, 2, 5, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs radius="),
        ({"width": 1, "pixels": 5000}, "pixels"),
        ({"width": 1, "channels": ["foton"]}, "did you mean 'photon'"),
        ({"width": 1, "channels": ["photon"]}, "field pdg_id"),
        ({"width": 1, "rotat": True}, "did you mean 'rotate'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        js.images(particles_of([[1.0]]), **options)
