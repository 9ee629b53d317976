import pytest

import jetsmith as js


@pytest.fixture(scope="session")
def tops():
    return js.generate("top", 150, seed=3, min_pt=600, variation="no-mpi")


@pytest.fixture(scope="session")
def minimum_bias_file(tmp_path_factory):
    """Soft dijets stand in for minimum bias, whose initialisation alone takes seconds."""
    from jetsmith.io import EventWriter

    path = tmp_path_factory.mktemp("pileup") / "soft.root"
    with EventWriter(path) as writer:
        writer.write(js.generate("dijet", 50, min_pt=5, variation="no-mpi"))
        writer.finish({})
    return path
