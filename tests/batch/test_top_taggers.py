"""The options of HEPTopTagger and shower deconstruction in analysis files."""

from importlib.resources import files

import awkward as ak
import numpy as np
import pytest

import jetsmith as js
from batch.kit import read_rows

DEMO = str(files("jetsmith") / "data" / "demo.root")
NAMES = ["htt_mass", "tau21", "htt_pt", "htt_tag", "log_chi"]
JETS = {"radius": 1.0, "min_pt": 400, "observables": NAMES}


def test_the_options_change_the_observables_of_their_table_alone(tmp_path):
    trim = {"method": "trim", "observables": NAMES}
    empty = {"hep_top_tagger": {}, "shower_deconstruction": {}}
    tagging, deconstruction = {"preset": "original"}, {"max_subjets": 4}
    options = {"hep_top_tagger": tagging, "shower_deconstruction": deconstruction}
    analysis = {"jets": JETS | options, "groom": {"plain": trim, "empty": trim | empty}}
    js.run(analysis, DEMO, tmp_path / "jets.root", threads=1)
    rows = read_rows(tmp_path / "jets.root")
    for name in NAMES:
        np.testing.assert_allclose(rows[f"empty_{name}"], rows[f"plain_{name}"], rtol=1e-9)
    particles = ak.concatenate([events.particles for events in js.read(DEMO)])
    jets = ak.flatten(js.cluster(particles, radius=1.0, min_pt=400))
    tagged = js.hep_top_tagger(jets, **tagging).tagged
    assert rows["htt_tag"].tolist() == tagged.to_list() != js.hep_top_tagger(jets).tagged.to_list()
    expected = js.shower_deconstruction(jets, **deconstruction).log_chi
    np.testing.assert_allclose(rows["log_chi"], expected)


def test_options_without_their_observable_are_refused(tmp_path):
    jets = JETS | {"observables": "tau21", "shower_deconstruction": {"max_subjets": 4}}
    with pytest.raises(ValueError, match="no effect without the observable log_chi"):
        js.run({"jets": jets}, DEMO, tmp_path / "jets.root")
