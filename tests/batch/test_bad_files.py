import logging
import shutil

import pytest
import uproot

import jetsmith as js
from batch.kit import MODEL, PLAIN, content, make_events, save_model, with_jets, write_events
from jetsmith.io import EventWriter, read_provenance
from learned.kit import toy_model

NORMALISED = PLAIN | {
    "samples": {"mc": {"cross_section": 2.0}},
    "histograms": {"pt": {"bins": 4, "range": [200, 600]}},
}


@pytest.fixture
def half_bad(tmp_path, monkeypatch):
    """Opens well, and gives its first 10 events. The next are damaged."""
    monkeypatch.setattr("jetsmith.io.writers._BLOCK_BYTES", 1)
    path = tmp_path / "half.root"
    with EventWriter(path) as writer:
        writer.write(make_events(10, 8))
        writer.write(make_events(10, 9))
        writer.finish({})
    with uproot.open(path) as file:
        key = file["Events"]["particles_pt"].basket_key(1)
    with path.open("r+b") as file:
        file.seek(key.fSeekKey)
        file.write(b"\xff" * 200)
    return path


@pytest.fixture
def unopenable(tmp_path, files):
    whole = files[0].read_bytes()
    (tmp_path / "truncated.root").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "garbage.root").write_bytes(whole[::-1])
    uproot.recreate(tmp_path / "treeless.root").close()
    return [tmp_path / f"{name}.root" for name in ("truncated", "garbage", "treeless", "missing")]


def test_all_inputs_that_do_not_open_are_named_before_any_work(run, files, unopenable):
    with pytest.raises(
        OSError, match=r"(?s)truncated.*garbage.*treeless.*missing.*--skip-bad-files"
    ):
        run(PLAIN, [files[0], *unopenable])
    assert not list(run.output.parent.glob("jets*"))


def test_skipped_files_add_neither_rows_nor_weights(run, files, unopenable, half_bad):
    good = run(NORMALISED, files[:2])
    histograms, flow = run.summary.histograms, run.summary.cut_flow
    rows = run(
        NORMALISED, [files[0], half_bad, *unopenable, files[1]], chunk_size=5, skip_bad_files=True
    )
    assert rows[["pt", "weight"]].to_list() == good[["pt", "weight"]].to_list()
    assert (run.summary.histograms, run.summary.cut_flow) == (histograms, flow)
    assert read_provenance(run.output)["skipped"] == list(map(str, [half_bad, *unopenable]))
    assert "half.root" in str(run.summary)


def test_a_run_without_one_readable_input_fails(run, unopenable):
    with pytest.raises(ValueError, match="no input could be read"):
        run(PLAIN, unopenable, skip_bad_files=True)
    assert not run.output.exists()


def fail_then_run(tmp_path, first, second, change=lambda: None, **options):
    """Return how many events the second run had to compute."""
    output, totals = tmp_path / "resumed.root", {}
    with pytest.raises(OSError, match=r"half\.root"):
        js.run(*first, output, chunk_size=10, threads=1)
    assert not output.exists()
    change()
    js.run(
        *second,
        output,
        chunk_size=10,
        progress=lambda stage, _, total: totals.update({stage: total}),
        **options,
    )
    js.run(*second, tmp_path / "fresh.root", **options)
    assert content(output) == content(tmp_path / "fresh.root")
    return totals["events"]


def test_finished_work_outlives_a_bad_file_that_is_then_skipped(tmp_path, files, half_bad):
    arguments = (NORMALISED, [*files[:2], half_bad])
    assert fail_then_run(tmp_path, arguments, arguments, skip_bad_files=True) == 10


def test_finished_work_outlives_a_new_list_and_cross_section(tmp_path, files, half_bad):
    second = (NORMALISED | {"samples": {"mc": {"cross_section": 5.0}}}, [files[1], files[0]])
    assert fail_then_run(tmp_path, (NORMALISED, [*files[:2], half_bad]), second) == 0


def test_a_changed_input_is_computed_again(tmp_path, files, half_bad):
    changing = shutil.copy(files[1], tmp_path / "changing.root")
    inputs = [files[0], changing]
    first, second = (PLAIN, [*inputs, half_bad]), (PLAIN, inputs)
    assert (
        fail_then_run(tmp_path, first, second, lambda: write_events(changing, make_events(25, 77)))
        == 25
    )


def test_a_changed_analysis_is_computed_again(tmp_path, files, half_bad, caplog):
    second = (with_jets(PLAIN, observables=[{"name": "tau2", "beta": 2}]), files[0])
    first = (with_jets(PLAIN, observables=[{"name": "tau2", "beta": 1}]), [files[0], half_bad])
    with caplog.at_level(logging.INFO, "jetsmith"):
        assert fail_then_run(tmp_path, first, second) == 40
    assert "the analysis changed" in caplog.text


def test_a_changed_model_is_computed_again(tmp_path, files, half_bad, caplog):
    model = save_model(tmp_path / "model.onnx", slope=0.001)
    analysis = PLAIN | {"taggers": {"mine": {"model": str(model), **MODEL}}}
    first, second = (analysis, [files[0], half_bad]), (analysis, files[0])
    with caplog.at_level(logging.INFO, "jetsmith"):
        assert fail_then_run(tmp_path, first, second, lambda: save_model(model, slope=0.002)) == 40
    assert "the model changed" in caplog.text


def test_a_changed_clustering_model_is_computed_again(tmp_path, files, half_bad, caplog):
    model = toy_model(tmp_path / "model.onnx")
    analysis = {"jets": {"algorithm": "learned", "model": str(model), "min_pt": 20}}
    first, second = (analysis, [files[0], half_bad]), (analysis, files[0])
    with caplog.at_level(logging.INFO, "jetsmith"):
        assert fail_then_run(tmp_path, first, second, lambda: toy_model(model, shift=1)) == 40
    assert "the model changed" in caplog.text


def test_an_input_is_never_the_output(files, tmp_path):
    path = shutil.copy(files[0], tmp_path / "a.root")
    with pytest.raises(ValueError, match="one of the inputs"):
        js.run(PLAIN, tmp_path / "*.root", path, overwrite=True)
