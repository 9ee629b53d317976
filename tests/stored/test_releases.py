"""Files that earlier releases wrote still give the same values, and newer ones are refused."""

import json
import shutil
from pathlib import Path

import awkward as ak
import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from batch.kit import read_rows
from command_line import invoke
from jetsmith.batch.analysis import load_analysis
from jetsmith.io import description
from jetsmith.sim.card import load_card
from jetsmith.stats.topics.tables.files import read_histograms
from jetsmith.train import training_file
from jetsmith.train.checkpoints import Checkpoint, State
from jetsmith.train.unfolding.files import unfold
from stored.readers import READERS

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/values.json"))
NEWER = "format version 99, and this jetsmith reads up to 1; upgrade"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def assert_as_stored(path, release):
    expected = json.loads((release / "values.json").read_text())[path.name]
    found = READERS[path.name](path)
    for name, values in expected.items():
        if np.asarray(values).dtype.kind == "f":
            assert_allclose(found[name], values, rtol=1e-5, err_msg=name)
        else:
            assert found[name] == values, name


@pytest.mark.parametrize("name", READERS)
def test_a_stored_file_gives_its_values(release, name):
    assert_as_stored(release / name, release)


@pytest.mark.parametrize("name", ["events.root", "jets.root", "matrix.npz"])
def test_stored_shards_merge(release, name, tmp_path):
    arguments = ["merge", str(release / name), "-o", str(tmp_path / name)]
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    assert_as_stored(tmp_path / name, release)


def test_a_stored_analysis_writes_what_it_did(release, tmp_path):
    js.run(release / "analysis.toml", release / "events.root", tmp_path / "jets.root")
    now, then = read_rows(tmp_path / "jets.root"), read_rows(release / "jets.root")
    assert ak.almost_equal(now[then.fields], then, rtol=1e-5)


def test_scale_factors_that_disagree_on_their_input_are_called_damaged(release, tmp_path):
    document = json.loads((release / "scale_factors.json").read_text())
    untagged = json.dumps(document["corrections"][1]).replace('"pt"', '"other"')
    document["corrections"][1] = json.loads(untagged)
    (tmp_path / "altered.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged: tagged takes 'pt'"):
        READERS["scale_factors.json"](tmp_path / "altered.json")


def test_a_stored_card_keeps_its_changes(release):
    assert load_card(str(release / "card.toml")).solenoid.field == 3


@pytest.mark.parametrize(
    "load",
    [
        load_analysis,
        lambda path: load_card(str(path)),
        lambda path: training_file.run(path, None),
        unfold,
    ],
    ids=["analysis", "card", "training", "unfolding"],
)
def test_newer_settings_are_refused_before_their_keys(load, tmp_path):
    (path := tmp_path / "newer.toml").write_text("version = 99\n[unheard_of]\n")
    with pytest.raises(ValueError, match=NEWER):
        load(path)


def test_an_analysis_may_state_its_version():
    jets = {"jets": {"radius": 1.0}}
    assert load_analysis(jets | {"version": 1}).recipe == load_analysis(jets).recipe
    with pytest.raises(ValueError, match="must be 1 or a later one, not '1'"):
        load_analysis(jets | {"version": "1"})


@pytest.mark.parametrize("name", ["cuts.json", "masses.json", "scale_factors.json"])
def test_newer_calibrations_are_refused(name, tmp_path):
    marker = b'format_version\\": '
    data = (RELEASES[-1] / name).read_bytes()
    (tmp_path / name).write_bytes(data.replace(marker + b"1", marker + b"99"))
    with pytest.raises(ValueError, match=NEWER):
        READERS[name](tmp_path / name)


def test_a_newer_model_is_refused(tmp_path):
    model = onnx.load(RELEASES[-1] / "network.onnx")
    onnx.helper.set_model_props(model, {"jetsmith": '{"format_version": 99, "unheard_of": 1}'})
    onnx.save(model, tmp_path / "newer.onnx")
    with pytest.raises(ValueError, match=NEWER):
        js.Tagger(tmp_path / "newer.onnx")


def test_newer_distances_shards_and_checkpoints_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", jetsmith_emd_format=99)
    with pytest.raises(ValueError, match=NEWER):
        js.emd.load(tmp_path / "newer.npz")

    shard = Path(shutil.copy(RELEASES[-1] / "matrix.npz.shard-0-of-1", tmp_path))
    shard.write_bytes(shard.read_bytes().replace(b"format 1\n", b"format 99\n"))
    result = invoke("merge", str(shard), "-o", str(tmp_path / "m.npz"))
    assert NEWER in result.output

    Checkpoint(tmp_path, {"format_version": 99}, overwrite=False).save(State())
    with pytest.raises(ValueError, match=NEWER):
        Checkpoint(tmp_path, {}, overwrite=False).load()


@pytest.mark.parametrize("name", ["jets.root", "jets.parquet"])
def test_no_reader_takes_a_newer_table_and_no_job_skips_it(name, tmp_path, monkeypatch):
    monkeypatch.setattr(description, "FORMAT_VERSION", 0)
    path, output = RELEASES[-1] / name, tmp_path / "out.root"
    level = f'files = "{path}"\ncolumns = "pt"\n'
    (tmp_path / "u.toml").write_text(f"[truth]\n{level}[reco]\n{level}[data]\n{level}")
    for read in [
        lambda: list(js.read(path)),
        lambda: js.run({"jets": {"stored": True}}, path, output, skip_bad_files=True),
        lambda: read_histograms(f"{RELEASES[-1] / 'jets.parquet'}:pt", None),
        lambda: unfold(tmp_path / "u.toml"),
    ]:
        with pytest.raises(ValueError, match=r"format version 1, .* upgrade"):
            read()
