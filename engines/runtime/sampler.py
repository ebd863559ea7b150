"""The one sampler: temperature, top-k, top-p, a mask and a seed."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from engines.runtime.batching import Array

CREATIVITY = {"none": 0.0, "low": 0.8, "medium": 1.0, "high": 1.2, "wild": 1.8}
_BARRED = np.float32(-1e30)


def temperature(usual: float, settings: Mapping[str, str]) -> float:
    """Scale an engine's usual temperature by the user's creativity setting."""
    return usual * CREATIVITY[settings.get("creativity", "medium")]


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    result: Array = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return result


@cache
def _indices(size: int) -> Array:
    return np.arange(size, dtype=np.int32)


class Sampler:
    """Draws tokens. Temperature 0 is greedy, and top-k 0 sets no limit.

    Top-p keeps exactly that share of the mass, so the last token that it admits may count in part.
    """

    def __init__(self, seed: int, temperature: float, top_k: int = 0, top_p: float = 1.0) -> None:
        self.random = np.random.default_rng(seed)
        self.temperature = temperature
        self.top_k = top_k
        self.top_p = top_p

    def draw(self, logits: Array, mask: NDArray[np.bool_] | None = None) -> Array:
        """Draw a token for each row, from among those that the mask allows, if it allows any."""
        if mask is not None:
            logits = logits + ~mask * _BARRED  # a third of the time that `where` takes
        if not self.temperature:
            return np.asarray(logits.argmax(axis=1))
        # NumPy sorts values several times faster than it sorts indices, so each logit carries its
        # token in its lowest bits. That changes it far less than int8 weights do.
        rows, size = logits.shape
        low = (1 << size.bit_length()) - 1
        keys = logits.astype(np.float32, copy=False).view(np.int32) & ~low
        keys |= _indices(size)
        best = keys.view(np.float32)
        if 0 < self.top_k < size:
            best.partition(-self.top_k)
            best = best[:, -self.top_k :]
        best.sort()
        best = best[:, ::-1]
        mass = np.exp((best - best[:, :1]) / self.temperature).cumsum(axis=1)
        darts = self.random.uniform(0, self.top_p, (rows, 1)) * mass[:, -1:]
        drawn: Array = best[np.arange(rows), (mass >= darts).argmax(axis=1)].view(np.int32) & low
        return drawn
