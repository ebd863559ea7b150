"""Exports a network's step functions as int8 ONNX graphs.

TensorFlow traces the Keras code with the weights as inputs. Each product with a weight is then
rewritten in integers. ONNX Runtime's own dynamic quantisation is not used, since it scales a
whole batch at once, which would make one user's reply depend on another's.
"""

import logging
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from checkpoints.format import Graph
from trainers.network import Network, Signature
from trainers.weights import EMBEDDING, named

Weights = Mapping[str, NDArray[Any]]
# Activations take 7 bits, so that sums of products cannot saturate on a CPU without VNNI.
_CONSTANTS: dict[str, NDArray[Any]] = {
    "unit": np.array(1 / 63, np.float32),
    "middle": np.array(64, np.uint8),
    "tiny": np.array(1e-12, np.float32),
    "flat": np.array([-1]),
    "first": np.array([0]),
}


def graphs(network: Network, weights: Weights) -> dict[str, Graph]:
    """Export a float32 network, whose quantised weights are given."""
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    return {
        name: _rewritten(_traced(network, signature), weights, network.vocabulary.outputs)
        for name, signature in network.signatures().items()
    }


def _traced(network: Network, signature: Signature) -> onnx.ModelProto:
    variables = named(network)
    inputs = [
        tf.TensorSpec((None, *shape), "int32" if name == "ids" else "float32", name)
        for name, shape in signature.inputs.items()
    ]
    specs = inputs + [tf.TensorSpec(v.shape, "float32", name) for name, v in variables.items()]

    def step(*tensors: Any) -> Any:
        feed = dict(zip(signature.inputs, tensors, strict=False))
        with keras.StatelessScope(list(zip(variables.values(), tensors[len(feed) :], strict=True))):
            return signature.function(feed, feed["state"])

    function = tf.function(step, autograph=False)
    model: onnx.ModelProto = tf2onnx.convert.from_function(function, specs, opset=17)[0]
    return model


def _rewritten(model: onnx.ModelProto, weights: Weights, outputs: int) -> Graph:
    graph = model.graph
    tied = {EMBEDDING}  # and what is cut and turned from it, to make the output layer
    for node in graph.node:
        if node.op_type in ("Slice", "Transpose") and node.input[0] in tied:
            tied.add(node.output[0])
    nodes = [
        helper.make_node("Slice", [EMBEDDING, "first", "outputs", "first"], ["tied_rows"]),
        helper.make_node("Transpose", ["tied_rows"], ["tied"]),
        helper.make_node(
            "Slice", [f"{EMBEDDING}_scale", "first", "outputs", "first"], ["tied_scale"]
        ),
    ]
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            nodes += _product(node, node.input[1])
        elif node.op_type == "MatMul" and node.input[1] in tied:
            nodes += _product(node, "tied")
        elif node.op_type == "Gather" and node.input[0] == EMBEDDING:
            nodes += _lookup(node)
        else:
            nodes.append(node)
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    constants = _CONSTANTS | {"outputs": np.array([outputs])}
    initializers = [
        *graph.initializer,
        *(numpy_helper.from_array(v, k) for k, v in constants.items()),
    ]
    initializers += [_external(name, weight) for name, weight in weights.items()]
    rewritten = helper.make_graph(
        kept[::-1],
        "step",
        [found for found in graph.input if found.name not in weights],
        graph.output,
        [initializer for initializer in initializers if initializer.name in needed],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(rewritten, opset_imports=opsets, ir_version=8)
    return Graph(model.SerializeToString(), sorted(needed.intersection(weights)))


def _chain(node: NodeProto, *steps: tuple[str, list[str | int], dict[str, Any]]) -> list[NodeProto]:
    """Make nodes that take a node's place. A number among the inputs is that step's output."""
    names = [f"{node.output[0]}/{n}" for n in range(len(steps) - 1)] + [node.output[0]]
    return [
        helper.make_node(
            op, [names[i] if isinstance(i, int) else i for i in inputs], [name], **more
        )
        for (op, inputs, more), name in zip(steps, names, strict=True)
    ]


def _product(node: NodeProto, weight: str) -> list[NodeProto]:
    x = node.input[0]
    return _chain(
        node,
        ("Abs", [x], {}),
        ("ReduceMax", [0], {"axes": [-1]}),
        ("Add", [1, "tiny"], {}),
        ("Div", [x, 2], {}),
        ("QuantizeLinear", [3, "unit", "middle"], {}),
        ("Reshape", [f"{weight}_scale", "flat"], {}),
        ("MatMulIntegerToFloat", [4, weight, "unit", 5, "middle"], {"domain": "com.microsoft"}),
        ("Mul", [6, 2], {}),
    )


def _lookup(node: NodeProto) -> list[NodeProto]:
    return _chain(
        node,
        ("Gather", [EMBEDDING, node.input[1]], {}),
        ("Cast", [0], {"to": onnx.TensorProto.FLOAT}),
        ("Gather", [f"{EMBEDDING}_scale", node.input[1]], {}),
        ("Mul", [1, 2], {}),
    )


def _external(name: str, weight: NDArray[Any]) -> onnx.TensorProto:
    """Declare a weight that the runtime supplies from the checkpoint."""
    tensor = onnx.TensorProto(
        name=name,
        dims=weight.shape,
        data_type=helper.np_dtype_to_tensor_dtype(weight.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
    )
    tensor.external_data.add(key="location", value="weights.safetensors")
    return tensor
