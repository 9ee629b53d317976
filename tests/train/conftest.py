import pytest

from toy_flavours import toy_jets


@pytest.fixture(scope="session")
def flavours():
    return {"quark": toy_jets(1, 1500, quarks=1), "gluon": toy_jets(2, 1500, quarks=0)}
