"""The one sentence encoder, and what its heads read in a text.

It is loaded from the package and never from the store, so no training job can change it.
"""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from checkpoints.format import Checkpoint
from checkpoints.store import starter
from engines.runtime.batching import Array, Runtime
from engines.runtime.sampler import log_softmax
from engines.understanding.differences import COLUMNS, differences
from engines.understanding.features import features
from engines.understanding.pieces import LONGEST, Pieces, framed, normalised

NAME = "understanding"
FOLLOW_UP = "+"  # the dialogue act of a message that makes sense only after the one before
WORDS_SHARE = {"danger": 0.55, "mood": 0.3}  # of a model of words alone, in a head's scores
LONGEST_TOPIC = 7  # pieces
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
Chances = Mapping[str, float]  # each class's probability


@dataclass(frozen=True)
class Analysis:
    vector: Array  # of length one; texts that mean the same are near, in any language
    danger: Chances
    advice: Chances
    mood: Chances
    intent: Chances
    act: Chances  # how a reply should open
    topic: tuple[int, int]  # where the words that a reply should take up are, once normalised
    topic_chance: float


class Encoder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._session = Runtime(checkpoint).sessions["encode"]
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._weights, self._classes = checkpoint.weights, checkpoint.tables["classes"]
        self.pieces = Pieces(checkpoint.tables["pieces"].tobytes())

    def _lookup(self, ids: list[int]) -> Array:
        return np.asarray(self._weights["embedding"][ids] * self._weights["embedding_scale"][ids])

    def _run(self, text: str) -> dict[str, Array]:
        pieces = self._lookup(framed(self.pieces.ids(text)))[None]
        feed = {"pieces": pieces, "present": np.ones(pieces.shape[:2], np.float32)}
        outputs = self._session.run(None, feed)
        return {name: found[0] for name, found in zip(self._outputs, outputs, strict=True)}

    def vector(self, text: str) -> Array:
        return _unit(self._run(text)["vector"])

    def compare(self, question: str, message: str, cosine: float) -> dict[int, float]:
        first, second = (self.pieces.ids(text)[:LONGEST] or [0] for text in (question, message))
        likeness = _unit(self._lookup(first)) @ _unit(self._lookup(second)).T
        a, b = (self._weights["rarity"][ids].astype(np.float32) / 4 for ids in (first, second))
        return differences(question, message, cosine, likeness, (a, b))

    def sameness(self, question: str, message: str, cosine: float) -> float:
        """Return the log-odds that two questions, whose vectors are so near, have one answer."""
        row = self.compare(question, message, cosine)
        return float(self._weights["sameness"][list(row)] @ np.array(list(row.values())))

    def analyse(self, text: str) -> Analysis:
        found, rows = self._run(text), list({feature % COLUMNS for feature in features(text)})
        for head, share in WORDS_SHARE.items():
            total = self._weights[head][rows].sum(axis=0) * self._weights[f"{head}_scale"]
            scores = total / len(rows) ** 0.5 + self._weights[f"{head}_bias"]
            found[head] += share * (scores - found[head])
        chances = {
            name: dict(zip(classes, np.exp(log_softmax(found[name])).tolist(), strict=True))
            for name, classes in self._classes.items()
        }
        starts, ends = (np.exp(log_softmax(found[name]))[1:-1] for name in ("start", "end"))
        spans = np.tril(np.triu(np.outer(starts, ends)), LONGEST_TOPIC - 1)
        topic, chance = (0, 0), 0.0
        if spans.size:
            first, last = np.unravel_index(spans.argmax(), spans.shape)
            places = self.pieces.spans(text)
            topic, chance = (places[first][0], places[last][1]), float(spans.max())
        return Analysis(_unit(found["vector"]), **chances, topic=topic, topic_chance=chance)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


_loading = threading.Lock()


@cache
def _shipped() -> Encoder:
    return Encoder(starter(NAME))


def encoder() -> Encoder:
    with _loading:
        return _shipped()


@lru_cache(256)  # safety, taught pairs and chat each ask about the same message
def analyse(text: str) -> Analysis:
    """Read the start of a text: some 45 English words, or 90 Chinese characters."""
    return encoder().analyse(text)


@lru_cache(2048)
def remembered(text: str) -> Analysis:
    """Like `analyse`, for the bot's own texts, which users' messages should not push out."""
    return replace(encoder().analyse(text), act={})  # which is most of its size


def embed(texts: Sequence[str]) -> Array:
    return np.array([encoder().vector(text) for text in texts], np.float32)


def passages(text: str) -> list[str]:
    """Cut a text so that the encoder reads all of it: whole if it fits, and by sentences.

    A grave sentence among cheerful ones is then read by itself too.
    """
    found, sentences = [text], [s for s in _SENTENCE.split(text) if len(s.strip()) > 5]
    for sentence in map(normalised, sentences):
        spans = encoder().pieces.spans(sentence)
        size, stride = LONGEST // 2, LONGEST * 3 // 8
        if len(sentences) > 1 or len(spans) > size:
            for start in range(0, max(1, len(spans) - size + stride), stride):
                window = spans[start : start + size] or [(0, 0)]
                found.append(sentence[window[0][0] : window[-1][1]])
    return list(dict.fromkeys(found))
