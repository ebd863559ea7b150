"""What the networks need of a tensor library besides `keras.ops`."""

from collections.abc import Callable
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


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have XLA make one pass of elementwise work.

    A whole step is not compiled, since on a CPU XLA multiplies at half TensorFlow's own speed.
    """
    if keras.backend.backend() != "tensorflow":
        return function
    import tensorflow as tf

    return tf.function(function, jit_compile=True, autograph=False)  # type: ignore[no-any-return]
