"""`Tagger`: a model with its description, called on jets."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jetsmith.jets.definition import JetInfo
from jetsmith.jets.nesting import Nesting, make_records
from jetsmith.support.arrays import Indices
from jetsmith.support.extras import require
from jetsmith.support.threads import thread_count
from jetsmith.tagging import validity
from jetsmith.tagging.batching import Batches, fit_to_graph
from jetsmith.tagging.description import Description
from jetsmith.tagging.outputs import Outputs
from jetsmith.tagging.preprocessing import Block, Preprocessor
from jetsmith.tagging.runtime import Graph, write_model
from jetsmith.tagging.scopes import JetScope, open_jets
from jetsmith.tagging.settings import TaggerSettings, external_weights, find_model
from jetsmith.tagging.variables import Needs
from jetsmith.tagging.weaver import read_weaver


@dataclass(frozen=True)
class Scores:
    """What `Tagger.score` returns.

    Attributes
    ----------
    values
        By the name of each output, its score for every jet, in a flat array.
    empty, out_of_range, undefined
        How many jets got NaN: for having no constituents, for their pT or η, and for a feature that
        is NaN or infinite.
    """

    values: dict[str, NDArray[np.float32]]
    empty: int
    out_of_range: int
    undefined: int
    nesting: Nesting


class Tagger:
    """An ONNX model that scores jets. It can be called from several threads, and be pickled.

    Parameters
    ----------
    model
        A shipped model's name, an .onnx file, or a folder with one. The model's description comes
        from its metadata, or else from a weaver preprocess.json beside it.
    **options
        The keys of a ``[taggers.NAME]`` table, such as `inputs`, `outputs` and `trained_on`. They
        complete or change that description; docs/tagging.md lists them.

    Attributes
    ----------
    description
        The description in force.
    classes, outputs
        The names of the model's own values, and of the scores that a call returns.
    files
        The files that the scores depend on.
    """

    def __init__(self, model: str | PathLike[str], **options: Any) -> None:
        if "jets" in options:
            raise TypeError("only analysis files have the key jets; call the tagger on the jets")
        self._load(TaggerSettings.parse({"model": model, **options}))

    @classmethod
    def from_settings(cls, settings: TaggerSettings) -> Self:
        tagger = cls.__new__(cls)
        tagger._load(settings)
        return tagger

    def _load(self, settings: TaggerSettings) -> None:
        self.settings = settings.relative_to(Path.cwd())
        path = find_model(self.settings.model)
        graph = Graph(path)
        own, sources = _own_description(graph, self.settings)
        self.files = [path, *sources, *external_weights(path)]
        with self._naming_the_model():
            self.description = fit_to_graph(own.updated(settings.changes()), graph)
            self._preprocessor = Preprocessor(self.description)
            self._batches = Batches(self.description, graph, pixels=self._preprocessor.pixels)
            self._outputs = Outputs(self.description, graph)
        self.classes, self.outputs = self._outputs.classes, self._outputs.names

    def __call__(
        self, jets: Any, *, radius: float | None = None, threads: int | None = None
    ) -> Any:
        """Score jets.

        Parameters
        ----------
        jets
            Jets at any depth, or bare lists of particles, in GeV.
        radius
            The radius of jets that do not carry their own.

        Returns
        -------
        ak.Array
            Shaped like `jets`: a float32 for a model with one output, or else a record of them.
            It is NaN for a jet that is empty, lies outside the model's range of pT and η, or has
            an undefined feature; `score` counts those.

        Raises
        ------
        ValueError
            If the jets are known to differ from those of the training, or seem to be in MeV.
        """
        scores = self.score(jets, radius=radius, threads=threads)
        first, *others = scores.values.values()
        return scores.nesting.restore(make_records(scores.values, len(first)) if others else first)

    def score(
        self, jets: Any, *, radius: float | None = None, threads: int | None = None
    ) -> Scores:
        """Like a call, but return flat NumPy arrays and the numbers of jets without a score."""
        trained, threads = self.description.trained_on, thread_count(threads)
        variables = self._preprocessor.variables
        scope, nesting, info = open_jets(jets, variables, radius=radius, threads=threads)
        self.check(info)
        with self._naming_the_model():
            validity.check_units(trained, scope("pt"), self.settings.pt_limit)
            filled = np.ones(len(scope), dtype=bool)
            if self.needs.constituents:
                filled = np.diff(scope.members("constituents").offsets) > 0
            valid = filled & validity.in_range(trained, scope("pt"), scope("eta"))
            values, scored = self._run(scope, np.flatnonzero(valid), threads)
        return Scores(
            dict(zip(self.outputs, values, strict=True)),
            empty=int((~filled).sum()),
            out_of_range=int((filled & ~valid).sum()),
            undefined=int(valid.sum()) - scored,
            nesting=nesting,
        )

    def check(self, info: JetInfo) -> None:
        """Raise if jets of this definition are known to differ from those of the training."""
        with self._naming_the_model():
            validity.check_definition(self.description.trained_on, info)

    @property
    def needs(self) -> Needs:
        """The fields of jets, particles and vertices that the model reads."""
        return self._preprocessor.variables.needs

    def columns(self, name: str) -> list[str]:
        """The columns that a table ``[taggers.NAME]`` adds to an analysis, one per output."""
        return [name] if len(self.outputs) == 1 else [f"{name}_{key}" for key in self.outputs]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model with this description inside, so that ``Tagger(path)`` needs no more."""
        model = require("onnx", extra="onnx").load(self.files[0], format="protobuf")
        write_model(model, self.description, Path(path), overwrite=overwrite)

    def _run(
        self, jets: JetScope, chosen: Indices, threads: int
    ) -> tuple[NDArray[np.float32], int]:
        scores = np.full((len(self.outputs), len(jets)), np.nan, dtype=np.float32)
        scored = 0
        for block, batches, results in self._results(jets, chosen, threads):
            if batches:
                places = block.jets[np.concatenate(batches)]
                scores[:, places] = self._outputs.compute(np.concatenate(list(results)))
                scored += len(places)
        return scores, scored

    def _results(
        self, jets: JetScope, chosen: Indices, threads: int
    ) -> Iterator[tuple[Block, list[Indices], Iterator[NDArray[Any]]]]:
        """Yield each block one step late, so that threads run it while the next is prepared."""
        run = partial(self._batches.run, output=self._outputs.tensor, width=len(self.classes))
        pool = ThreadPoolExecutor(threads)
        started = []
        try:
            for block in self._preprocessor.blocks(jets, chosen):
                batches = self._batches.split(block)
                results = (pool.map if threads > 1 else map)(partial(run, block), batches)
                started.append((block, batches, results))
                if len(started) > 1 or threads == 1:
                    yield started.pop(0)
            yield from started
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def _naming_the_model(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"the model {self.files[0]}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_settings, (self.settings,)

    def __repr__(self) -> str:
        return f"<Tagger {self.files[0]}: {', '.join(self.outputs)}>"


def _own_description(graph: Graph, settings: TaggerSettings) -> tuple[Description, list[Path]]:
    """The description that comes with a model, and the other files that it was read from."""
    if settings.preprocess is not None:
        weaver = Path(settings.preprocess)
    elif (stored := graph.description()) is not None:
        return stored, []
    else:
        weaver = graph.path.with_name("preprocess.json")
        if settings.inputs.keys() >= graph.inputs.keys() or not weaver.is_file():
            return Description(), []
    return read_weaver(weaver), [weaver]
