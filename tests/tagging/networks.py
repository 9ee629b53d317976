"""Small ONNX models, each with the same arithmetic in NumPy, and jets to feed them."""

import awkward as ak
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import jetsmith as js

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
node = helper.make_node


def save(path, nodes, inputs, outputs, **constants):
    """`inputs` and `outputs` map names to shapes, or to (type, shape)."""

    def ports(shapes):
        typed = {name: s if isinstance(s, tuple) else (FLOAT, s) for name, s in shapes.items()}
        return [helper.make_tensor_value_info(name, *port) for name, port in typed.items()]

    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "test", ports(inputs), ports(outputs), tensors)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def echo(path, shape, width, *, element=FLOAT):
    """Returns its input "x", flattened: a window on the preprocessing."""
    nodes = [node("Cast", ["x"], ["f"], to=FLOAT), node("Flatten", ["f"], ["y"])]
    return save(path, nodes, {"x": (element, shape)}, {"y": ["n", width]})


def masked_sets(path, features, *, jets="n", length="l", mask_type=FLOAT):
    nodes = [
        node("MatMul", ["x", "w"], ["a"]),
        node("Tanh", ["a"], ["h"]),
        node("Cast", ["mask"], ["real"], to=FLOAT),
        node("Mul", ["h", "real"], ["m"]),
        node("ReduceSum", ["m", "axis"], ["s"], keepdims=0),
        node("MatMul", ["s", "v"], ["z"]),
        node("Softmax", ["z"], ["y"]),
    ]
    inputs = {"x": [jets, length, features], "mask": (mask_type, [jets, length, 1])}
    return save(path, nodes, inputs, {"y": [jets, 3]}, axis=[1], **_set_weights(features))


def flat_sets(path, features):
    nodes = [
        node("MatMul", ["x", "w"], ["a"]),
        node("Tanh", ["a"], ["h"]),
        node("Shape", ["counts"], ["jets"]),
        node("Concat", ["jets", "width"], ["shape"], axis=0),
        node("ConstantOfShape", ["shape"], ["zeros"]),
        node("ScatterND", ["zeros", "jet", "h"], ["s"], reduction="add"),
        node("MatMul", ["s", "v"], ["z"]),
        node("Softmax", ["z"], ["y"]),
    ]
    inputs = {"x": ["m", features], "jet": (INT64, ["m", 1]), "counts": (INT64, ["n"])}
    return save(path, nodes, inputs, {"y": ["n", 3]}, width=[8], **_set_weights(features))


def sets_in_numpy(features):
    """What both kinds of set model give for one jet's (particles, features)."""
    w = _set_weights(features.shape[1])
    odds = np.exp(np.tanh(features @ w["w"]).sum(axis=0) @ w["v"])
    return odds / odds.sum()


def _set_weights(features):
    return {"w": weights(features, 8), "v": weights(8, 3) / 30}


def random_events(count, *, seed=0, phi=0.0):
    """Events that each hold one spray of 3 to 40 particles, well within R = 1 of its axis."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(3, 41, count)
    total = sizes.sum()
    pdg_id = rng.choice([211, -211, 22, 130, 11, -13], total)
    columns = {
        "pt": rng.exponential(15, total) + 1,
        "eta": np.repeat(rng.uniform(-2, 2, count), sizes) + rng.uniform(-0.3, 0.3, total),
        "phi": wrap(phi + rng.uniform(-0.3, 0.3, total)),
        "mass": np.where(pdg_id == 22, 0, 0.14),
        "pdg_id": pdg_id,
        "d0": rng.normal(size=total),
    }
    return ak.unflatten(ak.zip(columns), sizes)


def random_jets(count, **options):
    return js.cluster(random_events(count, **options), algorithm="antikt", radius=1.0)[:, 0]


def wrap(phi):
    return (phi + np.pi) % (2 * np.pi) - np.pi


def as_matrix(scores):
    return np.column_stack([ak.to_numpy(field) for field in ak.unzip(scores)])
