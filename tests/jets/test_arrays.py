"""Every kernel takes arrays as users have them."""

import multiprocessing
import pickle
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import vector
from numpy.testing import assert_allclose

import jetsmith as js
from jetsmith import _core
from toys import particles_of

STEPS = {
    "cluster": lambda p, **k: js.cluster(p, radius=0.6, min_pt=20, **k),
    "native": lambda p, **k: js.cluster(p, radius=0.6, min_pt=20, engine="native", **k),
    "trim": lambda p, **k: js.trim(p, **k),
    "soft_drop": lambda p, **k: js.soft_drop(p, **k),
    "observe": lambda p, **k: js.observe(p, ["tau21", "sqrt_d12", "d2", "jet_charge"], **k),
    "lund_plane": lambda p, **k: js.lund_plane(p, **k),
    "soft_killer": lambda p, **k: js.soft_killer(p, **k),
}
each_step = pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)


def same(a, b):
    return ak.array_equal(a, b, equal_nan=True, same_content_types=False, check_parameters=False)


@pytest.fixture(scope="module")
def lists(jets):
    return ak.to_packed(ak.flatten(jets).constituents)


@each_step
def test_views_equal_indexing_the_full_result(lists, step, rng):
    full = step(lists)
    for chosen in (slice(5, 40), slice(None, None, -3), rng.permutation(50), ak.num(lists) > 70):
        assert same(step(lists[chosen]), full[chosen])
    cut = lists[lists.pt > 1]
    assert same(step(cut), step(ak.to_packed(cut)))
    assert same(ak.flatten(step(ak.unflatten(lists[:12], [5, 0, 7])), axis=1), full[:12])


@each_step
def test_virtual_arrays(lists, step):
    form, length, buffers = ak.to_buffers(lists[:20])
    virtual = ak.from_buffers(form, length, {k: (lambda v=v: v) for k, v in buffers.items()})
    assert same(step(virtual[3:]), step(lists[3:20]))


def test_other_fields_of_selected_jets_are_not_read(jets):
    form, length, buffers = ak.to_buffers(ak.Array(np.arange(ak.count(jets.pt))))
    unread = ak.from_buffers(form, length, dict.fromkeys(buffers, lambda: pytest.fail("read")))
    flat = ak.flatten(jets)
    fields = [flat.constituents.layout, unread.layout]
    records = ak.contents.RecordArray(fields, ["constituents", "unread"])
    chosen = ak.Array(ak.contents.IndexedArray(ak.index.Index64([4, 1]), records))
    assert same(js.observe(chosen, "d2"), js.observe(flat, "d2")[[4, 1]])


@each_step
def test_missing_particles_go_and_missing_lists_stay(lists, step):
    some = lists[:12]
    assert same(step(ak.pad_none(some, 300, clip=True)), step(some))
    assert same(step(ak.mask(some, some.pt > 1)), step(some[some.pt > 1]))
    present = np.arange(12) % 3 > 0
    result = step(ak.mask(some, present))
    assert ak.is_none(result).to_list() == (~present).tolist()
    assert same(ak.drop_none(result, axis=0), step(some[present]))


def test_missing_values_inside_records(lists):
    holed = ak.with_field(lists[:9], ak.mask(lists.pt, lists.pt > 1)[:9], "pt")
    assert same(js.observe(holed, "d2"), js.observe(lists[lists.pt > 1][:9], "d2"))


def test_missing_jets_and_single_jets(jets):
    full = js.observe(jets, "tau21").tau21
    assert (
        js.observe(ak.firsts(jets[:, 2:]), "tau21").tau21.to_list()
        == ak.firsts(full[:, 2:]).to_list()
    )
    assert js.observe(jets[4, 1], "tau21").tau21 == full[4, 1]
    assert js.observe(jets[4, 1].constituents, "tau21").tau21 == full[4, 1]
    assert js.trim(jets[4, 1]).pt == js.trim(jets).pt[4, 1]


@each_step
def test_nothing_in_gives_the_full_type(lists, step):
    full_type = step(lists).type.content
    assert step(lists[:0]).type.content == full_type
    assert step(lists[:3, :0]).type.content == full_type
    assert len(step(ak.Array([[], []]))) == 2


@each_step
def test_chunks_and_threads_change_no_bit(lists, step):
    many = lists[np.arange(900) % len(lists)]
    whole = step(many, threads=1)
    assert same(step(many, threads=3), whole)
    for size in (1, 7):
        assert same(
            ak.concatenate([step(many[i : i + size]) for i in range(0, 21, size)]), whole[:21]
        )


@each_step
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("pt", np.nan),
        ("pt", np.inf),
        ("pt", -1.0),
        ("eta", np.nan),
        ("eta", 1e3),
        ("phi", np.inf),
        ("mass", np.nan),
    ],
)
def test_an_invalid_particle_is_named(lists, step, field, value, instruction_set):
    some = ak.unflatten(lists[:4], 2)
    numbers = ak.to_numpy(ak.flatten(some[field], axis=None)).copy()
    numbers[len(numbers) - len(lists[3]) + 9] = value
    column = ak.unflatten(ak.unflatten(numbers, ak.num(lists[:4])), 2)
    broken = ak.with_field(some, column, field)
    with pytest.raises(ValueError, match=r"particle 9 of \[1\]\[1\] .*drop_invalid"):
        step(broken)
    valid, dropped = js.drop_invalid(broken)
    assert (dropped, len(valid[1, 1])) == (1, len(lists[3]) - 1)


