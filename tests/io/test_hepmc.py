import gzip
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pyhepmc
import pytest

import jetsmith as js
from jetsmith.io import BadFile, open_source
from jetsmith.io.inspection import inspect
from jetsmith.io.tables import hepmc
from jetsmith.jets.definition import read_info

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A K_S flies 30 mm and decays; a neutrino and a photon come straight from the collision.
EVENT = """E {number} 2 7
U GEV MM
W -2.5 7
P 1 0 2212 0 0 10 10 0 4
P 2 0 2212 0 0 -10 10 0 4
V -1 0 [1,2] @ 0 0 1 0
P 3 -1 310 4 0 0 4.031 0.498 2
P 4 -1 12 -2 0 0 2 0 1
P 5 -1 22 0 {number}.5 0 {number}.5 0 1
V -2 0 [3] @ 30 0 1 30.2
P 6 -2 211 2 0.2 0 2.015 0.14 1
P 7 -2 -211 2 -0.2 0 2.015 0.14 1
"""


def listing(events=5):
    body = "".join(EVENT.format(number=number) for number in range(events))
    marks = "HepMC::Asciiv3-{}_EVENT_LISTING\n"
    return f"HepMC::Version 3.02.05\n{marks.format('START')}W a b\n{body}{marks.format('END')}"


def read(path, data=None, **options):
    if data is not None:
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return ak.concatenate(list(js.read(path, fields=["particles.*", "truth"], **options)))


@pytest.mark.parametrize(
    ("name", "entries"),
    [("sk_example_HS.hepmc.zst", 25), ("last_event_issue.hepmc", 1), ("pythia6.dat", 1)],
)
def test_public_files_agree_with_pyhepmc(public_data, name, entries):
    events = read(public_data / name, chunk_size=7)
    assert len(events) == entries
    with pyhepmc.open(public_data / name) as file:
        others = list(file)
    for event, other in zip(events, others, strict=True):
        theirs = other.numpy.particles
        columns = [theirs.px, theirs.py, theirs.pz, theirs.e, theirs.pid, theirs.status]
        ours = [event.truth[f].to_list() for f in ("px", "py", "pz", "energy", "pdg_id", "status")]
        assert sorted(zip(*ours, strict=True)) == sorted(zip(*columns, strict=True))
        assert event.weight == (other.weights[0] if other.weights else 1)
        assert event.event == other.event_number


@pytest.mark.parametrize("name", ["sk_example_HS.hepmc.zst", "last_event_issue.hepmc"])
def test_mothers_and_vertices_agree_with_pyhepmc(public_data, name):
    with open_source(public_data / name) as source, pyhepmc.open(public_data / name) as file:
        truth, other = source.read(0, 1, ["truth"]).truth[0].to_list(), file.read()
    final = {(p["px"], p["py"]): p for p in truth if p["status"] == 1}
    for theirs in (particle for particle in other.particles if particle.status == 1):
        ours = final[theirs.momentum.px, theirs.momentum.py]
        assert truth[ours["mother"]]["pz"] in [parent.momentum.pz for parent in theirs.parents]
        if theirs.production_vertex.has_set_position:
            position = theirs.production_vertex.position
            assert (ours["vx"], ours["vt"]) == (position.x, position.t)


def test_the_public_top_pair_event_has_its_tops_and_conserves_charge(public_data):
    (events,) = js.read(public_data / "last_event_issue.hepmc")
    assert events.partons.pdg_id.to_list() == [[6, -6]]
    assert ak.sum(events.particles.charge) == 2
    assert read_info(events.particles).inputs == "generator"


def test_a_k_short_is_a_particle_and_its_decay_is_in_the_truth(tmp_path):
    event = read(tmp_path / "a", listing())[3]
    assert event.particles.pdg_id.to_list() == [310, 22]
    assert event.particles.pt.to_list() == [4, 3.5]
    assert event.truth.mother.to_list() == [-1, -1, 0, 0, 0, 2, 2]
    assert event.truth.vx.to_list() == [0, 0, 0, 0, 0, 30, 30]
    assert event.truth.charge.to_list() == [1, 1, 0, 0, 0, 1, -1]
    assert event.weight == -2.5


