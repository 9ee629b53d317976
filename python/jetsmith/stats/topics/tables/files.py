"""Reads each kind of file by its extension."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jetsmith.io.description import parse_description
from jetsmith.io.errors import Unsuitable, blaming
from jetsmith.io.sinks import HISTOGRAMS_KEY
from jetsmith.io.tables.base import DESCRIPTION_KEY
from jetsmith.stats.topics.histograms import Histogram
from jetsmith.stats.topics.tables import delimited, hepdata
from jetsmith.stats.topics.tables.entries import Table
from jetsmith.support.arrays import Floats
from jetsmith.support.extras import require
from jetsmith.support.names import check_name
from jetsmith.support.text_files import read_text

_DELIMITED, _YAML = (".csv", ".tsv"), (".yaml", ".yml")
_NAMED = re.compile(r"(.+\.(?:root|parquet|json)):(?!//)(.+)", re.IGNORECASE)


def holds_histograms(source: str) -> bool:
    return bool(_NAMED.fullmatch(source)) or source.lower().endswith((*_DELIMITED, *_YAML, ".json"))


def read_histograms(source: str, observable: str | None) -> Table | Histogram:
    """`source` is a path, or ``PATH:NAME`` for one histogram in a ROOT, Parquet or JSON file."""
    path, name = named.groups() if (named := _NAMED.fullmatch(source)) else (source, "")
    if path.lower().endswith(".root"):
        found = _from_root(path, name)
        with _naming(source):
            return _converted(found)
    if path.lower().endswith(".parquet"):
        return _from_parquet(path, name)
    text = read_text(Path(path))
    with _naming(source):
        if path.lower().endswith(_DELIMITED):
            return delimited.read_table(text, observable)
        document = _document(path, text)
        if hepdata.is_table(document):
            return hepdata.read_table(document, observable)
        return _from_uhi_json(document, name)


def read_matrix(path: str) -> Floats:
    text = read_text(Path(path))
    with _naming(path):
        if path.lower().endswith((*_YAML, ".json")):
            return hepdata.read_matrix(_document(path, text))
        return delimited.read_matrix(text)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    except KeyError as error:
        raise ValueError(f"{source} lacks the key {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{source} is not laid out as its format asks ({error})") from None


def _document(path: str, text: str) -> Any:
    if path.lower().endswith(_YAML):
        return hepdata.parse_yaml(text)
    from uhi.io.json import object_hook

    return json.loads(text, object_hook=object_hook)


def _from_uhi_json(document: Any, name: str) -> Histogram:
    from boost_histogram.serialization import from_uhi

    if "storage" not in document:
        if not name:
            raise ValueError("name one of the file's histograms after a colon")
        document = document[check_name("histogram", name, [*document])]
    return _converted(from_uhi(document))


def _from_root(path: str, name: str) -> Any:
    import uproot

    with blaming(path), uproot.open({path: None}) as file:
        try:
            check_name("histogram", name, file.keys(cycle=False, filter_classname="TH1*"))
        except ValueError as error:
            raise Unsuitable(f"{path}: {error}") from None
        return file[name]


def _from_parquet(path: str, name: str) -> Histogram:
    """One that `jetsmith run` stored, with its flow bins."""
    with blaming(path):
        metadata = require("pyarrow.parquet", extra="parquet").read_metadata(path).metadata or {}
    parse_description(metadata.get(DESCRIPTION_KEY.encode()), path)  # refuses a newer format
    with _naming(path):
        stored = json.loads(metadata.get(HISTOGRAMS_KEY.encode(), "{}"))
        found = stored[check_name("histogram", name, [*stored])]
        edges = [-np.inf, *found["edges"][0], np.inf]
        return Histogram(edges, found["values"], np.sqrt(found["variances"]))


def _converted(given: Any) -> Histogram:
    histogram = Histogram.of(given)
    assert histogram is not None
    return histogram
