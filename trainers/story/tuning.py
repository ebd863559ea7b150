"""Prompt tuning: only the scene hints' embeddings learn, so free writing stays as it was."""

from functools import partial

import numpy as np
from keras import ops

from engines.runtime.batching import Array
from trainers.model.network import Network
from trainers.model.tensors import Tensor


def _pinned(held: Array, free: Array, updated: Tensor) -> Tensor:
    return ops.where(free, updated, held)


def pin_all_but_scene_hints(network: Network) -> None:
    """Have every other weight put back to its present value after each update."""
    hints = [s.startswith("<scene ") or s == "<style scene>" for s in network.vocabulary.symbols]
    for variable in network.trainable_variables:
        free = np.array(hints)[:, None] if variable is network.embedding else np.array(False)
        variable.constraint = partial(_pinned, np.array(variable), free)
