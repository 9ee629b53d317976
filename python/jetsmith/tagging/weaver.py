"""Turns the preprocess.json of a weaver model (ParticleNet, ParT) into a description."""

import json
from pathlib import Path
from typing import Any

from jetsmith.tagging.description import Description

_UNBOUNDED = 1e32
_CMS_CANDIDATES = {"where": "puppiWeight >= 0.01", "sort_by": "raw_pt"}
_CMS_VERTICES = {"of": "vertices", "sort_by": "0"}  # the files hold them in CMS's order


def read_weaver(path: Path) -> Description:
    """Read either dialect: min_length, max_length, output_names; or var_length, flav_names."""
    try:
        translated = _translate(json.loads(path.read_bytes()))
    except KeyError as error:
        raise ValueError(f"{path} is not weaver's preprocess.json: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise ValueError(f"{path} is not weaver's preprocess.json: {error}") from None
    return Description.parse(translated, source=str(path))


def _translate(weaver: dict[str, Any]) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    collections: dict[str, Any] = {}
    for name in weaver["input_names"]:
        group = weaver[name]
        features = [_feature(var, group["var_infos"][var]) for var in group["var_names"]]
        collection = _collection(group)
        if collection is None:
            inputs[name] = {"kind": "jet", "features": features}
            continue
        # pf_points, pf_features and pf_mask list the same particles.
        shared = name.partition("_")[0]
        of = shared if collections.setdefault(shared, collection) == collection else name
        collections[of] = collection
        inputs[name] = {"kind": "padded", "of": of, "channels_first": True, "features": features}
    names = weaver.get("output_names") or weaver.get("flav_names")
    # For labels of weaver's type "custom", it holds their formula and not the names of the classes.
    classes = names if isinstance(names, list) else []
    return {"inputs": inputs, "collections": collections, "classes": classes}


def _collection(group: dict[str, Any]) -> dict[str, Any] | None:
    """What the group lists, told by its first variable's name; None if it describes the jet."""
    first = group["var_names"][0]
    if "var_length" in group:
        lengths = {"min_length": group["var_length"], "max_length": group["var_length"]}
    else:
        lengths = {"min_length": max(group["min_length"], 1), "max_length": group["max_length"]}
    if first.startswith(("pfcand_", "jet_pfcand_")):
        return _CMS_CANDIDATES | lengths
    if first.startswith(("sv_", "jet_sv_")):
        return _CMS_VERTICES | lengths
    if lengths["max_length"] in (None, 1) and not first.startswith("part_"):
        return None
    return lengths


def _feature(name: str, info: dict[str, Any]) -> dict[str, Any]:
    low, high = float(info.get("lower_bound", -5)), float(info.get("upper_bound", 5))
    return {
        "value": name,
        "center": info["median"],
        "scale": info["norm_factor"],
        "min": low if low > -_UNBOUNDED else None,
        "max": high if high < _UNBOUNDED else None,
        "missing": info.get("replace_inf_value", 0),
        "pad": info.get("pad", 0),
    }
