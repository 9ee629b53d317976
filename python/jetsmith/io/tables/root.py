"""ROOT files: TTrees and RNTuples."""

import os
import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from queue import Queue
from threading import Lock
from typing import Any

import uproot

from jetsmith.io.columns import Column, from_layout
from jetsmith.io.errors import BadFile, Unsuitable
from jetsmith.io.identity import fingerprint_of
from jetsmith.io.paths import is_url
from jetsmith.io.tables import baskets
from jetsmith.io.tables.base import DESCRIPTION_KEY, Blocks, Table
from jetsmith.support.names import unknown_name

_USUAL_TREES = ("Events", "Delphes", "CollectionTree", "EventData", "Jets", "tree")
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
# In the C++ type of an RNTuple's field.
_NUMBER = re.compile(r"(^|<)(float|double|bool|char|std::u?int\d+_t)(,\d+|>)*$")
_LIST = re.compile(r"(?:vector|RVec|array)<")


def open_table(path: str, tree: str | None) -> Table:
    with ExitStack() as on_failure:
        # In a dict, uproot does not split the path at a colon.
        directory = on_failure.enter_context(uproot.open({path: None}, array_cache=None))
        size, expected = directory.file.source.num_bytes, directory.file.fEND
        if size < expected:
            raise BadFile(path, f"the file is truncated: it has {size} of {expected} bytes")
        name = _choose_tree(path, directory.classnames(cycle=False), tree)
        is_tree = isinstance(directory[name], uproot.TTree)
        table = (TreeTable if is_tree else NTupleTable)(path, directory, name)
        on_failure.pop_all()
    return table


def _choose_tree(path: str, classes: Mapping[str, str], wanted: str | None) -> str:
    trees = [name for name, kind in classes.items() if kind in _TREE_CLASSES]
    if not trees:
        raise BadFile(path, "the file holds no TTree or RNTuple")
    if wanted is not None:
        if wanted not in trees:
            raise Unsuitable(f"{path}: {unknown_name('tree', wanted, trees)}")
        return wanted
    candidates = [name for name in _USUAL_TREES if name in trees][:1] or trees
    if len(candidates) > 1:
        raise Unsuitable(f"{path} holds several trees; set tree to one of: {', '.join(trees)}")
    return candidates[0]


class _RootTable(Table):
    kind: str

    def __init__(self, path: str, directory: Any, name: str) -> None:
        self.path = path
        self.container = f"{self.kind} {name}"
        self._file = directory.file
        self._tree = directory[name]
        self.entries = int(self._tree.num_entries)
        # A file keeps its UUID when it is updated, but not its size.
        self.fingerprint = fingerprint_of(self._file.uuid, self._file.fEND, name, self.entries)
        if DESCRIPTION_KEY in directory:
            self.description = str(directory[DESCRIPTION_KEY])
        self.names = self._leaves = self._find_leaves()
        self._blocks: dict[str, Blocks] = {}
        self._lock = Lock()

    @abstractmethod
    def _find_leaves(self) -> dict[str, Any]: ...

    @abstractmethod
    def _open_blocks(self, leaf: Any) -> Blocks: ...

    @abstractmethod
    def _no_entries(self, leaf: Any) -> Column: ...

    def read(self, name: str, start: int, stop: int) -> Mapping[str, Column]:
        with self._lock:
            if start == stop:
                return {name: self._no_entries(self._leaves[name])}
            if name not in self._blocks:
                self._blocks[name] = self._open_blocks(self._leaves[name])
        return {name: self._blocks[name].read(start, stop)}

    def close(self) -> None:
        self._file.close()
        self._blocks.clear()


class TreeTable(_RootTable):
    kind = "TTree"

    def __init__(self, path: str, directory: Any, name: str) -> None:
        super().__init__(path, directory, name)
        self._local = None if is_url(path) else Path(path).open("rb", buffering=0)  # noqa: SIM115

    def close(self) -> None:
        super().close()
        if self._local is not None:
            self._local.close()

    def _fetch(self, ranges: list[tuple[int, int]]) -> list[bytes]:
        if self._local is not None:
            return [os.pread(self._local.fileno(), stop - start, start) for start, stop in ranges]
        # Asked for together, the ranges share one round trip to the server.
        chunks = self._file.source.chunks(ranges, Queue()) if ranges else []
        return [chunk.raw_data.tobytes() for chunk in chunks]

    def _find_leaves(self) -> dict[str, Any]:
        leaves: dict[str, Any] = {}
        pending = list(self._tree.branches)
        for branch in pending:
            pending.extend(branch.branches)
            if not branch.branches:
                # Delphes can write two branches of one name; the first is the usual one.
                leaves.setdefault(branch.name.partition("[")[0], branch)
        return leaves

    def depth(self, name: str) -> int | None:
        return baskets.depth_of(self._leaves[name])

    def entry_bytes(self, names: Collection[str]) -> int:
        total = sum(int(self._leaves[name].member("fTotBytes")) for name in names)
        # Baskets that were never flushed are not counted there, but can be sampled at no cost.
        return total // self.entries if total and self.entries else super().entry_bytes(names)

    def block_edges(self, name: str) -> Sequence[int]:
        return [int(edge) for edge in self._leaves[name].entry_offsets]

    def _open_blocks(self, leaf: Any) -> Blocks:
        return baskets.open_blocks(leaf, self._fetch)

    def _no_entries(self, leaf: Any) -> Column:
        return baskets.no_entries(leaf)


class NTupleTable(_RootTable):
    kind = "RNTuple"

    def _find_leaves(self) -> dict[str, Any]:
        # uproot's own keys() takes seconds on NanoAOD: it is quadratic in the number of fields.
        named = {field.path: field for field in self._tree.all_fields if field.path is not None}
        parents = {path.rpartition(".")[0] for path in named}
        return {
            path.replace(":", "."): field
            for path, field in named.items()
            if path not in parents and not path.startswith("_collection")
        }

    def depth(self, name: str) -> int | None:
        field = self._leaves[name]
        if not _NUMBER.search(field.typename):
            return None
        depth = len(_LIST.findall(field.typename))
        while not field.top_level:  # a member of a list of records
            field = field.parent
            depth += field.record.struct_role == uproot.const.RNTupleFieldRole.COLLECTION
        return depth

    def block_edges(self, name: str) -> Sequence[int]:
        sizes = (cluster.num_entries for cluster in self._tree.cluster_summaries)
        return list(accumulate(sizes, initial=0))

    def _open_blocks(self, leaf: Any) -> Blocks:
        edges = self.block_edges(leaf.name)

        def decode(clusters: Sequence[int]) -> list[Column]:
            return [from_layout(leaf.array(edges[at], edges[at + 1]).layout) for at in clusters]

        return Blocks(edges, decode)

    def _no_entries(self, leaf: Any) -> Column:
        column: Column = from_layout(leaf.array(entry_stop=0).layout)
        return column
