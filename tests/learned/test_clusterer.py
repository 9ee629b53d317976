import pickle

import awkward as ak
import numpy as np
import pytest
from numpy.testing import assert_allclose

import jetsmith as js
from jetsmith.jets.definition import read_info
from jetsmith.jets.spaces import four_momenta, jets_from_labels
from jetsmith.tagging.learned import Clusterer, Hdbscan, MovedAntiKt
from learned.kit import toy_events, toy_model, toy_places
from learned.test_hdbscan import oracle
from tagging import networks

EVENTS = toy_events(20)
KINDS = {"plain": {}, "ghosts": {"ghosts": 50}, "antikt": {"step": MovedAntiKt(radius=0.6)}}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {kind: toy_model(folder / f"{kind}.onnx", **given) for kind, given in KINDS.items()}


@pytest.fixture(params=KINDS)
def model(request, models):
    return models[request.param]


def learned(particles, model, **options):
    return js.cluster(particles, algorithm="learned", model=model, **options)


def members(jets):
    return ak.sort(jets.constituents.number).to_list()


def test_jets_are_the_packages_clusters_of_the_networks_places(models):
    jets = learned(EVENTS, models["plain"], min_pt=5)
    assert ak.all(ak.num(jets) >= 2)
    for event, found in zip(EVENTS, jets, strict=True):
        event = event[(event.pt > 0.5) & (abs(event.eta) < 2.4)]
        momenta = four_momenta(
            np.stack([event[f] for f in ("pt", "eta", "phi", "mass")], 1).to_numpy()
        )
        labels = np.array(oracle(toy_places(momenta), Hdbscan()))
        pt = np.array(
            [np.hypot(*momenta[labels == k, 1:3].sum(0)) for k in range(labels.max() + 1)]
        )
        order = [k for k in np.argsort(-pt) if pt[k] >= 5]
        assert found.constituents.number.to_list() == [
            event.number[labels == k].to_list() for k in order
        ]
        assert_allclose(found.pt.to_numpy(), pt[order], 1e-12)


def test_the_safe_step_on_unmoved_particles_is_anti_kt():
    events = ak.with_field(EVENTS, 0.0 * EVENTS.pt, "mass")
    rows = np.stack([ak.flatten(events[f]).to_numpy() for f in ("pt", "eta", "phi", "mass")], 1)
    offsets = np.cumsum([0, *ak.num(events)])
    labels = MovedAntiKt(radius=0.5).labels(offsets, four_momenta(rows)[:, 1:], rows[:, 0])
    assert members(jets_from_labels(events, labels)) == members(js.cluster(events, radius=0.5))


def test_threads_chunks_and_particle_order_change_nothing(model):
    expected = members(learned(EVENTS, model, threads=1))
    assert members(learned(EVENTS, model, threads=2)) == expected
    chunks = [learned(EVENTS[start : start + 7], model) for start in range(0, 20, 7)]
    assert [event for chunk in chunks for event in members(chunk)] == expected
    shuffled = EVENTS[ak.argsort(np.sin(EVENTS.number * 1e3))]
    assert members(learned(shuffled, model)) == expected
    clusterer = Clusterer(model)
    places, inputs = clusterer.coordinates(shuffled), clusterer.inputs(shuffled)
    assert places[ak.argsort(inputs.number)].to_list() == clusterer.coordinates(EVENTS).to_list()


def test_ghosts_change_the_clusters_but_join_no_jet(models):
    jets = learned(EVENTS, models["ghosts"])
    assert members(jets) != members(learned(EVENTS, models["plain"]))
    assert ak.all(jets.constituents.pt > 0.5)
    assert ak.all(ak.num(jets.constituents, axis=2) > 0)


def test_empty_missing_and_single_events(model):
    mixed = ak.mask(EVENTS[:4][EVENTS[:4].pt > np.array([0, 1e9, 0, 0])], [True, True, False, True])
    whole = members(learned(EVENTS[:4], model))
    assert members(learned(mixed, model)) == [whole[0], [], None, whole[3]]
    assert members(learned(EVENTS[0], model)) == whole[0]
    for nothing in (EVENTS[:0], EVENTS[:2, :0]):
        jets = learned(nothing, model)
        assert jets.type.content == learned(EVENTS[:1], model).type.content
        assert jets.to_list() == [[]] * len(nothing)


def test_any_coordinates_give_the_same_jets(models):
    vectors = js.cluster(EVENTS, radius=1e-5)  # a jet for each particle
    cartesian = {name: getattr(vectors, name) for name in ("px", "py", "pz", "E")}
    given = ak.zip(cartesian | {"number": vectors.constituents.number[:, :, 0]})
    assert members(learned(given, models["plain"])) == members(learned(EVENTS, models["plain"]))


