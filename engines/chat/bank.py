"""The replies that the bot has been given, and a linear classifier that proposes some of them.

With some twenty wordings of each situation to learn from, a classifier over letter and word pairs
recognises a new wording far more often than the seq2seq model does. Its scores are margins: about
1 for a message that it has seen, and -1 for an unrelated one.
"""

import re
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np

from engines.chat.tokenizer import language
from engines.runtime.batching import Array
from engines.script import HAN, gist, plain

_UNIT = re.compile(rf"[{HAN}]|[a-z]+(?:'[a-z]+)?|\d+|\?")


def features(message: str, context: str) -> list[int]:
    """Hash a message's words or characters, their pairs, and each word's runs of four letters."""
    units = _UNIT.findall(plain(message))
    found = {*units, *map(" ".join, zip(["^", *units], [*units, "$"], strict=True))}
    for word in (f"<{unit}>" for unit in units if len(unit) > 2):
        found.update(word[n : n + 4] for n in range(len(word) - 3))
    if context:
        found.add(f"after {gist(context)}")
    return sorted({crc32(feature.encode()) for feature in found})


class Bank:
    def __init__(self, tables: Mapping[str, Any]) -> None:
        self.replies: list[list[str]] = tables["replies"]["situations"]
        self._base = np.array(tables["replies"]["intercepts"], np.float32)
        self._tongues = np.array([language(replies[0]) for replies in self.replies])
        self._features, self._weights = tables["features"], tables["weights"]
        self._hashes = np.ascontiguousarray(self._features["hash"])
        self.gists = {gist(reply) for replies in self.replies for reply in replies}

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
