import pytest

import jetsmith as js
from tagging import networks


@pytest.fixture(scope="session")
def jets():
    return networks.random_jets(60)


@pytest.fixture
def set_tagger(tmp_path):
    """Makes a tagger of particles, with any further options."""
    path = networks.masked_sets(tmp_path / "sets.onnx", 3)
    inputs = {
        "x": {"kind": "padded", "features": ["pt_fraction", "drapidity", "dphi"]},
        "mask": {"kind": "mask"},
    }
    return lambda **options: js.Tagger(path, inputs=inputs, **options)


@pytest.fixture
def jet_echo(tmp_path):
    """Makes a tagger that returns its jet-level features."""

    def make(*features, **options):
        path = networks.echo(tmp_path / "echo.onnx", ["n", len(features)], len(features))
        return js.Tagger(path, inputs={"x": {"kind": "jet", "features": features}}, **options)

    return make


@pytest.fixture
def particle_echo(tmp_path):
    """Makes a tagger that returns the features of each jet's first `length` particles."""

    def make(*features, length=1, **options):
        shape = ["n", length, len(features)]
        path = networks.echo(tmp_path / "echo.onnx", shape, length * len(features))
        return js.Tagger(path, inputs={"x": {"kind": "padded", "features": features}}, **options)

    return make
