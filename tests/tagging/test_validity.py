"""Jets that a model is not for, and descriptions that cannot be right."""

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from jetsmith.jets.records import with_info
from tagging import networks
from tagging.networks import as_matrix, random_events

TRIMMING = {"method": "trim", "radius": 0.2, "min_fraction": 0.05}


@pytest.mark.parametrize(
    ("trained_on", "message"),
    [
        ({"radius": 0.8}, "radius = 0.8, but these jets have radius = 1.0"),
        ({"algorithm": "kt"}, "algorithm = 'kt', but these jets have algorithm = 'antikt'"),
        ({"inputs": "clusters"}, "inputs = 'clusters', but these jets have inputs = 'generator'"),
        ({"grooming": [TRIMMING]}, "method = trim.*but these jets have no grooming"),
    ],
)
def test_a_known_mismatch_is_an_error(set_tagger, jets, trained_on, message):
    for some in (jets, jets[:0]):
        with pytest.raises(ValueError, match=f"sets.onnx.*{message}"):
            set_tagger(trained_on=trained_on)(with_info(some, inputs="generator"))


def test_grooming_must_agree_in_every_option(set_tagger, jets):
    tagger = set_tagger(trained_on={"grooming": [TRIMMING], "radius": 1})
    trimmed = js.trim(jets, radius=0.2, min_fraction=0.05)
    assert_array_equal(as_matrix(tagger(trimmed)), as_matrix(set_tagger()(trimmed)))
    with pytest.raises(ValueError, match=r"min_fraction = 0\.05.*min_fraction = 0\.03"):
        tagger(js.trim(jets, radius=0.2, min_fraction=0.03))
    with pytest.raises(ValueError, match="trained with no grooming"):
        set_tagger(trained_on={"grooming": []})(trimmed)


def test_bare_lists_take_the_model_s_radius(jet_echo, jets):
    expected, lists = js.observe(jets, ["tau1"]).tau1, random_events(60)
    tagger = jet_echo("tau1", trained_on={"radius": 1.0, "grooming": [TRIMMING]})
    assert_allclose(tagger(lists), expected, rtol=1e-6)
    assert_allclose(jet_echo("tau1")(lists, radius=1.0), expected, rtol=1e-6)
    with pytest.raises(ValueError, match="radius="):
        jet_echo("tau1")(lists)
    with pytest.raises(ValueError, match=r"these jets have radius = 0\.4"):
        tagger(lists, radius=0.4)


def test_mev_is_an_error_and_not_merely_out_of_range(set_tagger):
    particles = random_events(5)
    mev = ak.with_field(particles, particles.pt * 1000, "pt")
    for options in ({}, {"trained_on": {"max_pt": 2000}}):
        with pytest.raises(ValueError, match="MeV"):
            set_tagger(**options)(mev)
    assert np.isfinite(as_matrix(set_tagger(pt_limit=1e7)(mev))).all()


def test_empty_and_out_of_range_jets_get_nan_and_are_counted(set_tagger):
    pt = [[], [0.0], [10.0], [100.0], [900.0], [100.0]]
    particles = ak.zip({"pt": pt, "eta": [0, 0, 0, 1, 0, -3.0], "phi": 0.0, "mass": 0.0})
    trained_on = {"min_pt": 20, "max_pt": 500, "max_abs_eta": 2.4}
    scores = set_tagger(trained_on=trained_on).score(particles)
    assert np.flatnonzero(np.isfinite(scores.values["class0"])).tolist() == [3]
    assert (scores.empty, scores.out_of_range, scores.undefined) == (2, 3, 0)


def test_an_undefined_feature_spoils_its_own_jet_only(particle_echo):
    d0 = [[1.0, 1.0], [1.0, 0.0], [1.0, 1.0, 0.0]]
    particles = ak.zip({"pt": 5.0, "eta": 0.0, "phi": 0.0, "mass": 0.0, "d0": d0})
    scores = particle_echo({"value": "1 / d0", "max": 5}, length=2).score(particles)
    assert_array_equal(scores.values["class0"], [1, np.nan, 1])
    assert scores.undefined == 1
    kept = particle_echo({"value": "1 / d0", "missing": "keep"}, length=2)(particles)
    assert kept.class1.to_list() == [1, np.inf, 1]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0])
