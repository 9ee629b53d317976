"""`jetsmith generate`, and users' files through the detector."""

import runpy
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from command_line import invoke
from jetsmith.io import read_provenance
from jetsmith.sim import calibrate, label_jets

ROOT = Path(__file__).resolve().parents[2]
TOPS = ["top", "--seed", "3", "--min-pt", "600", "--variation", "no-mpi"]  # as the fixture


def read_all(path, fields):
    return ak.concatenate(list(js.read(path, fields=fields)))


def same(first, second):
    return ak.array_equal(first, second, equal_nan=True, check_parameters=False)


def test_shards_with_a_detector_merge_into_what_python_gives(tmp_path, tops):
    output = tmp_path / "events.root"
    for shard in ("1/2", "0/2"):
        options = ["--detector", "cms", "--shard", shard, "--threads", 1]
        assert invoke("generate", *TOPS, "-n", 110, "-o", output, *options).exit_code == 0
    assert invoke("merge", output, "-o", output).exit_code == 0

    expected = js.simulate(tops[:110], seed=3)
    names = ["truth", "decays", "v0s", "track_jets", "generator_particles", "met_pt"]
    stored = read_all(output, [*names, "particles.*"])
    for name in ("id", "weight", "particles", *names):
        assert same(stored[name], expected[name]), name
    assert same(js.simulate(stored, seed=3).particles, expected.particles)
    provenance = read_provenance(output)
    assert (provenance["sample"]["min_pt"], provenance["sum_of_weights"]) == (600, 110)
    assert provenance["detector"]["card"]["solenoid"]["field"] == 3.8


def test_pileup_has_the_collision_energy_of_the_sample(tmp_path):
    output = tmp_path / "events.root"
    options = ["--collision-energy", 14000, "--detector", "atlas", "--threads", 1]
    assert invoke("generate", *TOPS, "-n", 1, "-o", output, *options).exit_code == 0
    card = read_provenance(output)["detector"]["card"]
    assert (card["pileup"]["collision_energy"], card["solenoid"]["field"]) == (14000, 2)


def test_a_file_of_no_events_and_an_existing_file(tmp_path):
    output = tmp_path / "none.parquet"
    assert invoke("generate", *TOPS, "-n", 0, "-o", output, "--threads", 1).exit_code == 0
    assert list(js.read(output)) == []
    again = invoke("generate", *TOPS, "-n", 5, "-o", output)
    assert (again.exit_code, "--overwrite" in again.output) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tpo"], "did you mean 'top'"),
        (["top", "--pileup", "20"], "--pileup needs --detector"),
        (["top", "--detector", "cmss"], "did you mean 'cms'"),
        (["mine.cmnd"], "no Pythia command file mine.cmnd"),
        (["top", "--command", "Top:al = on"], "does not understand"),
    ],
)
def test_mistakes_end_the_command_and_leave_nothing(tmp_path, arguments, message):
    result = invoke("generate", *arguments, "-n", 1, "-o", tmp_path / "events.root")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert message in result.output


def test_the_demo_sample_holds_boosted_top_quarks():
    path = Path(js.__file__).parent / "data" / "demo.root"
    events = read_all(path, ["particles", "partons", "decays"])
    jets = js.trim(
        js.cluster(events.particles, radius=1.0, min_pt=400), radius=0.2, min_fraction=0.05
    )
    contained = jets[label_jets(jets, events).contained == 1]
    assert path.stat().st_size < 1.1e6
    assert np.median(ak.flatten(contained.mass)) == pytest.approx(173, abs=5)


@pytest.fixture(scope="module")
def hepmc_file(tops, tmp_path_factory):
    path = tmp_path_factory.mktemp("hepmc") / "tops.hepmc"
    runpy.run_path(ROOT / "validation" / "hepmc_sample.py")["write_hepmc"]([tops[:20]], path)
    return path


def test_a_hepmc_file_gives_what_the_events_in_it_give(hepmc_file, tops):
    from sim.guns import PERFECT

    read, generated = (
        js.simulate(events, card=PERFECT) for events in (read_all(hepmc_file, ["truth"]), tops[:20])
    )
    assert ak.sum(ak.num(generated.v0s)) > 20
    for name in ("tracks", "v0s"):
        assert ak.almost_equal(read[name].pt, generated[name].pt)
    assert ak.almost_equal(read.tracks.d0, generated.tracks.d0, atol=1e-4)


def test_an_analysis_takes_a_hepmc_file_through_its_detector(hepmc_file, tmp_path):
    (tmp_path / "card.toml").write_text('base = "atlas"\nsolenoid.field = 1')
    detector = '[detector]\ncard = "card.toml"\nseed = 5\ncalibrate_jets = true'
    (tmp_path / "analysis.toml").write_text(f"{detector}\n[jets]\nradius = 1.0\nmin_pt = 100")
    options = ["-o", tmp_path / "jets.parquet", "--chunk-size", 7]
    result = invoke("run", tmp_path / "analysis.toml", hepmc_file, *options)
    assert result.exit_code == 0, result.output

    events = js.simulate(read_all(hepmc_file, ["truth"]), card=tmp_path / "card.toml", seed=5)
    jets = js.select(calibrate(js.cluster(events.particles, radius=1.0), card="atlas"), min_pt=100)
    written = ak.from_parquet(tmp_path / "jets.parquet")
    assert written.pt.to_numpy() == pytest.approx(ak.flatten(jets.pt).to_numpy(), rel=1e-6)
    assert 20 < ak.sum(written.contained) <= 40


def test_public_files_go_through_or_say_why_not(public_data):
    events = read_all(public_data / "last_event_issue.hepmc", ["truth", "particles"])
    found = js.simulate(events).particles
    true = events.particles[abs(events.particles.eta) < 2]
    assert ak.sum(found.pt[abs(found.eta) < 2]) == pytest.approx(ak.sum(true.pt), rel=0.3)
    with pytest.raises(ValueError, match="decay vertices"):
        js.simulate(next(js.read(public_data / "pfnano.root", recluster=True)))


def test_an_analysis_labels_the_jets_of_a_hepmc_file(hepmc_file, tops, tmp_path):
    cuts = {"radius": 1.0, "min_pt": 200}
    js.run({"jets": cuts}, [hepmc_file], tmp_path / "jets.root")
    expected = ak.flatten(label_jets(js.cluster(tops.particles[:20], **cuts), tops[:20]))
    with uproot.open(tmp_path / "jets.root") as file:
        contained = file["Jets/contained"].array()
    assert contained.to_list() == expected.contained.to_list()
    assert ak.any(contained)
