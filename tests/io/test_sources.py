"""What holds for any layout: chunks, threads, ids, column mappings, bad files and inputs."""

import functools
import http.server
import pickle
import re
import shutil
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import jetsmith as js
from io_files import ntuple_columns, write_ntuple
from jetsmith.io import BadFile, InputSettings, expand_inputs, open_source
from jetsmith.io.tables.base import Blocks
from jetsmith.jets.definition import JetInfo, read_info

CLUSTERS = {"pt": "cl_pt", "eta": "cl_eta", "phi": "cl_phi", "mass": "cl_m", "layer": "cl_layer"}


def read_all(files, **options):
    return ak.concatenate(list(js.read(files, **options)))


@pytest.mark.parametrize("container", ["TTree", "RNTuple", "Parquet"])
@pytest.mark.parametrize("chunk_size", [1, 7, 40])
def test_a_mapping_reads_any_table_in_any_chunks(tmp_path, container, chunk_size):
    path = write_ntuple(tmp_path / "no-telling-name", container)
    options = {"units": "mev", "weight": "w", "event": "number", "inputs": "clusters"}
    events = read_all(path, particles=CLUSTERS, chunk_size=chunk_size, **options)
    stored = ntuple_columns()
    assert ak.almost_equal(events.particles.pt, stored["cl_pt"] / 1000, rtol=1e-15)
    assert ak.almost_equal(events.particles.mass, stored["cl_m"] / 1000, rtol=1e-15)
    assert events.particles.eta.to_list() == stored["cl_eta"].to_list()
    assert events.particles.layer.to_list() == stored["cl_layer"].to_list()
    assert events.weight.to_list() == stored["w"].tolist()
    assert events.event.to_list() == stored["number"].tolist()
    assert events.entry.to_list() == list(range(40))
    assert read_info(events.particles).inputs == "clusters"


@pytest.mark.parametrize("container", ["TTree", "RNTuple", "Parquet"])
def test_threads_may_read_any_ranges_at_once(tmp_path, container):
    starts = np.random.default_rng(3).integers(0, 34, 40).tolist()
    path = write_ntuple(tmp_path / "file", container)
    with (
        open_source(path, InputSettings(particles=CLUSTERS)) as source,
        ThreadPoolExecutor(4) as pool,
    ):
        chunks = list(pool.map(lambda start: source.read(start, start + 7), starts))
    stored = ntuple_columns()["cl_pt"].to_list()
    assert [chunk.particles.pt.to_list() for chunk in chunks] == [stored[s : s + 7] for s in starts]


def test_small_chunks_decode_each_block_once():
    decoded = []

    def decode(numbers):
        decoded.extend(numbers)
        return [np.arange(100 * number, 100 * number + 100) for number in numbers]

    blocks = Blocks([0, 100, 200, 300], decode)
    values = [blocks.read(start, min(start + 7, 300)) for start in range(0, 300, 7)]
    assert np.concatenate(values).tolist() == list(range(300))
    assert decoded == [0, 1, 2]


def test_ten_times_the_events_take_the_same_memory(tmp_path):
    def peak(entries):
        path = write_ntuple(
            tmp_path / f"{entries}.root", columns=ntuple_columns(entries), step=1500
        )
        tracemalloc.start()
        for _ in js.read(path, particles=CLUSTERS):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60_000) < 1.2 * peak(6000)


def test_large_events_come_in_smaller_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("jetsmith.io.source._CHUNK_BYTES", 5000)
    chunks = list(js.read(write_ntuple(tmp_path / "a.root"), particles=CLUSTERS))
    assert len(chunks) > 3
    assert sum(map(len, chunks)) == 40


def test_a_mapping_without_a_mass_gives_massless_particles(tmp_path):
    mapping = {"px": "cl_pt", "py": "cl_m", "pz": "cl_eta"}
    particles = read_all(write_ntuple(tmp_path / "a.root"), particles=mapping).particles
    assert ak.almost_equal(particles.energy, particles.p)


