"""An LSTM layer whose backward pass suits a CPU.

Automatic differentiation adds one small product to the recurrent weight's gradient at every time
step, which is bound by memory. Here the steps only pass the error back, and the gradient is one
large product at the end. Products run in the compute type; the cell always stays in float32.
"""

from typing import Any

import keras
from keras import ops

Tensor = Any  # a tensor of whichever back end Keras runs on


def dot(x: Tensor, weight: Tensor, dtype: str) -> Tensor:
    """Multiply the last axis of `x` by `weight` in `dtype`, as a single 2-D product."""
    x, weight = ops.cast(x, dtype), ops.cast(weight, dtype)
    if len(x.shape) == 2:
        return ops.matmul(x, weight)
    flat = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), weight)
    return ops.reshape(flat, (*x.shape[:-1], weight.shape[-1]))


def _gates(scores: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    write, keep, show, news = ops.split(scores, 4, axis=-1)
    return ops.sigmoid(write), ops.sigmoid(keep + 1.0), ops.sigmoid(show), ops.tanh(news)


def _advance(scores: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    write, keep, show, news = _gates(ops.cast(scores, "float32"))
    cell = keep * cell + write * news
    return show * ops.tanh(cell), cell


def _unroll(fed: Tensor, weight: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """Run a window. The gradient stops at its first state, as truncated backpropagation does."""
    dtype = keras.backend.standardize_dtype(fed.dtype)

    @ops.custom_gradient  # type: ignore[untyped-decorator]
    def window(fed: Tensor, weight: Tensor, hidden: Tensor, cell: Tensor) -> Any:
        scores, hiddens, cells = [], [ops.cast(hidden, dtype)], [cell]
        for now in ops.unstack(fed):
            scores.append(now + ops.matmul(hiddens[-1], weight))
            hidden, cell = _advance(scores[-1], cells[-1])
            hiddens.append(ops.cast(hidden, dtype))
            cells.append(cell)

        def backward(d_hiddens: Tensor, _: Tensor) -> Any:
            back = ops.transpose(weight)
            d_scores: list[Tensor] = []
            d_cell = ops.zeros_like(cell)
            for t, d_hidden in reversed(list(enumerate(ops.unstack(d_hiddens)))):
                if d_scores:
                    d_hidden = d_hidden + ops.matmul(d_scores[-1], back)
                d_hidden = ops.cast(d_hidden, "float32")
                write, keep, show, news = _gates(ops.cast(scores[t], "float32"))
                shown = ops.tanh(cells[t + 1])
                d_cell = d_cell + d_hidden * show * (1 - shown * shown)
                parts = [
                    d_cell * news * write * (1 - write),
                    d_cell * cells[t] * keep * (1 - keep),
                    d_hidden * shown * show * (1 - show),
                    d_cell * write * (1 - news * news),
                ]
                d_scores.append(ops.concatenate([ops.cast(p, dtype) for p in parts], axis=-1))
                d_cell = d_cell * keep
            d_fed = ops.concatenate(d_scores[::-1])
            d_weight = ops.matmul(ops.transpose(ops.concatenate(hiddens[:-1])), d_fed)
            none = ops.zeros_like(cell)
            return ops.reshape(d_fed, fed.shape), d_weight, none, none

        return (ops.stack(hiddens[1:]), cell), backward

    hiddens, cell = window(fed, ops.cast(weight, dtype), hidden, cell)
    return hiddens, cell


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
        fed = dot(x, self.feed, dtype) + ops.cast(self.bias, dtype)
        if len(x.shape) == 2:
            hidden, cell = _advance(fed + dot(hidden, self.loop, dtype), cell)
            y = hidden
        else:
            y, cell = _unroll(fed, self.loop, hidden, cell)
            hidden = ops.cast(y[-1], "float32")
        return dot(y, self.out, dtype), ops.concatenate([hidden, cell], axis=-1)