def test_an_invalid_particle_is_named(set_tagger, bad):
    particles = ak.zip({"pt": [[5.0], [5.0, bad]], "eta": 0.0, "phi": 0.0, "mass": 0.0})
    stored = {"pt": [5.0, 5.0], "eta": 0.0, "phi": 0.0, "mass": 0.0, "constituents": particles}
    for jets in (particles, ak.zip(stored, depth_limit=1)):
        with pytest.raises(ValueError, match=r"particle 1 of \[1\].*drop_invalid"):
            set_tagger()(jets)


def test_jets_without_constituents_are_not_taken_for_particles(set_tagger, jets):
    stored = with_info(ak.unflatten(jets[["pt", "eta", "phi", "mass"]], 2), radius=1.0)
    with pytest.raises(ValueError, match="needs the jets' constituents"):
        set_tagger()(stored)


@pytest.mark.parametrize(
    "name", ["parton", "contained", "hadronFlavour", "PartonTruthLabelID", "label_QCD", "genJetIdx"]
)
def test_truth_is_never_an_input(jet_echo, particle_echo, name):
    with pytest.raises(ValueError, match="truth"):
        jet_echo("hidden", define={"hidden": f"2 * stored.{name}"})
    with pytest.raises(ValueError, match="truth"):
        particle_echo("pt", collections={"particles": {"where": f"jet.{name} > 0"}})


def test_a_mistyped_name_is_found_without_any_jet(jet_echo, particle_echo, jets):
    with pytest.raises(ValueError, match="did you mean 'tau21'"):
        jet_echo("tau_21")(jets[:0])
    with pytest.raises(ValueError, match="did you mean 'pt_fraction'"):
        particle_echo("ptfraction")(jets[:0])
    with pytest.raises(ValueError, match=r"'pfcand_dxysig'.* no field 'd0Err'"):
        particle_echo("pfcand_dxysig")(jets[:0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clases": ["a"]}, "did you mean 'classes'"),
        ({"classes": ["a", "b"]}, "3 values per jet, but 2 classes"),
        ({"classes": ["a", "a", "b"]}, "name of its own"),
        ({"outputs": {"x": ["clas0"]}}, "did you mean 'class0'"),
        ({"outputs": {"x": "class0 / clas1"}}, "did you mean 'class1'"),
        ({"outputs": {"x": "qcd*"}}, "unknown class"),
        ({"model_output": "z"}, "unknown model_output"),
        ({"trained_on": {"radius": 0}}, "radius.*greater than 0"),
        ({"trained_on": {"min_pt": 9, "max_pt": 1}}, "exceeds"),
        ({"trained_on": {"algorithm": "antik"}}, "did you mean 'antikt'"),
        ({"define": {"dphi": "a", "a": "dphi"}}, "refers to itself"),
        ({"define": {"pt": "1"}}, "defined anew"),
        ({"define": {"dphi": "event.phi"}}, "before the dot"),
        ({"collections": {"particles": {"max_length": 10**9}}}, "10000"),
        ({"collections": {"particle": {"max_length": 10}}}, "did you mean 'particles'"),
    ],
    ids=str,
)
def test_faulty_options(set_tagger, options, message):
    with pytest.raises(ValueError, match=message):
        set_tagger(**options)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r"nothing says what to feed.*x \(any, 4, 2\)"),
        ({"xx": {"kind": "mask"}}, "did you mean 'x'"),
        ({"x": {"kind": "paded"}}, "did you mean 'padded'"),
        ({"x": {"kind": "padded"}}, "needs a list of features"),
        ({"x": {"kind": "mask", "features": ["pt"]}}, "takes no 'features'"),
        ({"x": {"kind": "padded", "features": ["pt"] * 4}}, "4 features; channels_first"),
        ({"x": {"kind": "padded", "features": ["pt"] * 2, "of": "tracks"}}, "unknown collection"),
        ({"x": {"kind": "flat", "features": ["pt"] * 2}}, "failed on inputs of shape"),
    ],
    ids=str,
)
def test_inputs_that_do_not_fit_the_graph(tmp_path, jets, capfd, inputs, message):
    with pytest.raises(ValueError, match=message):
        js.Tagger(networks.echo(tmp_path / "m.onnx", ["n", 4, 2], 8), inputs=inputs)(jets)
    assert capfd.readouterr().err == ""
