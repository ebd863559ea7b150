"""An LSTM layer whose backward pass suits a CPU.

Automatic differentiation adds one small product to the recurrent weight's gradient at every time
step, which is bound by memory. Here the steps only pass the error back, and the gradient is one
large product at the end. Products run in the compute type; the cell always stays in float32.
"""

from functools import reduce
from typing import Any

import keras
import numpy as np
from keras import ops

from trainers.model.tensors import Tensor, dot, fused


def _gates(scores: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    write, keep, show, news = ops.split(scores, 4, axis=-1)
    return ops.sigmoid(write), ops.sigmoid(keep), ops.sigmoid(show), ops.tanh(news)


def _advance(scores: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    write, keep, show, news = _gates(scores)
    cell = keep * cell + write * news
    return show * ops.tanh(cell), cell


def _wide(*terms: Tensor) -> Tensor:
    """Add in float32."""
    return reduce(ops.add, (ops.cast(term, "float32") for term in terms))


@fused
def _forward(fed: Tensor, looped: Tensor, bias: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    hidden, cell = _advance(_wide(fed, looped, bias), cell)
    return ops.cast(hidden, fed.dtype), cell


@fused
def _backward(
    terms: list[Tensor], before: Tensor, after: Tensor, d_hiddens: list[Tensor], d_cell: Tensor
) -> tuple[Tensor, Tensor]:
    """Pass the error back through one step, to its scores and to the cell before it."""
    write, keep, show, news = _gates(_wide(*terms))
    shown, d_hidden = ops.tanh(after), _wide(*d_hiddens)
    d_cell = d_cell + d_hidden * show * (1 - shown * shown)
    parts = [
        d_cell * news * write * (1 - write),
        d_cell * before * keep * (1 - keep),
        d_hidden * shown * show * (1 - show),
        d_cell * write * (1 - news * news),
    ]
    return ops.concatenate([ops.cast(part, terms[0].dtype) for part in parts], -1), d_cell * keep


def _unroll(fed: Tensor, weight: Tensor, bias: Tensor, hidden: Tensor, cell: Tensor) -> Any:
    """Run a window. The gradient stops at its first state, as truncated backpropagation does."""
    dtype = keras.backend.standardize_dtype(fed.dtype)

    @ops.custom_gradient  # type: ignore[untyped-decorator]
    def window(fed: Tensor, weight: Tensor, bias: Tensor, hidden: Tensor, cell: Tensor) -> Any:
        terms, hiddens, cells = [], [ops.cast(hidden, dtype)], [cell]
        for now in ops.unstack(fed):
            terms.append([now, ops.matmul(hiddens[-1], weight), bias])
            hidden, cell = _forward(*terms[-1], cells[-1])
            hiddens.append(hidden)
            cells.append(cell)

        def backward(d_hiddens: Tensor, _: Tensor) -> Any:
            back = ops.transpose(weight)
            d_scores: list[Tensor] = []
            d_cell = none = ops.zeros_like(cell)
            for t, d_hidden in reversed(list(enumerate(ops.unstack(d_hiddens)))):
                errors = [d_hidden, *(ops.matmul(later, back) for later in d_scores[-1:])]
                d_now, d_cell = _backward(terms[t], cells[t], cells[t + 1], errors, d_cell)
                d_scores.append(d_now)
            d_fed = ops.concatenate(d_scores[::-1])
            d_weight = ops.matmul(ops.transpose(ops.concatenate(hiddens[:-1])), d_fed)
            d_bias = _wide(ops.matmul(ops.ones((1, d_fed.shape[0]), dtype), d_fed)[0])
            return ops.reshape(d_fed, fed.shape), d_weight, d_bias, none, none

        return (ops.stack(hiddens[1:]), cell), backward

    return window(fed, ops.cast(weight, dtype), bias, hidden, cell)


class LSTM(keras.layers.Layer):  # type: ignore[misc]
    """`width` values in and out, `units` inside. Its state is hidden and cell, side by side."""

    def __init__(self, width: int, units: int, name: str, dtype: str) -> None:
        super().__init__(name=name, dtype=dtype, autocast=False)
        self.feed = self.add_weight((width, 4 * units), "glorot_uniform", name="feed")
        self.loop = self.add_weight((units, 4 * units), "glorot_uniform", name="loop")
        self.bias = self.add_weight((4 * units,), "zeros", name="bias")
        self.out = self.add_weight((units, width), "glorot_uniform", name="out")
        self.built = True

    def run(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Read one step, [batch, width], or a window, [time, batch, width]."""
        dtype = self.compute_dtype
        hidden, cell = ops.split(state, 2, axis=-1)
        fed = dot(x, self.feed, dtype)
        # The keep gate starts out open.
        bias = self.bias + np.repeat(np.array([0, 1, 0, 0], np.float32), cell.shape[-1])
        if len(x.shape) == 2:
            hidden, cell = _advance(_wide(fed, bias, dot(hidden, self.loop, dtype)), cell)
            y = hidden
        else:
            y, cell = _unroll(fed, self.loop, bias, hidden, cell)
            hidden = ops.cast(y[-1], "float32")
        return dot(y, self.out, dtype), ops.concatenate([hidden, cell], axis=-1)