def test_a_vertex_without_a_position_is_where_its_mother_was_made(tmp_path):
    truth = read(tmp_path / "a", listing().replace(" @ 30 0 1 30.2", "")).truth[0]
    assert truth.vz.to_list() == [0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: zstd.compress(text.encode()),
        lambda text: "\n" + text,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace(
            "E 3 ", listing(0).partition("W a b\n")[2] + listing(0)[:58] + "\nE 3 "
        ),
    ],
    ids=["gzip", "zstd", "blank line", "Windows", "no last line break", "joined with cat"],
)
def test_however_it_is_saved_the_events_are_the_same(tmp_path, monkeypatch, save):
    expected = read(tmp_path / "plain", listing())
    monkeypatch.setattr(hepmc, "_BLOCK_BYTES", 97)
    data = save(listing())
    events = read(
        tmp_path / ("events.txt" if "HepMC" in str(data[:20]) else "events"), data, chunk_size=2
    )
    assert events[["weight", "truth"]].to_list() == expected[["weight", "truth"]].to_list()


@pytest.mark.parametrize("block", [97, 101, 1 << 22])
def test_a_file_that_may_be_cut_between_events_is_reported(tmp_path, monkeypatch, caplog, block):
    monkeypatch.setattr(hepmc, "_BLOCK_BYTES", block)
    cut = listing().partition("E 3 ")[0]
    for text, events in [(cut, 3), (cut + listing(), 8), (listing() + cut, 8)]:
        caplog.clear()
        assert len(read(tmp_path / "cut", text, chunk_size=2)) == events
        [message] = caplog.messages
        assert re.search(f"{tmp_path}/cut: .*closing line.* its {events} events", message)
    assert "closing line" in inspect(str(tmp_path / "cut"))
    caplog.clear()
    read(tmp_path / "whole", listing() + listing())
    assert not caplog.messages


def test_a_run_reports_a_missing_closing_line_once(tmp_path, caplog):
    (path := tmp_path / "cut").write_text(listing().partition("E 3 ")[0])
    js.run({"jets": {"radius": 0.4}}, path, tmp_path / "jets.root", workers=1, chunk_size=1)
    assert sum("its 3 events" in message for message in caplog.messages) == 1


@pytest.mark.parametrize("version", ["hepmc2", "hepmc3"])
def test_mev_and_cm_are_converted(tmp_path, version):
    expected = read(tmp_path / "gev", listing())
    with (
        pyhepmc.open(tmp_path / "gev") as source,
        pyhepmc.open(tmp_path / "mev", "w", format=version) as out,
    ):
        for event in source:
            event.set_units(pyhepmc.Units.MEV, pyhepmc.Units.CM)
            out.write(event)
    assert "U MEV CM" in (tmp_path / "mev").read_text()
    events = read(tmp_path / "mev")
    assert ak.almost_equal(events.truth, expected.truth, rtol=1e-12)
    assert events.weight.to_list() == [-2.5] * 5


def test_events_without_weights_weigh_one_and_no_events_are_no_error(tmp_path):
    assert read(tmp_path / "a", re.sub("W .*\n", "", listing())).weight.to_list() == [1] * 5
    (tmp_path / "none").write_text(listing(0))
    assert list(js.read(tmp_path / "none")) == []


def test_threads_may_read_a_compressed_file_in_any_order(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(listing(50).encode()))
    entries = np.random.default_rng(4).permutation(50).tolist()
    with open_source(tmp_path / "a") as source, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda at: source.read(at, at + 1).event[0], entries)) == entries


@pytest.mark.parametrize(
    "name", ["pythia6.dat", "last_event_issue.hepmc", "sk_example_HS.hepmc.zst"]
)
def test_a_truncated_file_is_refused_on_opening(public_data, tmp_path, name):
    data = (public_data / name).read_bytes()
    for size in np.linspace(300, len(data) - 100, 6, dtype=int):
        for end in (size, data.rindex(b"\n", 0, size + 1) + 1 if b"\n" in data[:size] else size):
            (tmp_path / "cut").write_bytes(data[:end])
            with pytest.raises(BadFile, match="truncated"):
                open_source(tmp_path / "cut")


@pytest.mark.parametrize(
    "damage", [("0 2.5 0 2.5", "0 2.x 0 2.5"), ("E 2 2 7", "E 2 2 8"), ("E 2 2 7", "E 2 ")]
)
def test_a_damaged_event_is_named(tmp_path, damage):
    with pytest.raises(BadFile, match="entry 2 is corrupt"):
        read(tmp_path / "a", listing().replace(*damage))
