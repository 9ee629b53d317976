"""The shipped analysis `strange`, where no training package can be imported."""

import subprocess
import sys

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from batch.kit import read_rows, write_events
from jetsmith.sim import strange

SCORES = ["cut1", "cut1_plus", "bdt4", "cnn4", "strange"]
MODELS = {"bdt4": "strange-bdt4", "cnn4": "strange-cnn4", "strange": "strange"}
SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["torch", "lightgbm", "onnx", "onnxscript"]))  # imports now fail
import jetsmith as js
js.run("strange", sys.argv[2:], sys.argv[1], threads=1)
"""


@pytest.fixture(scope="module")
def generated():
    options = {"seed": 77, "variation": "no-mpi", "workers": 1}
    return ak.concatenate([js.generate(process, 350, **options) for process in ("z-ss", "z-dd")])


@pytest.fixture(scope="module")
def seen(generated):
    return js.simulate(generated[:60], seed=3, outputs=["v0s"])


@pytest.fixture(scope="module")
def jets(seen):
    found = js.cluster(seen.particles, radius=0.4, min_pt=20, max_abs_eta=2.4)
    return ak.flatten(strange.annotate(found, seen.v0s))


@pytest.fixture(scope="module")
def rows(generated, seen, public_data, tmp_path_factory):
    """Those of a generated file, of one with a detector and no record, and of a Delphes file."""
    folder = tmp_path_factory.mktemp("strange")
    inputs = [
        write_events(folder / "generated.root", generated),
        write_events(folder / "seen.root", seen[["id", "weight", "particles", "v0s"]]),
        public_data / "uproot-issue513.root",
    ]
    subprocess.run([sys.executable, "-c", SCRIPT, folder / "jets.root", *inputs], check=True)
    rows = read_rows(folder / "jets.root")
    return [rows[rows.file == number] for number in range(3)]


@pytest.mark.parametrize("score", SCORES)
def test_each_score_tells_strange_from_down_jets(rows, score):
    signal, background = (rows[0][score][abs(rows[0].parton) == code] for code in (3, 1))
    assert js.stats.roc(signal, background).auc.value > 0.56  # each has an error of 0.02


@pytest.mark.parametrize("column", MODELS)
def test_a_files_own_detector_gives_the_scores_of_the_python_api(rows, jets, column):
    scores = js.Tagger(MODELS[column])(jets).to_numpy()
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(rows[1][column], scores, atol=1e-5)


def test_delphes_jets_get_the_scores_that_need_no_k_short(rows):
    inside = rows[2][rows[2].pt < 500]
    assert len(inside) > 20
    for score in SCORES:
        assert ak.all(np.isfinite(inside[score]) == (score in ("cut1", "strange")))


@pytest.mark.parametrize("model", MODELS.values())
def test_scores_ignore_a_turn_about_the_beam_and_identification(seen, jets, model):
    def turn(objects):
        return ak.with_field(objects, (objects.phi + 2 + np.pi) % (2 * np.pi) - np.pi, "phi")

    codes = seen.particles.pdg_id
    kaons = ak.with_field(turn(seen.particles), ak.where(codes == 211, 321, codes), "pdg_id")
    found = js.cluster(kaons, radius=0.4, min_pt=20, max_abs_eta=2.4)
    tagger = js.Tagger(model)
    turned = tagger(ak.flatten(strange.annotate(found, turn(seen.v0s))))
    np.testing.assert_allclose(turned, tagger(jets), atol=1e-4)


def test_plain_jets_are_told_what_they_lack(seen):
    with pytest.raises(ValueError, match=r"strange\.annotate"):
        js.Tagger("strange")(js.cluster(seen.particles, radius=0.4, min_pt=20))
