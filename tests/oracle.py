"""Hands Awkward arrays to the FastJet reference, and compares jets with its answers."""

import awkward as ak
import fastjet_reference
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def cartesian(particles):
    """The same particles as (px, py, pz, E), so that both sides start from the same bits."""
    pt, eta, phi, mass = (
        ak.values_astype(particles[name], np.float64) for name in ("pt", "eta", "phi", "mass")
    )
    pz = pt * np.sinh(eta)
    energy = np.sqrt(pt**2 + pz**2 + np.maximum(mass, 0) ** 2)
    fields = {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pz, "E": energy}
    return ak.zip(fields | {"place": ak.local_index(pt)})


def reference(lists):
    """FastJet's view of events, or of a flat array of jets."""
    if "constituents" in lists.fields:
        lists = lists.constituents
    if "px" not in lists.fields:
        lists = cartesian(lists)
    columns = [ak.to_numpy(ak.flatten(lists[name])) for name in ("px", "py", "pz", "E")]
    return fastjet_reference.Sample(ak.to_numpy(ak.num(lists)), np.stack(columns, axis=1))


def renumbered(jets):
    """The constituents of flat jets, with `place` counting inside each jet."""
    return ak.with_field(jets.constituents, ak.local_index(jets.constituents), "place")


def assert_same_jets(jets, found, extra=()):
    """Flat `jets` have the constituents and, to 1e-9, the kinematics that FastJet `found`."""
    assert_array_equal(ak.num(jets.constituents), found.counts)
    assert_array_equal(ak.flatten(jets.constituents.place), found.places)
    names = ("pt", "eta", "rapidity", "phi", "mass", *extra)
    expected = dict(zip(names, np.reshape(found.values, (-1, len(names))).T, strict=True))
    ours = {name: ak.to_numpy(jets[name]) for name in names}
    # A small mass is the difference of two large squares, so it is as good as E² is.
    rounding = 1e-13 * np.nan_to_num(ours["pt"] * np.cosh(ours["eta"])) ** 2
    mass, expected_mass = ours.pop("mass"), expected.pop("mass")
    assert np.all(np.abs(mass**2 - expected_mass**2) <= 2e-9 * expected_mass**2 + rounding)
    forward = np.abs(ours["eta"]) > 6  # where FastJet's own η and rapidity lose digits
    for name, values in ours.items():
        assert_allclose(values[~forward], expected[name][~forward], 1e-9, 1e-11, err_msg=name)