@pytest.mark.parametrize(
    "names",
    [
        "px py pz E",
        "px py pz energy",
        "x y z t",
        "pt phi eta M",
        "rho phi theta tau",
        "pt phi pz e",
        "px py eta mass",
    ],
)
def test_any_spelling_of_vector(lists, names):
    four = vector.zip({name: lists[name][:9] for name in ("pt", "eta", "phi", "mass")})
    spelled = ak.zip({name: getattr(four, name) for name in names.split()})
    expected = js.observe(four, "d2").d2
    assert_allclose(js.observe(spelled, "d2").d2, expected, 1e-8)
    assert_allclose(js.observe(vector.Array(spelled), "d2").d2, expected, 1e-8)


def test_extra_fields_are_carried_and_never_coordinates():
    extras = {"z": 900.0, "t": 7.0, "tau": 3.0, "x": 1.0, "y": 2.0, "name": [["a", "b"]]}
    particles = ak.zip({"pt": [[3.0, 4.0]], "eta": 0.0, "phi": 0.0, "mass": 0.0} | extras)
    jets = js.cluster(particles, radius=0.4)
    assert (jets.pt.to_list(), jets.mass.to_list()) == ([[7.0]], [[0.0]])
    assert js.trim(jets).constituents.to_list() == [particles.to_list()]
    with pytest.raises(TypeError, match="need the fields"):
        js.cluster(ak.without_field(particles, "mass"), radius=0.4)


def test_a_record_of_lists_is_zipped(lists):
    branches = ak.Array({name: lists[name] for name in lists.fields} | {"run": ak.num(lists)})
    assert same(js.trim(branches[2:9]).constituents.pdg_id, js.trim(lists[2:9]).constituents.pdg_id)
    table = np.ones((3, 4), [(name, float) for name in ("pt", "eta", "phi", "mass")])
    assert js.observe(table, "multiplicity").multiplicity.to_list() == [4, 4, 4]


def test_concatenated_kinds_of_particles():
    tracks, towers = particles_of([[3.0], []], charge=1), particles_of([[4.0], [5.0]])
    jets = js.cluster(ak.concatenate([tracks, towers], axis=1), radius=0.4)
    assert jets.constituents.charge.to_list() == [[[1, None]], [[None]]]
    with pytest.raises(ValueError, match="some are missing"):
        js.observe(jets, "charged_multiplicity")
    cartesian = ak.zip({"px": [[1.0], []], "py": 0.0, "pz": 0.0, "E": 1.0})
    with pytest.raises(TypeError, match="same momentum fields"):
        js.cluster(ak.concatenate([tracks, cartesian], axis=1), radius=0.4)


def test_integer_and_mixed_columns():
    particles = particles_of([[3, 4]], np.float32(0), 0, 0)
    assert js.cluster(particles, radius=1).pt.to_list() == [[7.0]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([[1.0, 2.0]], "lists of particle records"),
        ([{"particles": [{"pt": 1.0}]}], "pass events.particles"),
        ([[{"pt": "a", "eta": 0, "phi": 0, "mass": 0}]], "one real number"),
    ],
)
def test_other_arrays_are_refused(array, message):
    with pytest.raises(TypeError, match=message):
        js.cluster(ak.Array(array), radius=1)


@pytest.mark.parametrize(
    ("offsets", "index"),
    [([0, 5], None), ([2, 1], None), ([-1, 1], None), ([0, 1], [3]), ([0, 1], [-1])],
)
def test_the_core_checks_its_bounds(offsets, index):
    index = index and np.array(index)
    with pytest.raises(ValueError, match=r"offsets|index"):
        _core.Lists(np.array(offsets), index, [np.ones(3)] * 4, polar=True, eta=True, mass=True)


def test_jets_can_be_sent_to_other_processes(jets):
    copy = pickle.loads(pickle.dumps(jets[:5]))
    assert same(js.observe(copy, "tau1"), js.observe(jets[:5], "tau1"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_after_fork(lists):
    js.trim(lists, threads=2)
    child = multiprocessing.get_context("fork").Process(target=lambda: js.trim(lists, threads=2))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_importing_is_quiet_and_light():
    code = """
import sys, awkward as ak, jetsmith as js
js.cluster(ak.zip({"pt": [1.0], "eta": 0.0, "phi": 0.0, "mass": 0.0}), radius=1)
import fastjet
js.read, js.Tagger, js.generate, js.run, js.emd
assert not {"torch", "onnxruntime", "matplotlib", "pythia8mc"} & set(sys.modules)
assert ("*", "Momentum4D") not in ak.behavior
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
