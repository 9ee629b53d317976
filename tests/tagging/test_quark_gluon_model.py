"""The shipped quark-gluon tagger and analysis, on events of another seed than its training's."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js


@pytest.fixture(scope="module")
def events():
    return js.generate("dijet", 150, seed=41, min_pt=500, workers=1)


@pytest.mark.parametrize(("card", "least"), [(None, 0.8), ("cms", 0.78), ("atlas", 0.68)])
def test_quarks_score_above_gluons_for_every_kind_of_input(events, card, least):
    seen = js.simulate(events, card=card) if card else events
    jets = js.cluster(seen.particles, radius=0.4, min_pt=300, max_abs_eta=2.5)
    scores, code = js.Tagger("quark-gluon")(jets), abs(js.sim.label_jets(jets, events).parton)
    assert js.stats.roc(scores[(code >= 1) & (code <= 3)], scores[code == 21]).auc.value > least


def test_other_jets_are_refused(events):
    with pytest.raises(ValueError, match=r"radius = 0\.4"):
        js.Tagger("quark-gluon")(js.cluster(events.particles, radius=1.0, min_pt=300))


def test_the_analysis_writes_the_taggers_scores(tmp_path):
    demo = Path(js.__file__).parent / "data" / "demo.root"
    js.run("quark-gluon", [demo], tmp_path / "jets.root", threads=1)
    particles = ak.concatenate([chunk.particles for chunk in js.read(demo)])
    jets = js.cluster(particles, radius=0.4, min_pt=50, max_abs_eta=2.5)[:, :2]
    with uproot.open(tmp_path / "jets.root") as file:
        written = file["Jets"]["quark_gluon"].array(library="np")
    np.testing.assert_allclose(written, ak.flatten(js.Tagger("quark-gluon")(jets)), atol=1e-5)
    assert np.nanstd(written) > 0.1
