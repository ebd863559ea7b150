"""Moves weights between a Keras network and a checkpoint, where matrices are int8.

A checkpoint holds one copy of its weights. The bot serves it, and the next training starts from it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from checkpoints.format import Checkpoint
from trainers.model.network import Network

EMBEDDING = "embedding"


def named(network: Network) -> dict[str, Any]:
    """Return the network's variables, by names that do not depend on how Keras nests them."""
    found = {variable.name: variable for variable in network.trainable_variables}
    for layer in network.lstms:
        for variable in layer.trainable_variables:
            found.pop(variable.name, None)
            found[f"{layer.name}_{variable.name}"] = variable
    return found


def quantised(network: Network) -> dict[str, NDArray[Any]]:
    """Give each embedding, and each column of the other matrices, a scale of its own."""
    weights = {}
    for name, variable in named(network).items():
        weights[name] = value = np.array(variable, np.float32)
        if value.ndim == 2:
            scale = np.abs(value).max(axis=int(name == EMBEDDING), keepdims=True) / 127 + 1e-12
            weights[name] = np.rint(value / scale).astype(np.int8)
            weights[f"{name}_scale"] = scale
    return weights


def restore(network: Network, checkpoint: Checkpoint) -> None:
    """Load a checkpoint into a network whose vocabulary may have grown since."""
    vocabulary = checkpoint.tables["vocabulary"]
    rows = np.array([network.vocabulary.ids[symbol] for symbol in vocabulary["symbols"]])
    for name, variable in named(network).items():
        value = checkpoint.weights[name] * checkpoint.weights.get(f"{name}_scale", np.float32(1))
        if name in (EMBEDDING, "prior"):
            # A new token starts out as unlikely as the rarest old one.
            grown = np.array(variable) + (value.min() if name == "prior" else 0)
            grown[rows[: len(value)]] = value
            value = grown
        variable.assign(value)
