"""One module per container. Which one a file is, its first bytes say."""

from codecs import BOM_UTF8
from importlib import import_module
from pathlib import Path
from typing import IO

import fsspec

from jetsmith.io.errors import BadFile, Unsuitable, blaming
from jetsmith.io.paths import is_url
from jetsmith.io.tables.base import Chunk, Table
from jetsmith.support.extras import require

__all__ = ["Chunk", "Table", "open_bytes", "open_table"]

GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_MODULES = {
    b"root": "root",
    b"PAR1": "parquet",
    b"\x89HDF": "hdf5",
    b"PK": "npz",
    b"HepMC::": "hepmc",
    GZIP: "hepmc",
    ZSTD: "hepmc",
}


def open_bytes(path: str) -> IO[bytes]:
    if is_url(path):
        remote: IO[bytes] = fsspec.open(path, block_size=1 << 16).open()
        return remote
    return Path(path).open("rb")


def _check_protocol(url: str) -> None:
    """A protocol that cannot be used is a fault of the installation, not of the file."""
    protocol = url.rpartition("::")[2].partition("://")[0]
    if protocol in ("http", "https"):
        require("aiohttp", extra="http")
    try:
        fsspec.get_filesystem_class(protocol)
    except (ImportError, ValueError) as error:
        raise Unsuitable(f"cannot open {url}: {error}") from None


def _check_ranges(url: str) -> None:
    if len(fsspec.filesystem("http").cat_file(url, start=0, end=1)) != 1:
        raise Unsuitable(f"the server of {url} does not answer range requests; download the file")


def open_table(path: str, tree: str | None) -> Table:
    if is_url(path):
        _check_protocol(path)
    with blaming(path):
        with open_bytes(path) as file:
            start = file.read(256).removeprefix(BOM_UTF8).lstrip()
        if start and path.startswith(("http://", "https://")):
            _check_ranges(path)
        for signature, module in _MODULES.items():
            if start.startswith(signature):
                table: Table = import_module(f"{__name__}.{module}").open_table(path, tree)
                return table
    if not start:
        raise BadFile(path, "the file is empty")
    raise BadFile(path, "this is not a ROOT, Parquet, HepMC, HDF5 or npz file")
