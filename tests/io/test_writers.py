import json
import os
import subprocess
import sys

import awkward as ak
import hist
import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot

import jetsmith as js
from jetsmith.io import (
    BadFile,
    EventWriter,
    TableWriter,
    description,
    format_of,
    read_provenance,
    writers,
)
from jetsmith.jets.definition import JetInfo, read_info

pytestmark = pytest.mark.parametrize("suffix", [".root", ".parquet"])


def jet_columns(rows=20):
    rng = np.random.default_rng(1)
    counts = rng.integers(0, 6, rows)
    particles = {name: rng.uniform(0.1, 2, counts.sum()) for name in ("pt", "eta", "phi", "mass")}
    return {
        "entry": np.arange(rows),
        "weight": rng.normal(size=rows),
        **{name: rng.uniform(0.1, 2, rows) for name in ("pt", "eta", "phi", "mass")},
        "passed": rng.random(rows) < 0.5,
        "image": rng.random((rows, 2, 3, 3), dtype=np.float32),
        "lund_kt": ak.unflatten(rng.random(2 * rows), np.full(rows, 2)),
        "constituents": ak.unflatten(ak.zip(particles), counts),
    }


def write(path, columns, step, **finish):
    with TableWriter(path) as writer:
        for start in range(0, max(len(columns["pt"]), 1), step):
            writer.write({name: column[start : start + step] for name, column in columns.items()})
        writer.finish(**{"provenance": {}} | finish)
    return path


def load(path):
    if path.suffix == ".parquet":
        return ak.from_parquet(path)
    with uproot.open(path) as file:
        assert file.classname_of("Jets") == "TTree"
        return file["Jets"].arrays()


@pytest.mark.parametrize("step", [1, 7, 20])
def test_other_readers_get_what_was_written(tmp_path, monkeypatch, suffix, step):
    monkeypatch.setattr(writers, "_BLOCK_BYTES", 1000)
    columns = jet_columns()
    table = load(write(tmp_path / f"jets{suffix}", columns, step))
    for name in ("entry", "weight", "passed", "image", "lund_kt"):
        assert ak.array_equal(table[name], columns[name]), name
    assert ak.array_equal(table.constituents_eta, columns["constituents"].eta)


def test_no_rows_make_a_valid_file_of_the_full_type(tmp_path, suffix):
    empty = load(write(tmp_path / f"empty{suffix}", jet_columns(0), 5))
    assert len(empty) == 0
    assert empty.type.content == load(write(tmp_path / f"a{suffix}", jet_columns(), 5)).type.content
    assert list(js.read(tmp_path / f"empty{suffix}")) == []


def test_jets_read_back_with_their_constituents_and_definition(tmp_path, suffix):
    columns = jet_columns()
    provenance = {"jet_info": {"algorithm": "kt", "radius": 0.6}, "inputs": ["données/ü.root"]}
    path = write(tmp_path / f"jets{suffix}", columns, 7, provenance=provenance)
    events = ak.concatenate(list(js.read(path, chunk_size=3)))
    jets = ak.flatten(events.jets)
    assert events.weight.to_list() == columns["weight"].tolist()
    assert jets.constituents.to_list() == columns["constituents"].to_list()
    assert ak.array_equal(jets.image, columns["image"])
    assert read_info(jets) == JetInfo("kt", 0.6)
    assert read_provenance(path) == provenance


def test_histograms_lie_beside_the_table(tmp_path, suffix):
    histogram = hist.Hist.new.Reg(2, 0, 2).Weight().fill([0.5, 0.5, 9], weight=[2, -1, 3])
    path = write(tmp_path / f"jets{suffix}", jet_columns(), 20, histograms={"mass": histogram})
    if suffix == ".root":
        with uproot.open(path) as file:
            assert file.classname_of("mass") == "TH1D"
            values, variances = file["mass"].values(flow=True), file["mass"].variances(flow=True)
    else:
        stored = json.loads(pq.read_metadata(path).metadata[b"jetsmith_histograms"])["mass"]
        values, variances = stored["values"], stored["variances"]
    assert (list(values), list(variances)) == ([0, 1, 0, 3], [0, 5, 0, 9])


def test_events_read_back_with_the_same_values_types_and_ids(public_data, tmp_path, suffix):
    fields = ["particles.*", "jets.*", "jets.constituents.*", "jets.vertices", "partons", "Muon_pt"]
    (events,) = js.read(public_data / "pfnano.root", fields=fields)
    with EventWriter(tmp_path / f"events{suffix}") as writer:
        writer.write(events[:4])
        writer.write(events[4:])
        writer.finish({})
    (back,) = js.read(tmp_path / f"events{suffix}", fields=fields)
    assert back.type == events.type
    assert ak.array_equal(back, events, equal_nan=True)


def test_a_column_that_changes_is_refused(tmp_path, suffix):
    with TableWriter(tmp_path / f"jets{suffix}") as writer:
        writer.write({"pt": np.ones(2, dtype=np.float32)})
        with pytest.raises(ValueError, match="'pt' was float32 at first, but is float64"):
            writer.write({"pt": np.ones(2)})
        with pytest.raises(ValueError, match="differ in length"):
            writer.write({"pt": np.ones(2), "eta": np.ones(3)})


def test_a_newer_format_is_refused(tmp_path, monkeypatch, suffix):
    path = write(tmp_path / f"jets{suffix}", jet_columns(), 20)
    monkeypatch.setattr(description, "FORMAT_VERSION", 0)
    with pytest.raises(ValueError, match=r"format version 1.*upgrade jetsmith"):
        next(js.read(path))


# The limit on a file's size makes writes fail part of the way, as a full disk does.
FILL_THE_DISK = """
import os, resource, sys
import numpy as np
from jetsmith.io import TableWriter

def write():
    with TableWriter(sys.argv[1]) as writer:
        writer.write({"pt": np.random.default_rng(1).random(5000)})
        writer.finish({"note": "x" * 100})

write()
size = os.path.getsize(sys.argv[1])
for limit in [*range(0, size - 20, size // 20), size - 1]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        write()
    except OSError:
        continue
    sys.exit(f"no error with room for {limit} of {size} bytes")
"""


def test_a_full_disk_raises_wherever_it_strikes(tmp_path, suffix):
    command = [sys.executable, "-c", FILL_THE_DISK, os.fspath(tmp_path / f"jets{suffix}")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_extension_picks_the_format(suffix):
    assert format_of(f"JETS{suffix.upper()}") == suffix[1:]
    with pytest.raises(ValueError, match=r"must end in \.root or \.parquet"):
        format_of(f"jets{suffix}.csv")


def test_one_changed_bit_is_noticed(tmp_path, suffix):
    values = np.random.default_rng(6).random(20_000).astype(np.float32)
    path = write(
        tmp_path / f"jets{suffix}", dict.fromkeys(["pt", "eta", "phi", "mass"], values), 20_000
    )
    data = bytearray(path.read_bytes())
    data[40_000] ^= 1
    path.write_bytes(data)
    with pytest.raises(BadFile, match="corrupt"):
        list(js.read(path))
