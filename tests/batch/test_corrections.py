import gzip
import json

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from batch.kit import PLAIN, with_jets


def correction(name, inputs, data):
    variables = [{"name": key, "type": kind} for key, kind in inputs.items()]
    output = {"name": "factor", "type": "real"}
    return {"name": name, "version": 1, "inputs": variables, "output": output, "data": data}


def formula(name, text, *inputs):
    data = {"nodetype": "formula", "expression": text, "parser": "TFormula", "variables": inputs}
    return correction(name, dict.fromkeys(inputs, "real"), data)


@pytest.fixture(scope="module")
def jec(tmp_path_factory):
    choices = [{"key": k, "value": v} for k, v in {"nom": 1.1, "up": 1.3, "down": 0.8}.items()]
    central = {"nodetype": "binning", "input": "JetEta", "edges": [-1.0, 1.0], "content": [1.0]}
    corrections = [
        formula("L1", "1 - y / x", "JetPt", "Rho"),
        formula("L2", "1 + 0.2 * abs(x) + 10 / y", "JetEta", "JetPt"),
        formula("Total", "20 / x + 0.05", "JetPt"),
        correction(
            "Scale",
            {"systematic": "string"},
            {"nodetype": "category", "input": "systematic", "content": choices},
        ),
        correction("Central", {"JetEta": "real"}, central | {"flow": "error"}),
    ]
    compound = {
        "name": "L1L2",
        "inputs": [{"name": name, "type": "real"} for name in ("JetEta", "JetPt", "Rho")],
        "output": {"name": "factor", "type": "real"},
        "inputs_update": ["JetPt"],
        "input_op": "*",
        "output_op": "*",
        "stack": ["L1", "L2"],
    }
    whole = {"schema_version": 2, "corrections": corrections, "compound_corrections": [compound]}
    path = tmp_path_factory.mktemp("jec") / "jec.json.gz"
    path.write_bytes(gzip.compress(json.dumps(whole).encode()))
    return str(path)


def test_each_variation_is_selected_as_if_it_were_the_only_one(run, files, events, jec):
    scale = {
        "inputs": {"systematic": "nom"},
        "up": {"systematic": "up"},
        "down": {"systematic": "down"},
    }
    analysis = with_jets(PLAIN, min_pt=400, max_pt=800, leading=1, select="mass > 80") | {
        "corrections": {
            "jes": {"file": jec, "factor": "L2", "uncertainty": "Total"},
            "flat": {"file": jec, "factor": "Scale", **scale},
        },
        "histograms": {"pt": {"bins": 5, "range": [400, 800]}},
    }
    rows = run(analysis, files[0], chunk_size=15)
    jets = js.cluster(events[0].particles, radius=1.0)
    l2 = 1 + 0.2 * abs(jets.eta) + 10 / jets.pt
    shift = 20 / (jets.pt * l2) + 0.05
    factors = {
        "": l2 * 1.1,
        "_jes_up": l2 * (1 + shift) * 1.1,
        "_jes_down": l2 * (1 - shift) * 1.1,
        "_flat_up": l2 * 1.3,
        "_flat_down": l2 * 0.8,
    }
    for suffix, factor in factors.items():
        varied = ak.zip({"pt": jets.pt * factor, "mass": jets.mass * factor, "w": events[0].weight})
        varied = varied[(varied.pt > 400) & (varied.pt < 800)]
        leading = varied[ak.argsort(varied.pt, ascending=False)][:, :1]
        expected = ak.flatten(leading[leading.mass > 80])
        chosen = rows[rows[f"selected{suffix}"]]
        assert 5 < len(chosen) < len(rows)
        assert_allclose(chosen[f"pt{suffix}"].to_numpy(), expected.pt.to_numpy())
        assert_allclose(chosen[f"mass{suffix}"].to_numpy(), expected.mass.to_numpy())
        assert ak.sum(rows[f"weight{suffix}"]) == pytest.approx(ak.sum(expected.w))
        counts = np.histogram(expected.pt.to_numpy(), 5, (400, 800), weights=expected.w.to_numpy())
        assert_allclose(run.summary.histograms[f"pt{suffix}"].values(), counts[0])
    assert ak.all(rows.jet_index[rows.selected] == 0)


def test_cms_jets_are_corrected_from_their_raw_momentum_and_never_twice(run, public_data, jec):
    path, rho = public_data / "pfnano.root", "fixedGridRhoFastjetAll"
    analysis = {"jets": {"stored": "FatJet", "branches": "rawFactor"}, "events": {"branches": rho}}
    before = run(analysis, path)
    step = {"file": jec, "factor": "L1L2", "inputs": {"Rho": f"event.{rho}"}}
    with pytest.raises(ValueError, match="already corrected"):
        run(analysis | {"corrections": {"jec": step}}, path)
    after = run(analysis | {"corrections": {"jec": step | {"start": "raw"}}}, path)
    offset = before.pt * (1 - before.stored_rawFactor) - before[rho]
    expected = offset * (1 + 0.2 * abs(before.eta)) + 10
    assert_allclose(np.sort(after.pt.to_numpy()), np.sort(expected.to_numpy()), rtol=1e-6)


def test_a_step_can_be_for_some_samples_only(run, files, jec):
    samples = {"mc": {"files": str(files[0])}, "data": {"files": str(files[1])}}
    step = {"file": jec, "uncertainty": "Total", "samples": ["mc"]}
    rows = run(PLAIN | {"samples": samples, "corrections": {"jes": step}}, None)
    assert ak.all((rows.pt_jes_up == rows.pt) == (rows["sample"] == 1))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"factor": "Totl"}, "did you mean 'Total'"),
        ({"factor": "L1"}, "takes 'Rho'"),
        ({"factor": "L1", "inputs": {"rho": 3}}, "did you mean 'Rho'"),
        ({"factor": "Scale", "inputs": {"systematic": "no"}}, "Scale failed"),
        ({"factor": "Central"}, "events0.root.*Central failed"),
        ({"factor": "L2", "file": "absent.json"}, "cannot read corrections"),
    ],
)
def test_mistakes_are_named(run, files, jec, step, message):
    with pytest.raises(ValueError, match=message):
        run(PLAIN | {"corrections": {"jes": {"file": jec} | step}}, files[0])