def test_mapped_jets_come_hardest_first_with_their_constituents(tmp_path):
    pt = ak.Array([[[1.0, 2.0], [30.0]], [], [[5.0]]])
    columns = {
        "c_pt": pt,
        "c_angle": 0 * pt,
        "j_pt": ak.sum(pt, axis=2),
        "j_angle": 0 * pt[:, :, 0],
    }
    path = write_ntuple(tmp_path / "a.root", "RNTuple", columns)
    constituents = {"pt": "c_pt", "eta": "c_angle", "phi": "c_angle"}
    jets = {"pt": "j_pt", "eta": "j_angle", "phi": "j_angle"}
    for mappings in ({"jets": jets}, {}):
        events = read_all(path, constituents=constituents, radius=0.4, algorithm="kt", **mappings)
        assert events.jets.pt.to_list() == [[30, 3], [], [5]]
        assert events.jets.constituents.pt.to_list() == [[[30], [1, 2]], [], [[5]]]
        assert read_info(events.jets) == JetInfo("kt", 0.4)


def test_mapped_constituents_may_be_one_row_per_jet(tmp_path):
    events = read_all(write_ntuple(tmp_path / "a.root"), constituents=CLUSTERS)
    assert events.jets.constituents.pt[:, 0].to_list() == ntuple_columns()["cl_pt"].to_list()


def test_a_mapping_onto_a_known_layout_keeps_its_weights(public_data):
    path = public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    mapping = {name: f"Muon_{name}" for name in ("pt", "eta", "phi", "mass")}
    events = read_all(path, particles=mapping, fields=["particles", "genWeight"])
    assert events.weight.to_list() == events.genWeight.to_list() != [1] * 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no particles to cluster in a known layout.*jetsmith inspect"),
        ({"particles": CLUSTERS | {"pt": "cl_pT"}}, "did you mean 'cl_pt'"),
        ({"particles": CLUSTERS | {"eta": "w"}}, "'w' must hold a list of numbers"),
        ({"particles": {"pt": "cl_pt"}}, "needs the keys pt, eta, phi"),
        ({"particles": CLUSTERS, "tree": "ntupel"}, "did you mean 'ntuple'"),
        ({"particles": CLUSTERS, "weight": "W"}, "did you mean 'w'"),
        ({"particles": CLUSTERS, "units": "keV"}, "unknown unit"),
        ({"particles": CLUSTERS, "stored": "FatJet"}, "holds no stored jets"),
        ({"particle": CLUSTERS}, "did you mean 'particles'"),
        ({"units": "MeV"}, "units go with a column mapping"),
        ({"radius": 0}, "radius: should be greater than 0"),
        ({"chunk_size": 0}, "chunk size must be a positive integer"),
    ],
)
def test_mistaken_settings_are_no_bad_file(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read_all(write_ntuple(tmp_path / "a.root"), **options)


def test_ids_follow_the_content_and_not_the_name(tmp_path):
    first, other = write_ntuple(tmp_path / "a.root"), write_ntuple(tmp_path / "b.root")
    copy = shutil.copy(first, tmp_path / "with: colon [1].root")
    ids = [read_all(path, particles=CLUSTERS).id.to_list() for path in (first, copy, other)]
    assert ids[0] == ids[1]
    assert len(set(ids[0] + ids[2])) == 80


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def damage_a_basket(path):
    with uproot.open(path) as file:
        position = file["ntuple/cl_layer"].member("fBasketSeek")[2] + 110
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"\xff" * 20)


@pytest.mark.parametrize(
    ("container", "damage", "reason"),
    [
        ("TTree", Path.unlink, "no such file"),
        ("TTree", lambda path: path.write_bytes(b""), "empty"),
        ("TTree", lambda path: path.write_text("<html>404</html>"), "not a ROOT"),
        ("TTree", lambda path: path.write_bytes(b"root\0\0"), "corrupt or truncated"),
        ("TTree", lambda path: uproot.recreate(path).close(), "no TTree or RNTuple"),
        ("TTree", damage_a_basket, "corrupt"),
        ("TTree", cut_in_half, "truncated"),
        ("RNTuple", cut_in_half, "truncated"),
        ("Parquet", cut_in_half, "truncated"),
    ],
)
def test_a_bad_file_is_named_after_the_good_ones_were_read(tmp_path, container, damage, reason):
    good, bad = (write_ntuple(tmp_path / name, container) for name in ("good", "bad"))
    damage(bad)
    chunks = js.read([good, bad], particles=CLUSTERS)
    assert len(next(chunks)) == 40
    with pytest.raises(BadFile, match=reason) as caught:
        next(chunks)
    assert caught.value.path == str(bad)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_public_file_without_a_tree_is_a_bad_file(public_data):
    with pytest.raises(BadFile, match=r"bad_delphes\.root: the file holds no TTree"):
        open_source(public_data / "bad_delphes.root")


