import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from batch.kit import make_events, read_rows, write_events
from jetsmith.batch.analysis import load_analysis
from jetsmith.jets.spaces import accepted
from learned.kit import toy_model

ANALYSIS = """
[jets]
algorithm = "Learned"
model = "models/toy.onnx"
min_pt = 30
input_min_pt = 2
observables = ["tau21"]

[groom.sd]
method = "soft_drop"
beta = 1
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "models").mkdir()
    return toy_model(tmp_path / "models" / "toy.onnx", shift=0.3)


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 2, "chunk_size": 7}])
def test_an_analysis_gives_the_jets_of_the_python_call(tmp_path, model, options):
    (tmp_path / "analysis.toml").write_text(ANALYSIS)
    events = make_events(20, 0)
    inputs = write_events(tmp_path / "events.root", events)
    js.run(tmp_path / "analysis.toml", inputs, tmp_path / "jets.root", **options)
    rows = read_rows(tmp_path / "jets.root")
    jets = js.cluster(events.particles, algorithm="learned", model=model, min_pt=30, input_min_pt=2)
    assert_allclose(rows.pt.to_numpy(), ak.ravel(jets.pt).to_numpy(), 1e-6)
    groomed = js.soft_drop(jets, beta=1)
    assert_allclose(rows.sd_mass.to_numpy(), ak.ravel(groomed.mass).to_numpy(), 1e-5, 1e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"subtract_rho": True}, '"learned" takes no subtract_rho'),
        ({"radius": 0.4}, "jets: the model .* has learned jets of radius 0.8"),
        ({"model": "absent.onnx"}, "jets: there is no model file"),
        ({"algorithm": "antikt", "radius": 0.4}, '"antikt" takes no model'),
        ({"stored": True}, "not clustered again, so they take no model"),
    ],
)
def test_mistakes_are_found_before_any_work(model, keys, message):
    with pytest.raises(ValueError, match=message):
        load_analysis({"jets": {"algorithm": "learned", "model": str(model)} | keys})


@pytest.mark.parametrize("name", ["pfnano.root", "uproot-issue513.root"])
def test_the_shipped_analysis_finds_the_hardest_anti_kt_jets_of_public_files(
    public_data, tmp_path, name
):
    js.run("learned", public_data / name, tmp_path / "jets.root")
    rows = read_rows(tmp_path / "jets.root")
    [events] = js.read(public_data / name)
    hardest = js.cluster(accepted(events.particles), radius=0.8, min_pt=150)[:, :1]
    momenta = ak.zip({field: rows[field] for field in ("pt", "eta", "phi")})
    ours = ak.unflatten(momenta, np.bincount(rows.entry.to_numpy(), minlength=len(events)))
    found = js.stats.jet_finding(ours, hardest, max_delta_r=0.2)
    assert found.recall().value >= 0.8
    assert found.response().value == pytest.approx(1, abs=0.1)
