"""The LSTM language model that every engine builds on.

- A step reads a row of symbol ids: the last token, then hints that the engine derives from the
  text so far (a place in a line, a tale's hero). Hints come in groups; a group's vectors are
  summed, and the groups are set side by side. Id 0 is "no hint".
- One table embeds tokens and hints. Its first `outputs` rows are also the output layer.
- Each LSTM adds to a normalised residual stream, so a hint can reach the output directly.
- The same `run` reads a training window or a single served step.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import keras
import numpy as np
from keras import ops

from engines.runtime.vocabulary import Vocabulary
from trainers.model.config import ModelConfig
from trainers.model.lstm import LSTM
from trainers.model.tensors import Tensor, dot, fused

EPSILON = 1e-5


@dataclass(frozen=True)
class Signature:
    """A step function to export, and the shape of one row of each of its inputs."""

    function: Callable[[Mapping[str, Tensor], Tensor], tuple[Tensor, Tensor]]
    inputs: Mapping[str, tuple[int, ...]]


@fused
def normalise(x: Tensor) -> Tensor:
    """Scale each vector to a root mean square of one."""
    x = ops.cast(x, "float32")
    return x * ops.rsqrt(ops.mean(x * x, axis=-1, keepdims=True) + EPSILON)


class Network(keras.Model):  # type: ignore[misc]
    """Predicts the next token from a row of ids and a state."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, dtype: str = "float32") -> None:
        super().__init__(name="network", dtype=dtype, autocast=False)
        self.config = config
        self.vocabulary = vocabulary
        self.groups = config.groups if config.hints else config.groups[:1]
        self.noise = keras.random.SeedGenerator()
        self.embedding = self.add_weight(
            (len(vocabulary.symbols), config.width),
            keras.initializers.RandomNormal(0, 0.04),
            name="embedding",
        )
        self.prior = self.add_weight((vocabulary.outputs,), "zeros", name="prior")
        self.gain = self.add_weight((config.width,), "ones", name="gain")
        self.mix = self.matrix("mix", len(self.groups) * config.width, config.width)
        self.stack = [
            LSTM(config.width, config.units, f"lstm{n}", dtype) for n in range(config.layers)
        ]
        self.built = True

    @property
    def state_size(self) -> int:
        return 2 * self.config.units * self.config.layers

    @property
    def lstms(self) -> list[LSTM]:
        return list(self.stack)

    def signatures(self) -> dict[str, Signature]:
        inputs = {"ids": (sum(self.config.groups),), "state": (self.state_size,)}
        return {"step": Signature(self.run, inputs)}

    def matrix(self, name: str, rows: int, columns: int) -> Tensor:
        return self.add_weight((rows, columns), "glorot_uniform", name=name)

    def drop(self, x: Tensor, training: bool) -> Tensor:
        """Dropout with one mask for a whole window, which is cheaper and regularises more."""
        rate = self.config.dropout
        if not (training and rate):
            return x
        kept = keras.random.uniform(x.shape[-2:], seed=self.noise) >= rate
        return x * ops.cast(kept, x.dtype) / (1 - rate)

    def read(self, ids: Tensor, training: bool) -> Tensor:
        """Turn rows of ids into the start of the residual stream."""
        ids = ids if self.config.hints else ids[..., :1]
        pool = np.repeat(np.diag(np.array(self.groups, np.float32) ** -0.5), self.groups, axis=1)
        shares = ops.cast(ops.expand_dims(ids > 0, -2), "float32") * pool
        sums = ops.matmul(shares, ops.take(self.embedding, ids, axis=0))
        shape = [size or -1 for size in ids.shape[:-1]]
        mixed = dot(ops.reshape(sums, (*shape, self.mix.shape[0])), self.mix, self.compute_dtype)
        return self.drop(normalise(mixed), training)

    def recur(self, x: Tensor, state: Tensor, layer: LSTM, training: bool) -> tuple[Tensor, Tensor]:
        """Add one LSTM's output to the residual stream."""
        y, state = layer.run(normalise(x), state)
        return x + 4 * ops.cast(self.drop(y, training), "float32"), state

    def recur_all(self, x: Tensor, state: Tensor, training: bool) -> tuple[Tensor, Tensor]:
        states = []
        for layer, old in zip(self.stack, ops.split(state, len(self.stack), axis=-1), strict=True):
            x, new = self.recur(x, old, layer, training)
            states.append(new)
        return x, ops.concatenate(states, axis=-1)

    def predict_token(self, x: Tensor) -> Tensor:
        table = ops.transpose(self.embedding[: self.vocabulary.outputs])
        logits = dot(normalise(x) * self.gain, table, self.compute_dtype)
        return ops.cast(logits, "float32") + self.prior

    def run(
        self, feed: Mapping[str, Tensor], state: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Give the logits and the next state, for a step or a time-major window of `ids`."""
        x, state = self.recur_all(self.read(feed["ids"], training), state, training)
        return self.predict_token(x), state
