"""Each kind of input, against NumPy."""

import awkward as ak
import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper

import jetsmith as js
from tagging import networks
from tagging.networks import as_matrix, node, wrap

FEATURES = ["pt_fraction", "drapidity", "dphi"]


def by_hand(jets, *, longest=None):
    rows = []
    for jet in jets.to_list():
        pt, eta, phi, mass = np.array(
            sorted([p["pt"], p["eta"], p["phi"], p["mass"]] for p in jet["constituents"])
        )[::-1][:longest].T
        rapidity = np.arcsinh(pt * np.sinh(eta) / np.hypot(pt, mass))
        features = [pt / jet["pt"], rapidity - jet["rapidity"], wrap(phi - jet["phi"])]
        rows.append(networks.sets_in_numpy(np.column_stack(features)))
    return np.array(rows)


@pytest.mark.parametrize(
    "shape",
    [{}, {"length": 20}, {"jets": 1}, {"jets": 7, "length": 20}, {"mask_type": TensorProto.BOOL}],
    ids=str,
)
def test_padded_particles_fit_the_shapes_that_the_model_fixes(tmp_path, jets, shape):
    inputs = {"x": {"kind": "padded", "features": FEATURES}, "mask": {"kind": "mask"}}
    tagger = js.Tagger(networks.masked_sets(tmp_path / "m.onnx", 3, **shape), inputs=inputs)
    assert_allclose(as_matrix(tagger(jets)), by_hand(jets, longest=shape.get("length")), atol=1e-6)


def test_flat_particles(tmp_path, jets):
    inputs = {
        "x": {"kind": "flat", "features": FEATURES},
        "jet": {"kind": "jet_index"},
        "counts": {"kind": "counts"},
    }
    path = networks.flat_sets(tmp_path / "m.onnx", 3)
    assert_allclose(as_matrix(js.Tagger(path, inputs=inputs)(jets)), by_hand(jets), atol=1e-6)
    nobody = js.Tagger(path, inputs=inputs, collections={"particles": {"where": "pt < 0"}})
    assert_allclose(as_matrix(nobody(jets)), 1 / 3, atol=1e-6)


def test_observables_kinematics_and_groomed_jets(jet_echo, jets):
    tau2 = {"name": "tau2", "axes": "kt", "label": "tau2_kt"}
    tagger = jet_echo(
        *("tau21", "tau2_kt", "log(pt)", "rho", "sd.mass", "sd.ptd", "rapidity"),
        observables=[tau2],
        define={"rho": "2 * log(mass / pt)"},
        groom={"sd": {"method": "soft_drop", "z_cut": 0.2}},
    )
    values, groomed = js.observe(jets, ["tau21", tau2]), js.soft_drop(jets, z_cut=0.2)
    expected = [values.tau21, values.tau2_kt, np.log(jets.pt), 2 * np.log(jets.mass / jets.pt)]
    expected += [groomed.mass, js.observe(groomed, ["ptd"]).ptd, jets.rapidity]
    assert_allclose(as_matrix(tagger(jets)), np.column_stack(expected), rtol=1e-6)


def test_stored_jets_need_no_constituents(jet_echo):
    stored = ak.zip({"pt": [[300.0, 250], []], "eta": 1.0, "phi": 0.0, "mass": 9.0, "tau1": 0.25})
    assert jet_echo("stored.tau1 * pt")(stored).to_list() == [[75, 62.5], []]


@pytest.mark.parametrize("channels_first", [True, False])
def test_images(tmp_path, jets, channels_first):
    image = {"pixels": 5, "channels": ["charged", "neutral"]}
    expected = js.images(jets, **image)
    expected = expected if channels_first else np.moveaxis(expected, 1, -1)
    path = networks.echo(tmp_path / "m.onnx", ["n", *expected.shape[1:]], 50)
    given = {"kind": "image", "image": image, "channels_first": channels_first}
    assert_array_equal(
        as_matrix(js.Tagger(path, inputs={"x": given})(jets)), expected.reshape(-1, 50)
    )


def test_features_are_replaced_shifted_scaled_clipped_and_padded(particle_echo):
    feature = {"value": "d0", "center": 1, "scale": 2, "min": -5, "max": 5, "missing": 0, "pad": 9}
    d0 = [[2.0, 100.0, -100.0, np.inf, np.nan]]
    particles = ak.zip({"pt": [[5.0, 4, 3, 2, 1]], "eta": 0.0, "phi": 0.0, "mass": 0.0, "d0": d0})
    assert as_matrix(particle_echo(feature, length=6)(particles)).tolist() == [
        [2, 5, -5, -2, -2, 9]
    ]


def test_collections_select_sort_and_cut(particle_echo, jets):
    tracks = {"where": "charge != 0", "sort_by": "-d0"}
    tagger = particle_echo("d0", length=5, collections={"particles": tracks})
    charged = jets.constituents[
        (jets.constituents.pdg_id != 22) & (jets.constituents.pdg_id != 130)
    ]
    expected = ak.fill_none(ak.pad_none(ak.sort(charged.d0), 5, clip=True), 0)
    assert_allclose(as_matrix(tagger(jets)), expected, rtol=1e-6)


