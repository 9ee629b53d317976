"""A damaged file is read, or refused with an error that the command line explains."""

import copy
import json
import re
import tomllib
from contextlib import chdir
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jetsmith as js
from command_line import invoke
from fuzz.kit import EXTREMES, LARGE_INTEGERS, fuzzer, generators, may_refuse
from jetsmith.batch.analysis import load_analysis
from jetsmith.batch.luminosity import LumiMask
from jetsmith.batch.samples import assign_inputs
from jetsmith.io import expand_inputs
from jetsmith.sim.card import load_card
from jetsmith.sim.sample import Sample
from jetsmith.stats.topics.tables import pairing
from jetsmith.stats.topics.tables.files import read_histograms
from jetsmith.support.expressions import FUNCTIONS, Expression
from jetsmith.support.text_files import parse_toml
from jetsmith.tagging.learned import Hdbscan, MovedAntiKt
from jetsmith.train.training_file import TrainingFile
from jetsmith.train.unfolding.files import parse_tables
from learned.kit import toy_model
from stored.readers import READERS

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored" / "0.1"
SAMPLES = Path(__file__).with_name("samples")
ODD_VALUES = [
    *(*EXTREMES, *LARGE_INTEGERS, 10**30, 0, 1, 3, 1e-6, 1e6, True, False),
    *("", " ", "pt", "1 / 0", "\0", "~no_such_user", "é", "x" * 300, "*", ".", "a.b"),
    *([], [[]], [1], [1, 1], ["pt", "pt"], [{}], {}, {"pt": 1}, {"": {}}),
]
ODD_WORDS = [*(str(value).encode() for value in ODD_VALUES), *b"- , ; # \" ' [ ] { @ &a *a".split()]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module")
def events():
    [chunk] = js.read(STORED / "events.root", fields=["truth", "particles"])
    return chunk[:1]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def places_in(tree):
    for key in list(tree) if isinstance(tree, dict) else range(min(len(tree), 4)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places_in(tree[key])


def altered(rng, tables):
    """One or two values, anywhere in the tables, are dropped or replaced."""
    tables = copy.deepcopy(tables)
    for _ in range(rng.integers(1, 3)):
        if not (places := list(places_in(tables))):
            break
        (parent, key), (other, its_key) = pick(rng, places), pick(rng, places)
        if rng.random() < 0.15:
            del parent[key]
        else:
            value = other[its_key] if rng.random() < 0.2 else pick(rng, ODD_VALUES)
            parent[key] = copy.deepcopy(value)
    return tables


def damaged(rng, data):
    """A word is replaced, a line is lost or doubled, a byte changes, or the end is cut off."""
    for _ in range(rng.integers(1, 3)):
        lines, at = data.splitlines(keepends=True) or [b""], rng.integers(len(data) + 1)
        line = rng.integers(len(lines))
        match rng.integers(7):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + rng.bytes(1) + data[at + 1 :]
            case 2:
                data = b"".join(lines[:line] + lines[line + 1 :])
            case 3:
                data = b"".join([*lines[:line], pick(rng, lines), *lines[line:]])
            case _ if words := list(re.finditer(rb"[\w.-]+", data)):
                word = pick(rng, words)
                data = data[: word.start()] + pick(rng, ODD_WORDS) + data[word.end() :]
    return data


def toml_of(path):
    return tomllib.loads(path.read_text())


@fuzzer(quick=20)
@given(rng=generators)
def test_analyses_load(rng):
    name = pick(rng, ["analysis.toml", "with_files.toml"])
    with may_refuse(OSError), chdir(SAMPLES):
        analysis = load_analysis(altered(rng, toml_of(SAMPLES / name)))
        json.dumps(analysis.recipe)
        assign_inputs(None, analysis.settings.samples, analysis.folder)


def test_the_analysis_with_files_is_sound():
    assert len(load_analysis(SAMPLES / "with_files.toml").rules) == 2


@fuzzer(quick=6, cost=3)
@given(rng=generators)
def test_analyses_run(rng, scratch):
    analysis = altered(rng, toml_of(SAMPLES / "analysis.toml"))
    with may_refuse(OSError):
        js.run(analysis, STORED / "events.parquet", scratch / "jets.parquet", overwrite=True)


@fuzzer(quick=20)
@given(rng=generators)
def test_cards(rng, events):
    card = load_card(pick(rng, ["cms", "atlas"])).model_dump(mode="json", exclude_none=True)
    card = altered(rng, card | {"identification": card["identification"] | {"method": "tof"}})
    with may_refuse(OSError):
        js.simulate(events, card=card, pileup=0)


@fuzzer(quick=20)
@given(rng=generators)
def test_training_and_unfolding_files(rng):
    training = toml_of(ROOT / "examples" / "train_quark_gluon.toml") | {"features": ["mass"]}
    with may_refuse():
        TrainingFile.parse(altered(rng, training | {"layers": [3], "preset": None})).describe()
    with may_refuse():
        unfolding = altered(rng, toml_of(ROOT / "examples" / "unfold_jets.toml"))
        parse_tables(unfolding, Path("unfolding.toml"))[1].training(1, of_jets=True)


def with_altered_metadata(rng, source, path):
    model = onnx.load(source)
    [entry] = (entry for entry in model.metadata_props if entry.key.startswith("jetsmith"))
    entry.value = json.dumps(altered(rng, json.loads(entry.value)))
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("name", ["network.onnx", "trees.onnx"])
@fuzzer(quick=10, cost=2)
@given(rng=generators)
def test_tagger_metadata(name, rng, scratch, events):
    path = with_altered_metadata(rng, STORED / name, scratch / name)
    with may_refuse():
        js.Tagger(path)(js.cluster(events.particles, radius=0.8, min_pt=15))


@fuzzer(quick=10, cost=2)
@given(rng=generators)
def test_clustering_metadata(rng, scratch, events):
    step = pick(rng, [Hdbscan(), MovedAntiKt()])
    path = toy_model(scratch / "toy.onnx", step=step, ghosts=5)
    with may_refuse():
        model = with_altered_metadata(rng, path, path)
        js.cluster(events.particles, algorithm="learned", model=model)


@pytest.mark.parametrize("name", ["cuts.json", "masses.json", "scale_factors.json"])
@fuzzer(quick=8, cost=2)
@given(rng=generators)
def test_calibrations(name, rng, scratch):
    document = json.loads((STORED / name).read_text())
    if rng.integers(2):
        document["description"] = json.dumps(altered(rng, json.loads(document["description"])))
    else:
        document = altered(rng, document)
    (scratch / name).write_text(json.dumps(document))
    with may_refuse():
        READERS[name](scratch / name)


OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<", "==", "and", "or", "&", "|"]
TOKENS = [*FUNCTIONS, *OPERATORS, *"~!(),.[xn0", "not", "x.y", "64", "1e999", "9" * 400, "1j"]
TOKENS += ["18446744073709551615", "true", "nan", "lambda", "1if"]
leaves = st.sampled_from(["x", "n", "u", "b", "0", "-1", "64", "0.5", "1e999", "true", "2**63"])
formulas = st.recursive(
    leaves,
    lambda parts: (
        st.builds(
            "({} {} {})".format,
            parts,
            st.sampled_from(OPERATORS),
            parts,
        )
        | st.builds(
            lambda name, given: f"{name}({', '.join(given[: FUNCTIONS[name][1]])})",
            st.sampled_from(list(FUNCTIONS)),
            st.tuples(parts, parts, parts),
        )
    ),
    max_leaves=8,
)


@fuzzer(quick=40)
@given(formulas | st.lists(st.sampled_from(TOKENS)).map(" ".join) | st.text())
def test_expressions(text):
    values = {
        "x": np.array([np.nan, -np.inf, 1e308]),
        "n": np.array([-(2**63), 0, 3]),
        "u": np.array([0, 1, 255], np.uint8),
        "b": np.array([True, False, True]),
    }
    with may_refuse():
        assert Expression(text).evaluate(values).dtype.kind in "fiub"


def read_events(path):
    for events in js.read(path, fields=["truth", "particles.*"]):
        js.simulate(events)


def read_pair(path):
    table = read_histograms(str(path), None)
    for sides in pairing.groups(pairing.split(table.entries, (None, None))[0]).values():
        pairing.histograms(sides, pairing.Reading(pairing.error_names(sides, ()), None, ()))


TEXT_FILES = {
    "events.hepmc2": read_events,
    "events.hepmc3": read_events,
    "histograms.csv": read_pair,
    "histograms.yaml": read_pair,
    "analysis.toml": lambda path: parse_toml(path.read_text(), path),
    "golden.json": LumiMask,
    "files.txt": expand_inputs,
    "process.cmnd": Sample.of,
}


@pytest.mark.parametrize("name", TEXT_FILES)
@fuzzer(quick=15)
@given(rng=generators)
def test_text_files(name, rng, scratch):
    (scratch / name).write_bytes(damaged(rng, (SAMPLES / name).read_bytes()))
    with may_refuse(OSError):
        TEXT_FILES[name](scratch / name)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_the_samples_are_sound(name):
    TEXT_FILES[name](SAMPLES / name)


def merge(path):
    result = invoke("merge", str(path), "-o", str(path.with_name("merged.npz")), "--overwrite")
    assert result.exit_code == 0 or result.output.startswith("error: ")


BINARY_FILES = {
    "events.parquet": read_events,
    "jets.root": lambda path: list(js.read(path, fields=["jets.*", "jets.constituents.*"])),
    "histogram.npz": js.emd.load,
    "trees.onnx": js.Tagger,
    "decorrelated.json.gz": READERS["decorrelated.json.gz"],
    "matrix.npz.shard-0-of-1": merge,
}


@pytest.mark.parametrize("name", BINARY_FILES)
@fuzzer(quick=3, cost=4)
@given(rng=generators)
def test_binary_files(name, rng, scratch):
    data = np.fromfile(STORED / name, np.uint8)
    data[rng.choice(np.flatnonzero(data), rng.integers(1, 4))] = rng.integers(256)
    data[: rng.integers(len(data)) if rng.random() < 0.1 else None].tofile(scratch / name)
    with may_refuse(OSError):
        BINARY_FILES[name](scratch / name)
