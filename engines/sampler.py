"""The one sampler: temperature, top-k, top-p, a mask and a seed."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from engines.runtime import Array

CREATIVITY = {"none": 0.0, "low": 0.8, "medium": 1.0, "high": 1.2, "wild": 1.8}


def temperature(usual: float, settings: Mapping[str, str]) -> float:
    """Scale an engine's usual temperature by the user's creativity setting."""
    return usual * CREATIVITY[settings.get("creativity", "medium")]


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    result: Array = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return result


def _ranked(logits: Array, most: int) -> Array:
    """Return each row's best tokens, the best first.

    NumPy sorts values several times faster than it sorts indices, so each value carries its index
    in its lowest bits. That can swap only tokens that are all but equally likely.
    """
    size = logits.shape[1]
    low = (1 << size.bit_length()) - 1
    keys = logits.astype(np.float32, copy=False).view(np.int32) & ~low
    keys |= np.arange(size, dtype=np.int32)
    values = keys.view(np.float32)
    if 0 < most < size:
        values.partition(size - most, axis=1)
        values = values[:, size - most :]
    best: Array = np.sort(values, axis=1)[:, ::-1].view(np.int32) & low
    return best


class Sampler:
    """Draws tokens. Temperature 0 is greedy, and top-k 0 sets no limit."""

    def __init__(self, seed: int, temperature: float, top_k: int = 0, top_p: float = 1.0) -> None:
        self.random = np.random.default_rng(seed)
        self.temperature = temperature
        self.top_k = top_k
        self.top_p = top_p

    def draw(self, logits: Array, mask: NDArray[np.bool_] | None = None) -> NDArray[np.intp]:
        """Draw a token for each row, from among those that the mask allows, if it allows any."""
        if mask is not None:
            logits = np.where(mask, logits, np.float32(-1e30))
        if not self.temperature:
            return np.asarray(logits.argmax(axis=1))
        rows, best = np.arange(len(logits))[:, None], _ranked(logits, self.top_k)
        kept = logits[rows, best]
        mass = np.exp((kept - kept.max(axis=1, keepdims=True)) / self.temperature).cumsum(axis=1)
        nucleus = (mass < self.top_p * mass[:, -1:]).sum(axis=1, keepdims=True)
        dart = self.random.random((len(logits), 1)) * mass[rows, nucleus]
        drawn: NDArray[np.intp] = best[rows[:, 0], (mass < dart).sum(axis=1)]
        return drawn
