"""The analysis in docs/tagging.md, against the values that CMS stored in the same file."""

import re
import tomllib
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from numpy.testing import assert_allclose, assert_array_equal

import jetsmith as js
from tagging import networks
from tagging.networks import as_matrix, wrap

MANUAL = (Path(__file__).parents[2] / "docs" / "tagging.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture(scope="module")
def run(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("particlenet")
    (folder / "particlenet").symlink_to(public_data / "particlenet")
    [analysis] = [text for text in EXAMPLES if "[taggers.pnet]" in text]
    (folder / "particlenet.toml").write_text(analysis)

    def run(name, **options):
        output = folder / "jets.root"
        js.run(folder / "particlenet.toml", public_data / name, output, overwrite=True, **options)
        with uproot.open(output) as file:
            return file["Jets"].arrays(library="np")

    return run


@pytest.fixture(scope="module")
def rows(run):
    return run("pfnano.root")


@pytest.fixture(scope="module")
def stored(public_data):
    with uproot.open(public_data / "pfnano.root") as file:
        branches = file["Events"].arrays(filter_name="FatJet_*")
    return {name[7:]: ak.to_numpy(ak.flatten(branches[name])) for name in branches.fields}


@pytest.fixture(scope="module")
def fat_jets(public_data):
    fields = ["jets.*", "jets.constituents.*", "jets.vertices"]
    [events] = js.read(public_data / "pfnano.root", stored="FatJet", fields=fields)
    return ak.flatten(events.jets)


def test_scores_match_those_of_cms(rows, stored):
    for ours, theirs in (("qcd", "QCD"), ("top_vs_qcd", "TvsQCD")):
        difference = np.abs(rows[f"pnet_{ours}"] - stored[f"particleNet_{theirs}"])
        assert len(difference) == 24
        assert np.median(difference) < 0.002
        assert difference.max() < 0.03


@pytest.mark.parametrize("name", ["tau1", "tau2", "tau3"])
def test_n_subjettiness_matches_that_of_cms(rows, stored, name):
    assert np.median(np.abs(rows[name] / stored[name] - 1)) < 0.005


def test_the_rntuple_copy_gives_the_same_rows(run, rows):
    copy = run("pfnano_rntuple.root")
    assert copy.keys() == rows.keys()
    for name, values in rows.items():
        assert_array_equal(copy[name], values, err_msg=name)


def test_chunks_and_workers_do_not_matter(run, rows):
    again = run("pfnano.root", chunk_size=1, workers=2)
    assert_allclose(again["pnet_qcd"], rows["pnet_qcd"], atol=1e-6, rtol=0)


def test_rotation_across_the_seam(public_data, fat_jets):
    tagger, turned = js.Tagger(public_data / "particlenet"), fat_jets
    angle = np.pi - ak.values_astype(fat_jets.phi, np.float64)
    for path in (("phi",), ("constituents", "phi"), ("vertices", "phi")):
        turned = ak.with_field(turned, wrap(turned[path] + angle), path)
    assert_allclose(as_matrix(tagger(turned)), as_matrix(tagger(fat_jets)), atol=1e-6, rtol=0)


def test_a_vertex_s_direction_is_recovered_from_the_link_table(tmp_path, fat_jets):
    inputs = {"x": {"kind": "padded", "of": "vertices", "features": ["sv_etarel", "sv_phirel"]}}
    tagger = js.Tagger(networks.echo(tmp_path / "m.onnx", ["n", 12, 2], 24), inputs=inputs)
    unlisted = fat_jets
    for field in ("eta", "phi"):
        unlisted = ak.with_field(unlisted, fat_jets.vertices.pt * np.nan, ("vertices", field))
    central = np.abs(fat_jets.eta) < 0.1  # there the energy hardly changes with η
    assert_allclose(
        as_matrix(tagger(unlisted[~central])), as_matrix(tagger(fat_jets[~central])), atol=0.003
    )


def test_cms_narrow_jets_are_refused(public_data):
    [events] = js.read(public_data / "pfnano.root", stored="Jet")
    with pytest.raises(ValueError, match=r"radius = 0\.8, but these jets have radius = 0\.4"):
        js.Tagger(public_data / "particlenet", trained_on={"radius": 0.8})(events.jets)


def test_the_manual_s_own_description_runs(tmp_path, fat_jets):
    [example] = [text for text in EXAMPLES if "[taggers.quark]" in text]
    options = tomllib.loads(example)["taggers"]["quark"]
    nodes = [
        networks.node("MatMul", ["mask", "particles"], ["sums"]),
        networks.node("MatMul", ["sums", "pick"], ["y"]),
    ]
    shapes = {"particles": ["n", "l", 4], "mask": ["n", 1, "l"]}, {"y": ["n", 1, 2]}
    pick = np.eye(4, dtype=np.float32)[:, 2:]
    options["model"] = networks.save(tmp_path / "pfn.onnx", nodes, *shapes, pick=pick)
    particles = fat_jets.constituents[fat_jets.constituents.pt > 0]
    tracks = particles[particles.d0Err > 0]
    expected = ak.sum(np.minimum(np.maximum(tracks.d0 / tracks.d0Err, -5), 5), axis=1)
    assert_allclose(js.Tagger(**options)(particles), expected, atol=1e-3)
