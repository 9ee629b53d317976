import re
from pathlib import Path

import jetsmith as js
from jetsmith import _core


def test_every_public_name_loads_and_is_documented():
    for name in js.__all__:
        assert getattr(js, name).__doc__, name


def test_the_stubs_name_all_that_the_core_has():
    stubs = Path(js.__file__).parent / "_core"
    for module, stub in [(_core, "__init__"), (_core.emd, "emd"), (_core.detector, "detector")]:
        text = (stubs / f"{stub}.pyi").read_text()
        declared = re.findall(
            r"^(?:def |class |from jetsmith.* as |(?=\w+:))([A-Za-z]\w*)", text, re.M
        )
        assert set(declared) == {name for name in dir(module) if not name.startswith("_")}
