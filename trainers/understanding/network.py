"""The sentence encoder: a BERT with a head for each thing that the bot reads in a message.

- The teacher and the student are this one class. The student keeps the teacher's first layers.
- Word pieces are looked up outside, in a table that is never trained, so that pieces which the
  training text lacks stay where the teacher put them. `project` widens them.
- Every head but `topic` reads the mean of the last layer. `topic` scores each piece as the start
  and as the end of the words that a reply should take up.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from engines.understanding.pieces import LONGEST
from trainers.model.tensors import Tensor, dot

WIDTH, HEADS, INNER = 384, 12, 1536
GAIN = 4.0  # the heads start from nothing, so this has them learn faster than the layers below


class Linear(layers.Layer):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.kernel = self.add_weight((inputs, outputs), keras.initializers.RandomNormal(0, 0.005))
        self.bias = self.add_weight((outputs,), "zeros", name="bias")
        self.built = True

    def call(self, x: Tensor) -> Tensor:
        return dot(x, self.kernel, self.compute_dtype) + self.bias


def _norm(dtype: str) -> layers.Layer:
    norm = layers.LayerNormalization(epsilon=1e-12, dtype=dtype)
    norm.build((None, WIDTH))
    return norm


class Block(layers.Layer):  # type: ignore[misc]
    """A transformer layer over [batch x time, width], which keeps every product two-dimensional."""

    def __init__(self, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.parts = {
            **{
                f"attention.self.{name}": Linear(WIDTH, WIDTH, dtype)
                for name in ("query", "key", "value")
            },
            "attention.output.dense": Linear(WIDTH, WIDTH, dtype),
            "attention.output.LayerNorm": _norm(dtype),
            "intermediate.dense": Linear(WIDTH, INNER, dtype),
            "output.dense": Linear(INNER, WIDTH, dtype),
            "output.LayerNorm": _norm(dtype),
        }
        self.built = True

    def call(self, x: Tensor, absent: Tensor) -> Tensor:
        *inputs, mix, first_norm, widen, narrow, second_norm = self.parts.values()
        shape = (-1, ops.shape(absent)[-1], HEADS, WIDTH // HEADS)
        query, key, value = (ops.swapaxes(ops.reshape(f(x), shape), 1, 2) for f in inputs)
        scores = ops.matmul(query, ops.swapaxes(key, 2, 3)) * (WIDTH // HEADS) ** -0.5
        heard = ops.swapaxes(ops.matmul(ops.softmax(scores + absent), value), 1, 2)
        x = first_norm(x + mix(ops.reshape(heard, (-1, WIDTH))))
        inner = widen(x)
        # GELU, in a form that takes a third of the time.
        return second_norm(x + narrow(inner * ops.sigmoid(1.702 * inner)))


class Bert(keras.Model):  # type: ignore[misc]
    def __init__(self, depth: int, rank: int, heads: Mapping[str, int], dtype: str) -> None:
        super().__init__(dtype=dtype, autocast=False)
        self.project = Linear(rank, WIDTH, dtype)
        self.positions = self.add_weight((LONGEST, WIDTH), "zeros", name="positions")
        self.norm = _norm(dtype)
        self.blocks = [Block(dtype) for _ in range(depth)]
        self.vector = Linear(WIDTH, WIDTH, "float32")
        self.topic = Linear(WIDTH, 2, "float32")
        self.heads = {name: Linear(WIDTH, size, "float32") for name, size in heads.items()}
        self.built = True

    def load_teacher(self, weights: Mapping[str, Any], basis: Any, mean: Any) -> None:
        """Take the teacher's weights, for pieces that are given in a basis around a mean."""
        self.project.set_weights([basis, mean])
        self.vector.set_weights([np.eye(WIDTH), np.zeros(WIDTH)])
        positions = weights["embeddings.position_embeddings.weight"][:LONGEST]
        self.positions.assign(positions + weights["embeddings.token_type_embeddings.weight"][0])
        named = {"embeddings.LayerNorm": self.norm}
        for n, block in enumerate(self.blocks):
            named |= {f"encoder.layer.{n}.{name}": part for name, part in block.parts.items()}
        for name, part in named.items():
            part.set_weights([weights[f"{name}.weight"].T, weights[f"{name}.bias"]])

    def call(self, feed: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Read `pieces`, [batch, time, rank], of which those that are not `present` are padding."""
        present, dtype = feed["present"], self.compute_dtype
        time = ops.shape(present)[1]
        x = self.project(ops.reshape(feed["pieces"], (-1, self.project.kernel.shape[0])))
        x = ops.reshape(x, (-1, time, WIDTH)) + ops.cast(self.positions[:time], dtype)
        x = self.norm(ops.reshape(x, (-1, WIDTH)))
        absent = (present - 1) * 1e4
        for block in self.blocks:
            x = block(x, ops.cast(absent[:, None, None], dtype))
        x = ops.cast(x, "float32")
        pooled = ops.sum(ops.reshape(x, (-1, time, WIDTH)) * present[..., None], axis=1)
        pooled = pooled / ops.sum(present, axis=1, keepdims=True)
        topic = ops.reshape(GAIN * self.topic(x), (-1, time, 2)) + absent[..., None]
        return {"vector": self.vector(pooled), "start": topic[..., 0], "end": topic[..., 1]} | {
            name: GAIN * head(pooled) for name, head in self.heads.items()
        }