def test_charge_comes_from_its_field_or_the_code_and_is_else_zero(tmp_path):
    place = Clusterer(toy_model(tmp_path / "charged.onnx", shift=1)).coordinates
    bare = ak.without_field(EVENTS, "charge")
    coded = ak.with_field(bare, ak.where(EVENTS.charge == 0, 22, 211 * EVENTS.charge), "pdgId")
    assert place(coded).to_list() == place(EVENTS).to_list() != place(bare).to_list()
    assert place(bare).to_list() == place(ak.with_field(bare, np.nan, "charge")).to_list()


def test_cuts_on_inputs_and_jets(models):
    jets = learned(EVENTS, models["antikt"], input_min_pt=0)
    assert ak.sum(ak.num(jets.constituents, axis=2)) == ak.sum(abs(EVENTS.eta) < 2.4)
    cut = learned(EVENTS, models["antikt"], input_min_pt=0, min_pt=3, max_abs_eta=1)
    assert members(cut) == members(jets[(jets.pt >= 3) & (abs(jets.eta) < 1)])


def test_they_are_ordinary_jets(models, tmp_path):
    jets = learned(EVENTS, models["plain"], min_pt=100)
    assert (read_info(jets).algorithm, read_info(jets).radius) == ("learned", 0.8)
    bare = jets.constituents
    assert (
        js.soft_drop(jets, beta=1).mass.to_list()
        == js.soft_drop(bare, beta=1, radius=0.8).mass.to_list()
    )
    assert (
        js.observe(js.trim(jets), ["d2"]).d2.to_list()
        == js.observe(js.trim(bare), ["d2"]).d2.to_list()
    )
    assert np.array_equal(ak.ravel(js.images(jets)), ak.ravel(js.images(bare, width=1.6)))
    assert js.emd.matrix(jets[:2], radius=0.8).max() > 0

    path = networks.echo(tmp_path / "echo.onnx", ["n", 1], 1)
    inputs = {"x": {"kind": "jet", "features": ["pt"]}}
    tagger = js.Tagger(path, inputs=inputs, trained_on={"algorithm": "learned"})
    assert_allclose(ak.ravel(tagger(jets)).to_numpy(), ak.ravel(jets.pt).to_numpy(), 1e-6)
    with pytest.raises(ValueError, match="these jets have algorithm = 'learned'"):
        js.Tagger("quark-gluon")(jets)
    with pytest.raises(ValueError, match="no catchment area"):
        js.ghost_associate(jets, EVENTS, EVENTS)


def test_a_clusterer_pickles_and_a_rewritten_file_is_read_again(tmp_path):
    path = toy_model(tmp_path / "model.onnx")
    clusterer = Clusterer(path, step=Hdbscan(epsilon=0.1))
    assert members(pickle.loads(pickle.dumps(clusterer))(EVENTS)) == members(clusterer(EVENTS))
    assert Clusterer(toy_model(path, ghosts=17)).description.ghosts == 17


def spoiled(field, value):
    return ak.with_field(
        EVENTS, ak.where(EVENTS.number == EVENTS.number[3, 5], value, EVENTS[field]), field
    )


@pytest.mark.parametrize(
    ("particles", "options", "message"),
    [
        (spoiled("pt", np.nan), {}, r"particle 5 of \[3\] has no valid four-momentum"),
        (spoiled("eta", np.inf), {}, r"particle 5 of \[3\]"),
        (ak.with_field(EVENTS, EVENTS.pt * 1000, "pt"), {}, "seem to be in MeV"),
        (
            ak.zip({"pt": [[1.0], [1.0] * 8001], "eta": 0, "phi": 0, "mass": 0}),
            {},
            r"\[1\] has 8,001",
        ),
        (EVENTS, {"radius": 0.4}, "has learned jets of radius 0.8"),
        (EVENTS, {"area": "active"}, "learned clustering takes no area"),
        (EVENTS, {"input_minpt": 1}, "did you mean 'input_min_pt'"),
    ],
)
def test_bad_input_is_refused(models, particles, options, message):
    with pytest.raises(ValueError, match=message):
        learned(particles, models["plain"], **options)


def test_the_wrong_model_is_refused(models, tmp_path):
    with pytest.raises(ValueError, match="is not a clustering model"):
        learned(EVENTS, js.Tagger("quark-gluon").files[0])
    with pytest.raises(ValueError, match="is no tagger"):
        js.Tagger(models["plain"])
    with pytest.raises(ValueError, match="unknown shipped model 'save'"):
        learned(EVENTS, "save")
    with pytest.raises(ValueError, match=r"on event \[0\]: it returned coordinates that are NaN"):
        learned(ak.with_field(EVENTS, 1e30, "charge"), toy_model(tmp_path / "m.onnx", shift=1e10))
    with pytest.raises(ValueError, match="did you mean 'learned'"):
        js.cluster(EVENTS, algorithm="learnt")
