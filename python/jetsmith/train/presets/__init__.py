"""Named taggers, each a set of defaults for the options of a training."""

from collections.abc import Mapping
from typing import Any

from jetsmith.support.names import check_name
from jetsmith.train.presets import atlas
from jetsmith.train.presets.prongs import prongs

PRESETS: dict[str, Mapping[str, Any]] = {
    "top": prongs(3)
    | {"layers": (128, 64), "activation": "silu", "optimizer": "muon", "epochs": 8},
    "w": prongs(2),
    "top_bdt": atlas.bdt(atlas.TOP_BDT_INPUTS),
    "top_dnn": atlas.dnn(atlas.TOP_DNN_INPUTS, layers=(18, 16, 14, 10, 5), learning_rate=5e-5),
    "w_bdt": atlas.bdt(atlas.W_BDT_INPUTS),
    "w_dnn": atlas.dnn(atlas.W_DNN_INPUTS, layers=(16, 14, 9, 6), learning_rate=1e-4),
    "topodnn": atlas.topodnn(),
}


def with_preset(given: Mapping[str, Any]) -> dict[str, Any]:
    """The given options over those of their preset. Definitions are replaced one by one."""
    preset = PRESETS[check_name("preset", str(given["preset"]).lower().replace("-", "_"), PRESETS)]
    options = {**preset, **given}
    if isinstance(given.get("define"), Mapping):
        options["define"] = {**preset["define"], **given["define"]}
    return options