def test_ties_keep_the_input_order_and_nan_sorts_last(particle_echo):
    key = [[np.nan, 0.0, -0.0, 1.0, 0.0, -1.0]]
    particles = ak.zip({"pt": [[1.0, 2, 3, 4, 5, 6]], "eta": 0.0, "phi": 0.0, "m": 0.0, "key": key})
    tagger = particle_echo("pt", length=6, collections={"particles": {"sort_by": "key"}})
    assert as_matrix(tagger(particles)).tolist() == [[4, 2, 3, 5, 6, 1]]


def test_particle_kinds_follow_from_the_pdg_code(particle_echo):
    codes = [[-211], [130], [22], [11], [-13]]
    particles = ak.zip({"pt": 5.0, "eta": 0.0, "phi": 0.0, "mass": 0.0, "pdg_id": codes})
    names = ["part_isChargedHadron", "is_neutral_hadron", "is_photon", "is_electron", "is_muon"]
    values = as_matrix(particle_echo(*names, "charge")(particles))
    assert_array_equal(values[:, :5], np.eye(5))
    assert values[:, 5].tolist() == [-1, 0, 0, -1, 1]


def test_jetclass_names_give_what_the_data_set_stores(particle_echo, public_data):
    path = public_data / "JetClassII_example.parquet"
    stored = ak.from_parquet(path)
    stored_names = [
        "deta",
        "dphi",
        "px",
        "energy",
        "charge",
        "isPhoton",
        "isNeutralHadron",
        "d0err",
    ]
    expected = {f"part_{name}": stored[f"part_{name}"] for name in stored_names}
    pt = np.hypot(stored.part_px, stored.part_py)
    expected |= {
        "part_logptrel": np.log(pt / stored.jet_pt),
        "part_logerel": np.log(stored.part_energy / stored.jet_energy),
        "part_pt_scale_log": np.log(pt / stored.jet_pt * 500),
        "part_d0": np.tanh(stored.part_d0val),
    }
    [events] = js.read(path, fields=["jets", "jets.constituents.*"])
    found = as_matrix(particle_echo(*expected, length=4)(ak.flatten(events.jets)))
    hardest = ak.argsort(pt, ascending=False)[:, :4]
    padded = [ak.fill_none(ak.pad_none(v[hardest], 4, clip=True), 0) for v in expected.values()]
    wanted = np.stack([ak.to_numpy(values) for values in padded], axis=-1)
    assert_allclose(found.reshape(wanted.shape), wanted, atol=1e-4, rtol=1e-5)


def test_a_tree_converter_s_class_map_is_read(tmp_path, jets):
    nodes = [
        node("ArgMax", ["x"], ["label"], axis=1, keepdims=0),
        node("ZipMap", ["x"], ["p"], domain="ai.onnx.ml", classlabels_int64s=[0, 1]),
    ]
    label = {"label": (TensorProto.INT64, ["n"])}
    model = onnx.load(networks.save(tmp_path / "m.onnx", nodes, {"x": ["n", 2]}, label))
    value = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    rows = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.INT64, value))
    model.graph.output.append(helper.make_value_info("p", rows))
    onnx.save(model, tmp_path / "m.onnx")
    inputs = {"x": {"kind": "jet", "features": ["pt", "mass"]}}
    scores = js.Tagger(tmp_path / "m.onnx", inputs=inputs, classes=["a", "b"])(jets)
    assert_allclose(scores.b, jets.mass, rtol=1e-6)


def test_outputs_are_sums_or_formulas_of_classes(set_tagger, jets):
    classes = ["top", "qcd_b", "qcd_light"]
    raw = as_matrix(set_tagger()(jets))
    outputs = {"qcd": "qcd_*", "heavy": ["top", "qcd_b"], "ratio": "top / (top + 2 * qcd)"}
    tagger = set_tagger(classes=classes, outputs=outputs)
    qcd = raw[:, 1] + raw[:, 2]
    expected = [qcd, raw[:, 0] + raw[:, 1], raw[:, 0] / (raw[:, 0] + 2 * qcd)]
    assert_allclose(as_matrix(tagger(jets)), np.column_stack(expected), atol=1e-6)
    assert tagger.columns("net") == ["net_qcd", "net_heavy", "net_ratio"]

    single = set_tagger(classes=classes, outputs={"signal": "top"})
    assert_array_equal(single(jets), raw[:, 0])
    assert single.columns("net") == ["net"]


def test_activations(jet_echo, jets):
    expected = 1 / (1 + np.exp(-jets.eta))
    assert_allclose(jet_echo("eta", activation="sigmoid")(jets), expected, rtol=1e-6)
    assert_allclose(jet_echo("eta", "0", activation="softmax")(jets).class0, expected, rtol=1e-6)


def test_it_names_the_fields_that_it_reads(particle_echo):
    needs = particle_echo(
        "significance", "is_photon", "jet.area", "deta", define={"significance": "d0 / d0Err"}
    ).needs
    assert needs.particle_fields == {"d0", "d0Err", "pdg_id", "charge"}
    assert (needs.jet_fields, needs.constituents, needs.vertices) == ({"area"}, True, False)
