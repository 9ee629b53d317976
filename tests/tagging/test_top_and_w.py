"""The shipped top and W models, and the analyses that run them."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from batch.kit import MAIN, read_rows, write_events
from toys import particles_of, rotated

DEMO = Path(js.__file__).parent / "data" / "demo.root"
MODELS = [
    f"{t}{kind}{r}" for t in ("top", "w") for kind in ("", "-dnn") for r in ("", "-energy-flow")
]


@pytest.fixture(scope="module")
def events():
    return {
        process: js.generate(process, 50, seed=5, min_pt=700) for process in ("top", "ww", "dijet")
    }


def trimmed_jets(events, card=None, radius=1.0):
    seen = js.simulate(events, card=card) if card else events
    jets = js.select(
        js.cluster(seen.particles, radius=radius, min_pt=500, max_abs_eta=2), leading=2
    )
    return js.trim(jets)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_tells_its_particle_from_dijets_on_every_input(events, name):
    tagger, process = js.Tagger(name), "top" if name.startswith("top") else "ww"
    kinds = [("cms", 0.8)] if "flow" in name else [(None, 1.0), ("cms", 1.0), ("atlas", 1.0)]
    for card, radius in kinds:
        signal, dijets = (trimmed_jets(events[p], card, radius) for p in (process, "dijet"))
        signal = signal[js.sim.label_jets(signal, events[process]).contained == 1]
        assert js.stats.roc(tagger(signal), tagger(dijets)).auc.value > 0.85
    assert tagger.files[0].stat().st_size <= 2_000_000


@pytest.mark.parametrize("name", ["top", "w"])
def test_the_score_is_blind_to_order_turns_and_mirrors(events, name):
    members = ak.flatten(trimmed_jets(events["top"]).constituents)[["pt", "eta", "phi", "mass"]]
    tagger = js.Tagger(name)
    mirrored = particles_of(members.pt, -members.eta, members.phi, members.mass)
    for changed in (members[:, ::-1], rotated(members, 2.5), mirrored):
        assert_allclose(tagger(changed), tagger(members), atol=1e-4)


@pytest.mark.parametrize("name", ["top", "w", "top-dnn", "w-dnn"])
def test_jets_of_one_or_two_particles_are_background(name):
    jets = particles_of([[600.0], [500.0, 100.0]], [[0.0], [0.0, 0.02]])
    assert (js.Tagger(name)(jets).to_numpy() < 0.3).all()


def test_other_jets_are_refused(events):
    jets = js.cluster(events["top"].particles, radius=1.0, min_pt=500)
    with pytest.raises(ValueError, match="no grooming"):
        js.Tagger("top")(jets)
    with pytest.raises(ValueError, match="inputs = 'generator'"):
        js.Tagger("top-energy-flow")(trimmed_jets(events["top"], radius=0.8))


def test_the_top_analysis_and_a_users_own_agree(tmp_path):
    js.run("top", DEMO, tmp_path / "top.root")
    own = MAIN | {"taggers": {"top": {"model": "top", "jets": "trimmed"}}}
    js.run(own, DEMO, tmp_path / "own.root")
    rows, others = read_rows(tmp_path / "top.root"), read_rows(tmp_path / "own.root")
    assert_allclose(rows.top, others.top[others.pt >= 350], atol=1e-5)
    tops = rows[rows.contained == 1]
    assert np.median(tops.trimmed_mass) == pytest.approx(173, abs=10)
    assert np.median(tops.top) > 0.8
    assert np.median(tops.top_dnn) > 0.7
    assert np.isfinite(tops.log_chi.to_numpy()).mean() > 0.6


def test_clusters_bring_their_em_fraction_to_an_analysis(events, tmp_path):
    seen = js.simulate(events["top"], card="atlas")
    js.run("top", write_events(tmp_path / "seen.root", seen), tmp_path / "jets.root")
    jets = js.trim(js.cluster(seen.particles, radius=1.0, min_pt=350, max_abs_eta=2))
    expected = ak.flatten(js.Tagger("top")(jets))
    assert_allclose(read_rows(tmp_path / "jets.root").top, expected, atol=1e-4)


@pytest.mark.parametrize(("name", "shape"), [("top", "trimmed_tau32"), ("w", "trimmed_d2")])
def test_the_energy_flow_analyses_run_on_pfnano(public_data, tmp_path, name, shape):
    js.run(f"{name}-energy-flow", public_data / "pfnano.root", tmp_path / "jets.root")
    rows = read_rows(tmp_path / "jets.root")
    assert len(rows) == {"top": 20, "w": 24}[name]
    for column in (name, f"{name}_dnn", shape, "trimmed_mass"):
        assert np.isfinite(rows[column].to_numpy()).all()
