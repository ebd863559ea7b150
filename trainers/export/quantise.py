"""Rewrites a traced float32 graph as a fast int8 one.

The input of each product has a fixed scale. ONNX Runtime's own dynamic quantisation scales a whole
batch at once, which would make one user's reply depend on another's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from checkpoints.format import WEIGHTS, Graph
from trainers.model.network import EPSILON
from trainers.model.weights import EMBEDDING

Weights = Mapping[str, NDArray[Any]]
Link = tuple[str, list[str | int], dict[str, Any]]  # an operator, its inputs and its attributes
OPSET = 17
_MICROSOFT = "com.microsoft"
_OUTPUT = "tied"  # the output layer, which is cut and turned from the embedding
# Activations take 7 bits, so that sums of products do not saturate on a CPU without VNNI.
_LEVELS = 63


def _bound(name: str, weights: Weights) -> float:
    """Return the largest input that a matrix needs to tell apart."""
    if name == "mix":  # it reads sums of embeddings
        return float(2 * 127 * weights[f"{EMBEDDING}_scale"].max())
    if name == _OUTPUT:
        return float(4 * np.abs(weights["gain"]).max())
    return 1 if name.endswith(("_loop", "_out")) else 5  # an LSTM's output, or a normalised vector


def rewritten(graph: onnx.GraphProto, weights: Weights) -> Graph:
    constants = {
        "first": np.array([0]),
        "flat": np.array([-1]),
        "outputs": np.array(weights["prior"].shape),
        "ones": np.ones_like(weights["gain"]),
        "middle": np.array(_LEVELS + 1, np.uint8),
    } | {
        f"{name}_unit": np.array(_bound(name, weights) / _LEVELS, np.float32)
        for name in (*weights, _OUTPUT)
    }
    initializers = [
        *graph.initializer,
        *(numpy_helper.from_array(value, name) for name, value in constants.items()),
        *(_external(name, weight) for name, weight in weights.items()),
    ]
    nodes, needed = [], {output.name for output in graph.output}
    for node in reversed(_replaced(graph, weights)):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    result = helper.make_graph(
        nodes[::-1],
        "step",
        [found for found in graph.input if found.name not in weights],
        graph.output,
        [initializer for initializer in initializers if initializer.name in needed],
    )
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(result, opset_imports=opsets, ir_version=8)
    return Graph(model.SerializeToString(), sorted(needed.intersection(weights)))


def _replaced(graph: onnx.GraphProto, weights: Weights) -> list[NodeProto]:
    """Return the graph's nodes with ours in their places. Some will no longer be needed."""
    makers = {name: node for node in graph.node for name in node.output}
    fixed = {*weights, *(initializer.name for initializer in graph.initializer)}
    cut: list[str | int] = ["first", "outputs", "first"]
    nodes = _chain([("Slice", [EMBEDDING, *cut], {}), ("Transpose", [0], {})], _OUTPUT)
    nodes += _chain([("Slice", [f"{EMBEDDING}_scale", *cut], {})], f"{_OUTPUT}_scale")

    def product(node: NodeProto | None, *bias: str) -> list[Link]:
        if not (node and node.op_type == "MatMul" and node.input[1] in fixed):
            return []
        x, weight = node.input
        return _product(x, weight if weight in weights else _OUTPUT, *bias)

    for node in graph.node:
        if fixed.issuperset(node.input):
            fixed.update(node.output)
        first, last = node.input[0], node.input[-1]
        if node.op_type == "Gather" and first == EMBEDDING:
            links = _lookup(last)
        elif node.op_type == "Mul" and last in makers and makers[last].op_type == "Reciprocal":
            links = [("SimplifiedLayerNormalization", [first, "ones"], {"epsilon": EPSILON})]
        elif node.op_type == "Add" and last in fixed:
            links = product(makers.get(first), last)
        else:
            links = product(node)
        nodes += _chain(links, node.output[0]) or [node]
    return nodes


def _chain(links: list[Link], output: str) -> list[NodeProto]:
    """Make nodes that end in an output. A number among a link's inputs is that link's result."""
    names = [f"{output}/{n}" for n in range(len(links) - 1)] + [output]
    return [
        helper.make_node(
            op, [names[i] if isinstance(i, int) else i for i in inputs], [name], **more
        )
        for (op, inputs, more), name in zip(links, names, strict=False)
    ]


def _product(x: str, weight: str, *bias: str) -> list[Link]:
    unit = f"{weight}_unit"
    return [
        ("Reshape", [f"{weight}_scale", "flat"], {}),
        ("QuantizeLinear", [x, unit, "middle"], {}),
        ("MatMulIntegerToFloat", [1, weight, unit, 0, "middle", "", *bias], {"domain": _MICROSOFT}),
    ]


def _lookup(ids: str) -> list[Link]:
    return [
        ("Gather", [EMBEDDING, ids], {}),
        ("Cast", [0], {"to": onnx.TensorProto.FLOAT}),
        ("Gather", [f"{EMBEDDING}_scale", ids], {}),
        ("Mul", [1, 2], {}),
    ]


def _external(name: str, weight: NDArray[Any]) -> onnx.TensorProto:
    """Declare a weight that the runtime supplies from the checkpoint."""
    tensor = onnx.TensorProto(
        name=name,
        dims=weight.shape,
        data_type=helper.np_dtype_to_tensor_dtype(weight.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
    )
    tensor.external_data.add(key="location", value=WEIGHTS)
    return tensor
