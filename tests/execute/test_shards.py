import shutil

import pytest

from execute.toy_job import Squares
from jetsmith.execute import execute, merge


def make_shards(folder, count, **options):
    job = Squares(folder / "marks", **options)
    return [execute(job, folder / "out.bin", shard=f"{i}/{count}").path for i in range(count)]


def join(shards, output):
    return merge(shards, output, find_job={"squares": Squares}.get)


@pytest.mark.parametrize("count", [1, 5, 20])
def test_merged_shards_equal_one_run_in_any_order(tmp_path, count):
    join(make_shards(tmp_path, count)[::-1], tmp_path / "merged.bin")
    job = Squares(tmp_path / "marks")
    assert (tmp_path / "merged.bin").read_bytes() == job.expected()
    assert job.computed() == list(range(12))


def test_shards_are_found_by_the_name_of_their_output(tmp_path):
    make_shards(tmp_path, 3)
    join([tmp_path / "out.bin"], tmp_path / "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == Squares(tmp_path / "marks").expected()


def test_a_finished_shard_is_not_done_again_nor_replaced_by_another_job(tmp_path):
    make_shards(tmp_path, 3)
    make_shards(tmp_path, 3)
    assert Squares(tmp_path / "marks").computed() == list(range(12))
    with pytest.raises(FileExistsError):
        make_shards(tmp_path, 3, offset=1)


def test_missing_repeated_and_damaged_shards_are_refused(tmp_path):
    shards, output = make_shards(tmp_path, 4), tmp_path / "merged.bin"
    with pytest.raises(ValueError, match="2 of 4 shards are missing: 1, 3"):
        join(shards[::2], output)
    with pytest.raises(ValueError, match="shard 2/4 is given twice"):
        join([*shards, shutil.copy(shards[2], tmp_path / "copy")], output)
    whole = shards[1].read_bytes()
    for damaged, message in [
        (whole[:-1], "cut short"),
        (whole[:500] + bytes(8) + whole[508:], "damaged"),
        (b"root", "not a jetsmith shard"),
        (whole.replace(b"format 1", b"format 2"), "version 2.*upgrade"),
    ]:
        shards[1].write_bytes(damaged)
        with pytest.raises(ValueError, match=message):
            join(shards, output)
    assert not list(tmp_path.glob("merged*"))


@pytest.mark.parametrize(
    ("count", "options", "named"),
    [(2, {"offset": 1}, "offset"), (2, {"length": 3}, "length"), (3, {}, "the number of shards")],
)
def test_shards_of_another_job_are_refused(tmp_path, count, options, named):
    (tmp_path / "other").mkdir()
    mixed = [make_shards(tmp_path, 2)[0], make_shards(tmp_path / "other", count, **options)[1]]
    with pytest.raises(ValueError, match=f"they differ in {named}"):
        join(mixed, tmp_path / "merged.bin")
