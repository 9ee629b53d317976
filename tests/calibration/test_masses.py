import awkward as ak
import numpy as np
import pytest
import vector

from jetsmith import calibration as cal


def calo_resolution(pt):
    return 0.04 + 6e-5 * pt


def detector_jets(count, seed):
    """A calorimeter whose scales depend on pT, η and mass, and a tracker of 12% resolution."""
    rng = np.random.default_rng(seed)
    pt, eta = 200 * 10 ** rng.random(count), rng.uniform(-2, 2, count)
    mass = rng.uniform(30, 200, count)
    scale = (0.75 + 0.06 * np.log(pt / 200) - 0.02 * abs(eta)) * rng.lognormal(0, 0.03, count)
    response = (1 + 0.01 * pt / mass) * rng.lognormal(0, calo_resolution(pt))
    charged = rng.uniform(0.4, 0.8, count)
    reco = {"pt": pt * scale, "eta": eta, "mass": mass * np.median(scale) * response}
    reco |= {
        "track_pt": charged * pt,
        "track_mass": charged * mass * rng.lognormal(-0.1, 0.12, count),
    }
    return reco, {"pt": pt, "eta": eta, "mass": mass}


@pytest.fixture(scope="module")
def calibration():
    return cal.derive_mass_calibration(*detector_jets(20_000, seed=1))


def test_every_response_is_one_on_other_jets(calibration):
    reco, truth = detector_jets(60_000, seed=2)
    found = calibration.apply(reco)
    binnings = {"pt": [220, 400, 800, 1800], "mass": [40, 70, 120, 190], "eta": [-2, -1, 1, 2]}
    for name, values in found.items():
        for by, edges in binnings.items():
            true = truth["pt" if name == "pt" else "mass"]
            median, _ = cal.response(values, true, by=truth[by], edges=edges)
            assert median.values == pytest.approx(1, abs=0.015), (name, by)


def test_the_combination_is_as_sharp_as_two_independent_masses_allow(calibration):
    reco, truth = detector_jets(60_000, seed=3)
    found = calibration.apply(reco)
    calo, assisted, both = (
        cal.response(found[name], truth["mass"], by=truth["pt"], edges=[250, 400, 1300, 1900])[
            1
        ].values
        for name in ("calo_mass", "ta_mass", "mass")
    )
    assert (calo[0] < assisted[0], calo[-1] > assisted[-1]) == (True, True)
    assert both == pytest.approx((calo**-2 + assisted**-2) ** -0.5, rel=0.06)


def test_missing_masses_nesting_and_files(calibration, tmp_path):
    columns = {"pt": 500.0, "eta": 0.5, "mass": [[80, 80], [0, 80, np.nan]]}
    columns |= {"track_pt": [[300, 0], [300, 1, 0]], "track_mass": [[50, 0], [50, 50, 0]]}
    calibration.save(tmp_path / "masses.json")
    found = cal.MassCalibration.load(tmp_path / "masses.json").apply(ak.zip(columns))
    (usual, no_tracks), (no_calo, too_heavy, neither) = found.to_list()
    assert (
        min(usual["calo_mass"], usual["ta_mass"])
        < usual["mass"]
        < max(usual["calo_mass"], usual["ta_mass"])
    )
    assert np.isnan(no_tracks["ta_mass"])
    assert no_tracks["mass"] == too_heavy["mass"] == usual["calo_mass"]
    assert no_calo["mass"] == no_calo["ta_mass"]
    assert np.isnan(neither["mass"])
    energies = [np.hypot(jet["pt"] * np.cosh(0.5), jet["mass"]) for jet in (usual, no_tracks)]
    assert energies[0] == pytest.approx(energies[1])


def test_without_tracks_the_calorimeter_stands_alone():
    reco, truth = detector_jets(500, seed=4)
    truth["pt"][::5] = np.nan
    plain = {name: reco[name] for name in truth}
    found = cal.derive_mass_calibration(plain, truth).apply(plain)
    assert np.array_equal(found["mass"], found["calo_mass"])
    assert np.median(found["mass"] / truth["mass"]) == pytest.approx(1, abs=0.02)
    with pytest.raises(ValueError, match="only 0 matched jets"):
        cal.derive_mass_calibration(reco, truth, min_mass=500)
    with pytest.raises(ValueError, match="row by row"):
        cal.derive_mass_calibration(reco, detector_jets(10, seed=0)[1])


def test_tracks_are_summed_as_four_vectors():
    rng = np.random.default_rng(0)
    flat = {name: rng.uniform(0.1, 1, 9) for name in ("pt", "eta", "phi", "mass")}
    tracks = ak.unflatten(vector.zip(flat), [4, 5])
    found, total = cal.sum_tracks(tracks), ak.sum(tracks, axis=1)
    assert found.track_pt.to_list() == pytest.approx(total.pt.to_list())
    assert found.track_mass.to_list() == pytest.approx(total.mass.to_list())


def test_the_errors_of_a_response_are_its_spread():
    rng = np.random.default_rng(0)
    by, weights = np.repeat(np.arange(300), 500), rng.uniform(0.5, 2, 150_000)
    measured = rng.normal(2, 0.2, len(by))
    pair = cal.response(measured, np.ones(len(by)), by=by, edges=np.arange(301), weights=weights)
    for found, truth in zip(pair, (2, 0.1), strict=True):
        assert np.std((found.values - truth) / found.errors) == pytest.approx(1, abs=0.12)
