"""`strangeness` and `keep_existing`, which the shipped analysis `strange` is made of."""

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from batch.kit import write_events
from jetsmith.sim import strange

JETS = {"radius": 0.4, "min_pt": 20, "strangeness": True}
ANALYSIS = {"detector": {"keep_existing": True}, "jets": JETS}


@pytest.fixture(scope="module")
def generated():
    return js.generate("z-ss", 40, variation="no-mpi", workers=1)


def expected(seen):
    return ak.flatten(strange.annotate(js.cluster(seen.particles, radius=0.4, min_pt=20), seen.v0s))


def assert_same_columns(rows, jets):
    assert ak.any(jets.ks_fraction > 0)
    for name in strange.COLUMNS:
        np.testing.assert_allclose(rows[name], jets[name], atol=1e-6)


def test_generated_events_go_through_the_detector(generated, run, tmp_path):
    rows = run(ANALYSIS, write_events(tmp_path / "in.root", generated), chunk_size=7)
    assert_same_columns(rows, expected(js.simulate(generated)))


def test_a_files_own_detector_is_kept(generated, run, tmp_path):
    seen = js.simulate(generated, seed=5, card={"base": "cms", "v0": {"k_short_efficiency": 1}})
    path = write_events(tmp_path / "in.root", seen)
    assert_same_columns(run(ANALYSIS, path), expected(seen))
    assert_same_columns(run({"jets": JETS}, path), expected(seen))
    assert_same_columns(run(ANALYSIS | {"detector": {}}, path), expected(js.simulate(generated)))


def test_without_v0s_the_k_short_fraction_is_unknown_and_not_zero(generated, run, tmp_path):
    analysis = ANALYSIS | {"detector": {"decays_in_flight": False}}
    rows = run(analysis, write_events(tmp_path / "in.root", generated))
    assert np.isnan(rows.ks_fraction.to_numpy()).all()
    assert np.isfinite(rows.cut1.to_numpy()).all()
    assert "40 events from a detector without V0s" in str(run.summary)


@pytest.mark.parametrize("jets", [JETS, {"stored": "Jet", "strangeness": True}])
def test_delphes_fractions_are_those_of_its_own_objects(public_data, run, jets):
    path = public_data / "uproot-issue513.root"
    rows = run({"jets": jets} if "stored" in jets else ANALYSIS, path)
    [events] = js.read(path, fields=["jets.constituents.pdg_id", "particles.pdg_id"])
    clustered = js.cluster(events.particles, radius=0.4, min_pt=20)
    own = ak.flatten(events.jets if "stored" in jets else clustered)
    photons = own.constituents[own.constituents.pdg_id == 22]
    np.testing.assert_allclose(rows.en_fraction, ak.sum(photons.pt, axis=1) / own.pt, rtol=1e-5)


def test_generator_particles_have_no_fractions(generated, run, tmp_path):
    with pytest.raises(ValueError, match="need jets of energy flow, not of generator particles"):
        run({"jets": JETS}, write_events(tmp_path / "in.root", generated))


def test_generator_jets_need_a_detector_for_every_input(run, files):
    objects = {"true": {"collection": "generator_jets", "match": 0.2}}
    with pytest.raises(ValueError, match="keep_existing"):
        run(ANALYSIS | {"objects": objects}, files)


def test_generator_jets_of_events_that_are_simulated_already_are_refused(generated, run, tmp_path):
    path = write_events(tmp_path / "seen.root", js.simulate(generated[:2]))
    objects = {"true": {"collection": "generator_jets", "match": 0.2}}
    with pytest.raises(ValueError, match="from before any detector"):
        run({"detector": {}, "jets": {"radius": 0.4}, "objects": objects}, path)
