"""The replies that the bot has been given, and a linear classifier that proposes some of them.

With some twenty wordings of each situation to learn from, a classifier over letter and word pairs
recognises a new wording far more often than the seq2seq model does. Its scores are margins: about
1 for a message that it has seen, and -1 for an unrelated one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engines.chat.tokenizer import language
from engines.runtime.batching import Array
from engines.understanding.features import features


class Bank:
    def __init__(self, tables: Mapping[str, Any]) -> None:
        self.replies: list[list[str]] = tables["replies"]["situations"]
        self._base = np.array(tables["replies"]["intercepts"], np.float32)
        self._tongues = np.array([language(replies[0]) for replies in self.replies])
        self._features, self._weights = tables["features"], tables["weights"]
        self._hashes = np.ascontiguousarray(self._features["hash"])
        # A bank of release 0.1.0 has no examples, and holds the operator's pairs too.
        self.examples: list[list[str]] = tables["replies"].get("examples", [[]] * len(self.replies))
        self.is_operators = (self._base == -1) & ("examples" not in tables["replies"])

    def scores(self, message: str, context: str) -> Array:
        """Score every situation. Those in the other language get minus infinity."""
        hashes = np.array(features(message, context), np.uint32)
        found = self._features[
            np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        ]
        found = found[found["hash"] == hashes]
        scores, length = self._base.copy(), np.linalg.norm(found["rarity"])
        for _, rarity, start, end in found.tolist():
            weights = self._weights[start:end]
            scores[weights["situation"]] += weights["weight"] * (rarity / length)
        return np.where(self._tongues == language(message), scores, -np.inf)
