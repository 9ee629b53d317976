"""Tagger inference, preprocessing included, against ONNX Runtime alone on padded arrays."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import awkward as ak
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import jetsmith as js
from harness import Row, best_time, dijet_particles
from jetsmith.tagging import Preprocessor
from jetsmith.tagging.runtime import onnx_runtime

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PER_PARTICLE, PER_JET = (3, 100, 100, 256), (256, 100, 100, 100, 2)  # as in arXiv:1810.05165
PFN_INPUTS = {
    "particles": {"kind": "padded", "features": ["pt_fraction", "drapidity", "dphi"]},
    "mask": {"kind": "mask"},
}


def write_pfn(path: Path) -> None:
    """A particle flow network with random weights. Both sides run this one file."""
    rng = np.random.default_rng(0)
    nodes, weights = [], {"one": np.array([1])}

    def add(operator: str, *inputs: str, **attributes: int) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def dense(x: str, rows: int, columns: int) -> str:
        name = f"w{len(weights)}"
        weights[name] = rng.normal(0, (rows * 2) ** -0.5, (rows, columns)).astype(np.float32)
        weights[name + "b"] = rng.normal(0, 0.05, columns).astype(np.float32)
        return add("Add", add("MatMul", x, name), name + "b")

    x = "particles"
    for sizes in pairwise(PER_PARTICLE):
        x = add("Relu", dense(x, *sizes))
    x = add("Squeeze", add("MatMul", "mask", x), "one")
    for sizes in pairwise(PER_JET[:-1]):
        x = add("Relu", dense(x, *sizes))
    x = add("Softmax", dense(x, *PER_JET[-2:]))

    shapes = {"particles": ["n", "l", 3], "mask": ["n", 1, "l"], x: ["n", 2]}
    ports = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
    tensors = [numpy_helper.from_array(values, name) for name, values in weights.items()]
    graph = helper.make_graph(nodes, "pfn", ports[:2], ports[2:], tensors)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), path
    )


def padded_pfn_inputs(jets: ak.Array) -> dict[str, np.ndarray]:
    particles = ak.with_name(jets.constituents, "Momentum4D")
    columns = [
        particles.pt / jets.pt,
        particles.rapidity - jets.rapidity,
        (particles.phi - jets.phi + np.pi) % (2 * np.pi) - np.pi,
        ak.ones_like(particles.pt),
    ]
    longest = int(ak.max(ak.num(particles)))
    padded = [ak.fill_none(ak.pad_none(column, longest, clip=True), 0) for column in columns]
    *features, mask = (ak.to_numpy(column).astype(np.float32) for column in padded)
    return {"particles": np.stack(features, axis=-1), "mask": mask[:, None]}


def compare(
    work: str,
    tagger: js.Tagger,
    jets: ak.Array,
    tensors: dict[str, np.ndarray],
    targets: dict[int, float | None],
) -> Iterator[Row]:
    """One row for each of the peer's batch sizes, which are the keys of `targets`."""
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(tagger.files[0], options, ["CPUExecutionProvider"])

    def run_padded(size: int) -> np.ndarray:
        parts = [slice(start, start + size) for start in range(0, len(jets), size)]
        batches = ({name: values[part] for name, values in tensors.items()} for part in parts)
        return np.concatenate([session.run(None, batch)[0] for batch in batches])

    ours, scores = best_time(lambda: tagger(jets, threads=1), 3)
    longest = max(max(values.shape[1:]) for values in tensors.values())
    for size, target in targets.items():
        peer, expected = best_time(partial(run_padded, size), 3)
        np.testing.assert_allclose(np.column_stack(ak.unzip(scores)), expected, atol=1e-5)
        name = f"ONNX Runtime, padded to {longest}, batches of {size}"
        yield Row(work, name, "jet", peer / len(jets), ours / len(jets), target)


def pfn_rows() -> Iterator[Row]:
    jets = ak.flatten(js.cluster(dijet_particles(10_000), radius=1.0, min_pt=200))
    with tempfile.TemporaryDirectory() as folder:
        write_pfn(Path(folder) / "pfn.onnx")
        tagger = js.Tagger(folder, inputs=PFN_INPUTS)
        # Batches of 16 fit the peer into the cache too, which leaves only the cost of padding.
        targets = {256: 3.0, 16: None}
        yield from compare("PFN inference", tagger, jets, padded_pfn_inputs(jets), targets)


def particlenet_rows() -> Iterator[Row]:
    if not PUBLIC_DATA.is_dir():
        return
    fields = ["jets", "jets.constituents.*", "jets.vertices"]
    [events] = js.read(PUBLIC_DATA / "pfnano.root", stored="FatJet", fields=fields)
    jets = ak.flatten(events.jets)
    jets = jets[np.arange(10 * len(jets)) % len(jets)]
    tagger = js.Tagger(PUBLIC_DATA / "particlenet")
    full = {"collections": {"pf": {"min_length": 100}, "sv": {"min_length": 10}}}
    preprocessor = Preprocessor(tagger.description.updated(full))
    [block] = preprocessor.blocks(preprocessor.open(jets))
    tensors = {n: np.ascontiguousarray(t) for n, t in block.tensors(np.argsort(block.jets)).items()}
    yield from compare("ParticleNet inference", tagger, jets, tensors, {1: None})


def rows() -> Iterator[Row]:
    yield from pfn_rows()
    yield from particlenet_rows()