@pytest.fixture
def folder(tmp_path):
    for name in ("b.root", "a.root", "é c.root"):
        (tmp_path / name).touch()
    return tmp_path


def test_globs_are_sorted_and_missing_files_stay(folder):
    names = [Path(file).name for file in expand_inputs([folder / "gone", folder / "[ab].root"])]
    assert names == ["gone", "a.root", "b.root"]


def test_a_list_file_may_come_from_windows(folder):
    text = '# inputs\r\n.\\b.root  \r\n\r\n"é c.root"\r\na*.root\r\nroot://example.org//d.root'
    (folder / "FILES.TXT").write_bytes(text.encode("utf-8-sig"))
    local = [str(folder / name) for name in ("b.root", "é c.root", "a.root")]
    assert expand_inputs(folder / "FILES.TXT") == [*local, "root://example.org//d.root"]


def test_doubtful_inputs_are_refused(folder):
    (folder / "wide.txt").write_text("a.root", encoding="utf-16")
    (folder / "empty.txt").write_text("\n")
    for inputs, message in [
        ([], "no input files"),
        ([folder / "*.parquet"], "no file matches"),
        ([folder / "a.root", folder / "*.root"], r"a\.root is among the inputs 2 times"),
        ([folder / "wide.txt"], "save it as UTF-8"),
        ([folder / "empty.txt"], "names no files"),
    ]:
        with pytest.raises(ValueError, match=message):
            expand_inputs(inputs)


class RangeHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        path, wanted = Path(self.translate_path(self.path)), self.headers["Range"]
        if wanted is None or not path.is_file():
            return super().do_GET()
        start, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", wanted).groups())
        data = path.read_bytes()
        part = data[start : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        return self.wfile.write(part)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(RangeHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{serving.server_port}"
        serving.shutdown()


@pytest.mark.parametrize("container", ["TTree", "RNTuple", "Parquet"])
def test_a_url_gives_the_same_events_as_the_file(tmp_path, server, container):
    local = read_all(write_ntuple(tmp_path / "file", container), particles=CLUSTERS)
    assert (
        read_all(f"{server}/file", particles=CLUSTERS, chunk_size=25).to_list() == local.to_list()
    )
    with pytest.raises(BadFile, match="gone: no such file"):
        open_source(f"{server}/gone")


def test_a_server_without_ranges_is_not_blamed_on_the_file(tmp_path, server, monkeypatch):
    monkeypatch.delattr(RangeHandler, "do_GET")
    write_ntuple(tmp_path / "file")
    with pytest.raises(ValueError, match="does not answer range requests"):
        open_source(f"{server}/file")


def test_an_unknown_protocol_is_no_bad_file():
    with pytest.raises(ValueError, match="Protocol not known: htp"):
        open_source("htp://127.0.0.1/a.root")


def test_branches_named_like_nanoaod_in_another_tree_are_not_taken_for_it(tmp_path):
    columns = {f"Jet_{name}": ak.Array([[1.0]]) for name in ("pt", "eta", "phi", "mass")}
    with open_source(write_ntuple(tmp_path / "a.root", columns=columns)) as source:
        assert source.holds == {}


def test_a_mapped_tree_keeps_its_weights_and_event_numbers(tmp_path):
    stored = ntuple_columns()
    usual = {"Weight": stored["w"], "eventNumber": stored["number"], "lumi": np.full(40, 36.1)}
    path = write_ntuple(tmp_path / "a.root", columns=stored | usual)
    events = read_all(path, particles=CLUSTERS)
    assert events.weight.to_list() == stored["w"].tolist()
    assert events.event.to_list() == stored["number"].tolist()
    assert "lumi" not in events.fields


def test_mev_is_not_taken_for_gev(tmp_path):
    stored = ntuple_columns()
    path = write_ntuple(tmp_path / "a.root", columns=stored | {"cl_pt": stored["cl_pt"] * 10})
    with pytest.raises(ValueError, match=r"'cl_pt' reaches .*MeV"):
        read_all(path, particles=CLUSTERS)
    assert len(read_all(path, particles=CLUSTERS, units="GeV")) == 40


def test_the_keys_of_a_mapping_are_understood_or_queried(tmp_path):
    path, direction = (
        write_ntuple(tmp_path / "a.root"),
        {k: f"cl_{k}" for k in ("pt", "eta", "phi")},
    )
    assert "pdg_id" in read_all(path, particles=direction | {"pdgId": "cl_layer"}).particles.fields
    with pytest.raises(ValueError, match="did you mean 'mass' by 'mas'"):
        read_all(path, particles=direction | {"mas": "cl_m"})


def test_a_mapped_tree_offers_its_other_collections(tmp_path):
    stored = ntuple_columns()
    muons = {f"mu_{f}": stored[f"cl_{f}"][:, :2] for f in ("pt", "eta", "phi", "layer")}
    path = write_ntuple(tmp_path / "a.root", columns=stored | muons)
    found = read_all(path, fields=["mu"], particles=CLUSTERS, units="MeV").mu
    assert ak.almost_equal(found.pt, muons["mu_pt"] / 1000)
    assert found.layer.to_list() == muons["mu_layer"].to_list()


def test_a_tree_is_sized_without_reading_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Blocks, "read", None)
    settings = InputSettings(particles=CLUSTERS)
    with open_source(write_ntuple(tmp_path / "a.root"), settings) as source:
        assert source.chunk_size_for(["particles"]) == 1000


@pytest.mark.parametrize("container", ["TTree", "RNTuple", "Parquet"])
def test_chunks_for_workers_end_where_the_blocks_do(tmp_path, container):
    blocks = [dict.fromkeys(["pt", "eta", "phi"], ak.Array([[1.0]] * n)) for n in (7, 7, 30, 2, 3)]
    path = tmp_path / ("a.parquet" if container == "Parquet" else "a.root")
    if container == "Parquet":
        ak.to_parquet_row_groups(map(ak.Array, blocks), path)
    else:
        with uproot.recreate(path) as file:
            make = file.mktree if container == "TTree" else file.mkrntuple
            tree = make("Events", blocks[0])
            for block in blocks[1:]:
                tree.extend(block)
    settings = InputSettings(particles={name: name for name in blocks[0]})
    with open_source(path, settings) as source:
        assert source.chunk_edges(["particles"], 10) == [0, 7, 14, 24, 34, 44, 49]
        assert source.chunk_edges(["particles"], 20) == [0, 14, 29, 44, 49]
        assert source.chunk_edges(["particles"], 1000) == [0, 49]


def test_events_without_particles_come_in_larger_chunks(public_data):
    with open_source(public_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root") as source:
        assert source.chunk_size_for(["jets", "Muon"]) == 10_000


def test_uproots_dictionary_of_trees_is_refused():
    with pytest.raises(TypeError, match="option tree"):
        js.read({"a.root": "Runs"})


def test_true_takes_the_usual_stored_jets(public_data):
    assert ak.count(read_all(public_data / "uproot-issue513.root", stored=True).jets.pt) == 60
    with pytest.raises(ValueError, match="holds no stored jets"):
        read_all(public_data / "pythia6.dat", stored=True)


def test_an_empty_file_need_not_have_the_fields(public_data):
    assert list(js.read(public_data / "nano_dy_empty.root", fields=["jets.constituents"])) == []


def test_chunks_that_are_taken_for_events_say_so(folder):
    chunks = js.read(folder / "a.root")
    with pytest.raises(AttributeError, match="for events in"):
        _ = chunks.particles
    with pytest.raises(TypeError, match="for events in"):
        chunks[0]
    with pytest.raises(TypeError, match="loop over the chunks"):
        js.cluster(chunks, radius=0.4)


def test_a_folder_is_named_as_one(folder):
    with pytest.raises(BadFile, match="this is a folder"):
        next(js.read(folder))
