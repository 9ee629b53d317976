"""The quark-gluon study, on generated events and on files in the layout of the CMS Open Data."""

import json
from dataclasses import replace

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from command_line import invoke
from io_files import padded_jets, write_mod, write_mod_sets, write_ntuple
from jetsmith.studies.quark_gluon import generated, learned, samples
from jetsmith.studies.quark_gluon.plan import PLANS
from jetsmith.studies.stages import Study
from toy_flavours import toy_jets

SIMULATED, RECORDED = (0.8, 0.4), (0.65, 0.2)
JEC = 1.05


def write_toys(path, seed, count, fractions, *, simulated):
    """Two jets to an event. Every tenth is badly measured, and every 50th has no true jet."""
    rng, rows = np.random.default_rng(seed), np.arange(count)
    eta = rng.uniform(-1.3, 1.3, count)
    quarks = np.where(abs(eta) > 0.65, *fractions)
    jets = toy_jets(seed + 1, count, quarks, pt=(455, 545), eta=eta, sizes=(3, 14))
    own = {"pt": jets.pt, "y": jets.rapidity, "phi": jets.phi, "m": jets.mass, "eta": jets.eta}
    own = {name: ak.to_numpy(values) for name, values in own.items()}
    flat = ak.flatten(jets.constituents)
    names = {"pt": "pt", "y": "eta", "phi": "phi", "pid": "pdg_id"}
    particles = {name: ak.to_numpy(flat[field]) for name, field in names.items()}
    particles |= {"m": np.zeros(len(flat)), "vertex": np.zeros(len(flat))}
    raw = own | {"pt": own["pt"] / JEC, "m": own["m"] / JEC}
    sets = {
        "jets_i": {"rn": 0 * rows + seed, "lbn": 0 * rows, "evn": rows // 2},
        "jets_f": {f"jet_{name}": values for name, values in raw.items()},
        "pfcs": particles | {"pt": particles["pt"] / JEC},
    }
    sets["jets_i"]["quality"] = np.where(rows % 10, 3, 1)
    sets["jets_f"] |= {"jec": np.full(count, JEC), "weight": rng.uniform(1e-6, 2e-6, count)}
    if simulated:
        sets["gens"], sets["jets_i"]["hard_pid"] = particles, ak.to_numpy(jets.parton)
        sets["jets_f"] |= {f"gen_jet_{n}": np.where(rows % 50 != 1, v, -1) for n, v in own.items()}
    write_mod_sets(path, sets, ak.to_numpy(ak.num(jets.constituents)))
    return (own["pt"] >= 475) & (own["pt"] < 525)


@pytest.fixture(scope="module")
def mod(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mod")
    inside = [write_toys(folder / f"sim{n}.h5", n, 9000, SIMULATED, simulated=True) for n in (2, 4)]
    recorded = write_toys(folder / "cms.h5", 6, 12_000, RECORDED, simulated=False)
    return folder, np.concatenate(inside), recorded


def read(folder, study, plan=PLANS["smoke"]):
    return samples.read(study, plan, [str(folder / "sim*.h5")], [str(folder / "cms.h5")])


def values(estimates):
    return [estimate["value"] for estimate in estimates]


def test_generated_events_go_through_every_step(tmp_path):
    results = js.studies.run("quark-gluon", tmp_path, size="smoke", threads=1)
    assert sum(results["samples"]["window"]["simulation, true"].values()) > 700
    for name in ("labels", "labels_data"):
        np.testing.assert_allclose(values(results["fractions"][name]), [0.68, 0.53], atol=0.13)
    assert results["unfolding"]["true"]["ndf"] > 60
    assert sum(map(len, results["unfolded"]["fits"].values())) == 30
    assert (tmp_path / "report.html").read_text().count("<img") >= 12


def test_mod_files_give_the_fractions_of_the_data(mod, tmp_path):
    folder, simulated, recorded = mod
    files = ["--data", str(folder / "cms.h5"), "--simulation", str(folder / "sim*.h5")]
    arguments = ["study", "quark-gluon", "--size", "smoke", "--threads", "1", "-o", str(tmp_path)]
    outcome = invoke(*arguments, *files)
    assert outcome.exit_code == 0
    results = json.loads((tmp_path / "results.json").read_text())
    rows = np.arange(len(simulated))
    assert {name: sum(n.values()) for name, n in results["samples"]["window"].items()} == {
        "simulation, true": simulated[rows % 50 != 1].sum(),
        "simulation, measured": simulated[rows % 10 != 0].sum(),
        "data, measured": recorded[rows[: len(recorded)] % 10 != 0].sum(),
    }
    np.testing.assert_allclose(values(results["fractions"]["labels"]), SIMULATED, atol=0.025)
    closure = results["unfolding"]
    assert "true" not in closure
    assert closure["measured"]["chi2_after"] < closure["measured"]["chi2_before"] / 3
    np.testing.assert_allclose(values(results["fractions"]["labels_unfolded"]), RECORDED, atol=0.07)
    for name, expected in (("topics", SIMULATED), ("topics_unfolded", RECORDED)):
        for found, fraction in zip(results["fractions"][name], expected, strict=True):
            assert abs(found["value"] - fraction) < 3 * found["error"] < 0.2
    compared = ["topics - labels", "topics_unfolded - labels_unfolded"]
    assert list(results["fractions"]["closure"]) == compared
    assert results["prior"]["auc"]["multiplicity"]["topics"]["value"] > 0.9
    assert len(results["unfolded"]["dimension"]["topics"]["gg / qq"]["values"]) > 5


def test_a_thinned_sample_keeps_whole_events_and_its_jets_in_line(mod, tmp_path):
    study = Study(tmp_path, "smoke")
    whole, _ = read(mod[0], study)
    thin, _ = read(mod[0], study, replace(PLANS["smoke"], most_jets=3000))
    true, events = thin.level("true"), whole.level("true")["event"]
    assert len(true) == pytest.approx(3000, rel=0.1)
    assert np.isin(events, true["event"]).sum() == len(true)
    jets = thin.jets("true", true.inside())
    assert ak.num(jets.constituents).to_list() == true.window()["multiplicity"].tolist()


def test_networks_never_see_an_event_of_the_window(mod, tmp_path):
    study = Study(tmp_path, "smoke")
    simulation, _ = read(mod[0], study)
    split = study.stage("split", learned._split, simulation=simulation, reach=(435, 565), most=999)
    window = simulation.level("true").window()
    assert split["window"].pt.to_list() == window["pt"].tolist()
    assert len(split["training"]) in (998, 999)
    assert not np.isin(split["events"], window["event"]).any()


def test_jets_are_paired_by_direction_and_none_is_lost(tmp_path):
    def source(work):
        def jets(pt, phi):
            return ak.zip({"pt": pt, "eta": 0.0, "phi": phi, "mass": 0.0})

        fields = {
            "weight": [1.0, 2.0, 3.0],
            "parton": [[1, 21], [2], []],
            "true": jets([[500, 490], [480], []], [[0, 3.1], [1], []]),
            "measured": jets([[491, 489], [470], [460]], [[-3.1, 0.1], [2], [0]]),
        }
        return {"events": ak.zip(fields, depth_limit=1)}

    rows = generated.paired(Study(tmp_path, "smoke").stage("source", source))
    assert rows.true.pt.to_list() == [500, 490, 480, None, None]
    assert rows.measured.pt.to_list() == [489, 491, None, 470, 460]
    assert rows.parton.to_list() == [1, 21, 2, 0, 0]
    assert rows.weight.to_list() == [1, 1, 2, 2, 3]
    assert len(set(rows.event.to_list())) == 3


@pytest.mark.parametrize(
    ("data", "simulation", "message"),
    [
        ("cms.h5", None, "go together"),
        ("sim.h5", "cms.h5", "cms.h5 does not pair measured jets with generated ones"),
        ("gen.h5", "sim.h5", "gen.h5 holds only generated jets"),
        ("ntuple.root", "sim.h5", "ntuple.root is not in the MOD layout"),
        ("cms.h5", "soft.h5", "soft.h5.*hard_pid"),
    ],
)
def test_files_that_do_not_fit_their_role_are_refused_at_once(tmp_path, data, simulation, message):
    for level in ("cms", "gen"):
        write_mod(tmp_path / f"{level}.h5", padded_jets(), level)
    write_mod(tmp_path / "soft.h5", padded_jets(), "sim")
    write_toys(tmp_path / "sim.h5", 0, 10, SIMULATED, simulated=True)
    write_ntuple(tmp_path / "ntuple.root")
    given = {"data": data, "simulation": simulation}
    files = {role: str(tmp_path / name) for role, name in given.items() if name}
    with pytest.raises(ValueError, match=message):
        js.studies.run("quark-gluon", tmp_path / "study", size="smoke", **files)
    assert not (tmp_path / "study").exists()


def test_data_without_jets_in_the_window_are_named(tmp_path):
    write_toys(tmp_path / "sim.h5", 0, 50, SIMULATED, simulated=True)
    write_mod(tmp_path / "cms.h5", padded_jets(), "cms")
    with pytest.raises(ValueError, match="no jet of the data has a pT from 475 to 525"):
        read(tmp_path, Study(tmp_path / "study", "smoke"))
