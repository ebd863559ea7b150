"""Exports a network's step functions as int8 ONNX graphs.

TensorFlow traces the Keras code with the weights as inputs, and `quantise` does the rest.
"""

import logging
from typing import Any

import keras
import onnx
import tensorflow as tf
import tf2onnx

from checkpoints.format import Graph
from trainers.export.quantise import OPSET, Weights, rewritten
from trainers.model.network import Network, Signature
from trainers.model.weights import named


def graphs(network: Network, weights: Weights) -> dict[str, Graph]:
    """Export a float32 network, whose quantised weights are given."""
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    return {
        name: rewritten(_traced(network, signature).graph, weights)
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

    tf.config.run_functions_eagerly(True)  # so that the trace goes inside fused functions
    try:
        function = tf.function(step, autograph=False)
        model: onnx.ModelProto = tf2onnx.convert.from_function(function, specs, opset=OPSET)[0]
    finally:
        tf.config.run_functions_eagerly(False)
    return model
