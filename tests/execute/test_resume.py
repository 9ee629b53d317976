import logging

import awkward as ak
import numpy as np
import pytest

from execute.toy_job import Squares
from jetsmith.execute import execute, whole_file
from jetsmith.execute.results import decode, encode


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "squares.bin"


def interrupted(marks, output, **options):
    """Leave units 0 to 7 or more finished, and return the journal's path."""
    with pytest.raises(ValueError, match="unit 8 is bad") as caught:
        execute(Squares(marks, faults={8: "raise"}, **options), output, threads=1)
    assert "Finished work is kept" in caught.value.__notes__[0]
    assert not output.exists()
    return output.with_name(output.name + ".unfinished") / "units"


@pytest.mark.parametrize("resources", [{"threads": 1}, {"threads": 3}, {"workers": 2}])
def test_every_executor_gives_the_same_output_and_leaves_nothing_else(tmp_path, output, resources):
    job, reports = Squares(tmp_path / "marks"), []
    execute(job, output, progress=lambda *report: reports.append(report), **resources)
    assert output.read_bytes() == job.expected()
    assert list(output.parent.iterdir()) == [output]
    assert job.computed() == list(range(12))
    assert ("events", 12, 12) in reports


def test_a_second_run_does_only_what_is_missing(tmp_path, output):
    interrupted(tmp_path / "first", output)
    job = Squares(tmp_path / "second")
    execute(job, output)
    assert output.read_bytes() == job.expected()
    assert job.computed() == [8, 10, 11]  # unit 9 was under way, and was kept too


def test_a_changed_recipe_is_noticed_and_named(tmp_path, output, caplog):
    interrupted(tmp_path / "first", output)
    job = Squares(tmp_path / "second", offset=5)
    with caplog.at_level(logging.INFO, "jetsmith"):
        execute(job, output)
    assert output.read_bytes() == job.expected()
    assert "the offset changed" in caplog.text


def test_a_run_with_another_recipe_does_not_destroy_finished_work(tmp_path, output):
    interrupted(tmp_path / "first", output)
    interrupted(tmp_path / "mistake", output, offset=5)
    job = Squares(tmp_path / "third")
    execute(job, output)
    assert (output.read_bytes(), job.computed()) == (job.expected(), [8, 10, 11])


def test_a_journal_torn_or_damaged_anywhere_gives_the_right_output(tmp_path, output):
    journal = interrupted(tmp_path / "first", output)
    whole = journal.read_bytes()
    places = [0, 5, 24, 25, 40, *np.random.default_rng(1).integers(30, len(whole), 15)]
    for number, place in enumerate(places):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        zeroed = whole[:place] + bytes(len(whole) - place)
        for damaged in [whole[:place], zeroed] + [flipped] * int(place >= 25):
            journal.parent.mkdir(exist_ok=True)
            journal.write_bytes(damaged)
            job = Squares(tmp_path / f"marks{number}")
            execute(job, output, overwrite=True)
            assert output.read_bytes() == job.expected()


def test_failed_units_reach_the_assembly_and_are_tried_again(tmp_path, output):
    assert execute(Squares(tmp_path / "a", faults={2: "fail"}), output) == ["unit 2 failed"]
    with pytest.raises(ValueError, match="unit 8"):
        execute(Squares(tmp_path / "b", faults={2: "fail", 8: "raise"}), output, overwrite=True)
    job = Squares(tmp_path / "c")
    assert execute(job, output, overwrite=True) == []
    assert output.read_bytes() == job.expected()


def test_an_existing_output_is_refused_before_any_work_and_survives_a_failure(tmp_path, output):
    output.write_text("precious")
    job = Squares(tmp_path / "marks", faults={3: "raise"})
    with pytest.raises(FileExistsError, match="--overwrite"):
        execute(job, output)
    assert job.computed() == []
    with pytest.raises(ValueError, match="unit 3"):
        execute(job, output, overwrite=True)
    assert output.read_text() == "precious"


def test_a_file_that_appears_meanwhile_is_not_replaced(output):
    def write_both():
        with whole_file(output) as draft:
            draft.write_text("ours")
            output.write_text("theirs")

    with pytest.raises(FileExistsError):
        write_both()
    assert [path.read_text() for path in output.parent.iterdir()] == ["theirs"]


def test_a_second_run_at_one_output_is_refused(tmp_path, output):
    with whole_file(output) as draft:
        draft.write_text("first")
        with pytest.raises(BlockingIOError, match="another run is writing"):
            execute(Squares(tmp_path / "marks"), output, overwrite=True)
    assert output.read_text() == "first"


def test_a_link_keeps_pointing_to_the_output(tmp_path, output):
    output.symlink_to(tmp_path / "elsewhere.bin")
    job = Squares(tmp_path / "marks")
    execute(job, output)
    assert (tmp_path / "elsewhere.bin").read_bytes() == job.expected()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out", {"overwrite": True}, "not a regular file"),
        ("nowhere/x", {}, "does not exist"),
        ("x", {"workers": 0}, "workers"),
        ("x", {"workers": 2, "scheduler": "unused"}, "not both"),
        ("x", {"shard": "4/4"}, "from 0 to N"),
    ],
)
def test_bad_options_are_named(tmp_path, output, name, options, message):
    with pytest.raises((ValueError, OSError), match=message):
        execute(Squares(tmp_path / "marks"), tmp_path / name, **options)


def test_a_worker_that_dies_is_replaced_but_not_for_ever(tmp_path, output):
    job = Squares(tmp_path / "marks", faults={3: "die once", 9: "die"})
    with pytest.raises(ChildProcessError, match="died twice on 9"):
        execute(job, output, workers=1)
    assert job.computed()[:10] == [0, 1, 2, 3, 3, 4, 5, 6, 7, 8]


def test_a_workers_error_reaches_the_caller(tmp_path, output):
    with pytest.raises(ValueError, match="unit 0 is bad"):
        execute(Squares(tmp_path / "marks", 1, faults={0: "raise"}), output, workers=1)
    assert list(output.parent.iterdir()) == []


def test_results_survive_storage():
    lists = ak.Array([[{"x": 1.5, "n": None}], [], [{"x": 2.0, "n": 3}]])[::-1]
    image = np.arange(24, dtype=np.float32).reshape(2, 3, 4).T
    back = decode(encode({"odd": np.ones(3, bool), "lists": lists, "image": image, "n": [1, "a"]}))
    assert ak.array_equal(back["lists"], lists, same_content_types=False)
    np.testing.assert_array_equal(back["image"], image, strict=True)
    assert back["n"] == [1, "a"]
    assert decode(encode({"none": np.empty((0, 3))}))["none"].shape == (0, 3)
