"""Exports the encoder as an int8 ONNX graph.

Unlike the decoders, it reads one text at a time, so ONNX Runtime's own dynamic quantisation cannot
make one user's result depend on another's.
"""

import logging
import tempfile
from pathlib import Path

import tensorflow as tf
import tf2onnx
from onnxruntime.quantization import quantize_dynamic

from checkpoints.format import Graph
from trainers.export.quantise import OPSET
from trainers.understanding.network import Bert


def graph(network: Bert) -> Graph:
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    inputs = [
        tf.TensorSpec((1, None, network.project.kernel.shape[0]), "float32", "pieces"),
        tf.TensorSpec((1, None), "float32", "present"),
    ]
    function = tf.function(
        lambda pieces, present: network({"pieces": pieces, "present": present}), autograph=False
    )
    model = tf2onnx.convert.from_function(function, inputs, opset=OPSET)[0]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "encode.onnx")
        # Seven bits keep sums of products from saturating on a CPU without VNNI.
        quantize_dynamic(model, file, ["MatMul"], per_channel=True, reduce_range=True)
        return Graph(file.read_bytes(), [])
